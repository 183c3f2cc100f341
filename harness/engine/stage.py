"""All that a scenario works with: a leased cluster, a namespace in it, and the watches that feed its history."""

import re
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

from ..clusters.access import Access
from ..clusters.connect import machine_of
from ..errors import StagingError, Unsupported
from ..files import bundled
from ..kube.api import Api
from ..kube.applying import Apply
from ..kube.namespace import Namespace
from ..node_ops.health import kubelet_starts
from ..node_ops.node_watch import NodeWatch
from ..node_ops.whole_node import WholeNode
from ..verdicts.invariants import violations
from ..waiting import scaled
from .expectations import Expect
from .plan import Cell

# After a daemon is back, until the node has reported that it is Ready.
_NODE_RECOVERY_SECONDS = 30


class Stage:
    def __init__(self, access: Access, cell: Cell, manifest_directories: Sequence[Path], keep: bool) -> None:
        self.access, self._cell = access, cell
        api = Api(access.kubeconfig, access.context)
        self.machine = machine_of(access, api)
        self._kubelet_starts = kubelet_starts(api, access.placement.node_name) if cell.target.connection else None
        self.namespace = Namespace(api, re.sub(r"[^a-z0-9]+", "-", cell.case.lower()), access.placement)
        self.undo = ExitStack()  # runs once the evidence has been collected
        self.undo.callback(self.namespace.close, keep=keep)
        self.recorder, self.expect = self.namespace.recorder, Expect(self.namespace)
        self.apply = Apply(self.namespace, [*manifest_directories, bundled("manifests")])
        self.watch: NodeWatch | None = None
        self._node: WholeNode | None = None
        if self.machine:
            self.namespace.files = self.watch = NodeWatch(self.machine, self.namespace)
            self._node = WholeNode(self.machine, self.namespace, self.watch, self.apply.load, cell.needs.exclusive)
            self.undo.callback(self.watch.stop)
            self.undo.callback(self._node.close, keep_pods=keep)

    @property
    def node(self) -> WholeNode:
        if self._node is None:
            raise Unsupported(f"The case needs access to the node. {self.access.no_node_because}")
        return self._node

    def require_alive(self) -> None:
        """What a scenario saw counts only if the cluster outlived it."""
        api, node = self.namespace.api, self.access.placement.node_name
        # First, because the way to the user's node may lead through its kubelet.
        if self._kubelet_starts is not None and kubelet_starts(api, node) - self._kubelet_starts:
            raise StagingError("kubelet died during the case: the node's events or its boot id show a new start.")
        if self.watch:
            self.watch.check_health()
        self.namespace.require_sound()
        api.get(self.namespace.path)
        if self.watch:
            self.watch.look()

    def require_node_stayed_ready(self) -> None:
        """The controller manager marks the pods of a silent node unready. Only the case's outages may cause that."""
        outages, given_up = self._node.outages if self._node else [], set[str]()
        for pod in list(self.recorder.snapshots):
            on_purpose = any(began <= pod.time <= ended + scaled(_NODE_RECOVERY_SECONDS) for began, ended in outages)
            if pod.given_up_on and pod.uid not in given_up and not on_purpose:
                raise StagingError(
                    "The node was NotReady during the case, so its failed checks say nothing about the kubelet.",
                    "If the machine is overloaded, lower -n or --max-clusters.",
                )
            (given_up.add if pod.given_up_on else given_up.discard)(pod.uid)

    def conclude(self) -> None:
        """Of a scenario that ran to its end."""
        if self._node:
            self._node.require_faults_took_effect()
        if not all(check.passed for check in self.expect.checks):
            self.require_node_stayed_ready()
        if self.expect.checks and self._cell.needs.invariants:  # invariants alone do not make a case
            for violation in violations(self.recorder.history()):
                self.expect.record(violation.name, False, violation.detail)

    def another(self) -> "Stage":
        """A second namespace on the same cluster. It goes when this one does."""
        other = Stage(self.access, self._cell, [], keep=False)
        self.undo.callback(other.undo.close)
        return other
