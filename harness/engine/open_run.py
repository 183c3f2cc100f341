"""A run whose cells are not known when it starts. Each gets a cluster of its own, and only some are stored."""

import math
from collections.abc import Iterable, Sequence
from contextlib import ExitStack, closing

from ..clusters import providers
from ..verdicts.judging import judge
from ..verdicts.known_bugs import Bug, Signs
from ..verdicts.results import CaseEntry
from .attempt import Assignment, Attempt, Outcome
from .neighbours import Presence
from .output import Output
from .plan import Cell, Matrix, Plan
from .pool import Pool
from .run import most_clusters


def _id(cell: Cell) -> str:
    return f"{cell.case} on {cell.target.id}"


class OpenRun:
    """One thread calls its methods. `also_written` names the further files that it will write."""

    def __init__(self, matrix: Matrix, also_written: Sequence[str] = ()) -> None:
        self.matrix, plan = matrix, Plan(matrix=matrix, cases={}, cells={})
        providers.fetch(matrix.targets)
        with ExitStack() as undo:
            self.share = undo.enter_context(closing(Presence(1))).share  # of the machine, beside other runs
            self.output = undo.enter_context(closing(Output(plan, also_written)))
            self._pool = undo.enter_context(closing(Pool(lambda _: None)))
            self._assignment = Assignment(plan=plan, out=self.output.drafts, leases=self._pool.directory)
            self.close = undo.pop_all().close

    @property
    def most_clusters(self) -> int:
        return self.matrix.request.max_clusters or math.ceil(most_clusters(self.matrix.request) * self.share())

    def begin(self, cell: Cell) -> Attempt:
        self._assignment.plan.cells[_id(cell)] = cell
        if not cell.skip:
            self._pool.lease(_id(cell), _id(cell), cell.cluster_target, _id(cell))
        return Attempt(self._assignment, _id(cell))

    def end(self, cell: Cell) -> None:
        del self._assignment.plan.cells[_id(cell)]
        self._pool.release(_id(cell), spoiled=True)

    def stop_clusters(self) -> None:
        """At once, so that whatever still waits for one of them ends."""
        self._pool.close()

    def store(
        self,
        entry: CaseEntry,
        cells: Sequence[Cell],
        outcomes: Sequence[Outcome],
        bugs: Iterable[Bug],
        symptom: str,
        also: list[str],
    ) -> None:
        """Add one case, with its cells. It shows these known bugs, which do not list it."""
        case = cells[0].case
        signs = {case: Signs(symptoms=[symptom], also=also)}
        own = [
            bug.model_copy(update={"cases": self.output.results.bugs.get(bug.id, bug).cases | signs}) for bug in bugs
        ]
        self.output.extend(entry, cells, own)
        for cell, outcome in zip(cells, outcomes, strict=True):
            self.output.add(cell, Outcome(seen=outcome.seen, judgement=judge(case, outcome.seen, own)))
