"""The faults that a workload is given."""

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
    repeats_init: bool = False  # with no app beside it, so that files can be compared
    twice: bool = False  # a second time as soon as init has run again. It meets stand-in data in the claims
    early: bool = False  # in a pod that runs to completion, before its apps have ended
    follows: bool = False  # on the same copy as the fault before it, if that one changed nothing
    whole_node: bool = False


def _named(pod: Pod, role: str) -> list[str]:
    return [each.name for each in pod.last_seen.containers.values() if each.role == role]


def kill_apps(node: WholeNode, pod: Pod) -> None:
    running = {container.name for container in node.containers(pod, state="running")}
    node.kill_container(pod, *(name for name in _named(pod, "app") if name in running))


def _remove_inits(node: WholeNode, pod: Pod) -> None:
    for name in _named(pod, "init"):
        node.remove_container(pod, name)


def _prune_and_kill_apps(node: WholeNode, pod: Pod) -> None:
    """The init containers may have been removed already."""
    for name in {container.name for container in node.containers(pod, state="exited")} & {*_named(pod, "init")}:
        node.remove_container(pod, name)
    kill_apps(node, pod)


def faults_for(workload: Workload) -> list[Fault]:
    ends, inits, sidecars = workload.runs_to_completion, workload.named("init"), workload.named("sidecar")
    removals = [
        Fault("remove the exited init containers", _remove_inits),
        Fault("remove them, then restart the app", _prune_and_kill_apps, repeats_init=True, follows=True),
    ]
    sandbox = partial(Fault, inject=WholeNode.stop_sandbox, repeats_init=True, early=ends)
    kills = (
        Fault(f"kill the sidecar {name}", partial(WholeNode.kill_container, name=name), early=ends) for name in sidecars
    )
    kubelet = Fault("restart the kubelet", lambda node, _: node.restart_kubelet(), early=ends, whole_node=True)
    return [
        *(removals if inits else []),
        sandbox("recreate the sandbox", twice=True),
        *([sandbox("recreate the sandbox only once")] if ends and inits else []),
        *kills,
        *([kubelet] if sidecars else []),
    ]
