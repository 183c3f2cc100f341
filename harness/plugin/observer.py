"""Run a cell, and turn however it ends into an `Observation`, which travels on pytest's report."""

import traceback
from collections.abc import Generator
from contextlib import suppress
from functools import partial
from pathlib import Path

import allure
import allure_commons
import pytest

from ..engine import evidence
from ..engine.plan import Cell, Plan
from ..engine.stage import STAGE, Stage
from ..errors import InitlabError, StagingError, Unsupported, explain
from ..kube.secret_data import hidden
from ..reports.allure_entries import AllureEntries
from ..verdicts.judging import Observation, is_unacceptable, judge
from ..waiting import set_scale
from .bare_asserts import asserts_run

_OBSERVATION = pytest.StashKey[Observation]()
_HARNESS = Path(__file__).parent.parent


def _describe(error: BaseException, case_file: Path) -> str:
    if isinstance(error, InitlabError):
        return str(error)
    frames = traceback.extract_tb(error.__traceback__)
    frame = next((each for each in reversed(frames) if each.filename == str(case_file)), frames[-1])
    return f"{explain(error)} ({Path(frame.filename).name}, line {frame.lineno})"


def _is_case_assertion(error: BaseException) -> bool:
    raised_in = Path(traceback.extract_tb(error.__traceback__)[-1].filename)
    ours = raised_in.is_relative_to(_HARNESS) and raised_in.parent.name != "cases"
    return isinstance(error, AssertionError | pytest.fail.Exception) and not ours


class Observer:
    """Registered in whichever process runs the cells."""

    def __init__(self, config: pytest.Config, plan: Plan) -> None:
        self._plan = plan
        set_scale(plan.request.timeout_scale)
        if not getattr(config.option, "allure_report_dir", True):
            _write_allure_results(config, plan.out / "allure-results")
        self._entries = AllureEntries()
        _plug_into_allure(config, self._entries)

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_runtest_call(self, item: pytest.Item) -> Generator[None, None, None]:
        cell = self._plan.cells.get(item.nodeid)
        if cell is None:
            return (yield)
        stage, seen = item.stash[STAGE], Observation()
        try:
            with asserts_run(item.path) as asserts:
                yield
            if asserts:
                stage.expect("assert", True)
        except (pytest.skip.Exception, Unsupported) as reason:
            seen.skipped = str(reason)
        except (Exception, pytest.fail.Exception) as error:
            if _is_case_assertion(error):
                stage.expect("assert", False, _describe(error, item.path))
            else:
                seen.error = hidden(_describe(error, item.path), stage.namespace.applied)
        self._conclude(stage, cell, seen)
        item.stash[_OBSERVATION] = seen
        return self._tell_pytest(cell, seen)

    def _conclude(self, stage: Stage, cell: Cell, seen: Observation) -> None:
        seen.checks, seen.facts = stage.expect.checks, stage.access.facts
        seen.kubelet_config = stage.access.kubelet_config | cell.cluster_target.settings.config
        seen.seconds, seen.namespace = stage.namespace.timeline.elapsed, stage.namespace.name
        try:
            stage.require_alive()
            if seen.error is None and seen.skipped is None:
                stage.conclude()
        except StagingError as error:  # the likelier cause of whatever else went wrong
            seen.error = str(error)
        try:
            if seen.skipped is None or seen.checks or seen.error:
                evidence.collect(stage, self._plan.out / cell.evidence)
        except OSError as error:
            seen.error = explain(error)

    def _tell_pytest(self, cell: Cell, seen: Observation) -> None:
        judgement = judge(cell.case, seen, self._plan.record)
        bugs = [bug for bug in self._plan.record if bug.id in judgement.bugs]
        for bug in bugs:
            for link in bug.links:
                allure.dynamic.issue(link, bug.id)
        names = f" ({', '.join(judgement.bugs)})" if bugs else ""
        message = f"{judgement.verdict}{names}: {judgement.detail}"
        request = self._plan.request
        if is_unacceptable(judgement.verdict, bugs, strict=request.strict, exact=request.exact):
            pytest.fail(message, pytrace=False)
        if judgement.verdict == "error":
            raise StagingError(message)
        if judgement.verdict == "skipped":
            pytest.skip(judgement.detail)
        if judgement.verdict == "reproduced":
            pytest.xfail(message)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        if item.nodeid not in self._plan.cells:
            return report
        seen = item.stash.setdefault(_OBSERVATION, Observation())
        error = call.excinfo.value if call.excinfo else None
        if isinstance(error, InitlabError) and report.failed:
            report.longrepr = str(error)
        if error and call.when != "call":
            if report.skipped:
                seen.skipped = str(error)
            else:
                seen.error = seen.error or _describe(error, item.path)
        if call.when == "teardown":
            cell = self._plan.cells[item.nodeid]
            self._entries.describe(cell.case, cell.target.id, cell.attempt, judge(cell.case, seen, self._plan.record))
            report.initlab = seen.model_dump_json()  # type: ignore[attr-defined]
        return report


def _write_allure_results(config: pytest.Config, folder: Path) -> None:
    """What `--alluredir` would set up, had the folder been known when pytest was configured."""
    from allure_commons.logger import AllureFileLogger
    from allure_pytest.listener import AllureListener

    class Logger(AllureFileLogger):  # type: ignore[misc]
        def _report_item(self, item: object) -> None:
            with suppress(OSError):  # it would crash pytest. A full disk is reported when the results are written.
                super()._report_item(item)

    listener = AllureListener(config)
    config.pluginmanager.register(listener, "allure_listener")
    _plug_into_allure(config, listener, Logger(str(folder)))


def _plug_into_allure(config: pytest.Config, *plugins: object) -> None:
    for plugin in plugins:
        allure_commons.plugin_manager.register(plugin)
        config.add_cleanup(partial(allure_commons.plugin_manager.unregister, plugin))
