"""From a history to what a picture shows: for each pod its phases, and for each container a lane of executions."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import NamedTuple

from ..history import Execution, History, Note, PodState
from ..kube.manifests import CANARY


@dataclass
class Run:
    start: float
    end: float
    exit_code: int | None
    running: bool  # when the case ended
    again: bool = False  # of an init container that had succeeded in this pod and sandbox already
    oom_killed: bool = False


class Lane(NamedTuple):
    name: str
    role: str
    runs: list[Run]


class Span(NamedTuple):
    start: float
    end: float
    text: str


class PodLanes(NamedTuple):
    name: str
    phases: list[Span]
    statuses: list[Span]
    lanes: list[Lane]


class Chart(NamedTuple):
    start: float
    end: float
    pods: list[PodLanes]
    faults: list[Note]
    from_runtime: bool

    @property
    def zero(self) -> float:
        """Where its time axis says 0."""
        return self.faults[0].time if self.faults else self.start


def _spans(moments: Sequence[tuple[float, str]], end: float) -> list[Span]:
    firsts = [next(group) for _, group in groupby(moments, key=lambda moment: moment[1])]
    ends = [*(time for time, _ in firsts[1:]), end]
    return [Span(time, until, text) for (time, text), until in zip(firsts, ends, strict=False)]


def _reported(states: Iterable[PodState]) -> dict[str, Execution]:
    """Executions as the pod's statuses tell of them: late, and without those that fell between two."""
    found: dict[str, Execution] = {}
    for state in states:
        for status in state.containers:
            if status.id and (status.state in ("running", "terminated") or status.reason == "CrashLoopBackOff"):
                run = Execution(status.id, state.pod, status.name, status.role, started=state.time)
                run = found.setdefault(status.id, run)
                if status.state != "running" and run.finished is None:
                    found[status.id] = replace(run, finished=state.time, exit_code=status.exit_code)
    return found


def _runs(executions: Sequence[Execution], deletions: Sequence[float], end: float, oom_killed: set[str]) -> list[Run]:
    """An execution whose end nobody saw lasted at most until its successor began or its pod went."""
    started = sorted(((each.started, each) for each in executions if each.started), key=lambda pair: pair[0])
    runs, succeeded, sandbox = [], None, ""
    for number, (start, each) in enumerate(started, 1):
        limits = [*(time for time, _ in started[number : number + 1]), *(time for time in deletions if time >= start)]
        until = each.finished or min(limits, default=end)
        again = succeeded is not None and not any(succeeded <= time <= start for time in deletions)
        anew = bool(sandbox and each.sandbox) and each.sandbox != sandbox  # as after a reboot, when init must run
        running = not (each.finished or each.removed or limits)
        runs.append(Run(start, max(start, until), each.exit_code, running, again and not anew, each.id in oom_killed))
        if each.role == "init" and each.exit_code == 0:
            succeeded, sandbox = start, each.sandbox
    return runs


def _pod(name: str, history: History) -> PodLanes:
    states = sorted((state for state in history.states if state.pod == name), key=lambda state: state.time)
    executions = _reported(states)
    for run in (run for run in history.executions if run.pod == name):
        told = None if run.finished else executions.get(run.id)
        executions[run.id] = replace(run, finished=told.finished, exit_code=told.exit_code) if told else run
    roles = {status.name: status.role for state in states for status in state.containers}
    roles |= {run.container: run.role for run in executions.values()}
    deletions = [state.time for state in states if state.deleted]
    oom_killed = {status.id for state in states for status in state.containers if status.reason == "OOMKilled"}
    lanes = []
    for lane, role in roles.items():
        own = [run for run in executions.values() if run.container == lane]
        lanes.append(Lane(lane, role, _runs(own, deletions, history.ended, oom_killed)))
    phases = [(state.time, "Deleted" if state.deleted else state.phase) for state in states]
    statuses = [(state.time, state.status) for state in states]
    return PodLanes(name, _spans(phases, history.ended), _spans(statuses, history.ended), lanes)


def chart(history: History) -> Chart | None:
    """`None` if the history has no pod."""
    names = dict.fromkeys(state.pod for state in history.states if not state.pod.startswith(CANARY))
    if not (pods := [_pod(name, history) for name in names]):
        return None
    faults = sorted((fault for fault in history.faults if not fault.pod.startswith(CANARY)), key=lambda f: f.time)
    times = [history.ended, *(fault.time for fault in faults), *(pod.phases[0].start for pod in pods)]
    times += [time for pod in pods for lane in pod.lanes for run in lane.runs for time in (run.start, run.end)]
    return Chart(min(times), max(times), pods, faults, bool(history.executions))
