"""Carry out a plan: hand out its cells, lease their clusters, and store their verdicts. Every command comes here."""

import math
from collections.abc import Callable, Mapping
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from ..clusters import providers
from ..clusters.allowance import allowance, budget, cores
from ..clusters.detached import Detached
from ..errors import StagingError, UsageError
from ..reports import terminal
from ..request import Request
from ..verdicts.results import Results
from ..waiting import cancelling
from .attempt import Assignment, Attempt, Outcome, Scenario
from .dispatch import Dispatch, Room
from .neighbours import Presence
from .output import Output
from .plan import Plan
from .pool import Pool, stack_file

# Most of a case is waiting, so a core serves many. The figures per target keep a run on one near 2 GiB.
_WORKERS_PER_CORE, _WORKERS_PER_TARGET, _WORKER_BYTES = 12, 8, 80e6
_CLUSTERS_PER_CORE, _CLUSTERS_PER_TARGET, _CLUSTER_BYTES, _CLUSTER_THREADS = 4, 3, 600e6, 400
_HEAD_START_SECONDS = 4  # by then the kubelets of `local` clusters have started, and with them their timers


@dataclass(frozen=True)
class Finished:
    results: Results
    directory: Path
    directions: str  # to the clusters that were kept
    interrupted: bool = False


def _room(per_core: int, useful: float, share_of_memory: float, size: float) -> int:
    return max(1, int(min(per_core * cores(), useful, allowance().memory * share_of_memory / size)))


def _columns(plan: Plan) -> int:
    return len(plan.matrix.targets) * plan.matrix.request.repeat


def most_workers(plan: Plan) -> int:
    return _room(_WORKERS_PER_CORE, _WORKERS_PER_TARGET * _columns(plan), 0.25, _WORKER_BYTES)


def _room_for_clusters(useful: float = math.inf) -> int:
    return _room(_CLUSTERS_PER_CORE, min(useful, budget().processes / _CLUSTER_THREADS), 0.5, _CLUSTER_BYTES)


def most_clusters(request: Request, useful: float = math.inf) -> int:
    return request.max_clusters or _room_for_clusters(useful)


class Run:
    """One thread calls `begin` and then `finish` for each cell that `dispatch` hands out, and last `close`."""

    def __init__(self, plan: Plan, say: Callable[[str], None]) -> None:
        self._plan, self._say, request = plan, say, plan.matrix.request
        clusters = {cell_id: cell.cluster for cell_id, cell in plan.cells.items()}
        count = len(set(clusters.values()) - {None})
        most = most_clusters(request, _CLUSTERS_PER_TARGET * _columns(plan))
        if request.keep and count > most:
            raise UsageError(
                f"--keep would leave {count} clusters up, and there is room for {most}.",
                "Name fewer cases or versions, or raise --max-clusters.",
            )
        needed = [cell for cell in plan.cells.values() if not cell.skip]
        providers.fetch(
            {(cell.target.id, cell.cluster_target.services): cell.cluster_target for cell in needed}.values()
        )
        most, cells = min(most, count), min(most_workers(plan), len(needed))
        presence = Presence(max(most / _room_for_clusters(), cells / (_WORKERS_PER_CORE * cores())))

        def room() -> Room:
            """Less while other runs want the machine too, unless the user has said how much."""
            if (share := 1 if request.max_clusters else presence.share()) == 1:
                return Room(most)
            return Room(math.ceil(most * share), math.ceil(cells * share))

        self.dispatch = Dispatch(clusters, {key for key, cell in plan.cells.items() if cell.needs.exclusive}, room)
        self._unfinished = set(plan.cells)
        self._kept: dict[str, tuple[Detached, list[str]]] = {}  # by name, each with its cases' namespaces
        with ExitStack() as undo:
            undo.callback(presence.close)
            self._output = undo.enter_context(closing(Output(plan)))
            self._pool = undo.enter_context(closing(Pool(say, request.keep, plan.image_archives)))
            self.assignment = Assignment(plan=plan, out=self._output.drafts, leases=self._pool.directory)
            say(terminal.opening(self._output.results))
            self.begin(next(iter(plan.cells)))  # its cluster starts while the workers do
            self.close = undo.pop_all().close

    def give_head_start(self, workers: int) -> None:
        """The first cells are the longest. Let their clusters start before many workers take the CPU from them."""
        first_cells = self.dispatch.first_on_their_clusters(workers)[: cores()]
        for cell_id in first_cells:
            self.begin(cell_id)
        self._pool.wait_started(first_cells, _HEAD_START_SECONDS)

    def begin(self, cell_id: str) -> None:
        cell = self._plan.cells[cell_id]
        if cell.cluster:
            own = f" for {cell.case}" if cell.needs.settings or cell.feature_gates else ""
            own = own or " with Services" * cell.cluster_target.services
            label = cell.target.id + (" for faults on the whole node" if cell.needs.exclusive else own)
            self._pool.lease(cell_id, cell.cluster, cell.cluster_target, label)

    def finish(self, cell_id: str, outcome: Outcome) -> None:
        cell, seen = self._plan.cells[cell_id], outcome.seen
        self._unfinished.remove(cell_id)
        if seen.namespace and (entry := self._pool.keep(cell_id)):
            self._kept.setdefault(entry.name, (entry, []))[1].append(seen.namespace)
        fault_in_place = cell.needs.exclusive and seen.error is not None  # for all we know
        self._pool.release(cell_id, spoiled=fault_in_place or (seen.node_broken and not cell.target.connection))
        if unneeded := self.dispatch.finish(cell_id):
            self._pool.retire(unneeded)
        result = self._output.add(cell, outcome)
        self._say(terminal.progress_line(self._output.results, result, self._plan.matrix.request.repeat > 1))

    def crashed(self, cell_id: str) -> None:
        if cell_id in self._unfinished:  # its process may have died just after reporting it
            stack, attempt = stack_file(self._pool.directory, cell_id), Attempt(self.assignment, cell_id)
            attempt.mishap(f"The process running the case died.\n{stack.read_text() if stack.exists() else ''}".strip())
            self.finish(cell_id, attempt.judge())

    @property
    def finished(self) -> Finished:
        directions = "".join(f"\n{entry.directions(namespaces)}\n" for entry, namespaces in self._kept.values())
        return Finished(self._output.results, self._output.directory, directions.rstrip())


def run_in_threads(
    plan: Plan, scenarios: Mapping[str, Scenario], follows: Mapping[str, str], workers: int, say: Callable[[str], None]
) -> Finished:
    """For scenarios of initlab's own, by the ids of their cells. Users' cases need the isolation of processes.

    A cell that `follows` another comes next in the plan, and waits for it.
    """
    attempts: dict[str, tuple[Attempt, Future[Outcome]]] = {}
    running: dict[Future[Outcome], str] = {}

    def carry_out(attempt: Attempt, cell_id: str) -> Outcome:
        before = attempts.get(follows.get(cell_id, ""))
        wait([before[1]] if before else [])
        return attempt.run(scenarios[cell_id], before[0] if before else None)

    with closing(Run(plan, say)) as run, ThreadPoolExecutor(workers) as threads:
        interrupted = False
        try:
            while run.dispatch.waiting or running:
                while len(running) < workers and (cell_id := run.dispatch.take()):
                    run.begin(cell_id)
                    attempt = Attempt(run.assignment, cell_id)
                    attempts[cell_id] = attempt, threads.submit(carry_out, attempt, cell_id)
                    running[attempts[cell_id][1]] = cell_id
                for done in wait(running, return_when=FIRST_COMPLETED).done:
                    run.finish(running.pop(done), done.result())
        except KeyboardInterrupt:
            interrupted = True
        finally:
            with cancelling():
                threads.shutdown()
                for attempt, _ in attempts.values():  # one may have left its pods for a sequel that never ran
                    with suppress(StagingError):
                        attempt.close()
    return replace(run.finished, interrupted=interrupted)
