"""initlab's speed, as ratios of medians from one run on a warm cache. Needs an idle machine.

make bench                         # all rows: over an hour
make bench ARGS="start_up memory"  # chosen rows
ROUNDS=1 make bench                # one sample of each, not the median of three
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from functools import cache
from pathlib import Path
from statistics import median, mode
from typing import NamedTuple

from support.command import INITLAB, environment, initlab, results, run
from support.host import Enclosure
from support.postgres import postgres_image

ROUNDS = int(os.environ.get("ROUNDS", 3))
ONE = "1.34.3"
TEN = "1.17.5,1.20.3,1.21.2,1.22.4,1.23.6,1.25.3,1.29.4,1.31.4,1.33.4,1.34.3"
WHOLE = (f"--kube={ONE}",)
CORE = ("-m", "core", *WHOLE)
CHECKOUT = Path(__file__).resolve().parents[1]
FIRST_POD = """
import pathlib, time

def test_first_pod(apply):
    assert apply("count-file-init.yaml").wait_running().ready
    pathlib.Path("stamp").write_text(str(time.time()))
"""


class Cost(NamedTuple):
    seconds: float
    gibibytes: float = 0  # the peak of all processes together
    own_cpu: float = 0  # CPU seconds of the harness's processes
    slowest_case: str = ""


def _usage(pid: int) -> tuple[int, float]:
    """Proportional memory in KiB, and CPU seconds."""
    try:
        rollup, fields = Path(f"/proc/{pid}/smaps_rollup").read_text(), Path(f"/proc/{pid}/stat").read_text().split()
        ticks = int(fields[13]) + int(fields[14])
        return int(rollup.partition("\nPss:")[2].split()[0]), ticks / os.sysconf("SC_CLK_TCK")
    except (OSError, IndexError, ValueError):
        return 0, 0


def _run(arguments: tuple[str, ...], sampled: bool) -> Cost:
    with tempfile.TemporaryDirectory() as directory:
        enclosure, peak, own, began = Enclosure(Path(directory)), 0, {}, time.monotonic()
        argv = [*enclosure.prefix, *INITLAB, "run", *arguments, f"--out={directory}/out"]
        with subprocess.Popen(argv, env=environment(), stdout=subprocess.PIPE, text=True) as process:
            while True:
                try:
                    said = process.communicate(timeout=2 if sampled else None)[0]
                    break
                except subprocess.TimeoutExpired:
                    usage = {(pid, "python" in line): _usage(pid) for pid, line in enclosure.processes().items()}
                    peak = max(peak, sum(memory for memory, _ in usage.values()))
                    own |= {pid: cpu for (pid, ours), (_, cpu) in usage.items() if ours and cpu}
        seconds = time.monotonic() - began
        enclosure.close()
        if process.returncode:
            sys.exit(said)
        slowest_case = max(results(Path(directory, "out"))["results"], key=lambda each: each["seconds"])["case"]
    print(f"  run {' '.join(arguments)}: {seconds:.0f} s", flush=True)
    return Cost(seconds, peak / 2**20, sum(own.values()), slowest_case)


@cache
def cost(*arguments: str) -> Cost:
    """Only the runs that `memory` and `cells` report are sampled, as that takes CPU time too."""
    samples = [_run(arguments, arguments in (CORE, WHOLE) or "--repeat" in arguments) for _ in range(ROUNDS)]
    *figures, slowest_cases = zip(*samples, strict=True)
    return Cost(*map(median, figures), mode(slowest_cases))


def ratio(title: str, top: float, bottom: float, goal: str) -> None:
    print(f"{title}: {top:.2f} s / {bottom:.2f} s = {top / bottom:.2f} (goal: {goal})", flush=True)


def start_up() -> None:
    def seconds(argv: list[str]) -> float:
        began = time.monotonic()
        subprocess.run(argv, env=environment(), check=True, stdout=subprocess.DEVNULL)
        return time.monotonic() - began

    commands = [sys.executable, "-c", "import typer"], [*INITLAB, "--help"], [*INITLAB, "list"]
    floor, *own = map(median, zip(*(map(seconds, commands) for _ in range(31)), strict=True))
    for argv, top in zip(commands[1:], own, strict=True):
        ratio(f"initlab {argv[-1]} against importing typer", top, floor, "at most 3")


def slowest() -> None:
    name = cost(*CORE).slowest_case
    alone = cost(name, *WHOLE)
    ratio(f"core against its slowest case, {name}", cost(*CORE).seconds, alone.seconds, "at most 1.1")


def whole() -> None:
    ratio("the whole suite against core", cost(*WHOLE).seconds, cost(*CORE).seconds, "at most 2.5")


def memory() -> None:
    for title, (_, peak, cpu, _) in (("core", cost(*CORE)), ("the whole suite", cost(*WHOLE))):
        print(f"{title}: {peak:.2f} GiB at the peak (goal: at most 2); the harness took {cpu:.0f} CPU s", flush=True)


def versions() -> None:
    initlab("fetch", f"--kube={TEN}").expect(0)
    ten = cost("-m", "core", f"--kube={TEN}")
    ratio("core on ten versions against one", ten.seconds, cost(*CORE).seconds, "at most 5")


def serial() -> None:
    ratio("core one case after another, against core", cost(*CORE, "-n0").seconds, cost(*CORE).seconds, "at least 4")


def cells() -> None:
    few, many = (cost("init_cannot_share_app_name", *WHOLE, "-n2", "--repeat", str(n)).own_cpu for n in (100, 1000))
    ratio("the harness's CPU time for 1,000 cells against 100", many, few, "at most 12")


@cache
def _baseline() -> str:
    return run(["git", "log", "-1", "--format=%h", "--", "bench/baseline.txt"], cwd=CHECKOUT).expect(0).out.strip()


@cache
def _earlier() -> list[str]:
    """The baseline's command, with an environment and a warm cache of its own."""
    home, uv = CHECKOUT / ".venv" / _baseline(), Path(sys.executable).with_name("uv")
    if not (home / "bin/initlab").exists():
        run([uv, "venv", "--clear", "--python", sys.executable, home]).expect(0)
        source = f"git+{CHECKOUT.as_uri()}@{_baseline()}"
        run([uv, "pip", "install", "--compile-bytecode", "--python", home, source]).expect(0)
    command = ["env", f"INITLAB_CACHE={home}/cache", str(home / "bin/initlab")]
    run([*command, "fetch", *WHOLE]).expect(0)
    return command


def first_pod() -> None:
    def seconds(command: list[str]) -> float:
        with tempfile.TemporaryDirectory() as directory:
            Path(directory, "case.py").write_text(FIRST_POD)
            began = time.time()
            run([*command, "run", "case.py", *WHOLE], cwd=directory).expect(0)
            return float(Path(directory, "stamp").read_text()) - began

    commands = INITLAB, _earlier()
    now, then = map(median, zip(*(map(seconds, commands) for _ in range(5)), strict=True))
    ratio(f"command to first pod running, against {_baseline()}", now, then, "at most 1.1")


def core() -> None:
    def seconds(command: list[str]) -> float:
        with tempfile.TemporaryDirectory() as directory:
            began = time.monotonic()
            run([*command, "run", *CORE], cwd=directory).expect(0)
            return time.monotonic() - began

    commands = INITLAB, _earlier()
    now, then = map(median, zip(*(map(seconds, commands) for _ in range(ROUNDS)), strict=True))
    ratio(f"core against {_baseline()}", now, then, "at most 1.1")


def explore() -> None:
    """Whole commands, with the shrinking and confirming of what they find. One at a time gets the first schedules."""

    def seconds_each(count: int, *flags: str) -> float:
        with tempfile.TemporaryDirectory() as directory:
            began = time.monotonic()
            initlab("explore", *WHOLE, "--seed=1", f"--schedules={count}", "--minutes=30", *flags, f"--out={directory}")
            return (time.monotonic() - began) / json.loads(Path(directory, "findings.json").read_text())["schedules"]

    alone, together = seconds_each(12, "--at-once=1"), seconds_each(200)
    ratio("a schedule of explore when run one at a time, against many at once", alone, together, "at least 10")


def check() -> None:
    """The example as it is, with no flag."""

    def seconds(command: list[str]) -> float:
        with tempfile.TemporaryDirectory() as directory:
            began = time.monotonic()
            ran = run([*command, "check", CHECKOUT / "examples/postgres-shop.yaml", image], cwd=directory)
            ran.expect(*((3, "wrote to another workload") if ran.status else (0,)))
            return time.monotonic() - began

    commands, image = (INITLAB, _earlier()), f"--image-archive={postgres_image()}"
    list(map(seconds, commands))  # fills the caches
    now, then = map(median, zip(*(map(seconds, commands) for _ in range(ROUNDS)), strict=True))
    ratio(f"check of examples/postgres-shop.yaml against {_baseline()}", now, then, "at most 1")


ROWS = {
    each.__name__: each
    for each in (start_up, first_pod, core, slowest, whole, memory, versions, serial, cells, explore, check)
}

if __name__ == "__main__":
    if unknown := set(sys.argv[1:]) - ROWS.keys():
        sys.exit(f"There is no row {min(unknown)}. The rows are {', '.join(ROWS)}.")
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # or a checkout is compiled at every start, unlike its libraries
    initlab("fetch", *WHOLE).expect(0)
    for row in [ROWS[name] for name in sys.argv[1:] or ROWS]:
        row()
