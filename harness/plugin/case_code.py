"""Tell a case's own code from the libraries that it calls. Only its own asserts are checks."""

import re
import sys
import traceback
from functools import cache
from pathlib import Path
from types import TracebackType

import pytest
from _pytest.assertion import rewrite

from ..files import bundled

_USES_A_FIXTURE = re.compile(rb"\bdef \w+\([^)]*\b(api|apply|expect|node)\b")
_INSTALLED = {"site-packages", "dist-packages"}
_HARNESS, _PYTEST = Path(__file__).parents[1], Path(rewrite.__file__).parents[1]


def may_hold_cases(module: Path) -> bool:
    return bool(_USES_A_FIXTURE.search(module.read_bytes()))


def report_passing_asserts(config: pytest.Config, helpers_in: Path | None = None) -> None:
    """Have pytest call `pytest_assertion_pass` in modules imported from now on, so that a bare assert counts.

    Its own setting for that is blind in a module that an earlier run compiled, so these get a cache of their own.
    """
    config._inicache["enable_assertion_pass_hook"] = True
    rewrite.PYC_TAIL = f".{rewrite.PYTEST_TAG}-initlab{rewrite.PYC_EXT}"
    if helpers_in:
        pytest.register_assert_rewrite(*{path.stem for path in helpers_in.glob("*.py")} - sys.modules.keys())


@cache
def is_own(file: str, case_file: Path) -> bool:
    """The case's directory and all below it but installed packages, any conftest.py, and the bundled cases."""
    path = Path(file)
    if path == case_file or path.name == "conftest.py" or path.resolve().parent == bundled("cases"):
        return True
    if path.is_relative_to(_HARNESS) or not path.is_relative_to(case_file.parent):
        return False
    return not _INSTALLED & set(path.relative_to(case_file.parent).parts)


def is_failed_check(error: BaseException, case_file: Path) -> bool:
    """`pytest.fail` and `pytest.raises` count as raised by their callers."""
    files = [frame.filename for frame in traceback.extract_tb(error.__traceback__)]
    origin = next((file for file in reversed(files) if not Path(file).is_relative_to(_PYTEST)), "")
    return isinstance(error, AssertionError | pytest.fail.Exception) and is_own(origin, case_file)


def last_own_frame(trace: TracebackType | None, case_file: Path) -> traceback.FrameSummary | None:
    return next((frame for frame in traceback.extract_tb(trace)[::-1] if is_own(frame.filename, case_file)), None)
