"""The record of one case: what the API showed, what the runtime ran, and what the case did."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from typing import Any

import allure
import allure_commons

from .snapshots import Role, Snapshot

# Allure builds this at its first use, with no lock, and a second thread would find it half built.
allure_commons.plugin_manager.get_plugin_manager()


@dataclass(frozen=True)
class Execution:
    """One container as the runtime saw it. Times are the node's, in seconds since the epoch."""

    id: str
    pod: str
    container: str
    role: Role
    position: int  # in the pod's order of containers
    sandbox: str
    started: float | None
    finished: float | None
    exit_code: int | None
    removed: bool  # if so, and it has no end, then its end was missed


@dataclass(frozen=True)
class Note:
    time: float
    kind: str  # step, fault or check
    text: str
    pod: str = ""
    container: str = ""


class Recorder:
    """Written by the case and by the threads that watch for it."""

    def __init__(self) -> None:
        self.began = time.time()
        self.snapshots: list[Snapshot] = []
        self.latest: dict[str, Snapshot] = {}
        self.executions: dict[str, Execution] = {}
        self.notes: list[Note] = []
        self.changed = threading.Event()

    @property
    def elapsed(self) -> float:
        return time.time() - self.began

    def saw(self, snapshot: Snapshot) -> None:
        self.snapshots.append(snapshot)
        self.latest = self.latest | {snapshot.uid: snapshot}  # replaced, as other threads iterate over it
        self.changed.set()

    def note(self, kind: str, text: str, pod: str = "", container: str = "") -> None:
        self.notes.append(Note(time.time(), kind, text, pod, container))

    @contextmanager
    def step(self, text: str, pod: str = "") -> Iterator[None]:
        self.note("step", text, pod)
        with allure.step(text):
            yield

    @contextmanager
    def fault(self, text: str, pod: str = "", container: str = "") -> Iterator[None]:
        """The body does the fault and proves that it landed. Only then is it on record as a fault."""
        began = time.time()
        with allure.step(f"fault: {text}"):
            yield
        self.notes.append(Note(began, "fault", text, pod, container))

    def as_json(self) -> dict[str, Any]:
        events = [asdict(note) for note in self.notes]
        shown: dict[str, dict[str, Any]] = {}
        for each in list(self.snapshots):
            state = {
                "phase": each.phase,
                "status": "Deleted" if each.deleted else each.status,
                "conditions": each.conditions,
                "containers": [asdict(container) for container in each.containers.values()],
            }
            if shown.get(each.uid) != state:
                shown[each.uid] = state
                events.append({"time": each.time, "kind": "status", "pod": each.name, **state})
        return {
            "format": 1,
            "began": self.began,
            "ended": time.time(),
            "events": sorted(events, key=lambda event: event["time"]),
            "executions": [asdict(each) for each in list(self.executions.values())],
        }
