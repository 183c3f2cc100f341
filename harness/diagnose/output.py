"""A survey as text for people, and as JSON for programs."""

from collections.abc import Iterable, Iterator, Sequence

from ..documents.reader import Json
from ..reports.messages import counted
from .survey import Diagnosis, Survey, grouped

FORMAT = 1


def _escaped(line: str) -> str:
    """Names and messages come from the pod, and may neither steer the terminal nor forge a line."""
    return line if line.isprintable() else "".join(each if each.isprintable() else ascii(each)[1:-1] for each in line)


def _pod(diagnosis: Diagnosis) -> str:
    return f"{diagnosis.namespace}/{diagnosis.pod or 'the pod'}".removeprefix("/")


def _title(group: Sequence[Diagnosis]) -> str:
    first, *others = group
    return _pod(first) + (f" and {counted(len(others), 'more pod')} of {first.owner}" if others else "")


def _listed(label: str, lines: Iterable[str]) -> Iterator[tuple[str, str]]:
    return (("" if place else label, line) for place, line in enumerate(lines))


def _rows(diagnosis: Diagnosis) -> Iterator[tuple[str, str]]:
    finding, bug = diagnosis.finding, diagnosis.bug
    yield "What happened", finding.happened
    yield from _listed("Shown by", (f"{path}: {value}" for path, value in finding.fields.items()))
    yield from _listed("Events", diagnosis.events)
    yield from _listed("End of its log", filter(None, diagnosis.log))
    yield "Not hidden", diagnosis.not_hidden
    yield "How sure", f"{finding.confidence}: {finding.because}."
    if bug:
        yield "Known bug", f"{bug.id} ({bug.status}; {bug.where})"
        yield from (("", each) for each in (bug.title, *bug.links))
        if diagnosis.on_record is False:
            yield "", f"It is not known to affect {diagnosis.kubelet}, so this may be another, similar bug."
        yield "Fixed in", bug.fix or "No release."
        yield "Workaround", bug.workaround
    yield "Next", finding.advice


def _lines(survey: Survey) -> Iterator[str]:
    groups = grouped(survey.findings)
    for group in groups:
        each = group[0]
        node = f" (node {each.node}, kubelet {each.kubelet or 'version unknown'})" if each.node else ""
        yield f"{_title(group)}: {each.finding.id}{node if len(group) == 1 else ''}"
        yield from (f"  {label:15}{text}" for label, text in _rows(each) if text)
        yield ""
    for group in grouped(survey.notes):
        yield " ".join(
            [f"Note on {_title(group)}:", group[0].finding.happened, *group[0].events, group[0].finding.advice]
        )
    yield from (f"Could not be read: {each}" for each in survey.unreadable)
    yield from survey.gaps
    total = counted(len(groups), "finding") if groups else "No findings"
    spread = f", in {len(survey.findings)} pods," if len(groups) < len(survey.findings) else ""
    yield f"{total}{spread} among {counted(survey.pods, 'pod')} in {survey.where}."


def as_text(survey: Survey) -> Iterator[str]:
    return map(_escaped, _lines(survey))


def _entry(diagnosis: Diagnosis) -> Json:
    finding, bug = diagnosis.finding, diagnosis.bug
    return {
        "id": finding.id,
        "namespace": diagnosis.namespace,
        "pod": diagnosis.pod,
        "owner": diagnosis.owner or None,
        "containers": finding.containers,
        "node": diagnosis.node or None,
        "kubelet": diagnosis.kubelet,
        "happened": finding.happened,
        "fields": finding.fields,
        "events": diagnosis.events,
        "log": diagnosis.log,
        "not_hidden": diagnosis.not_hidden or None,
        "confidence": finding.confidence,
        "because": finding.because,
        "advice": finding.advice,
        "bug": bug
        and bug.model_dump(include={"id", "title", "status", "links", "fix", "workaround"})
        | {"applies": bug.where, "on_record_for_kubelet": diagnosis.on_record},
    }


def as_json(survey: Survey) -> Json:
    return {
        "format": FORMAT,
        "pods": survey.pods,
        "findings": list(map(_entry, survey.findings)),
        "notes": list(map(_entry, survey.notes)),
        "unreadable": survey.unreadable,
        "gaps": survey.gaps,
    }
