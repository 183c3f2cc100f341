"""The faults that a workload is given, each on a fresh copy of its application."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from ..kube.pods import Pod
from ..node_ops.whole_node import WholeNode
from .workloads import Workload


@dataclass(frozen=True)
class Fault:
    name: str
    inject: Callable[[WholeNode, Pod], None]
    compares_files: bool = False  # only where no app runs beside a repeated init, to write what it likes
    whole_node: bool = False


def _named(pod: Pod, role: str) -> list[str]:
    return [each.name for each in pod.now.containers.values() if each.role == role]


def _remove_inits(node: WholeNode, pod: Pod) -> None:
    for name in _named(pod, "init"):
        node.remove_container(pod, name)


def _remove_inits_and_kill_apps(node: WholeNode, pod: Pod) -> None:
    _remove_inits(node, pod)
    running = {container.name for container in node.containers(pod, state="running")}
    node.kill_container(pod, *(name for name in _named(pod, "app") if name in running))


def faults_for(workload: Workload) -> list[Fault]:
    removals = [
        Fault("remove the exited init containers", _remove_inits),
        Fault("remove them, then restart the app", _remove_inits_and_kill_apps, compares_files=True),
    ]
    sidecars = workload.named("sidecar")
    return [
        *(removals if workload.named("init") else []),
        Fault("recreate the sandbox", WholeNode.stop_sandbox, compares_files=True),
        *(Fault(f"kill the sidecar {name}", partial(WholeNode.kill_container, name=name)) for name in sidecars),
        *([Fault("restart the kubelet", lambda node, _: node.restart_kubelet(), whole_node=True)] if sidecars else []),
    ]
