"""results.json. It is stored data: every later release must open it, so keys are only ever added."""

from pathlib import Path

from pydantic import BaseModel, ConfigDict

from ..files import write_atomically
from ..target import CgroupMode, KubeletSettings
from .judging import Check, Observed, Verdict, is_unacceptable
from .known_bugs import Bug

FORMAT = 1
FILE_NAME = "results.json"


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


class CaseEntry(_Stored):
    story: str
    marks: list[str] = []
    selector: str  # the argument of `initlab run` that selects it
    settings: KubeletSettings = KubeletSettings()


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

    def write(self, folder: Path) -> None:
        write_atomically(folder / FILE_NAME, self.model_dump_json(indent=1) + "\n")

    def exit_status(self, *, strict: bool = False, exact: bool = False) -> int:
        for each in self.results:
            bugs = [self.bugs[name] for name in each.bugs]
            if is_unacceptable(each.verdict, bugs, strict=strict, exact=exact):
                return 1
        verdicts = {each.verdict for each in self.results}
        return 3 if "error" in verdicts or verdicts <= {"skipped"} or not self.complete else 0
