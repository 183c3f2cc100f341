"""Run cells side by side in xdist workers, as `Dispatch` hands them out."""

import os
from collections.abc import Sequence
from typing import Any

import pytest

from ..engine.dispatch import Dispatch
from ..engine.plan import Plan

# Most of a case is waiting, so a core serves many. The figures per target keep a run on one within 2 GiB.
_WORKERS_PER_CORE, _WORKERS_PER_TARGET, _WORKER_BYTES = 12, 8, 80e6
_CLUSTERS_PER_CORE, _CLUSTERS_PER_TARGET, _CLUSTER_BYTES = 4, 3, 600e6


def _room(plan: Plan, per_core: int, per_target: int, share_of_memory: float, size: float) -> int:
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") * share_of_memory
    return max(1, min(per_core * (os.cpu_count() or 1), per_target * len(plan.slots()), int(memory / size)))


def most_workers(plan: Plan) -> int:
    return _room(plan, _WORKERS_PER_CORE, _WORKERS_PER_TARGET, 0.25, _WORKER_BYTES)


def most_clusters(plan: Plan) -> int:
    return plan.request.max_clusters or _room(plan, _CLUSTERS_PER_CORE, _CLUSTERS_PER_TARGET, 0.5, _CLUSTER_BYTES)


class Scheduler:
    """xdist's `Scheduling` protocol, and the two hooks that install it."""

    collection_is_completed = True  # the controller has collected; each worker starts as soon as it has too

    def __init__(self, session: pytest.Session, plan: Plan, dispatch: Dispatch) -> None:
        self._session, self._plan, self._dispatch = session, plan, dispatch
        self._order = list(plan.cells)
        self.nodes: list[Any] = []
        self._idle: list[Any] = []
        self._running: dict[Any, str] = {}

    def pytest_configure_node(self, node: Any) -> None:
        node.workerinput["initlab"] = self._plan.model_dump_json()

    @pytest.hookimpl(tryfirst=True)
    def pytest_xdist_make_scheduler(self) -> "Scheduler":
        return self

    @property
    def has_pending(self) -> bool:
        return bool(self._dispatch.waiting or self._running)

    @property
    def tests_finished(self) -> bool:
        return not self.has_pending

    def add_node(self, node: Any) -> None:
        self.nodes.append(node)

    def add_node_collection(self, node: Any, collection: Sequence[str], group_names: object = None) -> None:
        self._session.testscollected = len(self._order)  # without the worker's `Pause`
        self._idle.append(node)

    def schedule(self) -> None:
        while self._idle and not self._idle[-1].shutting_down and (cell := self._dispatch.take()):
            node = self._idle.pop()
            self._running[node] = cell
            node.send_runtest_some([self._order.index(cell), len(self._order)])

    def mark_test_complete(self, node: Any, item_index: int, duration: float = 0) -> None:
        if item_index < len(self._order):
            del self._running[node]
            self._idle.append(node)
            self.schedule()

    def remove_node(self, node: Any) -> str | None:
        self.nodes = [each for each in self.nodes if each is not node]
        self._idle = [each for each in self._idle if each is not node]
        return self._running.pop(node, None)


def run_in_workers(session: pytest.Session, plan: Plan, dispatch: Dispatch, count: int) -> bool:
    from xdist.dsession import DSession

    config = session.config
    config.option.dist, config.option.tx = "load", ["popen"] * count
    config.option.maxworkerrestart = str(len(plan.cells))
    config.pluginmanager.register(Scheduler(session, plan, dispatch))
    distributed = DSession(config)
    config.pluginmanager.register(distributed, "dsession")
    distributed.pytest_sessionstart(session)
    return bool(distributed.pytest_runtestloop())
