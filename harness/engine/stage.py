"""All that one cell works with: a leased cluster, a namespace in it, and the recorders."""

import re
from pathlib import Path

import pytest

from ..clusters.connect import machine_of
from ..files import bundled
from ..kube.api import Api
from ..kube.applying import Apply
from ..kube.namespace import Namespace
from ..node_ops.node_watch import NodeWatch
from ..node_ops.whole_node import WholeNode
from ..verdicts.invariants import violations
from .expectations import Expect
from .plan import Cell, Plan
from .pool import lease


class Stage:
    def __init__(self, plan: Plan, cell: Cell, folder: Path) -> None:
        assert cell.cluster
        self._keep = plan.request.keep
        self.access = lease(plan.pool, cell.cluster)
        api = Api(self.access.kubeconfig, self.access.context)
        self.machine = machine_of(self.access, api)
        hint = re.sub(r"[^a-z0-9]+", "-", cell.case.lower())
        self.namespace = Namespace(api, hint, self.access.placement)
        self.expect = Expect(self.namespace)
        self.apply = Apply(self.namespace, [folder, bundled("manifests")])
        self.recorder: NodeWatch | None = None
        self.node: WholeNode | None = None
        if self.machine:
            self.namespace.files = self.recorder = NodeWatch(self.machine, self.namespace)
            self.node = WholeNode(self.machine, self.namespace, self.recorder, self.apply.load, cell.exclusive)

    def require_alive(self) -> None:
        """What a case saw counts only if the cluster outlived it."""
        if self.recorder:
            self.recorder.check_health()
        self.namespace.require_sound()
        self.namespace.api.get(self.namespace.path)
        if self.recorder:
            self.recorder.look()

    def conclude(self) -> None:
        """Of a case that ran to its end."""
        if self.node:
            self.node.require_faults_landed()
        if self.expect.checks:  # invariants alone do not make a case
            for each in violations(self.namespace.timeline.as_json()):
                self.expect(each.name, False, each.detail)

    def close(self) -> None:
        try:
            if self.node:
                self.node.close(keep_pods=self._keep)
        finally:
            if self.recorder:
                self.recorder.stop()
            self.namespace.close(keep=self._keep)


STAGE = pytest.StashKey[Stage]()
