"""From what was seen to a verdict. The known-bug list never changes what was seen, only what it is called."""

from collections.abc import Iterable, Sequence
from typing import Any, Literal, NamedTuple

from pydantic import BaseModel

from ..target import Facts
from .known_bugs import Bug

Verdict = Literal["pass", "reproduced", "fixed", "fail", "error", "skipped"]
Observed = Literal["right", "wrong", "unknown"]


class Check(BaseModel):
    name: str
    passed: bool
    detail: str = ""


class Observation(BaseModel):
    """All that one run of one case saw."""

    checks: list[Check] = []
    error: str | None = None
    skipped: str | None = None
    facts: Facts | None = None
    kubelet_config: dict[str, Any] = {}
    seconds: float = 0
    namespace: str = ""
    node_broken: bool = False


class Judgement(NamedTuple):
    observed: Observed
    verdict: Verdict
    bugs: list[str]  # for `fail`, the bugs that it looks like
    detail: str


def judge(case: str, seen: Observation, bug_list: Iterable[Bug]) -> Judgement:
    failed = [check for check in seen.checks if not check.passed]
    if seen.error is not None:
        return Judgement("unknown", "error", [], seen.error)
    if seen.skipped is not None and not failed:
        return Judgement("unknown", "skipped", [], seen.skipped)
    if not seen.checks or seen.facts is None:
        return Judgement("unknown", "error", [], "The case checked nothing. Use `expect` or `assert`.")
    of_case = [bug for bug in bug_list if case in bug.cases]
    if not failed:
        certain = [bug for bug in of_case if bug.certainly_affects(seen.facts, seen.kubelet_config)]
        return Judgement("right", "fixed" if certain else "pass", _ids(certain), seen.checks[-1].detail)

    expected = [bug for bug in of_case if bug.may_affect(seen.facts, seen.kubelet_config)]
    names = {check.name for check in failed}
    alike = [bug for bug in of_case if names >= set(bug.cases[case].symptoms)]
    shown = [bug for bug in alike if bug in expected]
    covered = {name for bug in expected for name in (*bug.cases[case].symptoms, *bug.cases[case].also)}
    if shown and names <= covered:
        return Judgement("wrong", "reproduced", _ids(shown), failed[0].detail)
    surprise = next((check for check in failed if check.name not in covered), failed[0])
    return Judgement("wrong", "fail", _ids(alike), surprise.detail)


def _ids(bugs: Sequence[Bug]) -> list[str]:
    return [bug.id for bug in bugs]


def is_unacceptable(verdict: Verdict, bugs: Iterable[Bug], *, strict: bool, exact: bool) -> bool:
    """Whether a cell, with these bugs, makes the run exit with 1."""
    if verdict == "reproduced":
        return strict and any(bug.status != "documented" for bug in bugs)
    return verdict == "fail" or (verdict == "fixed" and exact)
