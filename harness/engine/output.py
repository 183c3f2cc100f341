"""The results of one run, and the reports on them. Only the controlling process writes them."""

import shlex
import time
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path

from .. import __version__
from ..clusters.matrix import arguments
from ..clusters.providers import PROVIDERS
from ..files import GrowingFile, give_to_sudo_user
from ..own_files import OwnFiles
from ..reports.headline import headline
from ..reports.junit import junit
from ..reports.messages import verdict_text
from ..reports.pages import html
from ..request import Request, flag_name
from ..target import Target
from ..verdicts.known_bugs import Bug
from ..verdicts.results import FILE_NAME, CaseEntry, Planned, Result, Results, TargetEntry
from .attempt import Outcome
from .plan import Cell, Plan
from .results_directory import ALLURE, ResultsDirectory

# The keys that change as cells end stand last in the file, so that all before them is written only once.
_CHANGING = {"targets", "seconds", "complete"}


def _target_entry(target: Target) -> TargetEntry:
    return TargetEntry(
        kubernetes=target.kubelet.version if target.kubelet else target.version,
        kubelet=target.kubelet.path if target.kubelet else None,
        arguments=arguments(target),
        cannot_run=PROVIDERS[target.provider].unsupported(target, False),
        runtime_variant=target.runtime_variant,
        runtime_dir=target.runtime_dir.path if target.runtime_dir else None,
        runtime_dir_sha256=target.runtime_dir.sha256 if target.runtime_dir else None,
        **target.model_dump(include={"runtime", "provider", "settings", "feature_gates"}),
    )


class Output:
    def __init__(self, plan: Plan, also_written: Sequence[str] = ()) -> None:
        self._request, self._command, self._began = plan.matrix.request, plan.command, time.monotonic()
        self._place = ResultsDirectory(self._request.out, also_written)
        self.directory, self.drafts = self._place.path, self._place.drafts
        self._files: OwnFiles | None = None  # until then, all is kept in memory or among the drafts
        self._unwritten: dict[str, str] = {}
        used = {cell.target.id for cell in plan.cells.values()} or {target.id for target in plan.matrix.targets}
        self.results = Results(
            initlab=__version__,
            started=datetime.now(UTC).isoformat(timespec="seconds"),
            targets={target.id: _target_entry(target) for target in plan.matrix.targets if target.id in used},
            cases=plan.cases,
            bugs={bug.id: bug for bug in plan.matrix.known_bugs if bug.cases.keys() & plan.cases.keys()},
            planned=[Planned(case=c.case, target=c.target.id, attempt=c.attempt) for c in plan.cells.values()],
        )
        if not self._place.has_earlier_results:
            self.replace_earlier()

    def replace_earlier(self) -> None:
        """Call it once this run has seen something on a cluster."""
        if not self._files:
            self._write_to(self._place.replace_earlier())

    def _write_to(self, files: OwnFiles) -> None:
        self._files, self.directory = files, files.directory
        files.claim(FILE_NAME)
        self._start_file()
        for result in self.results.results:
            self._complete_evidence(result)
        for name, text in self._unwritten.items():
            files.write(name, text)

    def write(self, name: str, text: str) -> None:
        if self._files:
            self._files.write(name, text)
        else:
            self._unwritten[name] = text

    def _start_file(self) -> None:
        if not self._files:
            return
        self._file = GrowingFile(self.directory / FILE_NAME)
        ended = ",".join(each.model_dump_json() for each in self.results.results)
        self._append(self.results.model_dump_json(exclude={*_CHANGING, "results"})[:-1] + f',"results":[{ended}')

    def extend(self, entry: CaseEntry, cells: Sequence[Cell], bugs: Sequence[Bug]) -> None:
        """Plan one more case."""
        self.results.cases[cells[0].case] = entry
        self.results.bugs |= {bug.id: bug for bug in bugs}
        self.results.planned += [Planned(case=cell.case, target=cell.target.id) for cell in cells]
        self._start_file()

    def _append(self, text: str) -> None:
        self.results.seconds = round(time.monotonic() - self._began, 1)
        self.results.complete = len(self.results.results) == len(self.results.planned)
        if self._files:
            self._file.write(text, "]," + self.results.model_dump_json(include=_CHANGING)[1:])

    def add(self, cell: Cell, outcome: Outcome) -> Result:
        entry, seen = self.results.targets[cell.target.id], outcome.seen
        if seen.facts:
            self.replace_earlier()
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
        self._complete_evidence(result)
        return result

    def _complete_evidence(self, result: Result) -> None:
        if not (self._files and result.evidence):
            return
        self._files.move_in(self.drafts / result.evidence, result.evidence)
        command = [*self._command] or ["initlab", "run", self.results.cases[result.case].selector]
        command += self.results.targets[result.target].arguments
        command += [f"--known-bugs={Path(path).resolve()}" for path in self._request.known_bugs or []]
        for name in ("timeout_scale", "case_timeout"):
            if (value := getattr(self._request, name)) != getattr(Request, name):
                command.append(f"{flag_name(name)}={value:g}")
        self.write(f"{result.evidence}/repeat.txt", shlex.join(command) + "\n")
        self.write(f"{result.evidence}/verdict.txt", verdict_text(self.results, result))

    def mark_incomplete(self) -> None:
        """Last, for work that was left undone and has no cell."""
        self.results.complete = False

    def close(self) -> None:
        try:
            if not self._files:
                self._write_to(self._place.beside_earlier())
            assert self._files
            self._file.close()
            self.results.seconds = round(time.monotonic() - self._began, 1)
            self.results.write(self.directory)
            give_to_sudo_user(self.directory / FILE_NAME)
            self._files.move_in(self.drafts / ALLURE, ALLURE)
            self.write("junit.xml", junit(self.results))
            verdict = headline(self.results, strict=self._request.strict, exact=self._request.exact)
            self.write("report.html", html(self.results, self.directory, verdict=verdict))
        finally:
            self._place.close()
