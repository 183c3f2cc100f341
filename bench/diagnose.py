"""Time `initlab diagnose` on large JSON dumps: python bench/diagnose.py [PODS ...]

The pods are the recorded ones in tests/diagnose/dumps, indented as kubectl does. One in a hundred is sick.
The target is 50,000 pods in under 20 s and 1.5 GiB, growing linearly.
"""

import json
import os
import subprocess
import sys
import tempfile
import textwrap
import time
from pathlib import Path

DUMPS = Path(__file__).parent.parent / "tests" / "diagnose" / "dumps"
SICK_ONE_IN = 100


def template(name: str) -> str:
    pod = json.loads((DUMPS / f"{name}.json").read_text())["items"][0]
    pod["metadata"]["name"] = "NAME"
    return textwrap.indent(json.dumps(pod, indent=4), " " * 8)


def write_dump(path: Path, count: int) -> None:
    healthy, sick = template("pruned_init_not_rerun-1.34.3"), template("pruned_init_not_rerun-1.20.3")
    with path.open("w") as file:
        file.write('{\n    "apiVersion": "v1",\n    "items": [\n')
        for number in range(count):
            pod = healthy if number % SICK_ONE_IN else sick
            file.write(",\n" * (number > 0) + pod.replace('"NAME"', f'"pod-{number}"'))
        file.write('\n    ],\n    "kind": "List"\n}\n')


def measure(directory: Path, count: int) -> str:
    dump, output = directory / "pods.json", directory / "output.json"
    write_dump(dump, count)
    began = time.monotonic()
    with output.open("w") as file:
        process = subprocess.Popen([sys.executable, "-m", "initlab", "diagnose", "--json", dump], stdout=file)
        _, _, usage = os.wait4(process.pid, 0)
    wall = time.monotonic() - began
    result = json.loads(output.read_text())
    if (result["pods"], len(result["findings"])) != (count, len(range(0, count, SICK_ONE_IN))):
        sys.exit(f"Wrong result: {len(result['findings'])} findings among {result['pods']} pods.")
    cpu, peak = usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024  # Linux counts in KiB
    return f"{count:>7,} {dump.stat().st_size / 2**20:>9.0f} {wall:>7.1f} {cpu:>6.1f} {peak:>9.0f}"


def main() -> None:
    print("   pods  file MiB  wall s  CPU s  peak MiB")
    with tempfile.TemporaryDirectory() as directory:
        for count in map(int, sys.argv[1:] or (12_500, 25_000, 50_000)):
            print(measure(Path(directory), count), flush=True)


if __name__ == "__main__":
    main()
