"""The speed goals, as ratios of medians from one run on a warm cache. Needs root, and an idle machine.

make bench                         # all rows: well over an hour
make bench ARGS="start_up memory"  # chosen rows
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from functools import cache
from pathlib import Path

from support.command import INITLAB, environment, initlab
from support.host import Enclosure
from support.private_docker import private_docker

ROUNDS = 3
ONE = "1.34.3"
TEN = "1.17.5,1.20.3,1.21.2,1.22.4,1.23.6,1.25.3,1.29.4,1.31.4,1.33.4,1.34.3"
CORE = ("-m", "core", f"--kube={ONE}")
FIRST_POD = """
import pathlib, time

def test_first_pod(apply):
    assert apply("count-file-init.yaml").wait_running().ready
    pathlib.Path({stamp!r}).write_text(str(time.time()))
"""


def median_seconds(argv, rounds=ROUNDS):
    samples = []
    for _ in range(rounds):
        began = time.monotonic()
        subprocess.run(argv, env=environment(), check=True, stdout=subprocess.DEVNULL)
        samples.append(time.monotonic() - began)
    return statistics.median(samples)


@cache
def run_seconds(*arguments):
    with tempfile.TemporaryDirectory() as out:
        return median_seconds([*INITLAB, "run", *arguments, f"--out={out}"])


def ratio(title, top, bottom, goal):
    print(f"{title}: {top:.2f} s / {bottom:.2f} s = {top / bottom:.2f} (goal: {goal})", flush=True)


def first_pod():
    def seconds(folder, provider, **how):
        began = time.time()
        initlab(
            "run", folder / "case.py", f"--kube={ONE}", f"--provider={provider}", f"--out={folder}/out", **how
        ).expect(0)
        return float((folder / "stamp").read_text()) - began

    with tempfile.TemporaryDirectory() as name, private_docker(folder := Path(name)) as engine:
        (folder / "case.py").write_text(FIRST_POD.format(stamp=str(folder / "stamp")))
        initlab("fetch", "--node-image", f"--kube={ONE}", env=engine.env).expect(0)
        kind = statistics.median(seconds(folder, "kind", env=engine.env, prefix=engine.prefix) for _ in range(ROUNDS))
        local = statistics.median(seconds(folder, "local") for _ in range(ROUNDS))
    ratio("command to first pod running, kind against local", kind, local, "at least 4")


def slowest():
    alone = run_seconds("unstarted_app_stays_waiting", f"--kube={ONE}")
    ratio("core against its slowest case", run_seconds(*CORE), alone, "at most 1.25")


def serial():
    ratio("core one case after another, against core", run_seconds(*CORE, "-n0"), run_seconds(*CORE), "at least 4")


def whole():
    ratio("the whole suite against core", run_seconds(f"--kube={ONE}"), run_seconds(*CORE), "at most 2.5")


def versions():
    initlab("fetch", f"--kube={TEN}").expect(0)
    ratio(
        "core on ten versions against one", run_seconds("-m", "core", f"--kube={TEN}"), run_seconds(*CORE), "at most 5"
    )


def _usage(pid):
    """Proportional memory in KiB, and processor seconds."""
    try:
        rollup, fields = Path(f"/proc/{pid}/smaps_rollup").read_text(), Path(f"/proc/{pid}/stat").read_text().split()
        return int(rollup.partition("\nPss:")[2].split()[0]), (int(fields[13]) + int(fields[14])) / os.sysconf(
            "SC_CLK_TCK"
        )
    except (OSError, IndexError, ValueError):
        return 0, 0


def _sampled(arguments):
    with tempfile.TemporaryDirectory() as folder:
        enclosure, peak, own = Enclosure(Path(folder)), 0, {}
        argv = [*enclosure.prefix, *INITLAB, "run", *arguments, f"--out={folder}/out"]
        with subprocess.Popen(argv, env=environment(), stdout=subprocess.DEVNULL) as process:
            while process.poll() is None:
                usage = {(pid, "python" in line): _usage(pid) for pid, line in enclosure.processes().items()}
                peak = max(peak, sum(memory for memory, _ in usage.values()))
                own |= {pid: cpu for (pid, ours), (_, cpu) in usage.items() if ours and cpu}
                time.sleep(2)
        enclosure.close()
    assert process.returncode == 0
    return peak / 2**20, sum(own.values())


def memory():
    for title, arguments in (("core", CORE), ("the whole suite", [f"--kube={ONE}"])):
        peak, cpu = map(statistics.median, zip(*(_sampled(arguments) for _ in range(ROUNDS)), strict=True))
        print(f"{title} on one target: {peak:.2f} GiB at the peak (goal: at most 2); the harness took {cpu:.0f} CPU s")


def start_up():
    floor = median_seconds([sys.executable, "-c", "import typer"], 15)
    for argument in ("--help", "list"):
        ratio(
            f"initlab {argument} against importing typer", median_seconds([*INITLAB, argument], 15), floor, "at most 3"
        )


ROWS = {each.__name__: each for each in (start_up, slowest, whole, memory, first_pod, serial, versions)}

if __name__ == "__main__":
    initlab("fetch", f"--kube={ONE}").expect(0)
    for row in [ROWS[name] for name in sys.argv[1:] or ROWS]:
        row()
