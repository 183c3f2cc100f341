"""Make allure-pytest's entry for a cell speak of cases, targets and verdicts.

Left alone, it shows `reproduced` as skipped, because pytest is told of an expected failure, and it prints the
cell's parameter as a Python object. It also gives a skipped entry to the pause that a worker takes after each cell.
"""

import hashlib
import inspect
from collections.abc import Generator
from contextlib import suppress
from urllib.parse import urlsplit

import allure_commons
from allure_commons.model2 import Label, Parameter, StatusDetails, TestResult

from ..verdicts.judging import Judgement


class _NoTest(Exception):
    """Keeps an entry from the hooks that would write it. Allure has no other way to drop one."""


class AllureEntries:
    """A plugin for `allure_commons.plugin_manager`, which edits an entry just before it is written."""

    def __init__(self) -> None:
        self._pending: tuple[str, str, int, Judgement] | None = None

    def describe(self, case: str, target: str, attempt: int, judgement: Judgement) -> None:
        """Say which cell the running test is. Entries of other tests are left as they are."""
        self._pending = case, target, attempt, judgement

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
        (case, target, attempt, (_, verdict, bugs, detail)), self._pending = self._pending, None
        result.name = f"{verdict}: {case} on {target}" + (f" #{attempt}" if attempt > 1 else "")
        result.description = inspect.cleandoc(result.description or "")  # indented, it is shown as code
        # Allure folds entries with the same name and parameters into one, as retries.
        result.historyId = hashlib.sha256(repr((case, target, attempt)).encode()).hexdigest()
        own = [each for each in result.parameters if not each.name.startswith("_initlab")]
        result.parameters = [Parameter("target", target), Parameter("attempt", str(attempt)), *own]
        for link in (each for each in result.links if each.name in bugs):  # a bug has several
            link.name = f"{link.name} ({urlsplit(link.url).netloc})"
        if Label("tag", verdict) not in result.labels:
            result.labels.append(Label("tag", verdict))
        if verdict == "reproduced" and result.status == "skipped":
            result.status = "passed"  # as in JUnit and in the exit status
            result.statusDetails = StatusDetails(message=f"reproduced ({', '.join(bugs)}): {detail}")
