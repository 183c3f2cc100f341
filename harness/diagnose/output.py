"""A survey as text for people, and as JSON for programs."""

from collections.abc import Iterator

from ..documents.reader import Json
from ..reports.messages import counted
from .survey import Diagnosis, Survey

FORMAT = 1


def _escaped(line: str) -> str:
    """Names and messages come from the pod, and may neither steer the terminal nor forge a line."""
    return line if line.isprintable() else "".join(each if each.isprintable() else ascii(each)[1:-1] for each in line)


def _pod(diagnosis: Diagnosis) -> str:
    return f"{diagnosis.namespace}/{diagnosis.pod}".removeprefix("/")


def _rows(diagnosis: Diagnosis) -> Iterator[tuple[str, str]]:
    finding, bug = diagnosis.finding, diagnosis.bug
    yield "What happened", finding.happened
    for place, (path, value) in enumerate(finding.fields.items()):
        yield "" if place else "Shown by", f"{path}: {value}"
    yield "How sure", f"{finding.confidence}: {finding.because}."
    if bug:
        yield "Known bug", f"{bug.id} ({bug.status}; {bug.where})"
        yield from (("", each) for each in (bug.title, *bug.links))
        if diagnosis.on_record is False:
            yield "", f"It is not on record for {diagnosis.kubelet}, so this may be another bug with the same signs."
        yield "Fixed in", bug.fix or "No release."
        yield "Workaround", bug.workaround
    yield "Next", finding.advice


def _lines(survey: Survey) -> Iterator[str]:
    for each in survey.findings:
        node = f" (node {each.node}, kubelet {each.kubelet or 'version unknown'})" if each.node else ""
        yield f"{_pod(each)}: {each.finding.id}{node}"
        yield from (f"  {label:15}{text}" for label, text in _rows(each) if text)
        yield ""
    for each in survey.notes:
        yield f"Note on {_pod(each)}: {each.finding.happened} {each.finding.advice}"
    total = counted(len(survey.findings), "finding") if survey.findings else "No findings"
    yield f"{total} among {counted(survey.pods, 'pod')} in {survey.where}."


def as_text(survey: Survey) -> Iterator[str]:
    return map(_escaped, _lines(survey))


def _entry(diagnosis: Diagnosis) -> Json:
    finding, bug = diagnosis.finding, diagnosis.bug
    return {
        "id": finding.id,
        "namespace": diagnosis.namespace,
        "pod": diagnosis.pod,
        "containers": finding.containers,
        "node": diagnosis.node or None,
        "kubelet": diagnosis.kubelet,
        "happened": finding.happened,
        "fields": finding.fields,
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
    }
