"""Examine every pod of a source, and weigh each finding against the record of known bugs."""

from dataclasses import dataclass, replace

from ..errors import UsageError
from ..verdicts import known_bugs
from ..verdicts.known_bugs import Bug
from .findings import Finding
from .rules import OOM_HANG, examine
from .sources import Source


@dataclass(frozen=True)
class Diagnosis:
    namespace: str
    pod: str
    node: str
    kubelet: str | None
    finding: Finding
    bug: Bug | None
    on_record: bool | None  # for this kubelet's version, if that is known


@dataclass(frozen=True)
class Survey:
    where: str
    pods: int
    findings: list[Diagnosis]
    notes: list[Diagnosis]


def _on_record(bug: Bug, kubelet: str) -> bool | None:
    try:
        return any(scope.has_version(kubelet) for scope in bug.applies)
    except UsageError:  # a virtual kubelet may call its version anything
        return None


def _weighed(finding: Finding, kubelet: str | None, on_record: bool | None) -> Finding:
    """The status of the OOM hang is also one that a sound kubelet passes through. The version tells them apart."""
    if finding.id != OOM_HANG or finding.confidence == "certain" or on_record is None:
        return finding
    if on_record:
        return replace(finding, confidence="certain", because=f"the node's kubelet, {kubelet}, has this bug")
    happened = "A process in an init container was OOM-killed, but the container exited with 0, so the pod goes on."
    return replace(finding, happened=happened, bug=None, alarm=False, advice="Raise its memory limit.")


def survey(source: Source) -> Survey:
    bugs = {bug.id: bug for bug in known_bugs.load()}
    count = 0
    found: list[tuple[str, str, str, Finding]] = []
    for pod in source.pods():
        count += 1
        found += ((pod.metadata.namespace, pod.metadata.name, pod.spec.node_name, each) for each in examine(pod))
    result = Survey(source.where, count, [], [])
    for namespace, name, node, finding in found:
        kubelet = source.kubelet_version(node) if node and finding.alarm else None
        bug = bugs.get(finding.bug or "")
        on_record = _on_record(bug, kubelet) if bug and kubelet else None
        finding = _weighed(finding, kubelet, on_record)
        bug = bug if finding.bug else None
        diagnosis = Diagnosis(namespace, name, node, kubelet, finding, bug, on_record if bug else None)
        (result.findings if finding.alarm else result.notes).append(diagnosis)
    return result
