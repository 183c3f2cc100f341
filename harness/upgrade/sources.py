"""The nodes and workloads to report on: from flags and files, or from a live cluster that is only read."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress

from ..diagnose.sources import LiveCluster
from ..documents import bundles, reader
from ..documents.reader import Document
from ..errors import StagingError, UsageError
from ..kube.api import ApiError
from ..supply import versions
from .changes import NEWEST_PATCH, Stack

_CONTROLLERS = {"apps/v1": ("Deployment", "ReplicaSet", "StatefulSet", "DaemonSet"), "batch/v1": ("Job", "CronJob")}


def version_of(typed: str, say: Callable[[str], None]) -> str:
    version = versions.normalised(typed.strip())
    if version == versions.LATEST:
        raise UsageError("`latest` needs the network, which this command does not use.", "Write it like 1.34.3.")
    if remark := versions.vendor_remark(typed.strip()):
        say(remark)
    if version.count(".") > 1:
        return version
    say(f"{version} is taken to mean its newest patch. An older one may have more bugs: name yours, as in {version}.0.")
    return f"{version}.{NEWEST_PATCH}"


def in_files(paths: Sequence[str]) -> Iterator[Document]:
    for path in paths:
        if not bundles.is_bundle(path):
            yield from reader.read(path)
            continue
        for name, stream in bundles.files(path):
            if name.endswith((".yaml", ".yml", ".json")):
                yield from reader.read_stream(name, stream, dump=False)


def in_cluster(cluster: LiveCluster) -> Iterator[Document]:
    """With no right to list a controller's objects, its pods count for their nearest owner."""
    yield from cluster.listing("Pod")
    for group, kinds in _CONTROLLERS.items():
        for kind in kinds:
            with suppress(ApiError):
                yield from cluster.listing(kind, group)


def stacks_of(cluster: LiveCluster) -> list[Stack]:
    try:
        infos = [each.object["status"]["nodeInfo"] for each in cluster.listing("Node")]
    except ApiError as error:
        raise StagingError(str(error), "Or name the version with --kube.") from error
    stacks = {Stack(each["kubeletVersion"], *each["containerRuntimeVersion"].split("://", 1)) for each in infos}
    if not stacks:
        raise StagingError("The cluster has no node.", "Name the version with --kube.")
    return sorted(stacks)
