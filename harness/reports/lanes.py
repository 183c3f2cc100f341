"""From a stored timeline to what ran when: for each pod its phases, and for each container its executions."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Annotated, Literal, NamedTuple

from pydantic import BaseModel, Field, ValidationError

from .evidence import Evidence

# A timeline of a quarter of an hour with a crash loop takes a tenth of this.
_MAX_BYTES = 2_000_000
_HARNESS_PODS = "initlab-canary-"

_Time = Annotated[float, Field(ge=0, lt=1e11)]


class _Status(BaseModel):
    name: str
    role: str
    state: str = ""
    reason: str = ""
    exit_code: int | None = None
    id: str = ""


class Event(BaseModel):
    time: _Time
    kind: str
    pod: str = ""
    container: str = ""
    text: str = ""
    phase: str = ""
    status: str = ""
    containers: list[_Status] = []


class _Execution(BaseModel):
    id: str
    pod: str
    container: str
    role: str
    sandbox: str = ""
    removed: bool = False
    started: _Time | None = None
    finished: _Time | None = None
    exit_code: int | None = None


class _Timeline(BaseModel):
    format: Literal[1]
    ended: _Time
    events: list[Event]
    executions: list[_Execution] = []


@dataclass
class Run:
    start: float
    end: float
    exit_code: int | None
    running: bool  # when the case ended
    again: bool = False  # of an init container that had succeeded in this pod and sandbox already


class Lane(NamedTuple):
    name: str
    role: str
    runs: list[Run]


class Span(NamedTuple):
    start: float
    end: float
    text: str


class PodHistory(NamedTuple):
    name: str
    phases: list[Span]
    statuses: list[Span]
    lanes: list[Lane]


class History(NamedTuple):
    start: float
    end: float
    pods: list[PodHistory]
    faults: list[Event]
    from_runtime: bool


def _spans(moments: Sequence[tuple[float, str]], end: float) -> list[Span]:
    firsts = [next(group) for _, group in groupby(moments, key=lambda moment: moment[1])]
    ends = [*(time for time, _ in firsts[1:]), end]
    return [Span(time, until, text) for (time, text), until in zip(firsts, ends, strict=False)]


def _reported(pod: str, events: Sequence[Event]) -> Iterator[_Execution]:
    """Executions as the pod's statuses tell of them: late, and without those that fell between two."""
    found: dict[str, _Execution] = {}
    for event in events:
        for each in event.containers:
            if each.id and (each.state in ("running", "terminated") or each.reason == "CrashLoopBackOff"):
                run = _Execution(id=each.id, pod=pod, container=each.name, role=each.role, started=event.time)
                run = found.setdefault(each.id, run)
                if each.state != "running" and run.finished is None:
                    run.finished, run.exit_code = event.time, each.exit_code
    yield from found.values()


def _runs(executions: Sequence[_Execution], deletions: Sequence[float], end: float) -> list[Run]:
    """An execution whose end nobody saw lasted at most until its successor began or its pod went."""
    started = sorted(((each.started, each) for each in executions if each.started), key=lambda pair: pair[0])
    runs, succeeded, sandbox = [], None, ""
    for number, (start, each) in enumerate(started, 1):
        limits = [*(time for time, _ in started[number : number + 1]), *(time for time in deletions if time >= start)]
        until = each.finished or min(limits, default=end)
        again = succeeded is not None and not any(succeeded <= time <= start for time in deletions)
        anew = bool(sandbox and each.sandbox) and each.sandbox != sandbox  # as after a reboot, when init must run
        running = not (each.finished or each.removed or limits)
        runs.append(Run(start, max(start, until), each.exit_code, running, again and not anew))
        if each.role == "init" and each.exit_code == 0:
            succeeded, sandbox = start, each.sandbox
    return runs


def _pod(name: str, timeline: _Timeline) -> PodHistory:
    events = sorted((e for e in timeline.events if e.kind == "status" and e.pod == name), key=lambda e: e.time)
    executions = {each.id: each for each in _reported(name, events)}
    for each in (each for each in timeline.executions if each.pod == name):
        told = executions.get(each.id)
        ending = {"finished": told.finished, "exit_code": told.exit_code} if told and not each.finished else {}
        executions[each.id] = each.model_copy(update=ending)
    roles = {each.name: each.role for event in events for each in event.containers}
    roles |= {each.container: each.role for each in executions.values()}
    deletions = [event.time for event in events if event.status == "Deleted"]
    lanes = [
        Lane(lane, role, _runs([e for e in executions.values() if e.container == lane], deletions, timeline.ended))
        for lane, role in roles.items()
    ]
    phases = [(event.time, "Deleted" if event.status == "Deleted" else event.phase) for event in events]
    statuses = [(event.time, event.status) for event in events]
    return PodHistory(name, _spans(phases, timeline.ended), _spans(statuses, timeline.ended), lanes)


def history(evidence: Evidence) -> History | None:
    """`None` if there is no timeline that this release can read, or no pod in it."""
    stored = evidence.tail("timeline.json", _MAX_BYTES)
    try:
        timeline = _Timeline.model_validate_json(stored.text if stored else "")
    except ValidationError:
        return None
    events = [event for event in timeline.events if not event.pod.startswith(_HARNESS_PODS)]
    pods = [_pod(name, timeline) for name in dict.fromkeys(e.pod for e in events if e.kind == "status")]
    if not pods:
        return None
    faults = sorted((event for event in events if event.kind == "fault"), key=lambda event: event.time)
    times = [timeline.ended, *(fault.time for fault in faults), *(pod.phases[0].start for pod in pods)]
    times += [time for pod in pods for lane in pod.lanes for run in lane.runs for time in (run.start, run.end)]
    return History(min(times), max(times), pods, faults, bool(timeline.executions))
