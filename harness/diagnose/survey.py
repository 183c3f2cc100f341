"""Examine every pod of a source, and weigh each finding against the known-bug list."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from ..errors import UsageError
from ..verdicts import known_bugs
from ..verdicts.known_bugs import Bug
from . import events
from .findings import Finding
from .messages import failed_in_previous_run
from .partial_pods import hedged
from .pods import Pod
from .rules import OOM_HANG, examine
from .sources import Source


@dataclass
class Diagnosis:
    namespace: str
    pod: str
    uid: str
    owner: str  # such as ReplicaSet/web-5d8f
    node: str
    finding: Finding
    log_of: tuple[str, bool] | None  # the container, and whether its previous run's log is the one
    kubelet: str | None = None
    bug: Bug | None = None
    on_record: bool | None = None  # for this kubelet's version, if that is known
    events: list[str] = field(default_factory=list)
    log: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Survey:
    where: str
    pods: int
    findings: list[Diagnosis]
    notes: list[Diagnosis]
    unreadable: list[str]

    @property
    def exit_status(self) -> int:
        return 1 if self.findings else 2 if self.unreadable else 0


def grouped(diagnoses: Sequence[Diagnosis]) -> list[list[Diagnosis]]:
    """The pods of one owner that have one cause. Those in a crash loop are at different points of it."""
    groups: dict[object, list[Diagnosis]] = {}
    for place, each in enumerate(diagnoses):
        found = each.finding
        exit_code = next((value for path, value in found.fields.items() if path.endswith(".exitCode")), None)
        cause = found.id, tuple(found.containers), found.bug, found.confidence, exit_code, each.on_record
        groups.setdefault((each.namespace, each.owner or place, cause), []).append(each)
    return list(groups.values())


def _on_record(bug: Bug, kubelet: str) -> bool | None:
    try:
        return any(scope.has_version(kubelet) for scope in bug.applies)
    except UsageError:  # a virtual kubelet may call its version anything
        return None


def _weighed(finding: Finding, kubelet: str | None, on_record: bool | None) -> Finding:
    """The status of some bugs is also one that a sound kubelet passes through. The version tells them apart."""
    if finding.note_on and on_record is False:
        return replace(finding, bug=None, alarm=False)
    if finding.note_on == "unaffected or unknown" and on_record is None:
        advice = f"If it lasts, it may be the known bug {finding.bug}. {finding.advice}"
        return replace(finding, alarm=False, advice=advice)
    if finding.id != OOM_HANG or finding.confidence == "certain" or on_record is None:
        return finding
    if on_record:
        return replace(finding, confidence="certain", because=f"the node's kubelet, {kubelet}, has this bug")
    happened = "A process in an init container was OOM-killed, but the container exited with 0, so the pod goes on."
    return replace(finding, happened=happened, bug=None, alarm=False)


def _diagnosis(pod: Pod, finding: Finding) -> Diagnosis:
    """A survey keeps this, and not the pod."""
    meta = pod.metadata
    owner = next((f"{each.kind}/{each.name}" for each in meta.owner_references if each.kind != "Node"), "")
    named = (each for each in (*pod.inits(), *pod.apps()) if each.name in finding.containers and each.has_run)
    log_of = next(((each.name, failed_in_previous_run(each)) for each in named), None)
    finding = hedged(finding) if pod.spec_unknown else finding
    return Diagnosis(meta.namespace, meta.name, meta.uid, owner, pod.spec.node_name, finding, log_of)


def survey(source: Source, log_tail: Callable[[str, str, str, bool], list[str]] | None = None) -> Survey:
    bugs = {bug.id: bug for bug in known_bugs.load()}
    count = 0
    found: list[Diagnosis] = []
    for pod in source.pods():
        count += 1
        found += (_diagnosis(pod, finding) for finding in examine(pod))
    result = Survey(source.where, count, [], [], source.unreadable)
    for each in found:
        warnings = events.about_pod(source.warnings(each.namespace, each.pod), each.uid)
        finding, each.events = events.applied(each.finding, warnings), list(map(events.line, warnings))
        each.kubelet = source.kubelet_version(each.node) if each.node and finding.alarm else None
        bug = bugs.get(finding.bug or "")
        on_record = _on_record(bug, each.kubelet) if bug and each.kubelet else None
        each.finding = _weighed(finding, each.kubelet, on_record)
        each.bug, each.on_record = (bug, on_record) if each.finding.bug else (None, None)
        (result.findings if each.finding.alarm else result.notes).append(each)
    for first, *_ in grouped(result.findings):
        if log_tail and first.log_of:
            first.log = log_tail(first.namespace, first.pod, *first.log_of)
    return result
