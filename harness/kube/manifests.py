"""Read a case's manifests, and fit them to the cluster and the namespace that they go to."""

import copy
from collections.abc import Sequence
from pathlib import Path, PurePosixPath
from typing import Any

from ..documents import reader
from ..errors import StagingError
from ..files import bundled

Json = dict[str, Any]

# The one image that the bundled manifests use. `local` nodes build it from Debian's busybox.
BUSYBOX = "busybox:1.35"

# Every container is given the pod's annotations at this path, for the sync proof in `Pod.settle`.
SYNC_DIRECTORY = "/.initlab"
SYNC_VOLUME = "initlab-sync"

CANARY = "initlab-canary-"  # how the name of a canary pod begins


def load(name: str | Path, directories: Sequence[Path]) -> list[Json]:
    """The objects in the first file of that name in `directories`."""
    path = next((directory / name for directory in directories if (directory / name).is_file()), None)
    if path is None:
        raise StagingError(f"There is no manifest {name}.", f"Looked in {', '.join(map(str, directories))}.")
    objects = [each.object for each in reader.read(str(path))]
    if not objects or not all(each.get("apiVersion") and isinstance(each.get("metadata"), dict) for each in objects):
        raise StagingError(f"{path} is no manifest.", "Each document in it needs an apiVersion, a kind and metadata.")
    return objects


def canary() -> Json:
    return load("canary.yaml", [bundled("manifests")])[0]


def pod_spec(manifest: Json) -> Json | None:
    """The pod specification in a Pod, or in the template of a workload of any kind."""
    spec: Json = manifest.get("spec") or {}
    if manifest.get("kind") == "Pod":
        return spec
    template = spec.get("jobTemplate", {}).get("spec", spec).get("template")
    return template.get("spec") if template else None


def containers_of(spec: Json) -> list[Json]:
    return [*(spec.get("initContainers") or []), *(spec.get("containers") or [])]


def command_of(container: Json) -> str:
    """With its arguments, as text to search in."""
    return " ".join([*container.get("command", []), *container.get("args", [])])


def volumes_of(*containers: Json) -> set[str]:
    """The names of those that they mount."""
    return {mount["name"] for container in containers for mount in container.get("volumeMounts", [])}


def mounting(spec: Json, path: str) -> list[str]:
    """The names of the containers that have this path in a volume."""
    return [
        container["name"]
        for container in containers_of(spec)
        if any(PurePosixPath(path).is_relative_to(each["mountPath"]) for each in container.get("volumeMounts", []))
    ]


def long_name(image: str) -> str:
    """The reference as a runtime spells it out: with its registry, and with a digest or else a tag."""
    name, at, digest = image.partition("@")
    host, slash, path = name.partition("/")
    if not slash or not ("." in host or ":" in host or host == "localhost"):
        host, path = "docker.io", name
    if host in ("docker.io", "index.docker.io"):
        host, path = "docker.io", path if "/" in path else f"library/{path}"
    repository, _, tag = path.partition(":")
    return f"{host}/{repository}" + (f"@{digest}" if at else f":{tag or 'latest'}")


def other_name(image: str, image_id: str) -> str | None:
    """Another reference to an image that a node has: its long form, or its digest."""
    if long_name(image) != image:
        return long_name(image)
    pinned = image_id.rpartition("://")[2]
    return pinned if "@" in pinned and pinned != image else None


def unfitted(manifest: Json) -> Json:
    """A copy without the namespace, the node and the sync volume that `fitted` gave it."""
    manifest = copy.deepcopy(manifest)
    manifest["metadata"].pop("namespace", None)
    spec = pod_spec(manifest) or {}
    spec.pop("nodeName", None)
    for holder, key in ((spec, "volumes"), *((each, "volumeMounts") for each in containers_of(spec))):
        if own := [each for each in holder.pop(key, []) if each["name"] != SYNC_VOLUME]:
            holder[key] = own
    return manifest


def fitted(manifest: Json, namespace: str, *, image: str | None = None, node: str | None = None) -> Json:
    """A copy for `namespace`, with the sync volume, `image` in place of busybox, and pinned to `node`."""
    manifest = copy.deepcopy(manifest)
    manifest.setdefault("metadata", {})["namespace"] = namespace
    spec = pod_spec(manifest)
    if spec is None:
        return manifest
    annotations = {"items": [{"path": "annotations", "fieldRef": {"fieldPath": "metadata.annotations"}}]}
    spec["volumes"] = [*(spec.get("volumes") or []), {"name": SYNC_VOLUME, "downwardAPI": annotations}]
    for container in containers_of(spec):
        # A new list, because containers may share theirs.
        mounts = [each for each in container.get("volumeMounts") or [] if each["name"] != SYNC_VOLUME]
        container["volumeMounts"] = [*mounts, {"name": SYNC_VOLUME, "mountPath": SYNC_DIRECTORY}]
        if image and container.get("image") == BUSYBOX:
            container["image"] = image
    if node:
        spec["nodeName"] = node
    return manifest
