"""The nodes and workloads to report on: from flags and files, or from a live cluster that is only read."""

from collections.abc import Callable, Iterator, Sequence

from ..diagnose.sources import LiveCluster
from ..documents.reader import Document
from ..errors import StagingError, UsageError
from ..kube.api import ApiError
from ..pod.objects import Entry, Objects, entry_of
from ..pod.sources import documents_in_all_of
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


def in_files(paths: Sequence[str], unread: list[str]) -> list[Entry]:
    objects = Objects(document for path in dict.fromkeys(paths) for document in documents_in_all_of(path))
    unread += (each.text for each in objects.left_out if each.has_init_containers)
    return objects.workloads


def _controllers(cluster: LiveCluster, kind: str, group: str) -> Iterator[Document]:
    try:
        yield from cluster.listing(kind, group)
    except ApiError as error:
        if (error.status, kind) != (404, "CronJob"):
            raise
        yield from cluster.listing(kind, "batch/v1beta1")  # before 1.21


def in_cluster(cluster: LiveCluster, unread: list[str]) -> Iterator[Entry]:
    """The pods of a controller that cannot be listed count for their nearest owner. One with no pods is not seen."""
    yield from map(entry_of, cluster.listing("Pod"))
    for group, kinds in _CONTROLLERS.items():
        for kind in kinds:
            try:
                yield from map(entry_of, _controllers(cluster, kind, group))
            except ApiError as error:
                unread.append(f"The {kind}s could not be listed ({error.status}): {error.message}")


def stacks_of(cluster: LiveCluster) -> list[Stack]:
    try:
        infos = [each.object["status"]["nodeInfo"] for each in cluster.listing("Node")]
    except ApiError as error:
        raise StagingError(str(error), "Or name the version with --kube.") from error
    stacks = {Stack(each["kubeletVersion"], *each["containerRuntimeVersion"].split("://", 1)) for each in infos}
    if not stacks:
        raise StagingError("The cluster has no node.", "Name the version with --kube.")
    return sorted(stacks)
