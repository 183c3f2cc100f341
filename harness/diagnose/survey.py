"""Examine every pod of a source, and weigh each finding against the known-bug list."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from ..answers import Answer, shown_if
from ..errors import UsageError
from ..hiding.known import Secrets
from ..reports.messages import counted
from ..verdicts import known_bugs
from ..verdicts.known_bugs import Bug
from . import events
from .credentials import has_termination_message, secret_names, without_credentials
from .findings import Finding
from .messages import failed_in_previous_run
from .partial_pods import hedged
from .pods import Pod
from .rules import OOM_HANG, examine
from .sources import Source

_LONGEST_LOG_LINE = 400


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
    not_hidden: str = ""  # which values may show in its messages and its log


@dataclass(frozen=True)
class Survey:
    where: str
    pods: int
    findings: list[Diagnosis]
    notes: list[Diagnosis]
    unreadable: list[str]
    no_events: str = ""

    @property
    def gaps(self) -> list[str]:
        """Why "no findings" would not show that the pods are well."""
        unjudged = sum(each.finding.id == "status-incomplete" for each in self.notes)
        waiting = self.no_events and any(each.finding.id == "init-not-started" for each in self.notes)
        return [
            *(["There is no pod to judge. Check the namespace, or the command that wrote the file."] * (not self.pods)),
            *([f"{counted(unjudged, 'pod')} could not be judged."] * bool(unjudged)),
            *([f"Only events can tell why a pod has not started, and: {self.no_events}"] * bool(waiting)),
        ]

    @property
    def answer(self) -> Answer:
        return Answer.BROKEN if self.findings else shown_if(not (self.gaps or self.unreadable))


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


class _Sick:
    """A pod with a finding or a note. Its Secrets may come later in a dump, so what it said is cleaned at the end."""

    def __init__(self, pod: Pod, spec: Any, findings: list[Finding]) -> None:
        self._namespace, self._names = pod.metadata.namespace, list(dict.fromkeys(secret_names(spec)))
        self._spec_unknown = pod.spec_unknown
        self.secrets = Secrets()
        self.secrets.learn({"spec": spec})
        self._pod = pod if has_termination_message(pod) else None
        if not self._pod and (cleaned := without_credentials(pod, self.secrets)) != pod:
            findings = list(examine(cleaned))
        self._diagnoses = [_diagnosis(pod, finding) for finding in findings]

    def learn_secrets(self, source: Source) -> str:
        """Says which could not be read."""
        found = {name: source.secret(self._namespace, name) for name in self._names}
        for secret in filter(None, found.values()):
            self.secrets.learn(secret | {"kind": "Secret"})
        if self._spec_unknown:
            return "The input does not hold this pod's Secrets, so their values may show above."
        unread = ", ".join(name for name, secret in found.items() if not secret)
        return f"These Secrets could not be read, so their values may show above: {unread}." if unread else ""

    def diagnoses(self, source: Source) -> Iterator[Diagnosis]:
        if not self._pod:
            return iter(self._diagnoses)
        not_hidden, pod = self.learn_secrets(source), without_credentials(self._pod, self.secrets)
        return (replace(_diagnosis(pod, finding), not_hidden=not_hidden) for finding in examine(pod))


def _add_events(diagnosis: Diagnosis, sick: _Sick, source: Source) -> None:
    """The event of a failed probe or hook quotes its output."""
    warnings = events.about_pod(source.warnings(diagnosis.namespace, diagnosis.pod), diagnosis.uid)
    if any(each.reason == "Unhealthy" or each.reason.endswith("Hook") for each in warnings):
        diagnosis.not_hidden = sick.learn_secrets(source)
    warnings = [each.model_copy(update={"message": sick.secrets.hide(each.message)}) for each in warnings]
    diagnosis.finding, diagnosis.events = events.applied(diagnosis.finding, warnings), list(map(events.line, warnings))


def survey(source: Source, log_tail: Callable[[str, str, str, bool], str] | None = None) -> Survey:
    bugs = {bug.id: bug for bug in known_bugs.load()}
    count, sick_pods = 0, []
    for pod, spec in source.pods():
        count += 1
        if found := list(examine(pod)):
            sick_pods.append(_Sick(pod, spec, found))
    findings, notes, whose = list[Diagnosis](), list[Diagnosis](), {}
    for sick, each in ((pod, diagnosis) for pod in sick_pods for diagnosis in pod.diagnoses(source)):
        _add_events(each, sick, source)
        each.kubelet = source.kubelet_version(each.node) if each.node and each.finding.alarm else None
        bug = bugs.get(each.finding.bug or "")
        on_record = _on_record(bug, each.kubelet) if bug and each.kubelet else None
        each.finding = _weighed(each.finding, each.kubelet, on_record)
        each.bug, each.on_record = (bug, on_record) if each.finding.bug else (None, None)
        (findings if each.finding.alarm else notes).append(each)
        whose[id(each)] = sick
    for first, *_ in grouped(findings):
        if log_tail and first.log_of:
            first.not_hidden = whose[id(first)].learn_secrets(source)
            log = whose[id(first)].secrets.hide(log_tail(first.namespace, first.pod, *first.log_of))
            first.log = [line[:_LONGEST_LOG_LINE] for line in log.splitlines()]
    return Survey(source.where, count, findings, notes, source.unreadable, source.no_events)
