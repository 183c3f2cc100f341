"""What happened to the pods of one scenario. The recorder writes it; the rules and the reports read it.

It is stored as `timeline.json`, which every later release must open, so fields are only ever added, with a default.
"""

from dataclasses import dataclass, field
from typing import Annotated, Literal

from pydantic import BaseModel, Field

Role = Literal["init", "sidecar", "app"]
Time = Annotated[float, Field(ge=0, lt=1e11)]  # seconds since the epoch


@dataclass(frozen=True)
class ContainerStatus:
    name: str
    role: Role
    state: str = ""  # waiting, running or terminated; empty until the kubelet has reported
    reason: str = ""
    message: str = ""
    exit_code: int | None = None
    restarts: int = 0
    ready: bool = False
    started: bool = False
    id: str = ""


@dataclass(frozen=True)
class PodState:
    """A pod as the API showed it, from this time until its next state."""

    time: Time
    kind: Literal["status"]
    pod: str
    phase: str = ""
    status: str = ""  # the STATUS of `kubectl get pods`, or Deleted
    conditions: dict[str, bool] = field(default_factory=dict)
    containers: tuple[ContainerStatus, ...] = ()

    @property
    def deleted(self) -> bool:
        return self.status == "Deleted"


@dataclass(frozen=True)
class Note:
    """Something that the scenario did."""

    time: Time
    kind: str  # step, fault or check
    text: str = ""
    pod: str = ""
    container: str = ""
    action: tuple[str, ...] = ()  # a verb and its arguments, if it changed something; see export/script.py


@dataclass(frozen=True)
class Execution:
    """One container as the runtime saw it, by the node's clock."""

    id: str
    pod: str
    container: str
    role: Role
    position: int = 0  # in the pod's order of containers
    sandbox: str = ""
    started: Time | None = None
    finished: Time | None = None
    exit_code: int | None = None
    removed: bool = False  # if so, and it has no end, then its end was missed
    pod_uid: str = ""
    restarts_all: bool = False  # by the pod's rules its exit restarts all containers, or its missed end may have


class History(BaseModel):
    format: Literal[1] = 1
    began: Time = 0
    ended: Time = 0
    events: list[Annotated[PodState | Note, Field(union_mode="left_to_right")]] = []
    executions: list[Execution] = []

    @property
    def states(self) -> list[PodState]:
        return [event for event in self.events if isinstance(event, PodState)]

    @property
    def faults(self) -> list[Note]:
        return [event for event in self.events if isinstance(event, Note) and event.kind == "fault"]
