"""Turn the history of a run into a shell script of kubectl and crictl commands. Pure."""

import math
from collections.abc import Callable, Iterator, Sequence
from pathlib import PurePosixPath
from shlex import join, quote

from ..history import History, Note
from ..kube.manifests import Json, containers_of, pod_spec, unfitted
from ..kube.pod_reader import LEDGER

NAMESPACE = "initlab-export"

_NOT_BY_HAND = {
    "cri-proxy": "it needs a proxy between the kubelet and the runtime",
    "device-plugin": "it needs a device plugin",
}
# Time for the pod's status to follow the runtime.
_LEAST_PAUSE = 2


class Script:
    def __init__(self, history: History, applied: Sequence[Json]) -> None:
        self._history, self._unused = history, list(applied)
        self._since = history.began
        self.manifests: dict[str, Json] = {}  # by file name
        self.not_by_hand: list[str] = []
        self.lines = list(self._write())

    def _manifest(self, kind: str, name: str) -> str:
        found = next(each for each in self._unused if (each["kind"], each["metadata"].get("name", "")) == (kind, name))
        self._unused.remove(found)
        file = f"manifest-{len(self.manifests) + 1}.yaml" if self.manifests else "manifest.yaml"
        self.manifests[file] = unfitted(found)
        self.manifests[file]["metadata"]["namespace"] = NAMESPACE
        return file

    def _owner(self, pod: str) -> Json | None:
        """The manifest that the pod came from. initlab's own canaries have none."""
        named = [each for each in self.manifests.values() if pod_spec(each) and each["metadata"].get("name")]
        fitting = [each for each in named if f"{pod}-".startswith(f"{each['metadata']['name']}-")]
        return max(fitting, key=lambda each: len(each["metadata"]["name"]), default=None)

    def _pod(self, pod: str) -> str:
        """A controller's pod, or a static one, has another name in each run."""
        owner = self._owner(pod)
        name = owner["metadata"]["name"] if owner else pod
        return quote(pod) if name == pod else f'"$(newest_pod {quote(name)})"'

    def _on_node(self, pod: str, path: str) -> str | None:
        spec = pod_spec(self._owner(pod) or {}) or {}
        empty_dirs = {each["name"] for each in spec.get("volumes", []) if "emptyDir" in each}
        for mount in (mount for each in containers_of(spec) for mount in each.get("volumeMounts", [])):
            if mount["name"] in empty_dirs and PurePosixPath(path).is_relative_to(mount["mountPath"]):
                inside = PurePosixPath(mount.get("subPath", ""), PurePosixPath(path).relative_to(mount["mountPath"]))
                return f'"$(empty_dir {self._pod(pod)} {quote(mount["name"])})"/{quote(str(inside))}'
        return None

    def _catch_up(self, until: float) -> Iterator[str]:
        """Wait for the containers to be as they were then, and for as long as they had been so."""
        runs = sorted(self._history.executions, key=lambda run: run.started or 0)
        latest = {(run.pod, run.container): run for run in runs if run.started and run.started < until}
        changed = self._since
        for run in (run for run in latest.values() if self._owner(run.pod)):
            ended = run.finished is not None and run.finished < until
            at = (run.finished if ended else run.started) or 0
            if at > self._since and (run.finished or not run.removed):
                changed = max(changed, at)
                yield f"await {self._pod(run.pod)} {quote(run.container)} {'exited' if ended else 'running'}"
        if changed > self._since or until - changed > _LEAST_PAUSE:
            yield f"sleep {max(_LEAST_PAUSE, math.ceil(until - changed))}"
        self._since = until

    def _request(self, method: str, path: str, body: str) -> str | None:
        start, inside, rest = path.partition("/namespaces/")
        rest = rest.partition("/")[2]
        if method == "PATCH":
            resource, name, *below = [*rest.split("/"), ""] if inside else ("", "")
            flags = [f"--subresource={each}" for each in below if each]
            return f"k patch {join([resource, name, *flags, '--patch', body])}" if name else None
        verb = {"POST": "create", "PUT": "replace", "DELETE": "delete"}[method]
        command = f"kubectl {verb} --raw {quote(f'{start}{inside}{NAMESPACE}/{rest}' if inside else path)}"
        return f"printf %s {quote(body)} | {command} -f -" if body else command

    def _command(self, note: Note) -> str | None:
        verb, *arguments = note.action
        pod, container = self._pod(note.pod), quote(note.container)
        commands: dict[str, Callable[..., str | None]] = {
            "apply": lambda kind, name: f"kubectl create -f {self._manifest(kind, name)}",
            "static-pod": lambda kind, name: (
                f"cp {self._manifest(kind, name)} /etc/kubernetes/manifests/{NAMESPACE}-{len(self.manifests)}.yaml"
            ),
            "touch": lambda path: (found := self._on_node(note.pod, path)) and f"touch {found}",
            "exec": lambda name, *argv: f"k exec {pod} -c {quote(name)} -- {join(argv)}",
            "sync": lambda: f"sync_pod {pod}",
            "delete": lambda: f"k delete pod {pod} --wait=false",
            "request": self._request,
            "remove": lambda: f"containers {pod} {container} exited | xargs -r crictl rm",
            "collect": lambda: f'while [ -n "$(containers {pod} {container} exited)" ]; do sleep 1; done',
            "kill": lambda *names: f"kill_containers $(containers {pod} {quote('|'.join(names))} running)",
            "stop-sandbox": lambda: f"stop_sandboxes {pod}",
            "service": lambda what, name: f"systemctl {what} {quote(name)}",
            "reboot": lambda runtime: (
                "systemctl stop kubelet\nstop_sandboxes ''\n"
                f"systemctl restart {quote(runtime)}\nsystemctl start kubelet"
            ),
        }
        return commands[verb](*arguments) if verb in commands else None

    def _write(self) -> Iterator[str]:
        notes = [each for each in self._history.events if isinstance(each, Note)]
        end = max((each.time for each in notes if each.kind == "check"), default=self._history.ended)
        last = None
        for note in (each for each in notes if each.action and each.time < end):
            if last != (last := (note.action, note.pod, note.container)) or note.action[0] != "exec":
                yield from self._catch_up(note.time)
                yield f"\n# {' '.join(note.text.split())}"
                if command := self._command(note):
                    yield command
                else:
                    why = _NOT_BY_HAND.get(note.action[0], "kubectl and crictl have no command for it")
                    self.not_by_hand.append(f"{note.text}: {why}.")
                    yield f"echo {quote(f'This step cannot be done by hand: {self.not_by_hand[-1]}')} >&2; exit 1"
        yield from self._catch_up(end)
        yield "\n# look at the outcome\nk get pods\ncrictl ps --all --label io.kubernetes.pod.namespace=$namespace"
        for pod in dict.fromkeys(state.pod for state in self._history.states):
            if ledger := self._on_node(pod, LEDGER):
                yield f"echo 'What the containers wrote, a line for each run:'\ncat {ledger} || true"
