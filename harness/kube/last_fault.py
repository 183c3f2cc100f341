"""Where a pod's last fault divides what is known of the pod, so that nothing from before it is taken for its result."""

from collections.abc import Callable, Collection
from dataclasses import dataclass

from .snapshots import Snapshot

Sign = Callable[[Snapshot], bool]  # that the kubelet made this status after the fault


@dataclass
class LastFault:
    ledger_lines: int = 0  # that were written before it
    states: int = 0  # in the pod's history before it
    reported_from: int | None = 0  # the first state in the pod's history that is from after it; `None` until one is
    sign: Sign | None = None  # with none, only a sync of the pod shows that its status is from after the fault


def end_of(container_ids: Collection[str]) -> Sign | None:
    def shows(pod: Snapshot) -> bool:
        running = {each.id for each in pod.containers.values() if each.state == "running"}
        return running.isdisjoint(container_ids) and not pod.ended_ids.isdisjoint(container_ids)

    return shows if container_ids else None


def change_of(before: Snapshot) -> Sign:
    """For a kubelet that has been down since `before`, and so has no earlier status on its way."""
    return lambda pod: pod.object["status"] != before.object["status"] and not pod.given_up_on
