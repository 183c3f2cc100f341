"""Follow a case from the node's side: what the runtime ran, the files it wrote, and the daemons' health."""

import contextlib
import threading
import time
from collections.abc import Collection
from pathlib import PurePosixPath

from ..errors import StagingError
from ..history import Execution
from ..kube.manifests import SYNC_DIRECTORY, SYNC_VOLUME, mounting
from ..kube.namespace import Namespace, NotMountedYet
from ..kube.restart_rules import restarts_all
from ..kube.snapshots import Snapshot
from .health import Health
from .machine import Machine, exists, read_file
from .runtime import NAMESPACE, Container, Details

# The kubelet soon deletes a container that has been replaced, so look after every change of status.
# With no change, look this often.
_IDLE_SECONDS = 5.0

_USUAL_SYNC_VOLUME = f"/var/lib/kubelet/pods/{{}}/volumes/kubernetes.io~downward-api/{SYNC_VOLUME}"


class NodeWatch:
    def __init__(self, machine: Machine, namespace: Namespace) -> None:
        self._machine, self._namespace = machine, namespace
        self.seen: dict[str, tuple[Container, Details]] = {}
        self.listed: set[str] = set()
        self.health = Health(machine)
        self._lock = threading.Lock()
        self._stopped = threading.Event()
        threading.Thread(target=self._follow, daemon=True).start()

    def _follow(self) -> None:
        changed, checked = self._namespace.recorder.changed, time.monotonic()
        while not self._stopped.wait(0.3):
            changed.wait(_IDLE_SECONDS)
            changed.clear()
            if time.monotonic() - checked > _IDLE_SECONDS:
                checked = time.monotonic()
                self.check_health()
            with contextlib.suppress(StagingError):  # a fault may have the runtime down
                self.look()

    def look(self) -> list[Container]:
        """The namespace's containers as they are now, which are also put in the history."""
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
        recorder = self._namespace.recorder
        pods = {pod.node_uid: pod for pod in recorder.latest.values()}
        for each, details in self.seen.values():
            if (pod := pods.get(each.pod_uid)) and each.name in pod.containers:
                ended = details.exit_code is not None or each.id not in self.listed
                recorder.executions[each.id] = Execution(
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
                    pod_uid=pod.uid,
                    restarts_all=ended and restarts_all(pod.object["spec"], each.name, details.exit_code),
                )

    def check_health(self) -> None:
        try:
            self.health.require_good()
        except StagingError as error:
            self._namespace.broken = self._namespace.broken or str(error)

    def read(self, pod: Snapshot, path: str) -> str:
        return read_file(self._machine.shell, self._locate(pod, path))

    def touch(self, pod: Snapshot, path: str) -> None:
        self._machine.shell.run(["touch", self._locate(pod, path)])

    def remove(self, pod: Snapshot, path: str) -> None:
        with contextlib.suppress(StagingError):  # a dead node has been reported by now
            self._machine.shell.run(["rm", "-f", self._locate(pod, path)])

    def mounts(self, pod: Snapshot, container: str, paths: Collection[str]) -> dict[str, str]:
        """Where on the node these mount paths of that container lead."""
        own = (
            details
            for each, details in list(self.seen.values())
            if (each.pod_uid, each.name) == (pod.node_uid, container)
        )
        known = {PurePosixPath("/", path): source for details in own for path, source in details.mounts.items()}
        for path in (path for path in paths if PurePosixPath("/", path) not in known):
            raise StagingError(f"The runtime does not say where the mount {path} of {container} leads.")
        return {path: known[PurePosixPath("/", path)] for path in paths}

    def has_sync_volume(self, pod: Snapshot) -> bool | None:
        if mounted := self._mounted(pod, SYNC_DIRECTORY):
            return exists(self._machine.shell, mounted)
        return exists(self._machine.shell, self._locate(pod, SYNC_DIRECTORY)) or None

    def _mounted(self, pod: Snapshot, path: str) -> str | None:
        return self._on_node(pod, path) or (self._on_node(pod, path) if self.look() else None)

    def _locate(self, pod: Snapshot, path: str) -> str:
        found = self._mounted(pod, path)
        if not found and path.startswith(SYNC_DIRECTORY):  # the pod has no container yet
            found = _USUAL_SYNC_VOLUME.format(pod.node_uid) + path.removeprefix(SYNC_DIRECTORY)
        if not found:
            kind = NotMountedYet if mounting(pod.object["spec"], path) else StagingError
            raise kind(f"No container of pod {pod.name} has mounted a volume that holds {path}.")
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
