"""Notice that a bare `assert` ran, so that a case with nothing else has checked something.

pytest has a hook for this, but it is blind in a module that an earlier run compiled without it.
"""

import ast
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from types import FrameType
from typing import Any


@cache
def _assert_lines(file: str, folder: Path) -> frozenset[int]:
    path = Path(file)
    if path.parent != folder or not path.is_file():
        return frozenset()
    asserts = [node for node in ast.walk(ast.parse(path.read_bytes())) if isinstance(node, ast.Assert)]
    return frozenset(line for node in asserts for line in range(node.lineno, (node.end_lineno or 0) + 1))


@contextmanager
def asserts_run(case_file: Path) -> Iterator[list[int]]:
    """Collects the lines of the asserts that run in the case's file, and in the files beside it."""
    folder, ran = case_file.parent, []

    def trace(frame: FrameType, event: str, _: object) -> Any:
        lines = _assert_lines(frame.f_code.co_filename, folder)
        if event == "line" and frame.f_lineno in lines:
            ran.append(frame.f_lineno)
        return trace if lines else None

    previous = sys.gettrace()
    sys.settrace(trace)
    try:
        yield ran
    finally:
        sys.settrace(previous)
