"""What a rule says about a pod, and the fields by which a reader can check it."""

from dataclasses import dataclass
from typing import Literal

from .messages import clipped, kubectl
from .pods import Container, Ended, Pod, Run, State

Confidence = Literal["certain", "likely", "possible"]
Fields = dict[str, str | int]

STATED = "the status says so"


@dataclass(frozen=True)
class Finding:
    id: str
    containers: list[str]
    happened: str
    fields: Fields
    confidence: Confidence
    because: str
    advice: str = ""
    bug: str | None = None  # an id in known_bugs.toml
    alarm: bool = True  # without it this is a note, which explains a pod and leaves the exit status alone
    # A sound kubelet passes through the same status, so it is a note on these: versions that the bug does not affect,
    # or also those that are unknown.
    note_on: Literal["", "unaffected", "unaffected or unknown"] = ""


def _state_fields(path: str, state: State) -> Fields:
    fields: Fields = {}
    for name, details in (("waiting", state.waiting), ("running", state.running), ("terminated", state.terminated)):
        if details is None:
            continue
        if details.reason:
            fields[f"{path}.{name}.reason"] = details.reason
        if details.message:
            fields[f"{path}.{name}.message"] = clipped(details.message)
        if isinstance(details, Ended):
            fields[f"{path}.{name}.exitCode"] = details.exit_code
        if isinstance(details, Run) and details.start:
            fields[f"{path}.{name}.startedAt"] = details.start.isoformat().replace("+00:00", "Z")
    return fields


def fields_of(*containers: Container) -> Fields:
    fields: Fields = {}
    for each in containers:
        fields |= _state_fields(f"{each.path}.state", each.state)
        if not each.state.terminated:
            fields |= _state_fields(f"{each.path}.lastState", each.status.last_state)
        if each.has_run:
            fields[f"{each.path}.restartCount"] = each.status.restart_count
    return fields


def note(id: str, pod: Pod, happened: str, *containers: Container) -> Finding:
    fields, advice = pod_fields(pod) | fields_of(*containers), f"If it lasts, see {kubectl('describe pod', pod)}."
    return Finding(id, [each.name for each in containers], happened, fields, "certain", STATED, advice, alarm=False)


def pod_fields(pod: Pod) -> Fields:
    fields = {
        "spec.restartPolicy": pod.spec.restart_policy,
        "status.phase": pod.status.phase,
        "status.reason": pod.status.reason,
        "status.message": clipped(pod.status.message),
    }
    return {path: value for path, value in fields.items() if value}
