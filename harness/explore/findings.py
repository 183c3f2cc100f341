"""What a search found: `findings.json`, the known bug that each finding is, and the summary."""

from collections.abc import Iterable, Iterator
from typing import Literal

from pydantic import BaseModel

from ..answers import Answer, combined, shown_if
from ..kube.manifests import pod_spec
from ..reports.messages import counted
from ..verdicts.judging import Observation
from ..verdicts.known_bugs import Bug
from .pods import manifest_of
from .schedules import Schedule

FILE_NAME, CASES = "findings.json", "findings"

Shows = Literal["yes", "no", "unknown"]


class Unconfirmed(BaseModel):
    violates: str
    schedule: str
    target: str
    why: str = "the time ran out"


class Finding(BaseModel):
    id: str
    violates: str
    bug: str | None  # only if it is known for every target that shows it
    case: str
    schedule: str
    smallest: bool  # otherwise the time ran out while it was being shrunk
    shows: dict[str, Shows]  # by target


class Findings(BaseModel):
    format: Literal[1] = 1
    seed: int
    schedules: int = 0  # that the seed gave, and that were judged on every target
    missed: int = 0  # runs that could not be judged
    findings: list[Finding] = []
    unconfirmed: list[Unconfirmed] = []

    @property
    def judged_enough(self) -> bool:
        return self.schedules > self.missed

    @property
    def answer(self) -> Answer:
        unknown_bugs = (Answer.BROKEN for each in self.findings if each.bug is None)
        return combined(*unknown_bugs, shown_if(self.judged_enough and not self.unconfirmed))


def finding_id(rule: str, schedule: Schedule) -> str:
    return f"{rule}-{schedule.digest}"


def known_as(rule: str, schedule: Schedule, seen: Observation, bugs: Iterable[Bug], *, smallest: bool) -> Bug | None:
    faults, spec = [schedule.kind_of(each) for each in schedule.faults], pod_spec(manifest_of(schedule, "pod")) or {}
    for bug in (bug for bug in bugs if seen.facts and bug.may_affect(seen.facts, seen.kubelet_config)):
        has_shape = any(shape.fits(spec, static=False) for shape in bug.shapes)
        if has_shape and any(each.fits(rule, faults, smallest=smallest) for each in bug.signatures):
            return bug
    return None


def summary(found: Findings) -> Iterator[str]:
    for each in sorted(found.findings, key=lambda each: (each.bug is None, each.bug or "")):
        yield f"{f'known bug {each.bug}' if each.bug else 'NEW'}: {each.violates} is broken"
        yield f"  {each.schedule}{'' if each.smallest else ' There was no time to shrink this fully.'}"
        if len(set(each.shows.values())) > 1:
            yield "  The targets differ. Does it show?"
            yield from (f"    {target}: {answer}" for target, answer in each.shows.items())
        yield f"  Case: {each.case}"
    for other in found.unconfirmed:
        yield f"not confirmed, as {other.why}: {other.violates} on {other.target}\n  {other.schedule}"
    new, bugs = sum(each.bug is None for each in found.findings), {each.bug for each in found.findings} - {None}
    yield (
        f"\n{counted(found.schedules, 'schedule')} gave {counted(len(found.findings), 'finding')}: {new} new, and "
        f"the others from {counted(len(bugs), 'known bug')}. {counted(found.missed, 'run')} could not be judged."
    )
