"""Write the history of one scenario: what the API showed, what the runtime ran, and what the scenario did."""

import json
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

import allure
import allure_commons

from ..errors import CommandError, InitlabError
from ..hiding.known import Secrets
from ..history import Execution, History, Note, PodState
from .api import ApiError, Json
from .snapshots import Snapshot

# Allure builds this at its first use, with no lock, and a second thread would find it half built.
allure_commons.plugin_manager.get_plugin_manager()


def request_action(method: str, path: str, body: Json | None = None) -> list[str]:
    return ["request", method, path, json.dumps(body) if body else ""]


class Recorder:
    """Fed by the scenario and by the threads that watch for it."""

    def __init__(self) -> None:
        self.began = time.time()
        self.snapshots: list[Snapshot] = []
        self.latest: dict[str, Snapshot] = {}
        self.executions: dict[str, Execution] = {}
        self.notes: list[Note] = []
        self.changed = threading.Event()
        self.secrets = Secrets()

    @property
    def elapsed(self) -> float:
        return time.time() - self.began

    def clean(self, text: str) -> str:
        """Text enters the history, the checks and the evidence here: without credentials, and fit to be stored."""
        return self.secrets.hide(text).encode(errors="backslashreplace").decode()

    def clean_own(self, text: str) -> str:
        """The same for initlab's own sentences."""
        return self.secrets.hide_in_own(text).encode(errors="backslashreplace").decode()

    def clean_error(self, error: InitlabError) -> str:
        """Whatever else an error quotes has been cleaned already."""
        return (self.clean if isinstance(error, CommandError | ApiError) else self.clean_own)(str(error))

    def saw(self, snapshot: Snapshot) -> None:
        self.snapshots.append(snapshot)
        self.latest = self.latest | {snapshot.uid: snapshot}  # replaced, as other threads iterate over it
        self.changed.set()

    def note(
        self, kind: str, text: str, pod: str = "", container: str = "", at: float = 0, action: Sequence[str] = ()
    ) -> None:
        action = tuple(map(self.clean if action[:1] in (["exec"], ["request"]) else self.clean_own, action))
        self.notes.append(Note(at or time.time(), kind, self.clean_own(text), pod, container, action))

    @contextmanager
    def step(self, text: str, pod: str = "", action: Sequence[str] = ()) -> Iterator[None]:
        self.note("step", text, pod, action=action)
        with allure.step(self.clean_own(text)):
            yield

    @contextmanager
    def fault(self, text: str, pod: str = "", container: str = "", action: Sequence[str] = ()) -> Iterator[None]:
        """The body injects the fault and proves that it took effect. Only then is it in the history."""
        began = time.time()
        with allure.step(f"fault: {text}"):
            yield
        self.note("fault", text, pod, container, began, action)

    def _states(self, uid: str | None) -> Iterator[PodState]:
        last: dict[str, PodState] = {}
        for pod in [each for each in list(self.snapshots) if uid in (None, each.uid)]:
            containers = tuple(replace(each, message=self.clean(each.message)) for each in pod.containers.values())
            status = "Deleted" if pod.deleted else pod.status
            state = PodState(0, "status", pod.name, pod.phase, status, pod.conditions, containers)
            if last.get(pod.uid) != state:
                last[pod.uid] = state
                yield replace(state, time=pod.time)

    def history(self, uid: str | None = None) -> History:
        """With a `uid`, only that pod's states and executions."""
        events: list[PodState | Note] = [*(() if uid else self.notes), *self._states(uid)]
        events.sort(key=lambda event: event.time)
        executions = [each for each in list(self.executions.values()) if uid in (None, each.pod_uid)]
        return History(began=self.began, ended=time.time(), events=events, executions=executions)
