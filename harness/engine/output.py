"""The results directory of one run. Only the controlling process writes results."""

import contextlib
import itertools
import shlex
import shutil
import time
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path

import filelock

from .. import __version__
from ..clusters.matrix import arguments
from ..errors import UsageError
from ..files import GrowingFile, give_to_sudo_user, make_user_directory, write_atomically
from ..reports.headline import headline
from ..reports.junit import junit
from ..reports.messages import verdict_text
from ..reports.pages import html
from ..request import Request, flag_name
from ..target import Target
from ..verdicts import reading
from ..verdicts.known_bugs import Bug
from ..verdicts.results import FILE_NAME, CaseEntry, Planned, Result, Results, TargetEntry
from .attempt import Outcome
from .plan import Cell, Plan

_DEFAULT_PARENT = Path("initlab-results")
_OURS = (FILE_NAME, "junit.xml", "report.html", "verify.txt", "evidence", "allure-results")
_LOCK = ".initlab.lock"
# The keys that change as cells end stand last in the file, so that all before them is written only once.
_CHANGING = {"targets", "seconds", "complete"}


def new_directory() -> Path:
    stamp = time.strftime("%Y%m%d-%H%M%S")
    make_user_directory(_DEFAULT_PARENT)
    for number in itertools.count(1):
        directory = _DEFAULT_PARENT / (stamp if number == 1 else f"{stamp}-{number}")
        with contextlib.suppress(FileExistsError):
            directory.mkdir()
            break
    give_to_sudo_user(directory)
    return directory


def _holds_our_results(directory: Path) -> bool:
    with contextlib.suppress(UsageError):
        results = reading.read(directory)
        return bool(results.initlab and results.started and (results.planned or results.targets))
    return False


def _clear_earlier_run(directory: Path, ours: Sequence[str]) -> None:
    present = [directory / name for name in ours if (directory / name).exists()]
    if present and not _holds_our_results(directory):
        raise UsageError(f"{present[0]} is in the way, and initlab did not write it.", "Choose another --out.")
    for path in reversed(present):  # the results file last: it shows that the rest is ours
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path)
        else:
            path.unlink()


def _target_entry(target: Target) -> TargetEntry:
    return TargetEntry(
        kubernetes=target.kubelet.version if target.kubelet else target.version,
        kubelet=target.kubelet.path if target.kubelet else None,
        arguments=arguments(target),
        runtime_variant=target.runtime_variant,
        runtime_dir=target.runtime_dir.path if target.runtime_dir else None,
        runtime_dir_sha256=target.runtime_dir.sha256 if target.runtime_dir else None,
        **target.model_dump(include={"runtime", "provider", "settings", "feature_gates"}),
    )


class Output:
    def __init__(self, plan: Plan, also_owned: Sequence[str] = ()) -> None:
        self._request, self._command, self._began = plan.matrix.request, plan.command, time.monotonic()
        self._ours = (*_OURS, *also_owned)
        self._claim(self._request.out)
        used = {cell.target.id for cell in plan.cells.values()} or {target.id for target in plan.matrix.targets}
        self.results = Results(
            initlab=__version__,
            started=datetime.now(UTC).isoformat(timespec="seconds"),
            targets={target.id: _target_entry(target) for target in plan.matrix.targets if target.id in used},
            cases=plan.cases,
            bugs={bug.id: bug for bug in plan.matrix.known_bugs if bug.cases.keys() & plan.cases.keys()},
            planned=[Planned(case=c.case, target=c.target.id, attempt=c.attempt) for c in plan.cells.values()],
        )
        self._start_file()

    def _start_file(self) -> None:
        self._file = GrowingFile(self.directory / FILE_NAME)
        ended = ",".join(each.model_dump_json() for each in self.results.results)
        self._append(self.results.model_dump_json(exclude={*_CHANGING, "results"})[:-1] + f',"results":[{ended}')

    def extend(self, entry: CaseEntry, cells: Sequence[Cell], bugs: Sequence[Bug]) -> None:
        """Plan one more case."""
        self.results.cases[cells[0].case] = entry
        self.results.bugs |= {bug.id: bug for bug in bugs}
        self.results.planned += [Planned(case=cell.case, target=cell.target.id) for cell in cells]
        self._start_file()

    def _claim(self, out: str | None) -> None:
        try:
            self.directory = (Path(out).expanduser() if out else new_directory()).resolve()
            make_user_directory(self.directory)
            self._lock = filelock.FileLock(self.directory / _LOCK)
            self._lock.acquire(blocking=False)
        except filelock.Timeout:
            raise UsageError(f"Another run is writing to {self.directory}.", "Choose another --out.") from None
        except (PermissionError, FileExistsError, NotADirectoryError, FileNotFoundError) as error:
            raise UsageError(
                f"Cannot write results to {out or _DEFAULT_PARENT}: {error.strerror}.", "Choose another --out."
            ) from error
        try:
            _clear_earlier_run(self.directory, self._ours)
        except UsageError:
            self._unlock()
            raise

    def _append(self, text: str) -> None:
        self.results.seconds = round(time.monotonic() - self._began, 1)
        self.results.complete = len(self.results.results) == len(self.results.planned)
        self._file.write(text, "]," + self.results.model_dump_json(include=_CHANGING)[1:])

    def add(self, cell: Cell, outcome: Outcome) -> Result:
        entry, seen = self.results.targets[cell.target.id], outcome.seen
        if seen.facts:
            entry = entry.model_copy(update=seen.facts.model_dump() | {"measured": True})
            self.results.targets[cell.target.id] = entry
        result = Result(
            case=cell.case,
            target=cell.target.id,
            attempt=cell.attempt,
            **entry.model_dump(include={"kubernetes", "runtime", "provider"}),
            **outcome.judgement._asdict(),
            checks=seen.checks,
            seconds=round(seen.seconds, 1),
            evidence=None if outcome.judgement.verdict == "skipped" else cell.evidence,
        )
        self.results.results.append(result)
        self._append(("," if len(self.results.results) > 1 else "") + result.model_dump_json())
        if result.evidence:
            self._complete_evidence(result, self.directory / result.evidence)
        return result

    def _complete_evidence(self, result: Result, directory: Path) -> None:
        command = [*self._command] or ["initlab", "run", self.results.cases[result.case].selector]
        command += self.results.targets[result.target].arguments
        command += [f"--known-bugs={Path(path).resolve()}" for path in self._request.known_bugs or []]
        for name in ("timeout_scale", "case_timeout"):
            if (value := getattr(self._request, name)) != getattr(Request, name):
                command.append(f"{flag_name(name)}={value:g}")
        make_user_directory(directory)
        write_atomically(directory / "repeat.txt", shlex.join(command) + "\n", for_user=True)
        write_atomically(directory / "verdict.txt", verdict_text(self.results, result), for_user=True)

    def _unlock(self) -> None:
        (self.directory / _LOCK).unlink(missing_ok=True)
        self._lock.release()

    def close(self) -> None:
        try:
            self._file.close()
            self.results.seconds = round(time.monotonic() - self._began, 1)
            self.results.write(self.directory)
            write_atomically(self.directory / "junit.xml", junit(self.results))
            verdict = headline(self.results, strict=self._request.strict, exact=self._request.exact)
            write_atomically(self.directory / "report.html", html(self.results, self.directory, verdict=verdict))
        finally:
            for path in (self.directory / name for name in self._ours):
                give_to_sudo_user(path, *path.rglob("*"))
            self._unlock()
