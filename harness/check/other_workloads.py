"""See whether a repeated init container writes to another workload, such as a database behind a Service.

Such a workload also writes by itself. So a file counts if it changed during each of two runs of the init container, and
stands still at another time for longer than lay between those changes: nothing that is written at intervals does that.
A file that changed only once counts unless it also changes in a copy of the application that is left alone.
"""

import time
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from itertools import combinations

from ..history import Execution
from ..kube.api import Json
from ..kube.manifests import containers_of
from ..kube.snapshots import Snapshot
from ..waiting import poll, scaled
from . import listings, volumes
from .container_files import places_outside_volumes
from .copies import Copy
from .listings import Changes, Habits, Listing
from .runs import executions

_LATE_WRITE_SECONDS = 8  # a server may answer first, and write later
_OFTEN = 3
_JITTER_SECONDS, _CLOCK_TICK = 1, 0.05


@dataclass(frozen=True)
class _Window:
    init: str
    began: float
    ended: float
    before: Listing
    after: Listing
    run: Execution

    def was_written_in_run(self, key: str) -> bool:
        return (self.run.started or 0) - _CLOCK_TICK <= self.after[key].modified <= (self.run.finished or 0)


@dataclass(frozen=True)
class _Suspect:
    """A file that changed during both runs of an init container."""

    key: str
    init: str
    how: listings.How
    interval: float  # the most seconds that lay between the two changes
    still_before: float  # the least for which it had stood still before the first


def _path(key: str) -> str:
    return key.partition(":")[2]


class OtherWorkloads:
    """A file is known as POD:PATH."""

    def __init__(self, copy: Copy, own_spec: Json, ignored: Collection[str]) -> None:
        self._stage, self._installation, self._pod, self._ignored = copy.stage, copy.installation, copy.pod, ignored
        self._shared = set(volumes.lasting(own_spec).values())
        self.workloads = [each for each in copy.installation.beside if not each.is_meant_to_end]
        self._places: dict[str, dict[str, str]] = {}  # by container id and path, the place on the node
        self._windows: list[_Window] = []
        self._open: dict[str, tuple[float, Listing]] = {}
        self._unexplained: Changes = {}
        self.not_compared: set[str] = set()  # files that they write all the time

    def _places_of(self, pod: Snapshot, name: str, container_id: str) -> dict[str, str]:
        assert self._stage.machine and self._stage.watch
        if container_id not in self._places:
            spec = pod.object["spec"]
            own = {volume for volume, source in volumes.lasting(spec).items() if source not in self._shared}
            container = next(each for each in containers_of(spec) if each["name"] == name)
            places = self._stage.watch.mounts(pod, name, volumes.writable(container, own | volumes.empty_dirs(spec)))
            if not (rest := places_outside_volumes(self._stage.machine.shell, container, container_id)):
                return places
            self._places[container_id] = places | rest
        return self._places[container_id]

    def _files(self) -> Iterator[tuple[str, listings.File]]:
        assert self._stage.machine and self._stage.watch
        running = [each for each in self._stage.watch.look() if each.state == "running"] if self.workloads else []
        for workload in self.workloads:
            for pod in self._installation.pods_of(workload):
                label = pod.name if workload.kind == "StatefulSet" else workload.name
                own = [each for each in running if each.pod_uid == pod.node_uid]
                for container in own:
                    for path, on_node in self._places_of(pod, container.name, container.id).items():
                        whose = f"{label}/{container.name}" if len(pod.containers) > 1 else label
                        files = listings.listing(self._stage.machine.shell, on_node, path)
                        yield from ((f"{whose}:{name}", file) for name, file in files.items())

    def listing(self) -> Listing:
        return dict(self._files())

    def differences(self, before: Listing, after: Listing) -> Changes:
        found = listings.differences(before, after)
        return {key: how for key, how in found.items() if not listings.is_ignored(_path(key), self._ignored)}

    def before(self, init: str) -> None:
        just_listed = (
            self._windows and self._windows[-1].init != init and time.monotonic() - self._windows[-1].ended < 0.5
        )
        self._open[init] = time.monotonic(), self._windows[-1].after if just_listed else self.listing()

    def after(self, init: str) -> None:
        if init in self._open:
            began, before = self._open.pop(init)
            after, run = self.listing(), executions(self._stage, self._pod.uid, init)[-1]
            self._windows.append(_Window(init, began, time.monotonic(), before, after, run))

    def _suspects(self) -> Iterator[_Suspect]:
        for first, second in combinations(self._windows, 2):
            again = Habits(self.differences(second.before, second.after) if first.init == second.init else {})
            between = Habits(self.differences(first.after, second.before))
            for key, how in self.differences(first.before, first.after).items():
                if not again.explain(key, how):
                    continue
                interval, still_before = second.ended - first.began, 0.0
                if key in first.before and key in first.after and key in second.after:
                    earlier, one, two = (files[key].modified for files in (first.before, first.after, second.after))
                    by_init = first.was_written_in_run(key) and second.was_written_in_run(key)
                    if earlier < one < two and (by_init or not between.explain(key, how)):
                        interval, still_before = (
                            two - one + _JITTER_SECONDS,
                            one - earlier - (first.ended - first.began),
                        )
                yield _Suspect(key, first.init, how, interval, still_before)

    def written_by_inits(self, give_up: Callable[[], None]) -> dict[str, list[str]]:
        """By init container. Call it while the pod is held behind the last."""
        if not (self._windows and self.workloads):
            return {}
        suspects = list(self._suspects())
        certain = [each for each in suspects if each.still_before > each.interval] or self._watch(suspects, give_up)
        self._windows.clear()
        return {each.init: [other.key for other in certain if other.init == each.init] for each in certain}

    def _watch(self, suspects: list[_Suspect], give_up: Callable[[], None]) -> list[_Suspect]:
        """Those that stand still for long enough."""
        began, latest, counts = time.monotonic(), self._windows[-1].after, Counter[str]()
        still_since, repeated = dict.fromkeys(suspects, self._windows[-1].ended), Habits()
        certain: list[_Suspect] = []

        def is_decided() -> bool:
            nonlocal latest
            give_up()
            now, earlier, latest = time.monotonic(), latest, self.listing()
            changes = self.differences(earlier, latest)
            counts.update({listings.pattern(key) for key in changes})
            repeated.learn({key: how for key, how in changes.items() if counts[listings.pattern(key)] > 1})
            just_now = Habits(changes)
            still_since.update({each: time.monotonic() for each in suspects if just_now.explain(each.key, each.how)})
            certain.extend(each for each in suspects if now - still_since[each] > each.interval)
            all_busy = all(counts[listings.pattern(each.key)] >= _OFTEN for each in suspects)
            return bool(certain) or (all_busy and now - began > _LATE_WRITE_SECONDS)

        longest = max((each.interval for each in suspects), default=0)
        poll(is_decided, scaled(_LATE_WRITE_SECONDS) + _OFTEN * longest, 1)
        busy = {each.key for each in suspects}
        for key, how in self.differences(self._windows[0].before, latest).items():
            if key in busy or repeated.explain(key, how):
                self.not_compared.add(listings.pattern(key))
            else:
                self._unexplained[key] = how
        return certain

    @property
    def has_unexplained(self) -> bool:
        return bool(self._unexplained)

    def not_explained_by(self, left_alone: Habits) -> list[str]:
        explained = {key for key, how in self._unexplained.items() if left_alone.explain(key, how, of_a_copy=True)}
        self.not_compared |= set(map(listings.pattern, explained))
        return [key for key in self._unexplained if key not in explained]
