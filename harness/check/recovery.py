"""Take a pod through its gates after a fault, wait for its steady state, and tell what its containers did."""

from collections.abc import Callable, Iterator, Sequence
from typing import Protocol

from ..history import Execution
from ..kube.pod_reader import times
from ..waiting import poll, scaled
from .copies import Copy
from .gates import GATE
from .runs import executions, log_tail
from .steady_state import HOLDER

# The kubelet restarts a container at once, after 10 s, and after 20 s more.
_CRASH_LOOP = 3


class FileWatcher(Protocol):
    def before(self, init: str) -> None: ...

    def after(self, init: str) -> None: ...


class Observer(Protocol):
    @property
    def watchers(self) -> Sequence[FileWatcher]:
        """The first is the closest to each init container."""

    def at_last_gate(self) -> None: ...

    def while_recovering(self) -> None: ...


class Recovery:
    def __init__(self, copy: Copy, seconds: float, observer: Observer | None, *, ends: bool) -> None:
        self._copy, self._stage, self._pod, self._seconds, self._ends = copy, copy.stage, copy.pod, seconds, ends
        self._names = [name for name in self._pod.last_seen.containers if not name.startswith((GATE, HOLDER))]
        self._earlier = set(self._stage.recorder.executions)
        self._killed: set[str] = set()  # by a second fault
        self._crashes_at_start = {name: len(self._crashes(name, self._runs(name, ever=True))) for name in self._names}
        self._ready_others = copy.ready_others()
        self._observer = observer

    def _runs(self, name: str, *, ever: bool = False) -> list[Execution]:
        return [run for run in executions(self._stage, self._pod.uid, name) if ever or run.id not in self._earlier]

    def _crashes(self, name: str, runs: list[Execution]) -> list[Execution]:
        role = self._pod.last_seen.container(name).role
        may_end = role == "init" or (role == "app" and self._ends)
        return [run for run in runs if run.id not in self._killed and (run.exit_code or (run.finished and not may_end))]

    def excuse_running(self) -> None:
        """A fault is about to end them."""
        self._killed |= {each.id for each in self._stage.node.containers(self._pod, state="running")}

    @property
    def anything_ran(self) -> bool:
        return any(map(self._runs, self._pod.last_seen.containers))

    def _has_failed_for_good(self) -> bool:
        crashes = {name: len(self._crashes(name, self._runs(name))) for name in self._names}
        return any(count >= _CRASH_LOOP + self._crashes_at_start[name] for name, count in crashes.items())

    @property
    def init_has_failed(self) -> bool:
        inits = (name for name in self._names if self._pod.last_seen.container(name).role == "init")
        return any(runs[-1].exit_code != 0 for name in inits if (runs := self._runs(name)))

    def _serve_gate(self) -> bool:
        """Whether the pod is now held at its last gate. It is let through any other."""
        gates, watchers = self._copy.gates, self._observer.watchers if self._observer else ()
        if (gate := gates.reached(self._pod)) is None:
            return False
        for watcher in watchers if gate in gates.after else ():
            watcher.after(gates.after[gate])
        for watcher in reversed(watchers) if gate in gates.before else ():
            watcher.before(gates.before[gate])
        if gate != gates.last:
            gates.let_pass(self._pod, gate)
        return gate == gates.last

    def _wait(self, condition: Callable[[], bool], what: str) -> bool:
        """False only after the kubelet has had its turn."""
        reached = False

        def is_over() -> bool:
            nonlocal reached
            reached = condition()
            return reached or self._has_failed_for_good()

        with self._stage.recorder.step(f"wait for {what}"):
            poll(is_over, scaled(self._seconds), 0.2)
            if not reached:
                self._pod.settle()
        return reached

    def reach_last_gate(self) -> bool:
        return self._wait(self._serve_gate, "the init containers to run again")

    def reach_steady_state(self) -> bool:
        def is_back() -> bool:
            if self._observer and self._serve_gate():
                self._observer.at_last_gate()
                self._copy.gates.let_pass(self._pod, str(self._copy.gates.last))
            if self._observer:
                self._observer.while_recovering()
            return not self.lost_others() and self._copy.state.stays()

        return self._wait(is_back, "the pod to recover")

    def lost_others(self) -> list[str]:
        return sorted(f"{each} is no longer Ready" for each in self._ready_others - self._copy.ready_others())

    def story(self, *, restarted_on_purpose: bool) -> Iterator[str]:
        for name in self._names:
            again, role = self._runs(name), self._pod.last_seen.container(name).role
            codes = [run.exit_code for run in again if run.exit_code is not None and run.id not in self._killed]
            failures = [code for code in codes if code]
            ran = f"{name} ran{' again' * (len(self._runs(name, ever=True)) > len(again))}"
            ran += f" ({times(len(again))})" if len(again) > 1 else ""
            if failures:
                later = {0: ", but succeeded later", None: ", and runs again now"}.get(again[-1].exit_code, "")
                yield f"{ran} and FAILED with exit code {failures[-1]}{later}"
                yield from log_tail(self._stage, again)
            elif role == "init":
                has_ended = again and again[-1].exit_code is not None
                yield (
                    f"{ran} and {'succeeded' if has_ended else 'has not ended'}"
                    if again
                    else f"{name} did not run again"
                )
                yield from log_tail(self._stage, again) if again and not has_ended else ()
            elif again and not restarted_on_purpose:
                yield f"{name} was restarted"
        yield from self.lost_others()
