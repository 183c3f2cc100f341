"""Put one fault to a fresh pod of the user's workload, and see whether its init containers bear it."""

import copy
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, field

from ..clusters.access import Access
from ..clusters.connect import machine_of
from ..errors import StagingError
from ..kube.api import Api, Json
from ..kube.applying import Apply
from ..kube.hangs import eventually_holds
from ..kube.manifests import BUSYBOX
from ..kube.namespace import Namespace
from ..kube.pods import Pod
from ..kube.recorder import Execution
from ..kube.snapshots import ContainerStatus
from ..node_ops.node import Node
from ..node_ops.node_watch import NodeWatch
from ..waiting import poll, scaled
from .inputs import Subject

HOLDER = "initlab-holder"

# On top of the time that the pod took to start: the kubelet's first two back-offs, and some syncs.
_RECOVERY_SECONDS = 35
_READY_SECONDS = 30
_START_SECONDS = 300
_LOG_LINES = 5


@dataclass
class InitOutcome:
    name: str
    reruns: int
    exit_codes: list[int]  # of the re-runs that have ended
    log: list[str]  # the end of the last failed one's


@dataclass
class Trial:
    fault: str
    recovered: bool = False
    state: str = ""
    inits: list[InitOutcome] = field(default_factory=list)
    error: str = ""


def runs_to_completion(pod: Json) -> bool:
    return bool(pod["spec"].get("restartPolicy", "Always") != "Always")


def _held_open(pod: Json) -> Json:
    """A pod that runs to completion may be over before a fault lands, and under `Never` nothing is re-run in place."""
    pod = copy.deepcopy(pod)
    if runs_to_completion(pod):
        pod["spec"].pop("activeDeadlineSeconds", None)
        pod["spec"]["restartPolicy"] = "OnFailure"
        holder = {"name": HOLDER, "image": BUSYBOX, "command": ["sleep", "86400"]}
        pod["spec"]["containers"].append(holder | {"securityContext": {"runAsUser": 65534}})
    pod["spec"]["terminationGracePeriodSeconds"] = 1
    return pod


def _of_role(pod: Pod, role: str) -> list[ContainerStatus]:
    return [each for each in pod.now.containers.values() if each.role == role]


def _remove_inits(node: Node, pod: Pod) -> None:
    for each in _of_role(pod, "init"):
        node.remove_container(pod, each.name)


def _remove_inits_and_kill_apps(node: Node, pod: Pod) -> None:
    _remove_inits(node, pod)
    node.kill_container(pod, *(each.name for each in _of_role(pod, "app")))


FAULTS: dict[str, Callable[[Node, Pod], None]] = {
    "remove the exited init containers": _remove_inits,
    "remove them, then restart the app": _remove_inits_and_kill_apps,
    "recreate the sandbox": Node.stop_sandbox,
}


class _Bench:
    def __init__(self, access: Access, subject: Subject, undo: ExitStack) -> None:
        api = Api(access.kubeconfig, access.context)
        machine = machine_of(access, api)
        if machine is None:
            raise StagingError(f"The faults need access to the node. {access.no_node_because}")
        self._namespace, self._runtime = Namespace(api, "check", access.placement), machine.runtime
        undo.callback(self._namespace.close)
        self._namespace.files = self._recorder = NodeWatch(machine, self._namespace)
        undo.callback(self._recorder.stop)
        self._node, self._finite = Node(machine, self._namespace, self._recorder), runs_to_completion(subject.pod)
        apply = Apply(self._namespace, [])
        for each in subject.support:
            apply(each)
        pod = apply(_held_open(subject.pod))
        assert isinstance(pod, Pod)
        self._pod = pod
        undo.callback(self._clear)

    def _clear(self) -> None:
        """The next trial may need this pod's share of the node, or its host port."""
        self._pod.delete()
        poll(lambda: not self._node.containers(self._pod, state="running"), scaled(30), 0.3)

    def _executions(self, name: str) -> list[Execution]:
        own = [each for each in list(self._namespace.timeline.executions.values()) if each.container == name]
        return sorted((each for each in own if each.started), key=lambda each: each.started or 0)

    def _is_up(self) -> bool:
        """By the runtime and by the API, which must be speaking of the same containers."""
        self._namespace.require_sound()
        self._recorder.look()
        for status in self._pod.now.containers.values():
            last = next(reversed(self._executions(status.name)), None)
            if last is None:
                return False
            if status.role == "init" or (self._finite and status.role == "app" and last.finished):
                if last.exit_code != 0:
                    return False
            elif last.finished or last.removed or (status.state, status.id) != ("running", last.id):
                return False
        return self._pod.initialized

    def _require_hope(self) -> None:
        pod = self._pod
        if (scheduling := pod.condition("PodScheduled")).get("reason") == "Unschedulable":
            raise StagingError(f"The pod does not fit the node: {scheduling.get('message')}")
        for each in pod.now.containers.values():
            if each.restarts >= 3 or each.reason == "CreateContainerConfigError":
                why = each.message or "\n".join(self._log(self._executions(each.name)))
                raise StagingError(f"{each.name} fails with no fault at all. {pod}\n{why}")

    def _log(self, executions: list[Execution]) -> list[str]:
        failed = [each for each in executions if each.exit_code and not each.removed]
        try:
            return self._runtime.logs(failed[-1].id).splitlines()[-_LOG_LINES:] if failed else []
        except StagingError:  # the kubelet has just replaced it
            return []

    def _stays(self, condition: Callable[[], bool]) -> bool:
        return condition() and bool(self._pod.settle()) and condition()

    def run(self, fault: str) -> Trial:
        pod, timeline = self._pod, self._namespace.timeline

        def started() -> bool:
            self._require_hope()
            return self._stays(self._is_up)

        pod.wait_for(started, "the workload to start", _START_SECONDS)
        # An app that never gets Ready here, for want of its database say, need not be Ready afterwards.
        was_ready = not self._finite and poll(lambda: pod.ready, scaled(_READY_SECONDS))
        deadline, before = scaled(_RECOVERY_SECONDS) + timeline.elapsed, set(timeline.executions)

        def recovered() -> bool:
            return self._is_up() and (pod.ready or not was_ready)

        FAULTS[fault](self._node, pod)
        pod.settle()
        trial = Trial(fault, eventually_holds(lambda: self._stays(recovered), pod, deadline))
        if not (self._finite and trial.recovered):  # the holder would make that state a riddle
            trial.state = f"STATUS {pod.status}, {'Ready' if pod.ready else 'not Ready'}"
        for each in _of_role(pod, "init"):
            again = [run for run in self._executions(each.name) if run.id not in before]
            codes = [run.exit_code for run in again if run.exit_code is not None]
            trial.inits.append(InitOutcome(each.name, len(again), codes, self._log(again)))
        self._recorder.check_health()
        self._namespace.require_sound()
        return trial


def trial(access: Access, subject: Subject, fault: str) -> Trial:
    try:
        with ExitStack() as undo:
            return _Bench(access, subject, undo).run(fault)
    except StagingError as error:
        return Trial(fault, error=str(error))
