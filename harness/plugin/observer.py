"""Run a cell through pytest's phases. Tell the engine all that happens in them, and pytest only the verdict."""

import sys
import threading
from collections.abc import Generator, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path

import pytest
from _pytest.runner import runtestprotocol

from ..engine.attempt import Assignment, Attempt
from ..engine.pool import stack_file
from ..engine.results_directory import ALLURE
from ..errors import InitlabError, StagingError, Unsupported, explain
from ..hiding.known import HIDDEN
from ..reports.messages import printable
from ..verdicts.judging import Judgement, is_unacceptable
from ..waiting import scaled, set_scale
from . import case_code, guards
from .allure_entries import AllureEntries, plug_in
from .fixtures import ATTEMPT


def _describe(error: BaseException, case_file: Path, attempt: Attempt) -> str:
    if isinstance(error, InitlabError):
        return str(error)
    frame, text = case_code.last_own_frame(error.__traceback__, case_file), explain(error)
    if isinstance(error, AssertionError) and attempt.stage and attempt.stage.recorder.secrets:
        # pytest cuts and compares the values, and may leave pieces of a Secret that are too short to be found.
        text = f"AssertionError: {frame.line if frame else ''}, with the values {HIDDEN}"
    return f"{text} ({Path(frame.filename).name}, line {frame.lineno})" if frame else text


class Observer:
    """Registered in whichever process runs the cells."""

    def __init__(self, config: pytest.Config, assignment: Assignment) -> None:
        self._assignment, self._request = assignment, assignment.plan.matrix.request
        self._in_case, self._asserted = False, False
        self._earlier_threads: set[threading.Thread] = set()
        set_scale(self._request.timeout_scale)
        self._entries = AllureEntries()
        plug_in(config, self._entries, assignment.out / ALLURE)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_protocol(self, item: pytest.Item, nextitem: pytest.Item | None) -> bool | None:
        """The verdict is known only after teardown, so the reports wait for it."""
        if item.nodeid not in self._assignment.plan.cells:
            return None
        attempt = item.stash[ATTEMPT] = Attempt(self._assignment, item.nodeid)
        item.ihook.pytest_runtest_logstart(nodeid=item.nodeid, location=item.location)
        self._entries.clean = attempt.clean
        *earlier, main, teardown = runtestprotocol(item, log=False, nextitem=nextitem)
        outcome, cell = attempt.judge(), attempt.cell
        bugs = [bug for bug in self._assignment.plan.matrix.known_bugs if bug.id in outcome.judgement.bugs]
        bad = is_unacceptable(outcome.judgement.verdict, bugs, strict=self._request.strict, exact=self._request.exact)
        call = pytest.CallInfo.from_call(partial(_tell_pytest, outcome.judgement, bad), "call" if earlier else "setup")
        verdict = item.ihook.pytest_runtest_makereport(item=item, call=call)
        verdict.duration, verdict.start, verdict.stop = main.duration, main.start, main.stop
        if verdict.failed and call.excinfo:
            verdict.longrepr = str(call.excinfo.value)
        self._entries.describe(cell.case, cell.target.id, cell.attempt, outcome.judgement, bugs)
        teardown.initlab = outcome.model_dump_json()  # type: ignore[attr-defined]
        for report in (*earlier, verdict, teardown):
            item.ihook.pytest_runtest_logreport(report=report)
        if verdict.failed and call.excinfo:
            item.ihook.pytest_exception_interact(node=item, call=call, report=verdict)
        item.ihook.pytest_runtest_logfinish(nodeid=item.nodeid, location=item.location)
        del item.stash[ATTEMPT]  # pytest keeps every item to the end
        return True

    def _raised(self, item: pytest.Item, attempt: Attempt, error: BaseException) -> None:
        if isinstance(error, pytest.skip.Exception | pytest.xfail.Exception | Unsupported):
            attempt.skip(str(error) or "The case gives no reason.")
        elif self._in_case and attempt.stage and case_code.is_failed_check(error, item.path):
            attempt.stage.expect("assert", False, _describe(error, item.path, attempt))
        else:
            attempt.mishap(_describe(error, item.path, attempt))

    @contextmanager
    def _observed(self, item: pytest.Item, *, guarded: bool = True) -> Iterator[None]:
        """No exception but Ctrl-C leaves the body."""
        attempt = item.stash[ATTEMPT]
        try:
            with ExitStack() as stack:
                if guarded and not item.config.option.usepdb:
                    file = stack_file(self._assignment.leases, item.nodeid)
                    stack.enter_context(guards.time_limit(scaled(self._request.case_timeout), file, attempt.mishap))
                    stack.enter_context(guards.contained(partial(self._raised, item, attempt)))
                yield
        except KeyboardInterrupt:
            raise
        except BaseException as error:
            self._raised(item, attempt, error)

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> Generator[None, None, None]:
        if ATTEMPT not in item.stash:
            return (yield)
        with self._observed(item, guarded=False):  # the wait for a cluster is not the case's time
            item.stash[ATTEMPT].wait_for_cluster()
        with self._observed(item):
            return (yield)
        pytest.skip("It could not be set up.")  # this only keeps pytest from calling the case

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_runtest_call(self, item: pytest.Item) -> Generator[None, None, None]:
        if (attempt := item.stash.get(ATTEMPT, None)) is None:
            return (yield)
        self._in_case, self._asserted = True, False
        self._earlier_threads = set(threading.enumerate()) - {threading.current_thread()}
        with self._observed(item):
            yield
            if self._asserted and attempt.stage:
                attempt.stage.expect("assert", True)
        self._in_case = False
        with self._observed(item, guarded=False):
            attempt.conclude()
        return None

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_runtest_teardown(self, item: pytest.Item) -> Generator[None, None, None]:
        with self._observed(item) if ATTEMPT in item.stash else ExitStack():
            yield

    def pytest_assertion_pass(self, item: pytest.Item) -> None:
        frame = sys._getframe(1)
        while frame.f_back and frame.f_globals["__name__"].startswith(("_pytest.", "pluggy.")):
            frame = frame.f_back
        if threading.current_thread() not in self._earlier_threads:
            self._asserted |= case_code.is_own(frame.f_code.co_filename, item.path)

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        if (attempt := item.stash.get(ATTEMPT, None)) and self._in_case and call.excinfo:  # of a subtest
            if not call.excinfo.errisinstance(pytest.skip.Exception):
                self._raised(item, attempt, call.excinfo.value)
            call.excinfo = None
        report = yield
        if attempt:
            report.sections = [(title, attempt.clean(printed)) for title, printed in report.sections]
        return report


def _tell_pytest(judgement: Judgement, unacceptable: bool) -> None:
    names = f" ({', '.join(judgement.bugs)})" if judgement.bugs else ""
    message = printable(f"{judgement.verdict}{names}: {judgement.detail}")
    if unacceptable:
        pytest.fail(message, pytrace=False)
    if judgement.verdict == "error":
        raise StagingError(message)
    if judgement.verdict == "skipped":
        raise pytest.skip.Exception(printable(judgement.detail), _use_item_location=True)
    if judgement.verdict == "reproduced":
        pytest.xfail(message)
