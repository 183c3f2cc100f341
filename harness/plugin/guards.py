"""Keep a case from taking the run with it: by hanging, by ending the process, or by what its threads do."""

import faulthandler
import os
import signal
import threading
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from types import FrameType

import pytest

# A case may catch the time-out, or be stuck where Python runs no handler. This much later its process is ended.
_GRACE_SECONDS = 20
_LONGEST_TIMER = 1e8
_FRAMES = 12


class CaseTimedOut(BaseException):
    """Not an `Exception`, which a case's own retry loop would swallow."""


@contextmanager
def time_limit(seconds: float, stack_file: Path, report: Callable[[str], None]) -> Iterator[None]:
    """pytest-timeout will not do: it prints through a terminal plugin that `initlab run` lacks, and fires only once."""

    def ring(_: int, frame: FrameType | None) -> None:
        stack = "".join(traceback.format_stack(frame, _FRAMES)).rstrip()
        report(f"The case timed out after {seconds:g} s (--case-timeout). It was here:\n{stack}")
        raise CaseTimedOut

    seconds = min(seconds, _LONGEST_TIMER)
    if 0 < signal.getitimer(signal.ITIMER_REAL)[0] < seconds:  # the user's own pytest-timeout comes first
        yield
        return
    previous = signal.signal(signal.SIGALRM, ring)
    with stack_file.open("w") as file:
        faulthandler.dump_traceback_later(seconds + _GRACE_SECONDS, exit=True, file=file)
        signal.setitimer(signal.ITIMER_REAL, seconds, _GRACE_SECONDS / 4)
        try:
            yield
        finally:
            signal.setitimer(signal.ITIMER_REAL, 0)
            faulthandler.cancel_dump_traceback_later()
            signal.signal(signal.SIGALRM, previous)


@contextmanager
def contained(report: Callable[[BaseException], None]) -> Iterator[None]:
    """`os._exit` only raises, new threads do not keep the process alive, and their exceptions are reported."""
    pid, earlier = os.getpid(), set(threading.enumerate())
    real_exit, real_start, real_hook = os._exit, threading.Thread.start, threading.excepthook

    def exit_(status: int) -> None:
        if os.getpid() != pid:  # a child that the case forked
            real_exit(status)
        raise RuntimeError(f"The case tried to end its process, with os._exit({status}).")

    def start(thread: threading.Thread) -> None:
        thread.daemon = True
        real_start(thread)

    def hook(raised: threading.ExceptHookArgs) -> None:
        if raised.thread in earlier or raised.exc_value is None or raised.exc_type is SystemExit:
            real_hook(raised)
        else:
            report(raised.exc_value)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(os, "_exit", exit_)
        patch.setattr(threading.Thread, "start", start)
        patch.setattr(threading, "excepthook", hook)
        yield
