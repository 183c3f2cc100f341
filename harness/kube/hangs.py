"""Tell a hang from a crawl. A slow node may need minutes for what a fast one does in seconds, but it keeps moving."""

import time
from collections.abc import Callable, Hashable, Iterator
from typing import Literal, Protocol

from ..waiting import TimedOut, poll, scaled
from .namespace import Namespace
from .snapshots import Snapshot
from .sync_proof import prove_kubelet_alive

# The kubelet restarts a container at once, then after this long, and doubles that each time.
_FIRST_BACK_OFF = 10
# Beyond the deadline. What makes new pods for ever never stands still.
_LONGEST_CRAWL = 300
# Left alone, the kubelet may not look at a pod for 90 s. So it is prompted in the last part of a deadline, this often.
_PROMPTED_SHARE, _PROMPT_SECONDS = 1 / 3, 2

Ending = Literal["in time", "late", "never"]


class Subject(Protocol):
    @property
    def snapshots(self) -> list[Snapshot]:
        """The present state of each of its pods."""

    def prompt_sync(self) -> bool:
        """Give whatever looks after it a turn, and do not wait. False if that cannot be done."""

    def settle(self) -> object:
        """Show that the kubelet is alive and has had its turn, or raise."""


def _milestones(pod: Snapshot, seconds: float) -> Iterator[Hashable]:
    yield pod.phase, pod.deleted
    yield from pod.conditions.items()
    for each in pod.containers.values():
        # A crash loop stops counting once its next turn would come after the deadline anyway.
        if each.state in ("running", "terminated") and _FIRST_BACK_OFF * 2 ** (each.restarts - 1) <= seconds:
            yield each.name, each.restarts, each.state, each.started, each.ready


def _too_slow(what: str) -> TimedOut:
    return TimedOut(
        f"It came true just after {what}, before the kubelet had run a canary pod. So the node is too slow to judge.",
        "Allow more time, or run fewer cases at once.",
    )


def holds_within(namespace: Namespace, probe: Callable[[], object], seconds: float) -> bool:
    """False only if it is still false once the kubelet, after the deadline, has run a whole pod."""
    deadline, seen = time.monotonic() + seconds, list[float]()

    def look() -> bool:
        seen.extend([time.monotonic()] if probe() else [])
        return bool(seen)

    if not poll(look, seconds):
        prove_kubelet_alive(namespace, look)
    if seen and seen[0] > deadline:
        raise _too_slow(f"the limit of {seconds:g} s")
    return bool(seen)


class _Progress:
    """Looks at a subject, and remembers whether the condition has held or the subject has reached a new state."""

    def __init__(self, probe: Callable[[], object], subject: Subject, seconds: float) -> None:
        self._probe, self._subject, self._seconds = probe, subject, seconds
        self._reached = self._present()
        self.holds = self.changed = False  # at the last look

    def _present(self) -> set[Hashable]:
        return {(pod.uid, each) for pod in self._subject.snapshots for each in _milestones(pod, self._seconds)}

    def look(self) -> bool:
        self.holds, new = bool(self._probe()), self._present() - self._reached
        self._reached |= new
        self.changed = self.holds or bool(new)
        return self.changed


def eventually_holds(namespace: Namespace, probe: Callable[[], object], subject: Subject, seconds: float) -> Ending:
    """The deadline passes when the subject has reached no new state for `seconds`.

    A canary pod then tells a slow node from a hang. What comes true after that is late, however long the proof of
    the kubelet's turn takes.
    """
    progress = _Progress(probe, subject, seconds)
    limit, began = seconds + scaled(_LONGEST_CRAWL), time.monotonic()
    while time.monotonic() - began < limit:
        poll(progress.look, seconds * (1 - _PROMPTED_SHARE), 0.5)
        deadline, prompted = time.monotonic() + seconds * _PROMPTED_SHARE, False
        while not progress.changed and (left := deadline - time.monotonic()) > 0:
            prompted = subject.prompt_sync()
            poll(progress.look, min(left, scaled(_PROMPT_SECONDS)), 0.5)
        if progress.holds:
            return "in time"
        if not progress.changed:
            prove_kubelet_alive(namespace, progress.look)
        if progress.holds:
            raise _too_slow(f"{seconds:.0f} s without progress")
        if not progress.changed:
            subject.settle()
            if not prompted and progress.look():
                raise TimedOut("The kubelet had its turn at a static pod only after the deadline.", "Raise `within`.")
            return "late" if probe() else "never"
    raise TimedOut(
        f"After {limit:.0f} s things were still moving, so a hang could not be told from a slow node ({subject}).",
        "On a slow machine, raise --timeout-scale.",
    )
