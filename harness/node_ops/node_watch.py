"""Follow a case from the node's side: what the runtime ran, the files it wrote, and the daemons' health."""

import contextlib
import threading
import time
from pathlib import PurePosixPath

from ..errors import StagingError
from ..kube.namespace import Namespace
from ..kube.recorder import Execution
from ..kube.snapshots import Snapshot
from .machine import Machine
from .runtime import NAMESPACE, Container, Details
from .services import log_tail

# The kubelet soon deletes a container that has been replaced, so look after every change of status.
# With no change, look this often.
_IDLE_SECONDS = 5.0


class NodeWatch:
    def __init__(self, machine: Machine, namespace: Namespace) -> None:
        self._machine, self._namespace = machine, namespace
        self.seen: dict[str, tuple[Container, Details]] = {}
        self.listed: set[str] = set()
        self.held_down: set[str] = set()
        self._lock = threading.Lock()
        self._stopped = threading.Event()
        threading.Thread(target=self._follow, daemon=True).start()

    def _follow(self) -> None:
        changed, checked = self._namespace.timeline.changed, time.monotonic()
        while not self._stopped.wait(0.3):
            changed.wait(_IDLE_SECONDS)
            changed.clear()
            if time.monotonic() - checked > _IDLE_SECONDS:
                checked = time.monotonic()
                self.check_health()
            with contextlib.suppress(StagingError):  # a fault may have the runtime down
                self.look()

    def look(self) -> list[Container]:
        """The namespace's containers as they are now, which are also put on record."""
        runtime = self._machine.runtime
        with self._lock:
            containers = runtime.containers({NAMESPACE: self._namespace.name})
            for each in containers:
                unchanged = each.id in self.seen and self.seen[each.id][0] == each
                if not unchanged and (details := runtime.inspect(each.id)):
                    self.seen[each.id] = each, details
            self.listed = {each.id for each in containers}
            self._publish()
        return containers

    def _publish(self) -> None:
        timeline = self._namespace.timeline
        pods = {pod.node_uid: pod for pod in timeline.latest.values()}
        for each, details in self.seen.values():
            if (pod := pods.get(each.pod_uid)) and each.name in pod.containers:
                timeline.executions[each.id] = Execution(
                    id=each.id,
                    pod=pod.name,
                    container=each.name,
                    role=pod.container(each.name).role,
                    position=list(pod.containers).index(each.name),
                    sandbox=each.sandbox,
                    started=details.started,
                    finished=details.finished,
                    exit_code=details.exit_code,
                    removed=each.id not in self.listed,
                )

    def check_health(self) -> None:
        """Mark the namespace as broken if a daemon is down that no fault holds down."""
        excused = set(self.held_down)
        try:
            for name in set(self._machine.dead_daemons()) - excused - self.held_down:
                raise StagingError(f"{name} died during the case. {log_tail(self._machine.services, name)}")
        except StagingError as error:
            self._namespace.broken = self._namespace.broken or str(error)

    def read(self, pod: Snapshot, path: str) -> str:
        return self._machine.read_file(self._locate(pod, path))

    def touch(self, pod: Snapshot, path: str) -> None:
        self._machine.shell.run(["touch", self._locate(pod, path)])

    def _locate(self, pod: Snapshot, path: str) -> str:
        found = self._on_node(pod, path) or (self.look() and self._on_node(pod, path))
        if not found:
            raise StagingError(f"No container of pod {pod.name} has mounted a volume that holds {path}.")
        return found

    def _on_node(self, pod: Snapshot, path: str) -> str | None:
        wanted = PurePosixPath(path)
        for container, details in list(self.seen.values()):
            for place in (wanted, *wanted.parents) if container.pod_uid == pod.node_uid else ():
                if source := details.mounts.get(str(place)):
                    return str(source / wanted.relative_to(place))
        return None

    def stop(self) -> None:
        self._stopped.set()
