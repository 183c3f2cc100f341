"""results.json. It is stored data: every later release must open it, so keys are only ever added."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from pydantic import BaseModel, ConfigDict, Field

from ..answers import Answer, combined, shown_if
from ..files import write_atomically
from ..target import CgroupMode, KubeletSettings
from .judging import Check, Observed, Verdict, is_unacceptable
from .known_bugs import Bug

FORMAT = 1
FILE_NAME = "results.json"

NOT_RUN = "not run"
# What a cell can be called, the most urgent first: its verdict, or why it has no single one.
STATES = ("fail", "flaky", "disagree", "error", "fixed", "reproduced", "pass", "skipped", NOT_RUN)


class _Stored(BaseModel):
    model_config = ConfigDict(extra="allow")


class TargetEntry(_Stored):
    """`measured` is false while no cluster has started: the version is then the one that was asked for."""

    kubernetes: str
    runtime: str
    provider: str
    measured: bool = False
    runtime_version: str | None = None
    cgroup: CgroupMode | None = None
    kubelet_sha256: str | None = None
    kernel: str = ""
    architecture: str = ""
    kubelet: str | None = None
    settings: KubeletSettings = KubeletSettings()
    feature_gates: dict[str, bool] = {}
    arguments: list[str] = []  # of `initlab run`, to get this target again
    oci_runtime: str | None = None
    oci_runtime_version: str | None = None
    runtime_variant: str = ""  # what was asked for besides the runtime's name, such as @1.7+crun
    runtime_dir: str | None = None
    runtime_dir_sha256: str | None = None
    cannot_run: str | None = None  # why this machine can run no case on it


class CaseEntry(_Stored):
    story: str
    marks: list[str] = []
    selector: str  # the argument of `initlab run` that selects it
    named: bool = False  # on the command line
    settings: KubeletSettings = KubeletSettings()
    feature_gates: dict[str, bool] = {}


class Planned(_Stored):
    case: str
    target: str
    attempt: int = 1


class Result(_Stored):
    case: str
    kubernetes: str
    runtime: str
    provider: str
    target: str
    attempt: int = 1
    observed: Observed
    verdict: Verdict
    bugs: list[str] = []
    checks: list[Check] = []
    detail: str = ""
    seconds: float = 0
    evidence: str | None = None
    shard: str = Field("", exclude=True)  # never stored: merging notes here which file it came from

    @property
    def failed_checks(self) -> list[str]:
        return list(dict.fromkeys(check.name for check in self.checks if not check.passed))


@dataclass
class Tally:
    """Every attempt at one case on one target."""

    case: str
    target: str
    results: list[Result] = field(default_factory=list)
    not_run: list[int] = field(default_factory=list)  # attempts that were planned and never ended

    @property
    def verdicts(self) -> set[str]:
        return {each.verdict for each in self.results}

    @property
    def counts(self) -> dict[str, int]:
        found = Counter[str](each.verdict for each in self.results)
        found[NOT_RUN] = len(self.not_run)
        return {state: found[state] for state in STATES if found[state]}

    @property
    def attempts(self) -> int:
        return len(self.results) + len(self.not_run)

    @property
    def flips(self) -> bool:
        return len(self.verdicts) > 1

    @property
    def contradicts(self) -> bool:
        """Whether it flips even among the attempts that say something about Kubernetes."""
        return len(self.verdicts - {"error", "skipped"}) > 1

    @property
    def state(self) -> str:
        """`flaky` if the verdict flips within one run, `disagree` if only from one shard to another."""
        if not self.flips:
            return next(iter(self.verdicts), NOT_RUN)
        given = {(each.shard, each.verdict) for each in self.results}
        return "flaky" if len(given) > len({shard for shard, _ in given}) else "disagree"


class Results(_Stored):
    format: int = FORMAT
    complete: bool = False
    initlab: str = ""
    started: str = ""
    seconds: float = 0
    targets: dict[str, TargetEntry] = {}
    cases: dict[str, CaseEntry] = {}
    bugs: dict[str, Bug] = {}
    planned: list[Planned] = []
    results: list[Result] = []

    def write(self, directory: Path) -> None:
        write_atomically(directory / FILE_NAME, self.model_dump_json(indent=1) + "\n")

    def tallies(self) -> dict[tuple[str, str], Tally]:
        """By (case, target), in the order of the grid."""
        found = {(case, target): Tally(case, target) for case in self.cases for target in self.targets}
        ended = {(each.case, each.target, each.attempt) for each in self.results}
        for each in sorted(self.results, key=lambda each: each.attempt):
            found[each.case, each.target].results.append(each)
        for plan in self.planned:
            if (plan.case, plan.target, plan.attempt) not in ended:
                found[plan.case, plan.target].not_run.append(plan.attempt)
        return {key: tally for key, tally in found.items() if tally.attempts}

    def unrun(self) -> list[str]:
        """Targets and cases that were asked for by name, and of which every cell was skipped."""
        ran = {each.case for each in self.results if each.verdict != "skipped"}
        skipped = {each.case for each in self.results} - ran
        return [
            *(name for name, target in self.targets.items() if target.cannot_run),
            *(name for name, case in self.cases.items() if case.named and name in skipped),
        ]

    def answer(self, *, strict: bool = False, exact: bool = False, excuse_fail: bool = False) -> Answer:
        """`excuse_fail` is for a caller who has found every `fail` in a baseline too."""

        def of_result(result: Result) -> Answer:
            bugs, excused = [self.bugs[name] for name in result.bugs], excuse_fail and result.verdict == "fail"
            if not excused and is_unacceptable(result.verdict, bugs, strict=strict, exact=exact):
                return Answer.BROKEN
            return shown_if(result.verdict not in ("error", "skipped"))

        def of_cell(tally: Tally) -> Answer:
            steady = Answer.BROKEN if tally.contradicts else shown_if(not tally.not_run)
            return combined(steady, *map(of_result, tally.results))

        cells = [of_cell(tally) for tally in self.tallies().values() if tally.state != "skipped" or tally.not_run]
        return combined(combined(*cells), shown_if(self.complete and not self.unrun()))
