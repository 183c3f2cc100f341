"""Which of a pod's volumes hold files that are worth comparing."""

from collections.abc import Collection
from pathlib import PurePosixPath

from ..kube.api import Json
from .storage import claim_names

# A hostPath that is one of the first, or lies in one of the second, changes all the time, or is not files at all.
_WHOLE = ("/", "/etc", "/opt", "/var", "/var/lib")
_LIVE = (
    "/proc",
    "/sys",
    "/dev",
    "/run",
    "/var/run",
    "/var/log",
    "/var/lib/kubelet",
    "/usr",
    "/lib",
    "/boot",
    "/var/lib/containerd",
    "/var/lib/containers",
    "/var/lib/docker",
)


def _is_the_nodes_own(path: str) -> bool:
    return str(PurePosixPath(path)) in _WHOLE or any(map(PurePosixPath(path).is_relative_to, _LIVE))


def host_paths_of(spec: Json, *, comparable: bool) -> dict[str, str]:
    """By volume."""
    paths = {each["name"]: str(each["hostPath"].get("path")) for each in spec.get("volumes", []) if "hostPath" in each}
    return {name: path for name, path in paths.items() if _is_the_nodes_own(path) != comparable}


def lasting(spec: Json) -> dict[str, str]:
    """By volume, the claim or the path on the node. These outlive the pod, and others may have them too."""
    return claim_names(spec) | host_paths_of(spec, comparable=True)


def empty_dirs(spec: Json) -> set[str]:
    return {each["name"] for each in spec.get("volumes", []) if "emptyDir" in each}


def writable(container: Json, volumes: Collection[str]) -> dict[str, str]:
    """By mount path, the volume."""
    mounts = (each for each in container.get("volumeMounts", []) if not each.get("readOnly"))
    return {mount["mountPath"]: mount["name"] for mount in mounts if mount["name"] in volumes}
