"""What must hold of every pod in every case, as pure functions over a history.

A history has gaps, since a container can come and go between two looks at the runtime. A gap is never
a violation. Executions are compared by the node's clock alone, and only within one sandbox.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby, pairwise, permutations
from typing import NamedTuple

from ..history import Execution, History
from .judging import Check


class _Run(NamedTuple):
    container: str
    position: int
    start: float
    end: float  # the least that is certain
    may_have_succeeded: bool


class _Sandbox(NamedTuple):
    pod: str
    inits: list[_Run]  # plain ones: sidecars are meant to run beside others
    apps: list[_Run]
    required: dict[str, int]  # the positions of the plain inits of which no execution was missed
    fresh_starts: int  # how often the pod's own rules asked for all its containers to start again


def _run(execution: Execution) -> _Run:
    missed, start = execution.finished is None and execution.removed, execution.started or 0
    end = start if missed else execution.finished or math.inf
    return _Run(execution.container, execution.position, start, end, missed or execution.exit_code == 0)


def _sandboxes(history: History) -> Iterator[_Sandbox]:
    started = [run for run in history.executions if run.started]
    known = {"", *(run.id for run in started)}
    for pod, sandbox in dict.fromkeys((run.pod, run.sandbox) for run in started):
        reported = (pair for state in history.states if state.pod == pod for pair in enumerate(state.containers))
        shown = [(position, status) for position, status in reported if status.role == "init"]
        gaps = {status.name for _, status in shown if status.id not in known and status.exit_code == 0}
        own = [run for run in started if (run.pod, run.sandbox) == (pod, sandbox)]
        inits, apps = ([_run(run) for run in own if run.role == role] for role in ("init", "app"))
        required = {init.name: position for position, init in shown if init.name not in gaps}
        yield _Sandbox(pod, inits, apps, required, max(sum(run.restarts_all for run in own), _announced(history, pod)))


def _announced(history: History, pod: str) -> int:
    """The kubelet removes the container that asked for a fresh start, perhaps unseen, but sets a condition first."""
    flags = (state.conditions.get("AllContainersRestarting", False) for state in history.states if state.pod == pod)
    return sum(restarting for restarting, _ in groupby(flags))


def _unfinished_before(run: _Run, sandbox: _Sandbox) -> list[str]:
    done = {each.container for each in sandbox.inits if each.may_have_succeeded and each.end <= run.start}
    return [name for name, position in sandbox.required.items() if position < run.position and name not in done]


def _overlaps(sandbox: _Sandbox) -> Iterator[str]:
    for early, late in permutations(sandbox.inits, 2):
        if early.start <= late.start < early.end:
            yield f"{late.container} started while {early.container} was running"


def _disorder(sandbox: _Sandbox) -> Iterator[str]:
    steps = pairwise(sorted(sandbox.inits, key=lambda run: (run.start, run.position)))
    steps_back = [(early, late) for early, late in steps if early.position > late.position]
    for early, late in steps_back[sandbox.fresh_starts :]:
        yield f"{late.container} started after {early.container}, which comes later"
    for run in sandbox.inits:
        for name in _unfinished_before(run, sandbox):
            yield f"{run.container} started before {name} had succeeded"


def _inits_beside_apps(sandbox: _Sandbox) -> Iterator[str]:
    for init in sandbox.inits:
        for app in (each for each in sandbox.apps if each.start < init.start < each.end):
            yield f"{init.container} started while {app.container} was running"


def _early_apps(sandbox: _Sandbox) -> Iterator[str]:
    for app in sandbox.apps:
        busy = [each.container for each in sandbox.inits if each.start < app.start < each.end]
        for name in (*_unfinished_before(app, sandbox), *busy):
            yield f"{app.container} started before {name} had succeeded"


def _revivals(history: History) -> Iterator[str]:
    ended: dict[str, str] = {}
    for state in history.states:
        pod, phase = state.pod, state.phase
        if ended.get(pod, phase) != phase:
            yield f"pod {pod} went from {ended[pod]} to {phase}"
        if state.deleted:  # a StatefulSet gives the name to a new pod
            ended.pop(pod, None)
        elif phase in ("Succeeded", "Failed"):
            ended.setdefault(pod, phase)


_WITHIN_A_SANDBOX: dict[str, Callable[[_Sandbox], Iterator[str]]] = {
    "inits-one-at-a-time": _overlaps,
    "inits-in-order": _disorder,
    "no-init-beside-app": _inits_beside_apps,
    "no-app-before-init": _early_apps,
}
_OF_THE_PHASE = "terminal-phase-is-final"

NAMES = (*_WITHIN_A_SANDBOX, _OF_THE_PHASE)


def violations(history: History) -> Sequence[Check]:
    """A failed check for each invariant that does not hold, which tells of its first violation."""
    sandboxes = list(_sandboxes(history))
    found = {
        name: next((f"in pod {each.pod}, {text}" for each in sandboxes for text in find(each)), None)
        for name, find in _WITHIN_A_SANDBOX.items()
    }
    found[_OF_THE_PHASE] = next(_revivals(history), None)
    return [Check(name=name, passed=False, detail=text) for name, text in found.items() if text]
