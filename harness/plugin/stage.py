"""All that one cell works with: a leased cluster, a namespace in it, and the recorders."""

import re
from pathlib import Path

import pytest

from ..clusters.connect import machine_of
from ..clusters.pool import lease
from ..files import bundled
from ..kube import manifests, workloads
from ..kube.api import Api, Json
from ..kube.namespace import Namespace
from ..kube.pods import Pod
from ..node_ops.node import Node
from ..node_ops.recorder import Recorder
from .expectations import Expect
from .plan import Cell, Plan


class Stage:
    def __init__(self, plan: Plan, cell: Cell, folder: Path) -> None:
        assert cell.cluster
        self._folders = [folder, bundled("manifests")]
        self.access = lease(plan.pool, cell.cluster)
        api = Api(self.access.kubeconfig, self.access.context)
        self.machine = machine_of(self.access, api)
        hint = re.sub(r"[^a-z0-9]+", "-", cell.case.lower())
        self.namespace = Namespace(api, hint, self.access.placement)
        self.expect = Expect(self.namespace)
        self.recorder: Recorder | None = None
        self.node: Node | None = None
        if self.machine:
            self.namespace.files = self.recorder = Recorder(self.machine, self.namespace)
            self.node = Node(self.machine, self.namespace, self.recorder)

    def apply(self, manifest: str | Path | Json) -> Pod | workloads.Workload:
        objects = [manifest] if isinstance(manifest, dict) else manifests.load(manifest, self._folders)
        return workloads.apply(self.namespace, objects)

    def require_alive(self) -> None:
        """What a case saw counts only if the cluster outlived it."""
        if self.recorder:
            self.recorder.check_health()
        self.namespace.require_sound()
        self.namespace.api.get(self.namespace.path)
        if self.recorder:
            self.recorder.look()

    def close(self) -> None:
        if self.recorder:
            self.recorder.stop()
        self.namespace.close()


STAGE = pytest.StashKey[Stage]()
