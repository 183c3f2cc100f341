"""Hold a pod just before and just after each of its init containers, so that files can be listed at those moments.

The kubelet starts the next container at once, and that may write too. So a gate, which is a small init container of
initlab's, stands on each side.
"""

from ..engine.stage import Stage
from ..kube.api import Json
from ..kube.manifests import BUSYBOX
from ..kube.pods import Pod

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
_SCRIPT = 'while [ -e "$1" ] && ! rm "$2" 2> /dev/null; do sleep 0.1; done'


class Gates:
    def __init__(self, stage: Stage, spec: Json, *, hold_apps: bool) -> None:
        """Puts the gates into `spec`. They stand open until `close`, but with `hold_apps` the last one never does."""
        self._stage, self._passed = stage, set[str]()
        self.before: dict[str, str] = {}  # by gate, the init container that follows it
        self.after: dict[str, str] = {}
        inits, self._inits = spec.get("initContainers", []), list[Json]()
        for container in inits:
            is_sidecar = container.get("restartPolicy") == "Always"
            if not is_sidecar:
                self.before[self._add()] = container["name"]
            self._inits.append(container)
            if not is_sidecar:
                self.after[self._add()] = container["name"]
        self.last = self._add() if hold_apps else next(reversed(self.after), None)
        if hold_apps:
            self._inits[-1]["command"][-2] = _DIRECTORY
        if self.last:
            spec["initContainers"] = self._inits
            spec["volumes"] = [*spec.get("volumes", []), {"name": GATE, "emptyDir": {}}]

    def _add(self) -> str:
        if not (self._inits and self._inits[-1]["name"].startswith(GATE)):
            name = f"{GATE}-{len(self._inits)}"
            command = ["sh", "-c", _SCRIPT, "sh", _CLOSED, f"{_DIRECTORY}/{name}"]
            gate = {"name": name, "image": BUSYBOX, "command": command, "securityContext": UNPRIVILEGED}
            self._inits.append(gate | {"volumeMounts": [{"name": GATE, "mountPath": _DIRECTORY}]})
        return str(self._inits[-1]["name"])

    def close(self, pod: Pod) -> None:
        watch = self._stage.watch
        assert watch
        if self.last:
            watch.touch(pod.last_seen, _CLOSED)
            self._stage.undo.callback(watch.remove, pod.last_seen, _CLOSED)  # for a pod that is kept

    def reached(self, pod: Pod) -> str | None:
        """The gate that holds the pod, once for each time that it does."""
        for running in self._stage.node.containers(pod, state="running"):
            if running.name.startswith(GATE) and running.id not in self._passed:
                self._passed.add(running.id)
                return running.name
        return None

    def let_pass(self, pod: Pod, gate: str) -> None:
        assert self._stage.watch
        self._stage.watch.touch(pod.last_seen, f"{_DIRECTORY}/{gate}")
