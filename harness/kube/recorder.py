"""Write the history of one scenario: what the API showed, what the runtime ran, and what the scenario did."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

import allure
import allure_commons

from ..history import Execution, History, Note, PodState
from . import secret_data
from .api import Json
from .snapshots import Snapshot

# Allure builds this at its first use, with no lock, and a second thread would find it half built.
allure_commons.plugin_manager.get_plugin_manager()


class Recorder:
    """Fed by the scenario and by the threads that watch for it."""

    def __init__(self) -> None:
        self.began = time.time()
        self.snapshots: list[Snapshot] = []
        self.latest: dict[str, Snapshot] = {}
        self.executions: dict[str, Execution] = {}
        self.notes: list[Note] = []
        self.changed = threading.Event()
        self.secrets: frozenset[str] = frozenset()

    @property
    def elapsed(self) -> float:
        return time.time() - self.began

    def add_secret(self, secret: Json) -> None:
        self.secrets |= secret_data.pieces_of(secret)

    def clean(self, text: str) -> str:
        """All text enters the history, the checks and the evidence here: without Secrets, and fit to be stored."""
        return secret_data.without(text, self.secrets).encode(errors="backslashreplace").decode()

    def saw(self, snapshot: Snapshot) -> None:
        self.snapshots.append(snapshot)
        self.latest = self.latest | {snapshot.uid: snapshot}  # replaced, as other threads iterate over it
        self.changed.set()

    def note(self, kind: str, text: str, pod: str = "", container: str = "", at: float = 0) -> None:
        self.notes.append(Note(at or time.time(), kind, self.clean(text), pod, container))

    @contextmanager
    def step(self, text: str, pod: str = "") -> Iterator[None]:
        self.note("step", text, pod)
        with allure.step(self.clean(text)):
            yield

    @contextmanager
    def fault(self, text: str, pod: str = "", container: str = "") -> Iterator[None]:
        """The body injects the fault and proves that it took effect. Only then is it in the history."""
        began = time.time()
        with allure.step(f"fault: {text}"):
            yield
        self.note("fault", text, pod, container, began)

    def _states(self) -> Iterator[PodState]:
        last: dict[str, PodState] = {}
        for pod in list(self.snapshots):
            containers = tuple(replace(each, message=self.clean(each.message)) for each in pod.containers.values())
            status = "Deleted" if pod.deleted else pod.status
            state = PodState(0, "status", pod.name, pod.phase, status, pod.conditions, containers)
            if last.get(pod.uid) != state:
                last[pod.uid] = state
                yield replace(state, time=pod.time)

    def history(self) -> History:
        events: list[PodState | Note] = [*self.notes, *self._states()]
        events.sort(key=lambda event: event.time)
        return History(began=self.began, ended=time.time(), events=events, executions=list(self.executions.values()))
