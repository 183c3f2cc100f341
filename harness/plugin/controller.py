"""The controlling process's side of a run: it plans the cells, owns the clusters and writes the results."""

import shutil
from collections.abc import Generator, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial

import pytest

from ..clusters import matrix, providers
from ..clusters.detached import Detached
from ..engine.dispatch import Dispatch
from ..engine.output import Output
from ..engine.plan import PLAN, Cell, Plan, cell_of, describe, is_cell
from ..engine.pool import Pool
from ..engine.rerun import Rerun
from ..errors import InitlabError, StagingError, UsageError, explain
from ..reports import terminal
from ..verdicts import known_bugs
from ..verdicts.judging import Observation
from ..waiting import set_scale
from . import options, parallel, selection


class Controller:
    def __init__(self, config: pytest.Config) -> None:
        self._config, self._front = config, options.front_of(config)
        self._undo = ExitStack()
        self._output: Output | None = None
        self._failure: InitlabError | None = None
        self._remarks: list[str] = []
        self._kept: dict[str, tuple[Detached, list[str]]] = {}  # by name, each with its cases' namespaces
        request = options.request_of(config)
        self._plan = config.stash[PLAN] = Plan(request=request, record=[], targets=[])
        try:
            request.require_sound_numbers()
            set_scale(request.timeout_scale)
            self._plan.record = known_bugs.load(request.known_bugs or [])
            to_run = not config.option.collectonly
            self._rerun = Rerun(request) if request.rerun else None
            find = self._rerun.targets if self._rerun else partial(matrix.targets, request)
            given = self._front.targets if self._front else None
            self._plan.targets = given or find(self._plan.record, self._say, to_run=to_run)
        except (InitlabError, OSError) as error:  # raised after collection, where pytest can stop cleanly
            self._failure = error if isinstance(error, InitlabError) else StagingError(explain(error))

    def _say(self, line: str) -> None:
        if self._front:
            self._front.say(line)
        elif self._output is None:
            self._remarks.append(line)

    def pytest_report_collectionfinish(self) -> list[str]:
        return self._remarks

    @contextmanager
    def _explained(self, *, ending: bool = False) -> Iterator[None]:
        """End the run with a message and no traceback."""
        try:
            yield
        except (InitlabError, OSError) as error:
            if self._front:
                self._front.failure = error if isinstance(error, InitlabError) else StagingError(explain(error))
                if ending:
                    return
            elif isinstance(error, UsageError):
                raise pytest.UsageError(str(error)) from error
            pytest.exit(explain(error), pytest.ExitCode.TESTS_FAILED)

    @pytest.hookimpl(wrapper=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> Generator[None, None, None]:
        """Names are looked up before `-m` and `-k` narrow the run, so that a deselected case is not unknown."""
        with self._explained():
            if self._failure:
                raise self._failure
            ours = [item for item in items if is_cell(item)]
            cells = {item.nodeid: cell_of(item) for item in ours}
            selection.require_distinct_names(ours, cells)
            if self._front:
                items[:] = selection.named(self._front, ours, cells)
            if self._rerun:
                again = {key for key, cell in cells.items() if (cell.case, cell.target.id) in self._rerun.cells}
                items[:] = [item for item in items if item.nodeid in again]
        yield
        if self._front:
            with self._explained():
                items[:] = selection.completed(self._front, items, ours, cells)
        self._plan.cells = selection.in_starting_order({i.nodeid: cells[i.nodeid] for i in items if is_cell(i)})

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> bool | None:
        plan = self._plan
        if session.testsfailed or self._config.option.collectonly or not plan.cells:
            return None
        with self._explained():
            self._prepare(session)
        clusters = {nodeid: cell.cluster for nodeid, cell in plan.cells.items()}
        exclusive = {nodeid for nodeid, cell in plan.cells.items() if cell.exclusive}
        self._dispatch = Dispatch(clusters, exclusive, parallel.most_clusters(plan))
        count = options.workers_asked_for(self._config)
        count = min(parallel.most_workers(plan) if count is None else count, len(plan.cells))
        # A user's other tests may not be fit to run side by side.
        if count > 1 and len(plan.cells) == len(session.items) and hasattr(self._config.option, "tx"):
            return parallel.run_in_workers(session, plan, self._dispatch, count)
        self._prepare_to_run_here(session)
        return None

    def _prepare(self, session: pytest.Session) -> None:
        plan = self._plan
        count, most = len({cell.cluster for cell in plan.cells.values()} - {None}), parallel.most_clusters(plan)
        if plan.request.keep and count > most:
            raise UsageError(
                f"--keep would leave {count} clusters up, and there is room for {most}.",
                "Name fewer cases or versions, or raise --max-clusters.",
            )
        providers.fetch({cell.target.id: cell.target for cell in plan.cells.values() if not cell.skip}.values())
        cells = [(item, plan.cells[item.nodeid]) for item in session.items if item.nodeid in plan.cells]
        self._output = Output(plan, {cell.case: describe(item, cell) for item, cell in cells})
        self._undo.callback(self._output.close)
        self._pool = Pool(self._say, plan.request.keep)
        self._undo.callback(self._pool.close)
        plan.out, plan.pool = self._output.folder, self._pool.folder
        if self._front:
            self._front.out = plan.out
        self._say(terminal.opening(self._output.results))

    def _prepare_to_run_here(self, session: pytest.Session) -> None:
        from .observer import Observer

        self._config.pluginmanager.register(Observer(self._config, self._plan))
        clusters = [cell.cluster for cell in self._plan.cells.values()]
        rank = {nodeid: clusters.index(cell.cluster) for nodeid, cell in self._plan.cells.items()}
        session.items.sort(key=lambda item: rank.get(item.nodeid, -1))  # one cluster at a time

    def pytest_runtest_logstart(self, nodeid: str) -> None:
        cell = self._plan.cells.get(nodeid)
        if cell and cell.cluster:
            own = " for faults on the whole node" if cell.exclusive else f" for {cell.case}" if cell.settings else ""
            self._pool.ensure(cell.cluster, cell.cluster_target, f"{cell.target.id}{own}")

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if (cell := self._plan.cells.get(report.nodeid)) and report.when == "teardown":
            self._finish(report.nodeid, cell, Observation.model_validate_json(report.initlab))

    @pytest.hookimpl(optionalhook=True)
    def pytest_handlecrashitem(self, crashitem: str) -> None:
        self._finish(crashitem, self._plan.cells[crashitem], Observation(error="The process running the case died."))

    def _finish(self, nodeid: str, cell: Cell, seen: Observation) -> None:
        assert self._output
        if self._output.has(cell):  # its worker died just after reporting it
            return
        if seen.namespace and cell.cluster and (entry := self._pool.keep(cell.cluster)):
            self._kept.setdefault(entry.name, (entry, []))[1].append(seen.namespace)
        in_doubt = cell.exclusive and seen.error is not None  # a fault may still be in place
        if (self._dispatch.finish(nodeid) or in_doubt) and cell.cluster:
            self._pool.release(cell.cluster)
        with self._explained():
            result = self._output.add(cell, seen)
        self._say(terminal.progress_line(self._output.results, result))

    @pytest.hookimpl(trylast=True)
    def pytest_sessionfinish(self) -> None:
        if self._front:
            self._front.directions = self._directions()
        with self._explained(ending=True):
            self._undo.close()

    def _directions(self) -> str:
        return "".join(f"\n{entry.directions(namespaces)}\n" for entry, namespaces in self._kept.values()).rstrip()

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        if self._output:
            terminalreporter.section("initlab")
            summary = terminal.summary(self._output.results, self._output.folder, shutil.get_terminal_size().columns)
            terminalreporter.write_line(f"{summary.plain}\n{self._directions()}".rstrip())
