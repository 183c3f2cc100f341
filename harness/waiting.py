"""The one way to wait. Every time-out passes through `scaled`, so one number serves slow machines."""

import inspect
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

import tenacity

from .errors import StagingError

T = TypeVar("T")

_scale = 1.0

# Ctrl-C reaches the main thread only. It sets this to end the waits and downloads of the others.
cancelled = threading.Event()


class TimedOut(StagingError):
    """What was awaited did not come."""


def set_scale(scale: float) -> None:
    global _scale
    _scale = scale


def scaled(seconds: float) -> float:
    return seconds * _scale


@contextmanager
def cancelling() -> Iterator[None]:
    """While the body waits for other threads, their own waits and downloads end."""
    cancelled.set()
    yield
    cancelled.clear()


def stop_if_cancelled() -> None:
    if cancelled.is_set():
        raise StagingError("The run was interrupted.")


def holds(answer: object, what: str) -> bool:
    """The truth of a condition that a case wrote. Refuses what Python calls true whatever it says."""
    if callable(answer):
        raise StagingError(f"{what} was given a function.", "Call it, or use expect.eventually.")
    flags = isinstance(answer, list | tuple) and any(part is False for part in answer)
    if flags or isinstance(answer, Iterator) or inspect.isawaitable(answer):
        kind = type(answer).__name__
        raise StagingError(f"{what} was given a {kind}, which is always true.", "Give it one value, as all(...) does.")
    return bool(answer)


def poll(probe: Callable[[], T], seconds: float, interval: float = 0.1) -> T:
    """Return the probe's first truthy answer or, after exactly `seconds`, its last one."""
    retrying = tenacity.Retrying(
        retry=tenacity.retry_if_result(lambda answer: not answer),
        stop=tenacity.stop_after_delay(seconds),
        wait=tenacity.wait_fixed(interval),
        before=lambda _: stop_if_cancelled(),
        retry_error_callback=lambda state: state.outcome and state.outcome.result(),
    )
    return retrying(probe)


def wait_until(
    probe: Callable[[], T | None], what: str | Callable[[], str], timeout: float = 120, interval: float = 0.1
) -> T:
    """Return the probe's first truthy answer. Its exceptions end the wait at once.

    The default time-out is generous because running into it is an `error`, never a finding.
    """
    answer = poll(probe, scaled(timeout), interval)
    if not answer:
        raise TimedOut(
            f"Timed out after {scaled(timeout):.0f} s waiting for {what if isinstance(what, str) else what()}.",
            "On a slow machine, raise --timeout-scale.",
        )
    return answer
