"""A verdict is the same every time, on an idle machine and on a busy one. `make test-flips` runs this."""

import os
import subprocess
import sys
from collections import defaultdict
from contextlib import ExitStack, contextmanager, nullcontext

import pytest

from support.command import initlab, results

pytestmark = [pytest.mark.real, pytest.mark.long]


@contextmanager
def every_core_busy():
    with ExitStack() as undo:
        for _ in range(os.cpu_count()):
            spinner = undo.enter_context(subprocess.Popen([sys.executable, "-c", "while True: pass"]))
            undo.callback(spinner.kill)
        yield


def test_every_cell_has_one_verdict_in_ten_attempts(tmp_path):
    seen, runs = defaultdict(list), []
    for name, load in (("busy", every_core_busy), ("idle", nullcontext)):
        with load():
            runs.append(initlab("run", "--kube=1.20.3,1.34.3", "--repeat=5", "--exact", f"--out={tmp_path / name}"))
        for each in results(tmp_path / name)["results"]:
            seen[each["case"], each["kubernetes"]].append(each["verdict"])

    assert {cell: verdicts for cell, verdicts in seen.items() if verdicts != verdicts[:1] * 10} == {}
    for each in runs:
        each.expect(0)
