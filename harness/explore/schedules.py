"""A schedule: a pod, and the faults that meet it at named moments. Plain values, so equal schedules compare equal."""

import hashlib
from dataclasses import astuple, dataclass
from typing import Literal, NamedTuple, get_args

from ..errors import StagingError
from ..history import Role
from ..verdicts.signatures import Action, FaultKind, Stage

Kind = Literal["init", "sidecar", "probed", "app"]  # `probed` is a sidecar with a startup probe
Policy = Literal["Always", "OnFailure", "Never"]
Extra = Literal["env-file", "pod-resources"]
RestartRule = Literal["", "Restart", "RestartAllContainers"]

_GATES = {
    "Restart": ("ContainerRestartRules",),
    "RestartAllContainers": ("ContainerRestartRules", "NodeDeclaredFeatures", "RestartAllContainersOnContainerExits"),
    "env-file": ("EnvFiles",),
    "pod-resources": ("PodLevelResources",),
}
_KNOWN_ACTIONS = get_args(Action)
_ACTIONS = {
    "remove": "the exited {} is removed",
    "kill": "{} is killed",
    "lose-sandbox": "the sandbox is lost",
    "delete": "the pod is deleted",
    "restart-kubelet": "the kubelet restarts",
    "restart-runtime": "the runtime restarts",
    "reboot": "the node reboots",
}
_STAGES = {
    "starting": "while {} is created but not started",
    "running": "while the pod waits for {}",
    "exited": "just after {} has exited, with the kubelet down",
    "ready": "once the pod runs",
    "draining": "while the pod shuts down",
}


@dataclass(frozen=True)
class Container:
    kind: Kind
    fails_once: bool = False
    rule: RestartRule = ""

    @property
    def role(self) -> Role:
        return "sidecar" if self.kind == "probed" else self.kind

    @property
    def gated(self) -> bool:
        """Whether the pod waits at it until a file appears."""
        return self.kind in ("init", "probed")


class Moment(NamedTuple):
    stage: Stage
    container: int | None = None


READY, DRAINING = Moment("ready"), Moment("draining")


@dataclass(frozen=True)
class Fault:
    action: Action
    moment: Moment
    container: int | None = None

    def __post_init__(self) -> None:
        if self.action not in _KNOWN_ACTIONS:
            raise StagingError(f"There is no fault {self.action!r}.", f"The faults are {', '.join(_KNOWN_ACTIONS)}.")


@dataclass(frozen=True)
class Schedule:
    containers: tuple[Container, ...]
    policy: Policy = "Always"
    job: bool = False
    extra: Extra | None = None
    faults: tuple[Fault, ...] = ()

    @property
    def names(self) -> list[str]:
        roles = [each.role for each in self.containers]
        return [
            role + (str(roles[: place + 1].count(role)) if roles.count(role) > 1 else "")
            for place, role in enumerate(roles)
        ]

    @property
    def digest(self) -> str:
        return hashlib.sha256(repr(astuple(self)).encode()).hexdigest()[:6]

    @property
    def has_sidecars(self) -> bool:
        return any(each.role == "sidecar" for each in self.containers)

    @property
    def feature_gates(self) -> tuple[str, ...]:
        features = (self.extra or "", *(each.rule for each in self.containers))
        return tuple(sorted({gate for feature in features for gate in _GATES.get(feature, ())}))

    def kind_of(self, fault: Fault) -> FaultKind:
        target, held = (
            None if place is None else self.containers[place].role
            for place in (fault.container, fault.moment.container)
        )
        return FaultKind(fault.action, target, fault.moment.stage, held)

    def _tell(self, fault: Fault) -> str:
        target, held = (
            "" if place is None else self.names[place] for place in (fault.container, fault.moment.container)
        )
        if fault.action in _ACTIONS:
            return f"{_ACTIONS[fault.action].format(target)} {_STAGES[fault.moment.stage].format(held)}"
        return f"{fault.action.removeprefix('fail-')} fails for {target}"

    def __str__(self) -> str:
        parts = []
        for name, each in zip(self.names, self.containers, strict=True):
            traits = ["startup probe"] * (each.kind == "probed") + ["fails once"] * each.fails_once
            traits += [f"rule {each.rule}"] * bool(each.rule)
            parts.append(f"{name} ({', '.join(traits)})" if traits else name)
        pod = "A Job's pod" if self.job else "A pod"
        features = " and ".join(filter(None, (f"restartPolicy {self.policy}", self.extra)))
        faults = "; ".join(map(self._tell, self.faults)) or "none"
        return f"{pod} with {features} has {', '.join(parts)}. Faults: {faults}."
