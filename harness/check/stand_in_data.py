"""A volume in use holds data, and one in a test may hold none yet. So each directory of a claim gets a file of ours."""

from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import PurePosixPath

from ..engine.stage import Stage
from ..errors import CommandError
from ..kube.api import Json
from ..kube.manifests import containers_of
from ..kube.pods import Pod
from . import listings, volumes
from .storage import claim_names

NAME = "initlab-data.txt"
_MOST_DIRECTORIES = 1000  # of one mount, the highest first

# The file takes its directory's owner, so that an init container which is not root can treat it as any other.
_PUT = r"""
set -C
name=$1; shift
for directory; do
    file=$directory/$name
    [ -e "$file" ] || [ -L "$file" ] && continue
    echo "# $name stands for your data" > "$file" && chown -h --reference="$directory" "$file" && chmod 664 "$file"
    [ -e "$file" ] || [ ! -d "$directory" ] || exit
done
"""


def is_ours(path: str) -> bool:
    return NAME in PurePosixPath(path).name


class StandInData:
    def __init__(self, stage: Stage, pod: Pod, spec: Json, ignored: Collection[str]) -> None:
        assert stage.machine and stage.watch
        self._shell, self._ignored = stage.machine.shell, ignored
        self._mounts: dict[str, str] = {}  # by mount path, the place on the node
        for container in containers_of(spec):
            if stage.node.containers(pod, container["name"]):
                paths = volumes.writable(container, claim_names(spec))
                self._mounts = stage.watch.mounts(pod.last_seen, container["name"], paths) | self._mounts
        self._stage, self._pod = stage, pod
        self._put: listings.Listing = {}
        self._earlier_runs: set[str] = set()
        self._lost: list[str] | None = []  # by the time that they were taken away; `None` while they are there

    def __len__(self) -> int:
        return len(self._put)

    def _directories(self, path: str, on_node: str) -> Iterator[str]:
        files = listings.listing(self._shell, on_node, path)
        found = (name for name, file in files.items() if file.attributes.startswith("d") and "\\" not in name)
        for name in sorted(found, key=lambda name: name.count("/"))[:_MOST_DIRECTORIES]:
            if not listings.is_ignored(f"{name}/{NAME}", self._ignored):
                yield str(on_node / PurePosixPath(name).relative_to(path))

    def _present(self) -> listings.Listing:
        every = (listings.listing(self._shell, on_node, path) for path, on_node in self._mounts.items())
        return {path: file for files in every for path, file in files.items() if is_ours(path)}

    def put(self) -> None:
        self._lost, self._earlier_runs = None, set(self._stage.recorder.executions)
        for path, on_node in self._mounts.items():
            self._shell.run(["sh", "-c", _PUT, "sh", NAME, *self._directories(path, on_node)])
        self._put = {
            path: file for path, file in self._present().items() if not listings.is_ignored(path, self._ignored)
        }

    def lost(self) -> list[str]:
        """Those that are gone, or hold something else."""
        if self._lost is not None:
            return self._lost
        present = self._present()
        return [
            path for path, file in self._put.items() if path not in present or present[path].content != file.content
        ]

    def give_way(self) -> str | None:
        """Some apps take no foreign files, as PostgreSQL does not. If one has failed, they go, and it is named."""
        runs = list(self._stage.recorder.executions.values()) if self._put and self._lost is None else []
        for run in (run for run in runs if run.pod_uid == self._pod.uid and run.id not in self._earlier_runs):
            if run.role == "app" and run.exit_code:
                self.take_away()
                return run.container
        return None

    def take_away(self) -> None:
        self._lost = self.lost()
        for on_node in self._mounts.values():
            with suppress(CommandError):  # another file vanished under `find`, which went on
                self._shell.run(["find", on_node, "-xdev", "-type", "f", "-name", NAME, "-delete"])


class ForAppsOnly:
    """Keeps the files from the init containers, which may do other things to a volume that is empty."""

    def __init__(self, data: StandInData) -> None:
        self._data = data

    def before(self, init: str) -> None:
        self._data.take_away()

    def after(self, init: str) -> None:
        self._data.put()
