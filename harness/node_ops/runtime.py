"""What initlab asks of a container runtime. `cri.py` and `docker_engine.py` answer."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal, Protocol

# Every kubelet puts these labels on its sandboxes and containers.
NAMESPACE = "io.kubernetes.pod.namespace"
POD_NAME = "io.kubernetes.pod.name"
POD_UID = "io.kubernetes.pod.uid"
CONTAINER_NAME = "io.kubernetes.container.name"

NO_CRI_PROXY = "The case needs the CRI proxy, which only the local provider with containerd or CRI-O has."
NO_DEVICE_PLUGIN = "The case needs initlab's device plugin, which only the local provider has."

State = Literal["created", "running", "exited", "unknown"]


@dataclass(frozen=True)
class Container:
    id: str
    name: str
    pod_uid: str
    pod_name: str
    namespace: str
    sandbox: str
    state: State
    created: float
    image: str = ""  # its id or digest


def container_from(
    labels: Mapping[str, str], id: str, sandbox: str, state: State, created: float, image: str
) -> Container:
    name, uid, pod, namespace = (labels.get(key, "") for key in (CONTAINER_NAME, POD_UID, POD_NAME, NAMESPACE))
    return Container(id, name, uid, pod, namespace, sandbox, state, created, image)


@dataclass(frozen=True)
class Details:
    started: float | None
    finished: float | None
    exit_code: int | None
    oom_killed: bool
    mounts: dict[str, str]  # path in the container: path on the node


@dataclass(frozen=True)
class Sandbox:
    id: str
    pod_uid: str
    ready: bool


@dataclass(frozen=True)
class Image:
    id: str
    names: tuple[str, ...]  # tags and digests
    size: int
    reserved: bool  # by the runtime, for sandboxes or for containers that are not the kubelet's


class RuntimeClient(Protocol):
    def containers(self, labels: Mapping[str, str]) -> list[Container]:
        """The kubelet's containers that have these labels, oldest first, without sandboxes."""

    def inspect(self, container_id: str) -> Details | None:
        """`None` if the runtime has no such container."""

    def logs(self, container_id: str) -> str: ...

    def kill(self, container_id: str) -> None: ...

    def remove(self, container_id: str) -> None:
        """Does nothing if the container is gone already."""

    def sandboxes(self, labels: Mapping[str, str]) -> list[Sandbox]: ...

    def stop_sandbox(self, sandbox_id: str) -> None:
        """Stop the sandbox and kill its containers."""

    def strays(self) -> list[Container]:
        """Exited containers that are not the kubelet's. Only Docker has such."""

    def images(self) -> list[Image]: ...

    def remove_image(self, image: Image) -> None: ...


def cri_link(socket: str) -> str:
    """A `local` kubelet reaches its runtime through this link, which the CRI proxy points at itself.

    It ends as the socket's own path does: by that the kubelet knows CRI-O, and takes its statistics from cAdvisor.
    """
    return f"/run/links{socket}"
