"""The fields of a pod that a diagnosis rests on. A dump is a user's file, so each is checked before it is believed."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal

from pydantic import AliasChoices, AwareDatetime, BaseModel, ConfigDict, Field, model_validator
from pydantic.alias_generators import to_camel

from ..documents.describe_text import SPEC_UNKNOWN


class _Part(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, frozen=True, coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def _null_is_absent(cls, fields: Any) -> Any:
        if isinstance(fields, dict) and None in fields.values():
            return {key: value for key, value in fields.items() if value is not None}
        return fields


class Waiting(_Part):
    reason: str = ""
    message: str = ""


class Run(Waiting):
    started_at: AwareDatetime | None = None

    @property
    def start(self) -> datetime | None:
        """A container that never started has no start time, or the first moment of 1970."""
        return self.started_at if self.started_at and self.started_at.year > 1970 else None


class Ended(Run):
    exit_code: int


class State(_Part):
    waiting: Waiting | None = None
    running: Run | None = None
    terminated: Ended | None = None


class ContainerStatus(_Part):
    name: str
    state: State
    last_state: State = State()
    restart_count: int = 0
    started: bool = False
    ready: bool | None = None


class ContainerSpec(_Part):
    name: str
    image: str = ""
    restart_policy: str = ""
    # A large dump has many containers, and these are read of a sick one only.
    restart_policy_rules: Any = None
    resources: Any = None
    startup_probe: Any = None
    liveness_probe: Any = None
    readiness_probe: Any = None

    @property
    def memory_limit(self) -> str:
        limits = self.resources.get("limits") if isinstance(self.resources, dict) else None
        return str(limits.get("memory", "")) if isinstance(limits, dict) else ""


class Spec(_Part):
    init_containers: tuple[ContainerSpec, ...] = ()
    containers: tuple[ContainerSpec, ...]
    restart_policy: Literal["Always", "OnFailure", "Never"] = "Always"
    node_name: str = ""


class Condition(_Part):
    type: str
    status: str | bool  # a YAML tool that drops the quotes makes a boolean of it


class Status(Waiting):
    phase: Literal["Pending", "Running", "Succeeded", "Failed", "Unknown"]
    conditions: tuple[Condition, ...] = ()
    init_container_statuses: tuple[ContainerStatus, ...] = ()
    container_statuses: tuple[ContainerStatus, ...] = ()


class Reference(_Part):
    kind: str = ""
    name: str = ""
    namespace: str = ""
    uid: str = ""
    field_path: str = ""


class Metadata(_Part):
    name: str
    namespace: str = ""
    uid: str = ""
    owner_references: tuple[Reference, ...] = ()
    deletion_timestamp: str = ""
    annotations: dict[str, Any] = {}


@dataclass(frozen=True)
class Container:
    """A container's specification together with its status."""

    spec: ContainerSpec
    status: ContainerStatus
    path: str

    @property
    def name(self) -> str:
        return self.spec.name

    @property
    def state(self) -> State:
        return self.status.state

    @property
    def waiting_for(self) -> str:
        return self.state.waiting.reason if self.state.waiting else ""

    @property
    def last_end(self) -> Ended | None:
        return self.state.terminated or self.status.last_state.terminated

    @property
    def last_start(self) -> datetime | None:
        run = self.state.running or self.last_end
        return run.start if run else None

    @property
    def has_run(self) -> bool:
        return bool(self.state.running or self.last_start or self.status.restart_count)

    @property
    def is_sidecar(self) -> bool:
        return self.spec.restart_policy == "Always"


def _paired(specs: tuple[ContainerSpec, ...], statuses: tuple[ContainerStatus, ...], field: str) -> list[Container]:
    reported = {each.name: each for each in statuses}
    return [
        Container(each, reported[each.name], f"status.{field}[{each.name}]") for each in specs if each.name in reported
    ]


class Pod(_Part):
    metadata: Metadata
    spec: Spec
    status: Status
    spec_unknown: bool = Field(False, validation_alias=SPEC_UNKNOWN)  # it was guessed from the status

    def inits(self) -> list[Container]:
        """Those that the kubelet has reported, sidecars too, in the order in which they start."""
        return _paired(self.spec.init_containers, self.status.init_container_statuses, "initContainerStatuses")

    def apps(self) -> list[Container]:
        return _paired(self.spec.containers, self.status.container_statuses, "containerStatuses")

    @property
    def is_static(self) -> bool:
        return "kubernetes.io/config.mirror" in self.metadata.annotations

    def condition(self, name: str) -> Condition | None:
        return next((each for each in self.status.conditions if each.type == name), None)


class Event(_Part):
    """Of the core API, or of events.k8s.io."""

    about: Reference = Field(Reference(), validation_alias=AliasChoices("involvedObject", "regarding"))
    type: str = ""
    reason: str = ""
    message: str = Field("", validation_alias=AliasChoices("message", "note"))


class Secret(_Part):
    metadata: Metadata
    data: dict[str, Any] = {}
    string_data: dict[str, Any] = {}


class _NodeInfo(_Part):
    kubelet_version: str = ""


class _NodeStatus(_Part):
    node_info: _NodeInfo = _NodeInfo()


class Node(_Part):
    metadata: Metadata
    status: _NodeStatus = _NodeStatus()
