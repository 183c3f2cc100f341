"""Running twice must change nothing: compare the files that an init container can write, before and after.

The kubelet starts the next container at once, and that may write too. So a gate, which is a small init container of
initlab's, stands on each side and holds the pod while the node lists the files.
"""

import time
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field

from ..engine.stage import Stage
from ..kube.api import Json
from ..kube.manifests import BUSYBOX
from ..kube.pods import Pod
from ..waiting import poll
from . import listings
from .storage import claim_names

GATE = "initlab-gate"
UNPRIVILEGED = {
    "runAsUser": 65534,
    "runAsNonRoot": True,
    "allowPrivilegeEscalation": False,
    "capabilities": {"drop": ["ALL"]},
    "seccompProfile": {"type": "RuntimeDefault"},
}

_DIRECTORY = f"/.{GATE}"
_CLOSED = f"{_DIRECTORY}/closed"
_SCRIPT = 'while [ -e "$1" ] && ! rm "$2" 2> /dev/null; do sleep 0.2; done'
# To see what others write meanwhile: twice as long as init took, within these bounds.
_WATCH_SECONDS = 5, 60
_MOST_PATHS = 10


def _writable(container: Json, volumes: Collection[str]) -> dict[str, str]:
    """Mount path: volume."""
    mounts = (each for each in container.get("volumeMounts", []) if not each.get("readOnly"))
    return {mount["mountPath"]: mount["name"] for mount in mounts if mount["name"] in volumes}


@dataclass
class _Watched:
    """One init container, between two gates."""

    name: str
    mounts: dict[str, str]
    before: str
    after: str
    on_node: dict[str, str] = field(default_factory=dict)
    files: dict[str, listings.Listing] = field(default_factory=dict)  # by mount path, at the first gate
    listed: float = 0
    changes: dict[str, dict[str, str]] | None = None  # by mount path, once it has run again


def _sentences(name: str, changes: dict[str, str]) -> Iterator[str]:
    for how in sorted(set(changes.values())):
        paths = [path for path in changes if changes[path] == how]
        more = f" and {len(paths) - _MOST_PATHS} more" if len(paths) > _MOST_PATHS else ""
        yield f"{name} {how} {', '.join(paths[:_MOST_PATHS])}{more} on its second run"


class Repeats:
    def __init__(self, stage: Stage, manifest: Json, ignored: Collection[str]) -> None:
        """Puts the gates into `manifest`. They stand open until `close_gates`."""
        self._stage, self._spec, self._ignored = stage, manifest["spec"], ignored
        self._claims = claim_names(self._spec)
        volumes = {*self._claims, *(each["name"] for each in self._spec.get("volumes", []) if "emptyDir" in each)}
        self._watched: list[_Watched] = []
        self._served: set[str] = set()
        self.notes: list[str] = []
        inits, self._spec["initContainers"] = self._spec["initContainers"], []
        for container in inits:
            if container.get("restartPolicy") == "Always" or not (mounts := _writable(container, volumes)):
                self._spec["initContainers"].append(container)
                continue
            before = self._add_gate()
            self._spec["initContainers"].append(container)
            self._watched.append(_Watched(container["name"], mounts, before, self._add_gate()))
        if self._watched:
            self._spec["volumes"].append({"name": GATE, "emptyDir": {}})

    def _add_gate(self) -> str:
        inits = self._spec["initContainers"]
        if not (inits and inits[-1]["name"].startswith(GATE)):
            name = f"{GATE}-{len(inits)}"
            command = ["sh", "-c", _SCRIPT, "sh", _CLOSED, f"{_DIRECTORY}/{name}"]
            gate = {"name": name, "image": BUSYBOX, "command": command, "securityContext": UNPRIVILEGED}
            inits.append(gate | {"volumeMounts": [{"name": GATE, "mountPath": _DIRECTORY}]})
        return str(inits[-1]["name"])

    def close_gates(self, pod: Pod) -> None:
        watch = self._stage.watch
        assert watch
        for watched in self._watched:
            watched.on_node = watch.mounts(pod.now, watched.name, watched.mounts)
        if self._watched:
            watch.touch(pod.now, _CLOSED)
            self._stage.undo.callback(watch.remove, pod.now, _CLOSED)  # for a pod that is kept

    def _list(self, watched: _Watched) -> dict[str, listings.Listing]:
        assert self._stage.machine
        shell = self._stage.machine.shell
        return {path: listings.listing(shell, on_node, path) for path, on_node in watched.on_node.items()}

    def _is_shared(self, pod: Pod, volume: str) -> bool:
        """Whether anything that may be running now can write to it."""
        sidecars = [each for each in self._spec["initContainers"] if each.get("restartPolicy") == "Always"]
        others = [each.object["spec"] for each in self._stage.recorder.latest.values() if each.uid != pod.now.uid]
        claimed = {name for spec in others for name in claim_names(spec).values()}
        return any(_writable(sidecar, [volume]) for sidecar in sidecars) or self._claims.get(volume) in claimed

    def _compare(self, pod: Pod, watched: _Watched) -> dict[str, dict[str, str]]:
        after, changes = self._list(watched), {}
        for mount, files in after.items():
            found = listings.differences(watched.files[mount], files)
            changes[mount] = {path: how for path, how in found.items() if not listings.is_ignored(path, self._ignored)}
        if shared := [mount for mount in changes if changes[mount] and self._is_shared(pod, watched.mounts[mount])]:
            shortest, longest = _WATCH_SECONDS
            poll(lambda: False, min(max(shortest, 2 * (time.monotonic() - watched.listed)), longest), 0.5)
            later = self._list(watched)
            for mount in shared:
                theirs = listings.explained_by(changes[mount], listings.differences(after[mount], later[mount]))
                changes[mount] = {path: how for path, how in changes[mount].items() if path not in theirs}
                if theirs:
                    self.notes.append(f"Files in {mount} that change while no init container runs are not compared.")
        return changes

    def serve(self, pod: Pod) -> None:
        """If a gate holds the pod, list the files and let it go on."""
        assert self._stage.watch
        for gate in self._stage.node.containers(pod, state="running"):
            if not gate.name.startswith(GATE) or gate.id in self._served:
                continue
            self._served.add(gate.id)
            for watched in self._watched:
                if gate.name == watched.after and watched.files and watched.changes is None:
                    watched.changes = self._compare(pod, watched)
                if gate.name == watched.before and not watched.files:
                    watched.files, watched.listed = self._list(watched), time.monotonic()
            self._stage.watch.touch(pod.now, f"{_DIRECTORY}/{gate.name}")

    def not_compared(self) -> set[str]:
        return {watched.name for watched in self._watched if watched.changes is None}

    def report(self) -> list[str] | None:
        """What was done to claims, or `None` if none was compared. What was done to emptyDirs goes to the notes."""
        lines, compared = list[str](), False
        for watched in self._watched:
            for mount, changes in (watched.changes or {}).items():
                if watched.mounts[mount] in self._claims:
                    compared = True
                    lines += _sentences(watched.name, changes)
                else:
                    self.notes += (f"{line}, in an emptyDir." for line in _sentences(watched.name, changes))
        return lines if compared else None
