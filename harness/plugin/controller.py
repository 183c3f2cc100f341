"""The hooks of pytest's controlling process: they make a plan of its items, and tell the engine how each one goes."""

import shutil
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager
from typing import Self

import pytest

from ..engine.attempt import Outcome
from ..engine.plan import Matrix, Plan, in_starting_order, resolve
from ..engine.run import Run, most_workers
from ..errors import InitlabError, UsageError, explain
from ..reports import terminal
from . import options, parallel
from .cells import SLOTS, cells_of, describe, slots_of
from .selection import Selection


class Controller:
    """Only `initlab`'s commands give a `selection`. Without one, pytest selects, prints and exits in its own way."""

    def __init__(self, matrix: Matrix, say: Callable[[str], None], selection: Selection | None = None) -> None:
        self._matrix, self._say, self._selection = matrix, say, selection
        self._plan = Plan(matrix=matrix, cases={}, cells={})
        self._remarks: list[str] = []
        self.run: Run | None = None
        self.failure: InitlabError | OSError | None = None

    @classmethod
    def of_plain_pytest(cls, config: pytest.Config) -> Self:
        request, remarks, failure = options.request_of(config), list[str](), None
        try:
            matrix = resolve(request, remarks.append, to_run=not config.option.collectonly)
        except (InitlabError, OSError) as error:  # raised after collection, where pytest can stop cleanly
            matrix, failure = Matrix(request=request, known_bugs=[], targets=[]), error
        controller = cls(matrix, lambda _: None)
        controller._remarks, controller.failure = remarks, failure
        return controller

    def pytest_configure(self, config: pytest.Config) -> None:
        config.stash[SLOTS] = slots_of(self._matrix)

    def pytest_report_collectionfinish(self) -> list[str]:
        return self._remarks

    @contextmanager
    def _explained(self, *, ending: bool = False) -> Iterator[None]:
        """End the run with a message and no traceback."""
        try:
            yield
        except (InitlabError, OSError) as error:
            self.failure = error
            if not self._selection and isinstance(error, UsageError):
                raise pytest.UsageError(str(error)) from error
            if not (self._selection and ending):
                pytest.exit(explain(error), pytest.ExitCode.TESTS_FAILED)

    @pytest.hookimpl(wrapper=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> Generator[None, None, None]:
        """Names are looked up before `-m` and `-k` narrow the run, so that a deselected case is not unknown."""
        with self._explained():
            if self.failure:
                raise self.failure
            cells = cells_of(items)
            ours = [item for item in items if item.nodeid in cells]
            if self._selection:
                items[:] = self._selection.named(ours, cells)
            if (only := self._matrix.only) is not None:
                again = {nodeid for nodeid, cell in cells.items() if (cell.case, cell.target.id) in only}
                items[:] = [item for item in items if item.nodeid in again]
        yield
        with self._explained():
            if self._selection:
                items[:] = self._selection.completed(items, ours, cells)
            chosen = {item: cells[item.nodeid] for item in items if item.nodeid in cells}
            cases = {cell.case: describe(item, cell) for item, cell in chosen.items()}
            named = self._selection.names if self._selection and self._matrix.only is None else set()
            for name, entry in cases.items():
                entry.named = name.partition("[")[0] in named
            ordered = in_starting_order({item.nodeid: cell for item, cell in chosen.items()})
            self._plan = Plan(matrix=self._matrix, cases=cases, cells=ordered)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> bool | None:
        plan, config = self._plan, session.config
        if session.testsfailed or config.option.collectonly or not plan.cells:
            return None
        with self._explained():
            run = self.run = Run(plan, self._say)
        asked = options.workers_asked_for(config)
        count = min(most_workers(plan) if asked is None else asked, len(plan.cells))
        # A lone test of plain pytest stays where a debugger sees it. A user's other tests may not be fit for workers.
        fewest = 1 if self._selection or asked else 2
        if count >= fewest and len(plan.cells) == len(session.items) and hasattr(config.option, "tx"):
            return parallel.run_in_workers(session, run, count)
        from .observer import Observer

        config.pluginmanager.register(Observer(config, run.assignment))
        first: dict[str | None, int] = {}
        rank = {nodeid: first.setdefault(cell.cluster, len(first)) for nodeid, cell in plan.cells.items()}
        session.items.sort(key=lambda item: rank.get(item.nodeid, -1))  # one cluster at a time
        return None

    def pytest_runtest_logstart(self, nodeid: str) -> None:
        if self.run and nodeid in self._plan.cells:
            self.run.begin(nodeid)

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if self.run and hasattr(report, "initlab"):
            with self._explained():
                self.run.finish(report.nodeid, Outcome.model_validate_json(report.initlab))

    @pytest.hookimpl(optionalhook=True)
    def pytest_handlecrashitem(self, crashitem: str) -> None:
        if self.run:
            with self._explained():
                self.run.crashed(crashitem)

    @pytest.hookimpl(trylast=True)
    def pytest_sessionfinish(self) -> None:
        if self.run:
            with self._explained(ending=True):
                self.run.close()

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        if self.run and (finished := self.run.finished):
            terminalreporter.section("initlab")
            summary = terminal.summary(finished.results, finished.directory, shutil.get_terminal_size().columns)
            terminalreporter.write_line(f"{summary.plain}\n{finished.directions}".rstrip())
