"""What a case reads of one pod: its status, its files and its logs. After a fault, none of it is from before."""

import shlex
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Self

from ..errors import StagingError
from ..history import ContainerStatus
from ..waiting import poll, scaled
from .api import Json
from .last_fault import LastFault, Sign
from .manifests import mounting
from .namespace import Namespace, NotMountedYet
from .snapshots import Snapshot
from .sync_proof import PodSync, annotate

# Containers add a line to this file in an emptyDir each time they run. `restartCount` misses re-runs.
LEDGER = "/ledger/runs"

# Prints the file, or nothing if only its directory exists. A finished pod's volumes are gone, which fails.
MOST_BYTES = 16 * 2**20  # of a pod's file
READ_SCRIPT = f'cd "${{1%/*}}/" && if [ -e "$1" ]; then head -c {MOST_BYTES + 1} "$1"; fi'

# The kubelet reports a container's end within a second or two. If it has not after this long, it is made to sync.
_REPORT_SECONDS = 10


def text_of_file(path: str, content: bytes) -> str:
    if len(content) > MOST_BYTES:
        raise StagingError(
            f"{path} is larger than {MOST_BYTES >> 20} MiB.", "Use pod.exec to read the part that you need."
        )
    return content.decode(errors="replace")


def times(count: int) -> str:
    return {1: "once", 2: "twice"}.get(count, f"{count} times")


class PodReader:
    def __init__(self, namespace: Namespace, uid: str) -> None:
        self._namespace, self.uid = namespace, uid
        self.name = namespace.wait(lambda: namespace.recorder.latest.get(uid), "the new pod to show").name
        self.path = f"{namespace.path}/pods/{self.name}"

    @property
    def last_seen(self) -> Snapshot:
        """It may be from before the last fault."""
        self._namespace.require_sound()
        return self._namespace.recorder.latest[self.uid]

    @property
    def _states(self) -> list[Snapshot]:
        self._namespace.require_sound()
        return [each for each in list(self._namespace.recorder.snapshots) if each.uid == self.uid]

    @property
    def _last_fault(self) -> LastFault:
        return self._namespace.last_faults.get(self.uid, LastFault())

    def before_fault(self) -> None:
        lines = 0
        with suppress(StagingError):  # it has no ledger
            lines = len(self.ledger)
        self._namespace.last_faults[self.uid] = replace(self._last_fault, ledger_lines=lines, states=len(self._states))

    def after_fault(self, sign: Sign | None = None) -> None:
        """The status is out of date until it has this sign, or the kubelet has synced the pod."""
        self._namespace.last_faults[self.uid] = replace(self._last_fault, reported_from=None, sign=sign)

    def wait_reported(self) -> None:
        """Until the kubelet has reported on the pod since its last fault."""
        fault = self._last_fault

        def has_sign() -> bool:
            return self.gone or bool(fault.sign and fault.sign(self.last_seen))

        if fault.reported_from is None:
            if not poll(has_sign, scaled(_REPORT_SECONDS) if fault.sign else 0):
                self._prove_sync(unless=has_sign)
            fault.reported_from = self._first_reported(fault)

    def _first_reported(self, fault: LastFault) -> int:
        states = self._states
        signed = (
            place for place, each in enumerate(states) if place >= fault.states and fault.sign and fault.sign(each)
        )
        return next(signed, len(states) - 1)

    @property
    def now(self) -> Snapshot:
        self.wait_reported()
        return self.last_seen

    @property
    def snapshots(self) -> list[Snapshot]:
        return [self.last_seen]

    @property
    def history(self) -> list[Snapshot]:
        """Every state that the API has shown, oldest first."""
        self.wait_reported()
        return self._states

    @property
    def phase(self) -> str:
        return self.now.phase

    @property
    def status(self) -> str:
        return self.now.status

    @property
    def ready(self) -> bool:
        return self.now.ready

    @property
    def initialized(self) -> bool:
        return self.now.initialized

    @property
    def deleted(self) -> bool:
        """Whether somebody has deleted it, although it may still be shutting down."""
        return self.last_seen.terminating

    @property
    def gone(self) -> bool:
        return self.last_seen.deleted

    def get(self) -> Json:
        return self.now.object

    def condition(self, kind: str) -> Json:
        return next((each for each in self.get()["status"].get("conditions", []) if each["type"] == kind), {})

    def container(self, name: str) -> ContainerStatus:
        return self.now.container(name)

    def _is_known_to_have_run(self, name: str) -> bool:
        return any(state.shows_a_run_of(name) for state in self._states) or any(
            (run.pod_uid, run.container) == (self.uid, name) and run.started
            for run in list(self._namespace.recorder.executions.values())
        )

    def ever_started(self, name: str) -> bool:
        """Whether the API or the runtime has ever shown such a container running. Works on finished pods."""
        if not self._is_known_to_have_run(name):
            self.wait_reported()
        return self._is_known_to_have_run(name)

    def runs(self, name: str) -> int:
        """How often the container has run, by the lines that it wrote."""
        self.last_seen.container(name)
        return self.ledger.count(name)

    @property
    def ledger(self) -> list[str]:
        if self.last_seen.finished:
            raise StagingError(f"Pod {self.name} has finished, and its ledger went with it.", "Use its logs.")
        try:
            return self.read(LEDGER).splitlines()
        except NotMountedYet:
            if any(map(self._is_known_to_have_run, self.last_seen.containers)) and not self._namespace.files:
                raise
            return []

    def read(self, path: str) -> str:
        """A file in a volume of the pod. A missing file reads as empty."""
        if self._namespace.files:
            return self._namespace.files.read(self.last_seen, path)
        argv = ["sh", "-c", READ_SCRIPT, "sh", path]
        return text_of_file(path, self._namespace.api.execute(self.path, self._running_with(path), argv))

    def _running_with(self, path: str) -> str:
        pod = self.last_seen
        names = mounting(pod.object["spec"], path)
        for name in (name for name in names if pod.container(name).state == "running"):
            return name
        kind = NotMountedYet if names else StagingError
        raise kind(f"No running container of pod {self.name} mounts {path}, and there is no node access.")

    def exec(self, container: str, *argv: str) -> str:
        recorder = self._namespace.recorder
        command = recorder.clean(shlex.join(argv))[:60]
        recorder.note("step", f"run {command} in {container}", self.name, action=["exec", container, *argv])
        return self._namespace.api.execute(self.path, container, argv).decode(errors="replace")

    def logs(self, container: str) -> str:
        """The kubelet finds the log by the pod's status."""
        self.wait_reported()
        return self._namespace.api.text(f"{self.path}/log", container=container)

    def prompt_sync(self) -> bool:
        """Make the kubelet sync the pod, and do not wait. False for a static pod, which cannot be prompted."""
        if self.last_seen.static_uid:
            return False
        annotate(self._namespace, self.path)
        return True

    def settle(self) -> Self:
        """Prove that the kubelet has synced this pod since now. Only then does "nothing happened" count."""
        fault = self._last_fault
        self._prove_sync()
        if fault.reported_from is None:
            fault.reported_from = self._first_reported(fault)
        return self

    def _prove_sync(self, unless: Callable[[], bool] = lambda: False) -> None:
        with self._namespace.recorder.step("prove that the kubelet has synced the pod", self.name, ["sync"]):
            PodSync(self._namespace, self.uid, self.read, unless).prove(self._last_fault.reported_from is None)
            self._catch_up()

    def _catch_up(self) -> None:
        """Until the watch has delivered what the API holds now."""
        if current := self._namespace.api.find(self.path):
            version = current["metadata"]["resourceVersion"]
            self._namespace.wait(
                lambda: any(each.object["metadata"]["resourceVersion"] == version for each in self._states),
                "the watch to catch up",
            )

    def __str__(self) -> str:
        now = self._namespace.recorder.latest[self.uid]
        try:
            counts = Counter(self.ledger)
        except StagingError:
            counts = Counter()
        parts = [f"{name} ran {times(counts[name])}" for name in now.containers if counts[name]]
        conditions = [name if now.conditions.get(name) else f"not {name}" for name in ("Initialized", "Ready")]
        parts.append(f"STATUS {now.status}, phase {now.phase}, {', '.join(conditions)}")
        for each in now.containers.values():
            exit_code = None if each.exit_code is None else f"exit {each.exit_code}"
            notes = ", ".join(filter(None, (each.reason, exit_code, f"restartCount {each.restarts}")))
            parts.append(f"{each.name} is {each.state or 'unreported'} ({notes})")
        return "; ".join(parts)
