"""Tell a hang from a crawl. A slow node may need minutes for what a fast one does in seconds, but it keeps moving."""

import time
from collections.abc import Callable, Hashable, Iterator
from typing import Literal, Protocol

from ..waiting import TimedOut, poll, scaled
from .snapshots import Snapshot

# The kubelet restarts a container at once, then after this long, and doubles that each time.
_FIRST_BACK_OFF = 10
# Beyond the deadline. What makes new pods for ever never stands still.
_LONGEST_CRAWL = 300


class Subject(Protocol):
    @property
    def snapshots(self) -> list[Snapshot]:
        """The present state of each of its pods."""

    def settle(self) -> object:
        """Show that the kubelet is alive and has had its turn, or raise."""


def _milestones(pod: Snapshot, seconds: float) -> Iterator[Hashable]:
    yield pod.phase, pod.deleted
    yield from pod.conditions.items()
    for each in pod.containers.values():
        # A crash loop stops counting once its next turn would come after the deadline anyway.
        if each.state in ("running", "terminated") and _FIRST_BACK_OFF * 2 ** (each.restarts - 1) <= seconds:
            yield each.name, each.restarts, each.state, each.started, each.ready


def eventually_holds(probe: Callable[[], object], subject: Subject, seconds: float) -> bool:
    """False only when the subject has reached no new state for `seconds`, nor while it was then settled."""

    def present() -> set[Hashable]:
        return {(pod.uid, each) for pod in subject.snapshots for each in _milestones(pod, seconds)}

    def look() -> Literal["holds", "moved"] | None:
        if probe():
            return "holds"
        new = present() - reached
        reached.update(new)
        return "moved" if new else None

    reached, limit, began = present(), seconds + scaled(_LONGEST_CRAWL), time.monotonic()
    while time.monotonic() - began < limit:
        found = poll(look, seconds, 0.5)
        if not found:
            subject.settle()
            found = look()
        if found != "moved":
            return found == "holds"
    raise TimedOut(
        f"After {limit:.0f} s things were still moving, so a hang could not be told from a slow node ({subject}).",
        "On a slow machine, raise --timeout-scale.",
    )
