"""Make allure-pytest's entry for a cell speak of cases, targets and verdicts.

Left alone, it shows `reproduced` as skipped, because pytest is told of an expected failure, and it prints the
cell's parameter as a Python object. It also gives a skipped entry to the pause that a worker takes after each cell.
"""

import hashlib
import inspect
from collections.abc import Callable, Generator, Iterable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import allure_commons
import pytest
from allure_commons.logger import AllureFileLogger
from allure_commons.model2 import Label, Link, Parameter, StatusDetails, TestResult, TestResultContainer

from ..verdicts.judging import Judgement
from ..verdicts.known_bugs import Bug


class _NoTest(Exception):
    """Keeps an entry from the hooks that would write it. Allure has no other way to drop one."""


class AllureEntries:
    """A plugin for `allure_commons.plugin_manager`, which edits an entry just before it is written."""

    def __init__(self) -> None:
        self._pending: tuple[str, str, int, Judgement, Sequence[Bug]] | None = None
        self.clean: Callable[[str], str] = str  # the running cell's, which hides its Secrets

    def describe(self, case: str, target: str, attempt: int, judgement: Judgement, bugs: Sequence[Bug]) -> None:
        """Say which cell the running test is. Entries of other tests are left as they are."""
        self._pending = case, target, attempt, judgement, bugs

    def _clean_steps(self, steps: Iterable[Any]) -> None:
        """Allure keeps the exception that ended a step or a fixture."""
        for step in steps:
            step.statusDetails = step.statusDetails and StatusDetails(message=self.clean(step.statusDetails.message))
            self._clean_steps(step.steps)

    @allure_commons.hookimpl(tryfirst=True)  # type: ignore[untyped-decorator]
    def report_container(self, container: TestResultContainer) -> None:
        self._clean_steps([*container.befores, *container.afters])

    @allure_commons.hookimpl(wrapper=True, specname="report_result")  # type: ignore[untyped-decorator]
    def drop_what_is_no_test(self) -> Generator[None, object, None]:
        with suppress(_NoTest):
            yield

    @allure_commons.hookimpl(tryfirst=True)  # type: ignore[untyped-decorator]
    def report_result(self, result: TestResult) -> None:
        if result.fullName is None and result.name.startswith("initlab-"):  # ours, and never set up
            raise _NoTest
        if self._pending is None:
            return
        (case, target, attempt, (_, verdict, names, detail), bugs), self._pending = self._pending, None
        self._clean_steps(result.steps)
        result.name = f"{verdict}: {case} on {target}" + (f" #{attempt}" if attempt > 1 else "")
        result.description = inspect.cleandoc(result.description or "")  # indented, it is shown as code
        # Allure folds entries with the same name and parameters into one, as retries.
        result.historyId = hashlib.sha256(repr((case, target, attempt)).encode()).hexdigest()
        own = [each for each in result.parameters if not each.name.startswith("_initlab")]
        result.parameters = [Parameter("target", target), Parameter("attempt", str(attempt)), *own]
        result.links += [Link("issue", url, f"{bug.id} ({urlsplit(url).netloc})") for bug in bugs for url in bug.links]
        if Label("tag", verdict) not in result.labels:
            result.labels.append(Label("tag", verdict))
        if verdict == "reproduced" and result.status == "skipped":
            result.status = "passed"  # as in JUnit and in the exit status
            result.statusDetails = StatusDetails(message=f"reproduced ({', '.join(names)}): {detail}")


class _Logger(AllureFileLogger):  # type: ignore[misc]
    def _report_item(self, item: object) -> None:
        with suppress(OSError):  # it would crash pytest. A full disk is reported when the results are written.
            super()._report_item(item)


def plug_in(config: pytest.Config, entries: AllureEntries, directory: Path) -> None:
    """Also does what `--alluredir` would have, had the directory been known when pytest was configured."""
    plugins: list[object] = [entries]
    if not getattr(config.option, "allure_report_dir", True):
        from allure_pytest.listener import AllureListener

        plugins[:0] = [AllureListener(config), _Logger(str(directory))]
        config.pluginmanager.register(plugins[0], "allure_listener")
    for plugin in plugins:
        allure_commons.plugin_manager.register(plugin)
        config.add_cleanup(partial(allure_commons.plugin_manager.unregister, plugin))
