"""Start a `local` cluster, step by step."""

import uuid
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import TypeVar

from ...errors import StagingError
from ...kube.api import Api, ApiError, Json, Unreachable
from ...kube.namespace import Placement
from ...node_ops.image_loading import load_images
from ...node_ops.namespace_shell import NamespaceShell, process_birth
from ...node_ops.runtime import CRI_LINK
from ...node_ops.services import Runit, log_tail
from ...supply import binaries, node_files
from ...target import Target
from ...waiting import TimedOut, wait_until
from ..access import Access, ByNamespace
from ..facts import is_ready, read_facts
from ..registry import ClusterDir
from . import components
from .boot import NODE_NAME
from .credentials import Credentials
from .node_process import NodeProcess, reap
from .relay import API_PORT

T = TypeVar("T")


class LocalCluster:
    def __init__(self, target: Target) -> None:
        self._target = target
        self._undo = ExitStack()
        self._started: list[str] = []

    def start(self) -> Access:
        reap()
        home, credentials = ClusterDir("local"), Credentials()
        self._undo.callback(home.remove)
        process = self._boot(home, credentials)
        self._undo.callback(process.stop)
        pid, port = process.wait_booted()
        birth = process_birth(pid) or ""
        self._shell = NamespaceShell(pid, birth)
        self._services = Runit(self._shell)
        kubeconfig = str(home.write("kubeconfig", credentials.kubeconfig(home.name, port)))
        node = self._start_daemons(kubeconfig)
        return Access(
            kubeconfig=kubeconfig,
            placement=Placement(NODE_NAME, disposable=True),
            node=ByNamespace(pid=pid, birth=birth, daemons=self._started),
            runtime_socket=components.SOCKETS[self._target.runtime],
            facts=read_facts(node, self._shell, self._services.pid("kubelet")),
        )

    def stop(self) -> None:
        self._undo.close()

    def _boot(self, home: ClusterDir, credentials: Credentials) -> NodeProcess:
        tree: dict[str, str | bytes] = {
            **components.files(self._target, uuid.uuid4().hex),
            **credentials.files(),
            components.KUBECONFIG: credentials.kubeconfig(home.name, API_PORT),
        }
        folder = binaries.folder_of(self._target)
        programs = {name: str(folder / name) for name in binaries.CLUSTER_BINARIES}
        if self._target.kubelet:
            programs["kubelet"] = self._target.kubelet.path
        return NodeProcess(home, tree, programs)

    def _start_daemons(self, kubeconfig: str) -> Json:
        """Each daemon starts once what it talks to is up, because its own retries are slow."""
        self._start("etcd", "containerd", "kube-apiserver")
        api = Api(kubeconfig)
        self._load_images()
        self._shell.run(["ln", "-s", components.SOCKETS["containerd"], CRI_LINK])
        self._until(lambda: api.get("/api/v1/namespaces/kube-node-lease"), "the API server")
        # Kubelets of 1.20 and thereabouts lose 10 s at a time while no Node exists.
        api.request("POST", "/api/v1/nodes", {"metadata": {"name": NODE_NAME}})
        self._start("kubelet", "kube-scheduler")
        self._until(lambda: api.text("/healthz"), "the API server to be healthy")
        self._start("kube-controller-manager")

        def schedulable() -> Json | None:
            node = api.get(f"/api/v1/nodes/{NODE_NAME}")
            return node if is_ready(node) and not node["spec"].get("taints") else None

        return self._until(schedulable, "the node to be Ready")

    def _load_images(self) -> None:
        self._until_socket("containerd")
        if self._target.runtime == "docker":
            self._start("docker")
            self._until_socket("docker")
        load_images(self._shell, self._target.runtime, f"/{node_files.IMAGES}")

    def _start(self, *names: str) -> None:
        for name in names:
            self._services.switch(name, on=True)
            self._started.append(name)

    def _until_socket(self, runtime: str) -> None:
        self._until(Path(self._shell.host_path(components.SOCKETS[runtime])).is_socket, runtime)

    def _until(self, probe: Callable[[], T | None], what: str) -> T:
        def look() -> T | None:
            for name in self._services.dead(self._started):
                raise StagingError(f"{name} died while the cluster was starting. {log_tail(self._services, name)}")
            try:
                return probe()
            except (ApiError, Unreachable):
                return None

        try:
            return wait_until(look, what, 180, 0.05)
        except TimedOut as error:
            name = "kubelet" if "kubelet" in self._started else self._started[-1]
            raise StagingError(str(error), log_tail(self._services, name)) from error
