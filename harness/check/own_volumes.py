"""Running again must change nothing: compare the files that an init container can write, before and after."""

from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import PurePosixPath
from typing import NamedTuple

from ..engine.stage import Stage
from ..errors import CommandError
from ..kube.api import Json
from ..kube.manifests import command_of
from ..kube.pods import Pod
from ..waiting import poll, scaled
from . import listings, stand_in_data, volumes
from .listings import Changes, Habits, How, Listing
from .runs import successes

# The longest that others who share a volume are watched, to see whether they make the same changes.
_WATCH_SECONDS = 30
_RUNS = {2: "second", 3: "third", 4: "fourth"}


class _Change(NamedTuple):
    init: str
    how: How
    run: int
    lasting: bool  # or else it is in an emptyDir


class OwnVolumes:
    def __init__(self, stage: Stage, pod: Pod, spec: Json, ignored: Collection[str], *, with_stand_ins: bool) -> None:
        """`spec` is the user's, with no gates."""
        assert stage.machine and stage.watch
        self._stage, self._shell, self._pod, self._ignored = stage, stage.machine.shell, pod, ignored
        self._spec, self._with_stand_ins = spec, with_stand_ins
        self._lasting = volumes.lasting(spec)
        self._inits = {each["name"]: each for each in spec["initContainers"] if each.get("restartPolicy") != "Always"}
        compared = {*self._lasting, *volumes.empty_dirs(spec)}
        self._mounts = {name: volumes.writable(each, compared) for name, each in self._inits.items()}
        self._on_node = {name: stage.watch.mounts(pod.last_seen, name, paths) for name, paths in self._mounts.items()}
        self._before: dict[str, dict[str, Listing]] = {}
        self._others, self._others_cut_short = Habits(), set[str]()
        self._changes: dict[str, _Change] = {}  # by path, the first
        self._compared_runs: dict[str, int] = {name: successes(stage, pod, name) for name in self._inits}
        self.compared: set[str] = set()  # mount paths of lasting volumes
        self.not_compared: set[str] = set()  # files that others write all the time
        self.doubts: list[str] = []

    def _list(self, init: str, mount: str) -> Listing:
        return listings.listing(self._shell, self._on_node[init][mount], mount)

    def before(self, init: str) -> None:
        self._before[init] = {mount: self._list(init, mount) for mount in self._mounts[init]}

    def after(self, init: str) -> None:
        if (before := self._before.pop(init, None)) is None:
            return
        is_first = self._compared_runs[init] < 2
        run = self._compared_runs[init] = successes(self._stage, self._pod, init)
        for mount, volume in self._mounts[init].items():
            after, lasting = self._list(init, mount), volume in self._lasting
            changes = {
                path: how
                for path, how in listings.differences(before[mount], after).items()
                if path not in self._changes and not listings.is_ignored(path, self._ignored)
            }
            if self._with_stand_ins:
                changes = dict(self._not_for_stand_ins(changes, before[mount], after, init, mount, is_first))
            if changes and self._is_shared(volume):
                changes = self._not_by_others(changes, after, init, mount)
            self._changes |= {path: _Change(init, how, run, lasting) for path, how in changes.items()}
            self.compared |= {mount} if lasting else set()

    def _not_for_stand_ins(
        self, changes: Changes, before: Listing, after: Listing, init: str, mount: str, is_first: bool
    ) -> Iterator[tuple[str, How]]:
        """On first meeting our files, an init container may give them an owner, or put them in an index or a copy."""
        for path, how in changes.items():
            if stand_in_data.is_ours(path):
                counts = how == "removed" or (
                    before[path].content != after[path].content if path in before else not is_first
                )
            else:
                on_node = str(self._on_node[init][mount] / PurePosixPath(path).relative_to(mount))
                counts = not (is_first and how != "removed" and after[path].size and self._names_ours(on_node))
            if counts:
                yield path, how

    def _names_ours(self, on_node: str) -> bool:
        with suppress(CommandError):  # it does not
            self._shell.run(["grep", "-qF", stand_in_data.NAME, on_node])
            return True
        return False

    def _is_shared(self, volume: str) -> bool:
        """Whether anything that may be running now can write to it."""
        sidecars = [each for each in self._spec["initContainers"] if each["name"] not in self._inits]
        others = [each.object["spec"] for each in self._stage.recorder.latest.values() if each.uid != self._pod.uid]
        theirs = {name for spec in others for name in volumes.lasting(spec).values()}
        return any(volumes.writable(each, [volume]) for each in sidecars) or self._lasting.get(volume) in theirs

    def _not_by_others(self, changes: Changes, latest: Listing, init: str, mount: str) -> Changes:
        def is_theirs(path: str) -> bool:
            cut_by_init = changes[path] == "cut short" and path not in self._others_cut_short
            return self._others.explain(path, changes[path]) and not cut_by_init

        def all_are_theirs() -> bool:
            nonlocal latest
            earlier, latest = latest, self._list(init, mount)
            self._others.learn(found := listings.differences(earlier, latest))
            self._others_cut_short |= {path for path, how in found.items() if how == "cut short"}
            return all(map(is_theirs, changes))

        lasting = self._mounts[init][mount] in self._lasting
        poll(all_are_theirs, scaled(_WATCH_SECONDS) if lasting else 0, 0.5)
        command = command_of(self._inits[init])
        theirs = [path for path in changes if is_theirs(path)] if lasting else list(changes)
        unsure = [path for path in theirs if changes[path] == "removed" or PurePosixPath(path).name in command]
        if unsure and lasting:
            self.doubts.append(
                f"While {init} ran again, these were changed or removed: {self._shown(unsure)}. Another container does "
                f"that too, so {init} may have or not.\nIf they are no data, excuse them with --ignore GLOB."
            )
        self.not_compared |= {listings.pattern(path) for path in theirs if lasting}
        return {path: how for path, how in changes.items() if path not in theirs}

    def _shown(self, paths: Collection[str]) -> str:
        return self._stage.recorder.clean(listings.some(paths))

    def passed_over(self) -> list[str]:
        """Init containers that have run more often than their files were compared."""
        return [name for name, runs in self._compared_runs.items() if successes(self._stage, self._pod, name) > runs]

    @property
    def changed_paths(self) -> set[str]:
        return set(self._changes)

    def sentences(self, *, lasting: bool) -> Iterator[str]:
        for change in dict.fromkeys(each for each in self._changes.values() if each.lasting == lasting):
            paths = [path for path, its_change in self._changes.items() if its_change == change]
            ours = " (a file of initlab's that stands for your data)" * all(map(stand_in_data.is_ours, paths))
            yield f"{change.init} {change.how} {self._shown(paths)}{ours} on its {_RUNS.get(change.run, 'next')} run"
