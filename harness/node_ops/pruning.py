"""Choose what a safe prune may remove. The kubelet's only record that a container ran is the container."""

from collections.abc import Iterable, Sequence

from ..kube.manifests import containers_of, long_name
from ..kube.restart_rules import exit_decides
from ..kube.snapshots import Snapshot
from .runtime import Container, Image, Sandbox


def safely_removable(
    containers: Sequence[Container], sandboxes: Iterable[Sandbox], pods: Iterable[Snapshot]
) -> list[Container]:
    """The exited containers whose loss makes nothing run again. `containers` come oldest first.

    It goes by the pods' specifications, not by the ids in their statuses, which lag behind the node.
    """
    known = {pod.node_uid: pod for pod in pods if not pod.deleted}
    running = {sandbox.pod_uid for sandbox in sandboxes if sandbox.ready}
    newest = {(each.pod_uid, each.name): each for each in containers}

    def needed(container: Container) -> bool:
        pod = known.get(container.pod_uid)
        if pod is None:  # static with no mirror, or newer than the list: there is no telling its inits
            return container.pod_uid in running
        if pod.finished:
            return False
        if container.name in pod.containers and pod.container(container.name).role != "app":
            return True
        is_newest = newest[container.pod_uid, container.name] is container
        return is_newest and exit_decides(pod.object["spec"], container.name)

    return [each for each in containers if each.state == "exited" and not needed(each)]


def unused_images(images: Iterable[Image], staying: Iterable[Container], pods: Iterable[Snapshot]) -> list[Image]:
    """Those that no remaining container has and no live pod names. Nothing called pause: that may be the sandbox's."""
    wanted = [each["image"] for pod in pods if not pod.finished for each in containers_of(pod.object["spec"])]
    used = {long_name(each) for each in (*wanted, *(container.image for container in staying))}

    def spared(image: Image) -> bool:
        names = {long_name(each) for each in (image.id, f"sha256:{image.id}", *image.names)}
        return image.reserved or bool(names & used) or any("pause" in each for each in image.names)

    return [each for each in images if not spared(each)]
