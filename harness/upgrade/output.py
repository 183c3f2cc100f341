"""The report as text for people, and as JSON for programs."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ..answers import Answer, shown_if
from ..documents.reader import Json
from ..documents.source_text import shown
from ..reports.messages import counted
from .changes import NEWEST_PATCH, Entry, Stack

FORMAT = 1

_MOST_NAMES = 10


@dataclass(frozen=True)
class Report:
    stacks: Sequence[Stack]
    to: str | None
    workloads: int | None  # `None` if none were given
    entries: Sequence[Entry]
    unread: Sequence[str]  # why there may be more workloads

    def answer(self, *, strict: bool) -> Answer:
        if strict and self.newly_exposed:
            return Answer.BROKEN
        return shown_if(not self.unread and (self.workloads or not strict))

    @property
    def newly_exposed(self) -> set[str]:
        return {name for entry in self.entries if entry.change == "new" for name in entry.exposed}


def _version(text: str) -> str:
    return text.removesuffix(f".{NEWEST_PATCH}")


def _basis(entry: Entry, key: str) -> str:
    return "measured" if entry.measured[key] else "inferred"


def _rows(report: Report, entry: Entry) -> Iterator[tuple[str, str]]:
    bug, now = entry.bug, ", ".join(dict.fromkeys(_version(each.version) for each in report.stacks))
    yield "What happens", bug.title
    yield "Only with", ", or ".join(entry.only_with)
    later = f", {_basis(entry, 'to')} for {_version(report.to)}" if report.to else ""
    yield "Basis", f"{_basis(entry, 'from')} for {now}{later}"
    no_fix = "No release: upstream documents it as intended." if bug.status == "documented" else "No release."
    yield "Fixed in", f"{entry.fixed_in} ({_basis(entry, 'fixed_in')})" if entry.fixed_in else bug.fix or no_fix
    if report.workloads is not None:
        more = len(entry.exposed) - _MOST_NAMES
        names = [*entry.exposed[:_MOST_NAMES], *([f"and {more} more; --json lists all"] if more > 0 else [])]
        yield from (("" if place else "Exposed", name) for place, name in enumerate(names or ["none of yours"]))
    yield "Workaround", "" if entry.change == "fixed" else bug.workaround


def as_text(report: Report) -> Iterator[str]:
    for entry in report.entries:
        yield f"{entry.change}: {entry.bug.id}" if entry.change else entry.bug.id
        yield from (f"  {label:14}{shown(text)}" for label, text in _rows(report, entry) if text)
        yield ""
    nodes = "; ".join(shown(" ".join(filter(None, (_version(each.version), *each[1:])))) for each in report.stacks)
    if report.to:
        counts = Counter(entry.change for entry in report.entries)
        changes = f"{counts['fixed']} fixed, {counts['remains']} remain, {counts['new']} new"
        yield f"From {nodes} to {_version(report.to)}: {changes}."
    else:
        yield f"{counted(len(report.entries), 'known bug')} on {nodes}."
    if report.workloads is not None:
        exposed = report.newly_exposed if report.to else {name for entry in report.entries for name in entry.exposed}
        which = "a new bug" if report.to else "a known bug"
        yield f"Exposed to {which}: {len(exposed)} of {counted(report.workloads, 'workload')}."
    if report.workloads == 0:
        yield "There is no workload to judge. Check the namespace and the context."
    yield from (f"The report is incomplete. {shown(each)}" for each in report.unread)


def as_json(report: Report) -> Json:
    bugs = [
        {"id": entry.bug.id, "change": entry.change, "exposed": entry.exposed}
        | {"fixed_in": entry.fixed_in, "only_with": entry.only_with}
        | {"basis": {key: _basis(entry, key) for key in entry.measured}}
        | entry.bug.model_dump(include={"title", "status", "links", "workaround"})
        for entry in report.entries
    ]
    nodes = [each._replace(version=_version(each.version))._asdict() for each in report.stacks]
    return {
        "format": FORMAT,
        "from": nodes,
        "to": report.to and _version(report.to),
        "bugs": bugs,
        "unread": report.unread,
    }
