"""Prove that a component has had its turn. Only then does "it did not happen" count.

Left alone, the kubelet may not look at a pod for 90 s, and a stalled controller manager never looks at a Job.
"""

import secrets
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime

from ..errors import CommandError, StagingError
from ..history import Execution, Note
from ..waiting import TimedOut, poll
from .api import ApiError, Json
from .manifests import SYNC_DIRECTORY, canary, containers_of
from .namespace import Namespace
from .snapshots import Snapshot

# A buggy kubelet has begun its re-run by the third sync after a fault, and never by the second.
# The other two give the container time to write its line, and the status time to reach the API.
_SYNCS = 5

# A busy kubelet may fill the volume from the pod as it was, and then not again for a minute.
# So after this long the annotation is changed once more. Any of the changes proves the sync.
_ECHO_SECONDS = 5

# The stock kubelet's syncFrequency, and the most by which it stretches that at random.
_STOCK_SYNC_PERIOD, _SYNC_JITTER = "1m", 1.5


def annotate(namespace: Namespace, path: str, token: str = "") -> None:
    """Change an object, which puts it in the queue of whichever component looks after it."""
    change = {"metadata": {"annotations": {"initlab/sync": f"{token}-{secrets.token_hex(4)}"}}}
    try:
        namespace.api.request("PATCH", path, change)
    except ApiError as error:
        if error.status != 404:
            raise


def _require_kubelet(namespace: Namespace) -> None:
    if namespace.kubelet_is_down:
        raise StagingError(
            "The case needs a report from the kubelet, and has it stopped.",
            "Do this after the block of `kubelet_down`, or ask the runtime with `node.containers`.",
        )


def prove_kubelet_alive(namespace: Namespace, unless: Callable[[], object] = lambda: False) -> None:
    """Have the kubelet run a canary pod from start to end, and report it. The wait ends early if `unless` holds."""
    _require_kubelet(namespace)
    with namespace.recorder.step("run a canary pod"):
        uid = namespace.create(canary())["metadata"]["uid"]
        namespace.wait(
            lambda: unless() or ((pod := namespace.recorder.latest.get(uid)) and pod.phase == "Succeeded"),
            "the kubelet to run a canary pod",
        )


def canary_job() -> Json:
    """It completes only if the controller manager, the scheduler and the kubelet all work through their queues."""
    pod = canary()
    spec = {"template": {"spec": pod["spec"]}}
    return {"apiVersion": "batch/v1", "kind": "Job", "metadata": pod["metadata"], "spec": spec}


class PodSync:
    """The proof for one pod. `read` reads a file in its volumes. The proof ends early if `unless` holds."""

    def __init__(self, namespace: Namespace, uid: str, read: Callable[[str], str], unless: Callable[[], bool]) -> None:
        self._namespace, self._uid, self._read, self._unless = namespace, uid, read, unless
        self._path = f"{namespace.path}/pods/{self._now.name}"

    @property
    def _now(self) -> Snapshot:
        self._namespace.require_sound()
        return self._namespace.recorder.latest[self._uid]

    def prove(self, after_fault: bool) -> None:
        """A kubelet that waits for a hook or a grace period is syncing the pod. That is its turn, but for a fault."""
        _require_kubelet(self._namespace)
        try:
            if self._echoes():
                return None
        except TimedOut as error:
            if awaited := self._running_hook() or self._running_grace_period():
                return self._prove_while_waiting(awaited, after_fault)
            for held in (note for note in self._namespace.recorder.notes if self._is_held_by(note)):
                cause = f"The kubelet has not synced pod {held.pod}. The CRI proxy was told to {held.text}."
                raise StagingError(cause, "Release that rule first.") from error
            raise
        if not self._now.terminating:  # otherwise there will be no further sync
            if not self._now.static_uid:
                annotate(self._namespace, self._path)
            poll(lambda: self._unless() or self._is_torn_down(), self._longest_sync_period(), 0.5)
        if not self._unless():
            prove_kubelet_alive(self._namespace, self._unless)
        return None

    def _is_held_by(self, note: Note) -> bool:
        return note.pod == self._now.name and note.action == ("cri-proxy",) and not note.text.startswith("fail")

    def _prove_while_waiting(self, awaited: str, after_fault: bool) -> None:
        prove_kubelet_alive(self._namespace)
        if after_fault:
            raise StagingError(
                f"The kubelet cannot have seen the fault: it is still waiting for {awaited}.",
                "Let that end first.",
            )

    def _running_hook(self) -> str | None:
        """The kubelet reports a container as running only once its postStart hook has ended."""
        pod = self._now
        hooked = {
            each["name"] for each in containers_of(pod.object["spec"]) if "postStart" in each.get("lifecycle", {})
        }
        for run in self._running():
            if run.container in hooked and pod.container(run.container).id != run.id:
                return f"the postStart hook of {run.container}"
        return None

    def _running_grace_period(self) -> str | None:
        """As in an eviction. Only an event tells that the kubelet has asked a container to stop."""
        for event in self._namespace.events(fieldSelector=f"involvedObject.uid={self._uid},reason=Killing"):
            asked = datetime.fromisoformat(event["lastTimestamp"]).timestamp()
            for run in self._running():
                if (
                    f"{{{run.container}}}" in event["involvedObject"].get("fieldPath", "")
                    and (run.started or 0) < asked
                ):
                    return f"the grace period of {run.container}"
        return None

    def _running(self) -> list[Execution]:
        runs = list(self._namespace.recorder.executions.values())
        return [run for run in runs if run.pod_uid == self._uid and run.started and not (run.finished or run.removed)]

    def _echoes(self) -> bool:
        files = self._namespace.files
        in_reach = not files or files.has_sync_volume(self._now)
        return bool(in_reach) and all(self._can_echo() and self._echo() for _ in range(_SYNCS))

    def _can_echo(self) -> bool:
        now = self._now
        readable = self._namespace.files or any(status.state == "running" for status in now.containers.values())
        return bool(readable) and not (now.finished or now.static_uid or now.terminating or self._unless())

    def _echo(self) -> bool:
        """One sync: change an annotation, and see it arrive in the pod's volume. False if the pod ends."""
        token = secrets.token_hex(4)

        def arrived() -> bool:
            with suppress(CommandError, ApiError):  # the pod may be ending under us
                return not self._can_echo() or token in self._read(f"{SYNC_DIRECTORY}/annotations")
            return False

        def echoed() -> bool:
            annotate(self._namespace, self._path, token)
            return poll(arrived, _ECHO_SECONDS, 0.2)

        self._namespace.wait(echoed, "the kubelet to sync the pod", 60)
        return self._can_echo()

    def _is_torn_down(self) -> bool:
        """The kubelet removes a finished pod's volumes in its last sync of it. No periodic one follows."""
        now, files = self._now, self._namespace.files
        return bool(now.finished and not now.static_uid and files and files.has_sync_volume(now) is False)

    def _longest_sync_period(self) -> float:
        from kubernetes.utils.duration import parse_duration

        config = self._namespace.api.kubelet_config(self._namespace.placement.node_name)
        return float(parse_duration(config.get("syncFrequency", _STOCK_SYNC_PERIOD)).total_seconds()) * _SYNC_JITTER
