"""The `node` fixture. To the faults on a case's own containers it adds those that need the node to itself."""

import json
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

from ..errors import StagingError, Unsupported
from ..kube.api import Json
from ..kube.applying import Manifest
from ..kube.last_fault import change_of
from ..kube.manifests import canary
from ..kube.namespace import Namespace
from ..kube.pods import Pod
from .cri_channels import load_grpc
from .machine import Machine, exists
from .namespace_shell import NamespaceShell
from .node import Node
from .node_watch import NodeWatch
from .runtime import NAMESPACE, NO_CRI_PROXY, NO_DEVICE_PLUGIN, cri_link
from .shell import write_file

if TYPE_CHECKING:
    from .cri_proxy import CriProxy
    from .device_plugin import DevicePlugin

_STATIC_PODS = "/etc/kubernetes/manifests"
_PROXY_SOCKET = "/run/cri-proxy.sock"


class WholeNode(Node):
    def __init__(
        self,
        machine: Machine,
        namespace: Namespace,
        watch: NodeWatch,
        load: Callable[[Manifest], list[Json]],
        exclusive: bool,
    ) -> None:
        super().__init__(machine, namespace, watch)
        self._machine, self._load, self._exclusive = machine, load, exclusive
        self._node_name = namespace.placement.node_name
        self._static_pods: list[str] = []
        self.outages: list[tuple[float, float]] = []  # from when to when the case had a daemon down
        self._proxy: CriProxy | None = None
        self._device_plugin: DevicePlugin | None = None

    def _require_exclusive(self) -> None:
        if not self._exclusive:
            raise StagingError("This fault would disturb other cases.", "Mark the case with @pytest.mark.exclusive.")

    @contextmanager
    def _down(self, name: str, answers: Callable[[], object]) -> Iterator[None]:
        self._require_exclusive()
        services = self._machine.services
        self._watch.health.require_good()  # or the restart would hide an earlier death
        if services.pid(name) is None:
            raise StagingError(f"The fault cannot take effect: {name} is not running.")

        def is_back() -> bool:
            try:
                answers()
            except StagingError:
                return False
            return True

        began = time.time()
        with self._watch.health.excusing(name):
            try:
                services.switch(name, on=False)
                self._namespace.wait(lambda: services.pid(name) is None, f"{name} to stop", 30)
                yield
            finally:
                services.switch(name, on=True)
            self._namespace.wait(is_back, f"{name} to come back", every=0.2)
        self.outages.append((began, time.time()))

    def _ask_kubelet(self) -> None:
        self._namespace.api.text(f"/api/v1/nodes/{self._node_name}/proxy/healthz")

    @contextmanager
    def _kubelet_stopped(self) -> Iterator[None]:
        for pod in self._pods():
            pod.before_fault()
        with self._down("kubelet", self._ask_kubelet):
            self._namespace.kubelet_is_down = True
            try:
                yield
            finally:
                self._namespace.kubelet_is_down = False
            for pod in self._pods():
                pod.after_fault(change_of(pod.last_seen))

    @contextmanager
    def kubelet_down(self) -> Iterator[None]:
        """The kubelet is stopped while the body runs, and answers again when it has ended."""
        with self._kubelet_stopped():
            self._recorder.note("fault", "stop the kubelet", action=["service", "stop", "kubelet"])
            yield
            self._recorder.note("step", "start the kubelet", action=["service", "start", "kubelet"])

    def restart_kubelet(self) -> None:
        action = ["service", "restart", "kubelet"]
        with self._recorder.fault("restart the kubelet", action=action), self._kubelet_stopped():
            pass

    def restart_runtime(self) -> None:
        """Containers go on running meanwhile."""
        name = self._machine.runtime_name
        with (
            self._disturbing(self._pods()),
            self._recorder.fault(f"restart {name}", action=["service", "restart", name]),
        ):
            self._bounce_runtime()

    def _bounce_runtime(self) -> None:
        with self._down(self._machine.runtime_name, self._watch.look):
            pass

    def reboot(self) -> None:
        """A reboot as the kubelet finds it afterwards: itself and the runtime new, and the case's sandboxes dead."""
        action = ["reboot", self._machine.runtime_name]
        with self._recorder.fault("reboot the node", action=action), self._kubelet_stopped():
            self._stop_sandboxes({NAMESPACE: self._namespace.name})
            self._bounce_runtime()

    def _write_static_pod(self, manifest: Manifest) -> Callable[[], list[str]]:
        """Returns a look for the ids of its mirror pods."""
        self._require_exclusive()
        pod = self._namespace.fit(self._load(manifest)[-1])
        name = pod["metadata"]["name"]
        path, mirror = f"{_STATIC_PODS}/{self._namespace.name}-{name}.json", f"{name}-{self._node_name}"
        with self._recorder.step(f"add the static pod {name}", action=["static-pod", "Pod", name]):
            self._static_pods.append(path)
            write_file(self._machine.shell, path, json.dumps(pod).encode())
            self._namespace.applied.append(pod)
        return lambda: [uid for uid, each in self._recorder.latest.items() if each.name == mirror]

    def add_static_pod(self, manifest: Manifest) -> Pod:
        """Put the pod in the kubelet's directory of manifests, and return its mirror."""
        return Pod(self._namespace, self._namespace.wait(self._write_static_pod(manifest), "its mirror pod")[-1])

    def offer_static_pod(self, manifest: Manifest) -> Pod | None:
        """`None` if the kubelet ignores the manifest, although it has run one that came later."""
        mirrors = self._write_static_pod(manifest)
        self.add_static_pod(canary() | {"metadata": {"name": f"canary-{len(self._static_pods)}"}}).wait_finished()
        return Pod(self._namespace, mirrors()[-1]) if mirrors() else None

    def add_devices(self, resource: str, count: int) -> None:
        """Give the node that many of an extended resource, through a device plugin, for the rest of the case."""
        load_grpc()
        from .device_plugin import DIRECTORY, DevicePlugin

        self._require_exclusive()
        if not isinstance(shell := self._machine.shell, NamespaceShell):
            raise Unsupported(NO_DEVICE_PLUGIN)
        if self._device_plugin:
            raise StagingError("A case can add one kind of device.")

        def offered() -> bool:
            node = self._namespace.api.get(f"/api/v1/nodes/{self._node_name}")
            return bool(node["status"]["allocatable"].get(resource) == str(count))

        with self._recorder.step(f"offer {count} of {resource}", action=["device-plugin"]):
            self._device_plugin = DevicePlugin(shell.host_path(DIRECTORY), resource, count)
            self._namespace.wait(offered, f"the node to offer {resource}", every=0.3)

    def cri_proxy(self) -> "CriProxy":
        """Put a proxy between the kubelet and the runtime for the rest of the case. This restarts the kubelet."""
        from .cri_proxy import CriProxy

        self._require_exclusive()
        shell = self._machine.shell
        if not (isinstance(shell, NamespaceShell) and exists(shell, cri_link(self._machine.runtime_socket))):
            raise Unsupported(NO_CRI_PROXY)
        if self._proxy is None:
            with self._recorder.step("put a proxy between the kubelet and the runtime"):
                sockets = shell.host_path(_PROXY_SOCKET), shell.host_path(self._machine.runtime_socket)
                proxy = self._proxy = CriProxy(*sockets, self._runtime, self._namespace)
                self._reconnect_kubelet(_PROXY_SOCKET)
                self._namespace.wait(lambda: proxy.used, "the kubelet to call through the proxy", 60)
        return self._proxy

    def _reconnect_kubelet(self, socket: str) -> None:
        with self._down("kubelet", self._ask_kubelet):
            self._machine.shell.run(["ln", "-sfn", socket, cri_link(self._machine.runtime_socket)])

    def require_faults_took_effect(self) -> None:
        if self._proxy:
            self._proxy.require_every_rule_hit()

    def _end_shutdowns(self) -> None:
        """A kubelet waits out a grace period that it has begun, and CRI-O meanwhile stalls the node's statistics."""
        ending = {pod.node_uid for pod in self._recorder.latest.values() if pod.terminating and not pod.deleted}
        with suppress(StagingError):  # a dead node has been reported by now
            for container in self._watch.look() if ending else ():
                if container.pod_uid in ending and container.state == "running":
                    self._runtime.kill(container.id)

    def close(self, *, keep_pods: bool = False) -> None:
        """Undo what is still in place."""
        if self._device_plugin:
            self._device_plugin.stop()
        if self._proxy:
            try:
                self._reconnect_kubelet(self._machine.runtime_socket)
            finally:
                self._proxy.stop()
        if not keep_pods:
            self._end_shutdowns()
        if self._static_pods and not keep_pods:
            self._machine.shell.run(["rm", "-f", *self._static_pods])
