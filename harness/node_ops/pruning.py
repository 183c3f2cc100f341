"""Choose what a safe prune may remove. The kubelet's only record that a container ran is the container."""

from collections.abc import Iterable, Sequence

from ..kube.snapshots import Snapshot
from .runtime import Container, Sandbox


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
        done_for_good = pod.object["spec"].get("restartPolicy", "Always") != "Always"
        return done_for_good and newest[container.pod_uid, container.name] is container

    return [each for each in containers if each.state == "exited" and not needed(each)]
