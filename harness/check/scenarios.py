"""Put one fault to a fresh pod of the user's workload, and see whether its init containers bear it."""

import copy
from collections.abc import Callable, Iterator

from ..engine.stage import Stage
from ..errors import StagingError
from ..history import ContainerStatus, Execution
from ..kube.api import Json
from ..kube.hangs import eventually_holds
from ..kube.manifests import BUSYBOX
from ..kube.pods import Pod, times
from ..node_ops.node import Node
from ..waiting import poll, scaled
from .inputs import Subject

HOLDER = "initlab-holder"

# On top of the time that the pod took to start: the kubelet's first two back-offs, and some syncs.
_RECOVERY_SECONDS = 35
_READY_SECONDS = 30
_START_SECONDS = 300
_LOG_LINES = 5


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
    running = {container.name for container in node.containers(pod, state="running")}
    node.kill_container(pod, *(app.name for app in _of_role(pod, "app") if app.name in running))


FAULTS: dict[str, Callable[[Node, Pod], None]] = {
    "remove the exited init containers": _remove_inits,
    "remove them, then restart the app": _remove_inits_and_kill_apps,
    "recreate the sandbox": Node.stop_sandbox,
}


class _Scenario:
    def __init__(self, stage: Stage, subject: Subject) -> None:
        self._stage, self._node, self._finite = stage, stage.node, runs_to_completion(subject.pod)
        for manifest in subject.support:
            stage.apply(manifest)
        pod = stage.apply(_held_open(subject.pod))
        assert isinstance(pod, Pod)
        self._pod = pod

    def _executions(self, name: str) -> list[Execution]:
        own = [each for each in list(self._stage.recorder.executions.values()) if each.container == name]
        return sorted((each for each in own if each.started), key=lambda each: each.started or 0)

    def _is_up(self) -> bool:
        """By the runtime and by the API, which must be speaking of the same containers."""
        self._node.containers(self._pod)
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
        assert self._stage.machine
        try:
            return self._stage.machine.runtime.logs(failed[-1].id).splitlines()[-_LOG_LINES:] if failed else []
        except StagingError:  # the kubelet has just replaced it
            return []

    def _stays(self, condition: Callable[[], bool]) -> bool:
        return condition() and bool(self._pod.settle()) and condition()

    def _reruns(self, name: str, before: set[str]) -> Iterator[str]:
        again = [run for run in self._executions(name) if run.id not in before]
        codes = [run.exit_code for run in again if run.exit_code is not None]
        ran = f"{name} ran again" + (f" ({times(len(again))})" if len(again) > 1 else "")
        if not again:
            yield f"{name} did not run again"
        elif failures := [code for code in codes if code]:
            yield f"{ran} and FAILED with exit code {failures[-1]}{', but succeeded later' * (codes[-1] == 0)}"
            yield from (f"  | {line}" for line in self._log(again))
        else:
            yield f"{ran} and {'succeeded' if codes else 'has not ended'}"

    def run(self, fault: str) -> None:
        pod, recorder = self._pod, self._stage.recorder

        def started() -> bool:
            self._require_hope()
            return self._stays(self._is_up)

        pod.wait_for(started, "the workload to start", _START_SECONDS)
        # An app that never gets Ready here, for want of its database say, need not be Ready afterwards.
        was_ready = not self._finite and poll(lambda: pod.ready, scaled(_READY_SECONDS))
        deadline, before = scaled(_RECOVERY_SECONDS) + recorder.elapsed, set(recorder.executions)

        def is_back() -> bool:
            return self._is_up() and (pod.ready or not was_ready)

        FAULTS[fault](self._node, pod)
        pod.settle()
        recovered = eventually_holds(lambda: self._stays(is_back), pod, deadline)
        headline = "the pod recovered" if recovered else "the pod DID NOT RECOVER"
        if not (self._finite and recovered):  # the holder would make that state a riddle
            headline += f" (STATUS {pod.status}, {'Ready' if pod.ready else 'not Ready'})"
        lines = (line for init in _of_role(pod, "init") for line in self._reruns(init.name, before))
        self._stage.expect("pod-recovers", recovered, "\n".join([headline, *lines]))

    def clear(self) -> None:
        """The next scenario may need this pod's share of the node, or its host port."""
        self._stage.namespace.api.request("DELETE", self._pod.path)
        poll(lambda: not self._node.containers(self._pod, state="running"), scaled(30), 0.3)


def scenario(subject: Subject, fault: str, stage: Stage) -> None:
    staged = _Scenario(stage, subject)
    stage.undo.callback(staged.clear)
    staged.run(fault)
