"""Download progress: bars on a terminal, a line at the start and the end in a log."""

import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import TYPE_CHECKING

from .download import Advance

if TYPE_CHECKING:
    from rich.progress import Progress

_lock = threading.Lock()


@cache
def _bars() -> "Progress":
    from rich.console import Console
    from rich.progress import BarColumn, DownloadColumn, Progress, TextColumn

    console = Console(file=sys.__stderr__, markup=False, highlight=False, soft_wrap=True)
    columns = TextColumn("{task.description}", markup=False), BarColumn(), DownloadColumn()
    return Progress(*columns, console=console, transient=True, disable=not console.is_terminal)


@contextmanager
def fetching(what: str, size: int | None) -> Iterator[Advance]:
    bars, began = _bars(), time.monotonic()
    with _lock:
        bars.console.print(f"Fetching {what}" + (f" ({size / 1e6:.0f} MB)" if size else ""))
        task = bars.add_task(what, total=size)
        bars.start()
    try:
        yield lambda count: bars.advance(task, count)
        bars.console.print(f"Fetched {what} in {time.monotonic() - began:.0f} s")
    finally:
        with _lock:
            bars.remove_task(task)
            if not bars.tasks and not bars.disable:
                bars.stop()
