"""The results folder of one run. Only the controlling process writes results."""

import contextlib
import itertools
import json
import shlex
import shutil
import time
from collections.abc import Mapping
from datetime import UTC, datetime
from pathlib import Path

import filelock

from .. import __version__
from ..clusters.matrix import arguments
from ..errors import UsageError
from ..reports.messages import verdict_text
from ..reports.run_reports import write_run_reports
from ..target import Target
from ..verdicts.judging import Observation, judge
from ..verdicts.results import FILE_NAME, CaseEntry, Planned, Result, Results, TargetEntry
from .plan import Cell, Plan

_DEFAULT_PARENT = Path("initlab-results")
_OURS = (FILE_NAME, "junit.xml", "report.html", "verify.txt", "evidence", "allure-results")
_LOCK = ".initlab.lock"


def new_folder() -> Path:
    stamp = time.strftime("%Y%m%d-%H%M%S")
    _DEFAULT_PARENT.mkdir(exist_ok=True)
    for number in itertools.count(1):
        folder = _DEFAULT_PARENT / (stamp if number == 1 else f"{stamp}-{number}")
        with contextlib.suppress(FileExistsError):
            folder.mkdir()
            break
    return folder


def _clear_earlier_run(folder: Path) -> None:
    present = [folder / name for name in _OURS if (folder / name).exists()]
    try:
        ours = not present or "planned" in json.loads((folder / FILE_NAME).read_bytes())
    except (OSError, ValueError, TypeError):
        ours = False
    if not ours:
        raise UsageError(f"{present[0]} is in the way, and initlab did not write it.", "Choose another --out.")
    for path in reversed(present):  # the results file last: it shows that the rest is ours
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path)
        else:
            path.unlink()


def _target_entry(target: Target) -> TargetEntry:
    return TargetEntry(
        kubernetes=target.kubelet.version if target.kubelet else target.version,
        runtime=target.runtime,
        provider=target.provider,
        kubelet=target.kubelet.path if target.kubelet else None,
        settings=target.settings,
        feature_gates=target.feature_gates,
        arguments=arguments(target),
    )


class Output:
    def __init__(self, plan: Plan, cases: Mapping[str, CaseEntry]) -> None:
        self._plan, self._began = plan, time.monotonic()
        self._claim(plan.request.out)
        used = {cell.target.id for cell in plan.cells.values()}
        self.results = Results(
            initlab=__version__,
            started=datetime.now(UTC).isoformat(timespec="seconds"),
            targets={each.id: _target_entry(each) for each in plan.targets if each.id in used},
            cases=dict(cases),
            bugs={bug.id: bug for bug in plan.record if bug.cases.keys() & cases.keys()},
            planned=[Planned(case=c.case, target=c.target.id, attempt=c.attempt) for c in plan.cells.values()],
        )
        self._write()

    def _claim(self, out: str | None) -> None:
        try:
            self.folder = (Path(out).expanduser() if out else new_folder()).resolve()
            self.folder.mkdir(parents=True, exist_ok=True)
            self._lock = filelock.FileLock(self.folder / _LOCK)
            self._lock.acquire(blocking=False)
        except filelock.Timeout:
            raise UsageError(f"Another run is writing to {self.folder}.", "Choose another --out.") from None
        except (PermissionError, FileExistsError, NotADirectoryError, FileNotFoundError) as error:
            raise UsageError(
                f"Cannot write results to {out or _DEFAULT_PARENT}: {error.strerror}.", "Choose another --out."
            ) from error
        _clear_earlier_run(self.folder)

    def _write(self) -> None:
        self.results.seconds = round(time.monotonic() - self._began, 1)
        self.results.complete = len(self.results.results) == len(self.results.planned)
        self.results.write(self.folder)

    def has(self, cell: Cell) -> bool:
        key = cell.case, cell.target.id, cell.attempt
        return any((each.case, each.target, each.attempt) == key for each in self.results.results)

    def add(self, cell: Cell, seen: Observation) -> Result:
        entry = self.results.targets[cell.target.id]
        if seen.facts:
            entry = entry.model_copy(update=seen.facts.model_dump() | {"measured": True})
            self.results.targets[cell.target.id] = entry
        judgement = judge(cell.case, seen, self._plan.record)
        result = Result(
            case=cell.case,
            kubernetes=entry.kubernetes,
            runtime=entry.runtime,
            provider=entry.provider,
            target=cell.target.id,
            attempt=cell.attempt,
            **judgement._asdict(),
            checks=seen.checks,
            seconds=round(seen.seconds, 1),
            evidence=None if judgement.verdict == "skipped" else cell.evidence,
        )
        self.results.results.append(result)
        self._write()
        if result.evidence:
            self._complete_evidence(result, self.folder / result.evidence)
        return result

    def _complete_evidence(self, result: Result, folder: Path) -> None:
        request = self._plan.request
        command = ["initlab", "run", self.results.cases[result.case].selector]
        command += self.results.targets[result.target].arguments
        command += [f"--known-bugs={Path(path).resolve()}" for path in request.known_bugs or []]
        command += [f"--timeout-scale={request.timeout_scale:g}"] if request.timeout_scale != 1 else []
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "repeat.txt").write_text(shlex.join(command) + "\n", encoding="utf-8")
        (folder / "verdict.txt").write_text(verdict_text(self.results, result), encoding="utf-8")

    def close(self) -> None:
        try:
            self._write()
            write_run_reports(self.results, self.folder)
        finally:
            (self.folder / _LOCK).unlink(missing_ok=True)
            self._lock.release()
