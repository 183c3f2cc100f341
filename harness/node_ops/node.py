"""Faults on the case's own containers. Each proves that it took effect, or raises."""

from collections.abc import Collection, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from ..errors import StagingError
from ..kube.last_fault import end_of
from ..kube.namespace import Namespace
from ..kube.pods import Pod
from .machine import Machine
from .node_watch import NodeWatch
from .pruning import safely_removable
from .runtime import NAMESPACE, POD_UID, Container

# The kubelet collects garbage once a minute. Two rounds, because the first may come too early.
_COLLECTOR_SECONDS = 150


class Node:
    def __init__(self, machine: Machine, namespace: Namespace, watch: NodeWatch) -> None:
        self._runtime, self._namespace, self._watch = machine.runtime, namespace, watch
        self._recorder = namespace.recorder

    def containers(self, pod: Pod, name: str | None = None, state: str | None = None) -> list[Container]:
        """The pod's containers as the runtime lists them, oldest first."""
        if name:
            pod.last_seen.container(name)
        return [
            each
            for each in self._watch.look()
            if each.pod_uid == pod.last_seen.node_uid and name in (None, each.name) and state in (None, each.state)
        ]

    def remove_container(self, pod: Pod, name: str) -> None:
        """Remove the exited containers of that name, as `docker rm` or `crictl rm` would."""
        if not (exited := self.containers(pod, name, "exited")):
            raise StagingError(f"The fault cannot take effect: pod {pod.name} has no exited container {name}. {pod}")
        self._remove(exited)

    def prune(self, *, safe: bool = False) -> list[str]:
        """Remove the case's exited containers, and return their names. A safe prune spares what is needed."""
        containers = self._watch.look()
        if safe:
            sandboxes = self._runtime.sandboxes({NAMESPACE: self._namespace.name})
            containers = safely_removable(containers, sandboxes, self._recorder.latest.values())
        exited = [each for each in containers if each.state == "exited"]
        with self._recorder.step("prune safely" if safe else "prune"):
            self._remove(exited)
        return [each.name for each in exited]

    def _pods(self, node_uid: str | None = None) -> list[Pod]:
        latest = self._recorder.latest.values()
        return [Pod(self._namespace, pod.uid) for pod in latest if node_uid in (None, pod.node_uid) and not pod.deleted]

    @contextmanager
    def _disturbing(self, pods: Sequence[Pod], *, ending: Collection[str] = ()) -> Iterator[None]:
        """The body is a fault on these pods. It ends the containers with these ids."""
        for pod in pods:
            pod.before_fault()
        yield
        for pod in pods:
            pod.after_fault(end_of(ending))

    def _remove(self, containers: Sequence[Container]) -> None:
        for each in containers:
            fault = self._recorder.fault(
                f"remove the exited container {each.name}", each.pod_name, each.name, ["remove"]
            )
            with self._disturbing(self._pods(each.pod_uid)), fault:
                self._runtime.remove(each.id)
                self._wait_gone(each, 10, 0.2)

    def _wait_gone(self, container: Container, timeout: float, every: float) -> None:
        self._namespace.wait(
            lambda: container.id not in {each.id for each in self._watch.look()},
            f"the runtime to stop listing {container.name}, so the removal did not take effect",
            timeout,
            every,
        )

    def wait_collected(self, pod: Pod, name: str) -> None:
        """Wait for the kubelet's own garbage collector to remove the exited container."""
        pod.wait_for(
            lambda: any(each.container(name).state == "terminated" for each in pod.history), f"{name} to be terminated"
        )
        exited = self.containers(pod, name, "exited")
        with self._disturbing([pod]), self._recorder.step(f"wait for the kubelet to collect {name}", pod.name):
            for each in exited:
                self._wait_gone(each, _COLLECTOR_SECONDS, 0.5)
        self._recorder.note(
            "fault", f"the kubelet collected the exited container {name}", pod.name, name, action=["collect"]
        )

    def kill_container(self, pod: Pod, name: str, *more: str) -> None:
        """SIGKILL the running container of that name. Several die at once, so that none is restarted meanwhile."""
        names = [pod.last_seen.container(each).name for each in (name, *more)]
        victims = {each.id: each.name for each in self.containers(pod, state="running") if each.name in names}
        for missing in sorted(set(names) - set(victims.values())):
            raise StagingError(f"The fault cannot take effect: pod {pod.name} has no running {missing}. {pod}")
        fault = self._recorder.fault(f"kill {', '.join(names)}", pod.name, name, ["kill", *names])
        with self._disturbing([pod], ending=victims), fault, ThreadPoolExecutor(len(victims)) as pool:
            list(pool.map(self._runtime.kill, victims))
            self._namespace.wait(
                lambda: not {each.id for each in self.containers(pod, state="running")} & {*victims},
                f"{name} to die",
                30,
            )

    def wait_running(self, pod: Pod, name: str) -> None:
        """Until the runtime and the status agree on it. Just after a fault, the status alone may be stale."""

        def agreed() -> bool:
            status = pod.last_seen.container(name)
            return status.state == "running" and status.id in {
                each.id for each in self.containers(pod, name, "running")
            }

        pod.wait_for(agreed, f"{name} to run")

    def wait_exited(self, pod: Pod, name: str) -> None:
        """By the runtime's word, so it works while the kubelet is down."""
        self._namespace.wait(lambda: not self.containers(pod, name, "running"), f"{name} to exit", every=0.2)

    def stop_sandbox(self, pod: Pod) -> None:
        """Stop the pod's sandbox and kill its containers, as `crictl stopp` would."""
        fault = self._recorder.fault("stop the sandbox", pod.name, action=["stop-sandbox"])
        with self._disturbing([pod], ending=[each.id for each in self.containers(pod, state="running")]), fault:
            self._stop_sandboxes({POD_UID: pod.last_seen.node_uid})

    def _stop_sandboxes(self, labels: dict[str, str]) -> None:
        def ready() -> set[str]:
            return {each.id for each in self._runtime.sandboxes(labels) if each.ready}

        if not (victims := ready()):
            raise StagingError("The fault cannot take effect: no sandbox is running.")
        self._watch.look()
        for sandbox in victims:
            self._runtime.stop_sandbox(sandbox)
        self._namespace.wait(lambda: not victims & ready(), "the sandbox to stop", 30)
        self._watch.look()
