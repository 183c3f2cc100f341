"""Turn a schedule into calls of the fixtures. The search makes these calls, and a finding's case prints them.

The pod waits at each init container, and at each sidecar's startup probe, until a file appears. So it can be
held at a moment for as long as a fault needs, and nothing depends on sleeping.
"""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Literal, NamedTuple

from ..errors import StagingError
from ..verdicts.rules import RULES
from .pods import DRAINS, GO, gate
from .schedules import READY, Fault, Moment, Schedule

# The rules that are checked while the pod is still held after its last fault.
_WHILE_HELD = ("sidecars-run-beside-apps", "status-matches-runtime")
_MOVES_ON = "pod-moves-on"
# A container's fourth restart comes after 40 s, which is later than the usual deadline for a hang.
_LONG_BACK_OFF = {"within": 60}
_MOST_OUTAGES = 2

_STAGE_ORDER = ("starting", "running", "exited", "ready", "draining")
_OUTAGES: dict[str, Literal["restart_kubelet", "restart_runtime", "reboot"]] = {
    "restart-kubelet": "restart_kubelet",
    "restart-runtime": "restart_runtime",
    "reboot": "reboot",
}


class Variable(str):
    """An argument that names a variable of the case."""


POD, MANIFEST = Variable("pod"), Variable("MANIFEST")


class Call:
    def __init__(self, function: str, *arguments: str, into: str = "", **keywords: int | bool) -> None:
        self.function, self.arguments, self.into, self.keywords = function, arguments, into, keywords

    def make(self, variables: dict[str, Any]) -> None:
        name, _, method = self.function.partition(".")
        function = getattr(variables[name], method) if method else variables[name]
        arguments = (variables[each] if isinstance(each, Variable) else each for each in self.arguments)
        variables[self.into or "_"] = function(*arguments, **self.keywords)

    def __str__(self) -> str:
        arguments = [each if isinstance(each, Variable) else json.dumps(each) for each in self.arguments]
        arguments += [f"{name}={value}" for name, value in self.keywords.items()]
        return f"{self.into}{' = ' * bool(self.into)}{self.function}({', '.join(arguments)})"


@dataclass(frozen=True)
class Outage:
    """A fault on the whole node, which many pods can share. `body` runs while the kubelet is down."""

    method: Literal["restart_kubelet", "restart_runtime", "reboot"]
    body: list[Call]


Step = Call | Outage


class Setting(NamedTuple):
    """What schedules must have in common to share a node."""

    outages: tuple[str, ...]
    proxy: bool
    feature_gates: tuple[str, ...]


@dataclass(frozen=True)
class Script:
    faults: Sequence[Step]  # from creating the pod to its last fault
    releases: Sequence[Call]  # of the faults that would otherwise go on
    setting: Setting
    deadline: dict[str, int]

    def checks(self, rules: Sequence[str] = tuple(RULES)) -> list[Call]:
        def check(rule: str) -> Call:
            return Call("expect.rule", rule, POD, into="", **(self.deadline if RULES[rule].eventual else {}))

        later = dict.fromkeys((_MOVES_ON, *rules)) if set(rules) - set(_WHILE_HELD) else {}
        go = [*self.releases, Call("pod.touch", GO, if_alive=True)] if later else []
        held = [rule for rule in _WHILE_HELD if rule in rules]
        return [*map(check, held), *go, *(check(rule) for rule in later if rule not in _WHILE_HELD)]


class _Impossible(Exception):
    """A fault could not take effect where the schedule puts it."""


def _require(condition: object) -> None:
    if not condition:
        raise _Impossible


class _Writer:
    """Follows what a correct kubelet would do with the pod, to know what must be waited for."""

    def __init__(self, schedule: Schedule) -> None:
        self._schedule, self._containers, self._names = schedule, schedule.containers, schedule.names
        self._rules: list[Call] = []  # for the proxy, before the pod exists
        self._steps: list[Step] = []
        self._releases: list[Call] = []
        self._at: Moment | None = None
        self._disturbed = False  # since the pod reached the moment
        # The containers to wait for on the way to a later moment.
        self._ahead = {place for place, each in enumerate(self._containers) if each.role != "app"}
        self._removed: set[int] = set()
        self._awaited: set[str] = set()  # actions of which one must follow, or a CRI call would never come
        self._last = self._ends = self._deleted = self._app_stop_fails = False

    def _rank(self, moment: Moment) -> tuple[int, int]:
        return len(self._containers) if moment.container is None else moment.container, _STAGE_ORDER.index(moment.stage)

    def _wait_running(self, place: int) -> None:
        if self._containers[place].fails_once:
            self._steps.append(Call("pod.wait_for_runs", self._names[place], count=2))
        self._steps.append(Call("node.wait_running", POD, self._names[place]))

    def _proxy_rule(self, action: str, call: str, place: int) -> str:
        variable = f"{self._names[place]}_start" if call == "StartContainer" else f"{self._names[place]}_create"
        self._rules.append(Call(f"proxy.{action}", call, self._names[place], into=variable, times=1))
        return variable

    def _reach(self, moment: Moment) -> None:
        stage, place = moment
        if moment == self._at and not self._disturbed:
            return
        lasting = stage in ("running", "ready")
        _require(self._at is None or self._rank(moment) > self._rank(self._at) or (moment == self._at and lasting))
        for earlier in sorted(each for each in self._ahead if place is None or each < place):
            self._wait_running(earlier)
            self._steps += [Call("pod.touch", gate(self._names[earlier]))] * self._containers[earlier].gated
            self._ahead.remove(earlier)
        if place is None:
            for app in (each for each, container in enumerate(self._containers) if container.kind == "app"):
                self._wait_running(app)
        elif stage != "starting":
            _require(self._containers[place].kind == "init" or (stage == "running" and self._containers[place].gated))
            self._wait_running(place)
        if stage == "exited" and place is not None:
            name = self._names[place]
            body = [Call("pod.touch", gate(name)), Call("node.wait_exited", POD, name)]
            self._steps.append(Outage("restart_kubelet", body))
            self._ahead.discard(place)
        self._at, self._disturbed = moment, False
        if stage == "draining":
            self._delete()

    def _add(self, call: Call) -> None:
        outage = self._steps[-1] if self._at and self._at.stage == "exited" else None
        (outage.body if isinstance(outage, Outage) else self._steps).append(call)

    def _delete(self) -> None:
        _require(not (self._schedule.job or self._deleted))
        self._add(Call("pod.delete"))
        self._deleted = True
        self._awaited.discard("delete")
        if self._at == READY and self._app_stop_fails:  # the app may never hear of it
            self._steps.append(Call("stop.wait_hit"))
        elif self._at and self._at.container is None:
            self._steps.append(Call("pod.wait_for_line", DRAINS))

    def _remove(self, moment: Moment, place: int) -> None:
        done = self._rank(Moment("exited", place)) <= self._rank(moment)
        _require(self._containers[place].kind == "init" and done and place not in self._removed)
        self._removed.add(place)
        self._add(Call("node.remove_container", POD, self._names[place]))

    def _kill(self, moment: Moment, place: int) -> None:
        victim = self._containers[place]
        has_started = self._rank(Moment("running", place)) <= self._rank(moment)
        _require(moment == ("running", place) if victim.kind == "init" else has_started)
        _require(victim.kind != "app" or moment.container is None)
        self._add(Call("node.kill_container", POD, self._names[place]))
        self._ahead |= {place} if victim.role != "app" else set()
        self._disturbed = True
        self._ends |= self._schedule.policy == "Never" and victim.role != "sidecar" and not victim.rule
        self._last |= victim.rule == "RestartAllContainers"

    def _lose_sandbox(self) -> None:
        self._ahead = {place for place, each in enumerate(self._containers) if each.role != "app"}
        self._removed.clear()
        self._awaited.discard("lose-sandbox")
        self._disturbed = True
        self._ends |= self._schedule.policy == "Never"

    def _fail(self, call: str, moment: Moment, place: int) -> None:
        name = self._names[place]
        if call in ("CreateContainer", "StartContainer"):
            _require(moment == ("starting", place))
            self._steps.append(Call(f"{self._proxy_rule('fail', call, place)}.wait_hit"))
            return
        _require(moment.stage == "ready" and not self._awaited)
        if call == "StopContainer":
            _require(self._containers[place].kind != "init")
            self._steps.append(Call("proxy.fail", call, name, into="stop", times=1))
            self._awaited.add("delete")
            self._app_stop_fails = self._containers[place].kind == "app"
        else:
            _require(self._containers[place].kind == "init" and self._schedule.policy != "Never" and not self._releases)
            _require(place not in self._removed)
            self._steps.append(Call("proxy.fail", call, name, into="removal"))
            self._releases.append(Call("removal.release"))
            self._removed.add(place)
            self._awaited.add("lose-sandbox")

    def _inject(self, fault: Fault) -> None:
        action, moment, place = fault.action, fault.moment, fault.container
        if action in ("lose-sandbox", "reboot"):
            self._lose_sandbox()
        if action == "delete":
            self._delete()
        elif action == "lose-sandbox":
            self._add(Call("node.stop_sandbox", POD))
        elif action in _OUTAGES and moment.stage == "exited":
            _require(action == "restart-kubelet" and [each.moment for each in self._schedule.faults].count(moment) == 1)
        elif action in _OUTAGES:
            self._steps.append(Outage(_OUTAGES[action], []))
        elif place is not None and action.startswith("fail-"):
            self._fail(action.removeprefix("fail-"), moment, place)
        elif place is not None and action in ("kill", "remove"):
            (self._kill if action == "kill" else self._remove)(moment, place)
        else:
            raise StagingError(f"The fault {action} cannot be injected as it is given: {fault}.")

    def _write(self, fault: Fault) -> None:
        stage, place = fault.moment
        _require(not (self._last or self._ends or self._deleted))
        self._reach(fault.moment)
        held = None
        if stage == "starting" and place is not None and not fault.action.startswith("fail-"):
            held = self._proxy_rule("hold", "StartContainer", place)
            self._steps.append(Call(f"{held}.wait_hit"))
        self._inject(fault)
        self._steps += [Call(f"{held}.release")] if held else []
        self._disturbed |= stage == "starting"

    def script(self, *, as_start: bool = False) -> Script:
        schedule = self._schedule
        _require(not (schedule.job and schedule.policy == "Always"))
        _require(schedule.extra != "env-file" or self._containers[0].kind == "init")
        for each in self._containers:
            _require(
                not each.fails_once or schedule.policy != "Never" or each.role == "sidecar" or each.rule == "Restart"
            )
        for fault in schedule.faults:
            self._write(fault)
        if not schedule.faults:
            self._wait_running(0)
        outages = tuple(each.method for each in self._steps if isinstance(each, Outage))
        _require((as_start or not self._awaited) and len(outages) <= _MOST_OUTAGES)
        proxy = bool(self._rules) or any(fault.action.startswith("fail-") for fault in schedule.faults)
        create = [Call("apply", MANIFEST, into="job"), Call("job.wait_pod", into="pod")]
        steps = [*self._rules, *(create if schedule.job else [Call("apply", MANIFEST, into="pod")]), *self._steps]
        steps += [] if self._ends or self._deleted else [Call("pod.settle")]
        restarts = len(schedule.faults) + any(each.fails_once for each in self._containers)
        setting = Setting(outages, proxy, schedule.feature_gates)
        return Script(steps, self._releases, setting, _LONG_BACK_OFF if restarts > 3 else {})


def is_possible(schedule: Schedule, *, as_start: bool = False) -> bool:
    """`as_start` allows a fault that takes effect only if another follows."""
    try:
        _Writer(schedule).script(as_start=as_start)
    except _Impossible:
        return False
    return True


@lru_cache(maxsize=4096)
def script_of(schedule: Schedule) -> Script:
    return _Writer(schedule).script()
