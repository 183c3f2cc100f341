"""Results to report on, made up or recorded, and `initlab report` to call on them."""

import io
import json
import shutil
import sys
from collections.abc import Mapping
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path
from typing import NamedTuple
from unittest import mock

import pytest

from initlab.cli import main
from initlab.verdicts.judging import Check
from initlab.verdicts.known_bugs import Bug, Signs
from initlab.verdicts.results import CaseEntry, Planned, Result, Results, TargetEntry

RECORDED = Path(__file__).parent.parent / "reports" / "format-1"
RECORDED_CASE = "removed_init_not_rerun"

# Markup for every kind of report, and a terminal's escape.
HOSTILE = (
    '</pre></text><img src=x onerror="document.title=1"><script>document.title=1</script> ]]> | `a` *b* [c](d) \x1b[2J'
)

_OBSERVED = {"pass": "right", "fixed": "right", "reproduced": "wrong", "fail": "wrong"}


def target_id(version: str) -> str:
    return f"{version}-containerd-local"


def _result(case: str, version: str, attempt: int, verdict: str, check: str) -> Result:
    observed = _OBSERVED.get(verdict, "unknown")
    return Result(
        case=case,
        kubernetes=version,
        runtime="containerd",
        provider="local",
        target=target_id(version),
        attempt=attempt,
        observed=observed,
        verdict=verdict,
        bugs=["rerun"] if verdict in ("reproduced", "fixed") else [],
        checks=[] if observed == "unknown" else [Check(name=check, passed=observed == "right")],
        detail=f"detail of {verdict}",
    )


def run(cells: str | Mapping[str, Mapping[str, str]], *, check="ran-once", bug_status="fixed", **facts) -> Results:
    """`cells` is {version: {case: verdicts}}, or the verdicts of one cell. In "pass fail -", the third never ended."""
    if isinstance(cells, str):
        cells = {"1.20.3": {"once": cells}}
    signs = {"once": Signs(symptoms=[check])}
    bug = Bug(id="rerun", title="Init runs again.", status=bug_status, links=["https://example.org/1"], cases=signs)
    results = Results(bugs={bug.id: bug})
    for version, column in cells.items():
        entry = {"runtime": "containerd", "provider": "local", "measured": True, "cgroup": "v2"} | facts
        results.targets[target_id(version)] = TargetEntry(kubernetes=version, **entry)
        for case, verdicts in column.items():
            results.cases[case] = CaseEntry(story=f"Story of {case}.", selector=case)
            for attempt, verdict in enumerate(verdicts.split(), 1):
                results.planned.append(Planned(case=case, target=target_id(version), attempt=attempt))
                if verdict != "-":
                    results.results.append(_result(case, version, attempt, verdict, check))
    results.complete = len(results.results) == len(results.planned)
    return results


def saved(results: Results, directory: Path) -> Path:
    directory.mkdir(parents=True, exist_ok=True)
    results.write(directory)
    return directory


def hostile_copy(directory: Path) -> Path:
    """The recorded run, with `HOSTILE` in the names of its case, checks and pod, in its prose and in its logs."""
    shutil.copytree(RECORDED, directory)
    names = (
        f'"{RECORDED_CASE}',
        '"init-ran-once',
        '"init ran',
        '"Removing',
        '"The kubelet',
        '"count-file-init',
        '"remove',
    )
    for file in directory.glob("evidence/*/*/**/*.*"):
        if file.suffix != ".json":
            file.write_text(f"```\n{HOSTILE}\n", encoding="utf-8")
    for file in directory.rglob("*.json"):
        text = file.read_text(encoding="utf-8")
        for name in names[: -1 if file.name == "results.json" else None]:
            text = text.replace(name, json.dumps(HOSTILE)[:-1] + name[1:])
        file.write_text(text, encoding="utf-8")
    return directory


class Reported(NamedTuple):
    status: int
    out: str
    err: str


def report(*arguments: object) -> Reported:
    """`initlab report`, through the command's own entry point, but without the second that a new process takes."""
    out, err = io.TextIOWrapper(io.BytesIO(), encoding="utf-8", write_through=True), io.StringIO()
    with (
        mock.patch.object(sys, "argv", ["initlab", "report", *map(str, arguments)]),
        mock.patch("signal.signal"),
        redirect_stdout(out),
        redirect_stderr(err),
        pytest.raises(SystemExit) as ended,
    ):
        main()
    return Reported(ended.value.code, out.buffer.getvalue().decode(), err.getvalue())
