"""A pod as the API showed it at one moment."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from ..errors import StagingError
from ..history import ContainerStatus, Role

Json = dict[str, Any]

# The runtime could not start the container, or the kubelet cannot find it and makes up an end.
_NEVER_RAN = ("StartError", "ContainerCannotRun", "ContainerStatusUnknown")


def roles(spec: Json) -> dict[str, Role]:
    """Every container's role, in the order in which they start."""
    found: dict[str, Role] = {}
    for each in spec.get("initContainers") or []:
        found[each["name"]] = "sidecar" if each.get("restartPolicy") == "Always" else "init"
    return found | {each["name"]: "app" for each in spec["containers"]}


def _container_status(name: str, role: Role, reported: Json) -> ContainerStatus:
    states: dict[str, Json] = reported.get("state") or {"": {}}
    state, details = next(iter(states.items()))
    return ContainerStatus(
        name=name,
        role=role,
        state=state,
        reason=details.get("reason", ""),
        message=details.get("message", ""),
        exit_code=details.get("exitCode"),
        restarts=reported.get("restartCount", 0),
        ready=reported.get("ready", False),
        started=reported.get("started", False),
        id=reported.get("containerID", "").rpartition("://")[2],
    )


@dataclass(frozen=True)
class Snapshot:
    time: float
    object: Json
    status: str  # the STATUS column of `kubectl get pods`, as the API server worked it out
    deleted: bool = False

    @property
    def name(self) -> str:
        return str(self.object["metadata"]["name"])

    @property
    def uid(self) -> str:
        return str(self.object["metadata"]["uid"])

    @property
    def static_uid(self) -> str | None:
        """The id by which the node knows a static pod. The API holds only a mirror, with its own."""
        uid: str | None = self.object["metadata"].get("annotations", {}).get("kubernetes.io/config.mirror")
        return uid

    @property
    def node_uid(self) -> str:
        return self.static_uid or self.uid

    @property
    def phase(self) -> str:
        return str(self.object["status"].get("phase", ""))

    @property
    def finished(self) -> bool:
        return self.phase in ("Succeeded", "Failed")

    @property
    def terminating(self) -> bool:
        return self.deleted or "deletionTimestamp" in self.object["metadata"]

    @cached_property
    def conditions(self) -> dict[str, bool]:
        return {each["type"]: each["status"] == "True" for each in self.object["status"].get("conditions", [])}

    @property
    def ready(self) -> bool:
        return self.conditions.get("Ready", False)

    @property
    def given_up_on(self) -> bool:
        """The controller manager marks the pods of a silent node unready. A kubelet changes both conditions."""
        gated = self.object["spec"].get("readinessGates")
        return self.conditions.get("ContainersReady", False) and not (self.ready or gated or self.terminating)

    @property
    def initialized(self) -> bool:
        return self.conditions.get("Initialized", False)

    @cached_property
    def containers(self) -> dict[str, ContainerStatus]:
        return {
            name: _container_status(name, role, self._reported.get(name, {}))
            for name, role in roles(self.object["spec"]).items()
        }

    @cached_property
    def _reported(self) -> dict[str, Json]:
        lists = (self.object["status"].get(key, []) for key in ("initContainerStatuses", "containerStatuses"))
        return {status["name"]: status for statuses in lists for status in statuses}

    def _ends(self, name: str) -> list[Json]:
        states = (self._reported.get(name, {}).get(key, {}) for key in ("state", "lastState"))
        return [state["terminated"] for state in states if state.get("terminated")]

    @property
    def ended_ids(self) -> set[str]:
        return {end.get("containerID", "").rpartition("://")[2] for name in self._reported for end in self._ends(name)}

    def shows_a_run_of(self, name: str) -> bool:
        """A container that was only created has an id too, and one that could not be started has an end.

        Old kubelets give every container of a deleted pod an end, with no reason.
        """
        return self.container(name).state == "running" or any(
            end.get("reason") not in (None, *_NEVER_RAN) for end in self._ends(name)
        )

    def container(self, name: str) -> ContainerStatus:
        if name not in self.containers:
            raise StagingError(f"Pod {self.name} has no container {name}, only {', '.join(self.containers)}.")
        return self.containers[name]
