"""Run many schedules at once on one node. They advance together from one outage of the node to the next."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from types import SimpleNamespace
from typing import Any

from ..engine.expectations import Expect
from ..engine.stage import Stage
from ..errors import StagingError
from ..verdicts.judging import Check
from .pods import manifest_of
from .schedules import Schedule
from .steps import MANIFEST, Call, Outage, Step, script_of

# These all say that a container started when it should not have, so one history tends to break several.
# The first that it breaks says most.
_ABOUT_STARTS = (
    "no-init-beside-app",
    "no-app-before-init",
    "inits-in-order",
    "inits-one-at-a-time",
    "init-not-repeated",
    "never-pod-starts-once",
)

Broken = frozenset[str] | str  # the rules that a schedule broke, or why it could not be judged


def broken_rules(checks: Sequence[Check]) -> frozenset[str]:
    failed = {check.name for check in checks if not check.passed}
    return frozenset(failed - set([rule for rule in _ABOUT_STARTS if rule in failed][1:]))


class _Member:
    def __init__(self, stage: Stage, schedule: Schedule, name: str, steps: Sequence[Step], expect: Expect) -> None:
        self._stage = stage
        self._steps, self._name, self._expect, self.mishap = list(steps), name, expect, ""
        self._variables: dict[str, Any] = {"apply": stage.apply, "node": stage.node, "expect": expect}
        self._variables[MANIFEST] = manifest_of(schedule, name)
        self._proxy = stage.node.cri_proxy() if script_of(schedule).setting.proxy else None
        if self._proxy:
            own = {method: partial(getattr(self._proxy, method), pod=name) for method in ("fail", "hold")}
            self._variables["proxy"] = SimpleNamespace(**own)

    def _attempt(self, action: Callable[[], object]) -> None:
        try:
            if not self.mishap:
                action()
        except StagingError as error:
            self.mishap = str(error)

    def up_to_outage(self) -> None:
        while self._steps and isinstance(self._steps[0], Call):
            self._attempt(partial(self._steps[0].make, self._variables))
            del self._steps[0]

    def during_outage(self) -> None:
        outage = self._steps.pop(0)
        assert isinstance(outage, Outage)
        for call in outage.body:
            self._attempt(partial(call.make, self._variables))

    def result(self) -> Broken:
        if self._proxy:
            self._attempt(partial(self._proxy.require_every_rule_hit, self._name))
        if broken := broken_rules(self._expect.checks):
            self._attempt(self._stage.require_node_stayed_ready)
        return self.mishap or broken


def _advance(stage: Stage, members: Sequence[_Member], outages: Sequence[str]) -> None:
    with ThreadPoolExecutor(len(members)) as threads:
        for method in outages:
            list(threads.map(_Member.up_to_outage, members))
            if method == "restart_kubelet":
                with stage.node.kubelet_down():
                    list(threads.map(_Member.during_outage, members))
            else:
                getattr(stage.node, method)()
                list(map(_Member.during_outage, members))
        list(threads.map(_Member.up_to_outage, members))


def run_together(stage: Stage, schedules: Sequence[Schedule]) -> list[Broken]:
    """The schedules have the same setting. If the node has a mishap, this raises, and none of them counts."""
    members = []
    for number, schedule in enumerate(schedules):
        script = script_of(schedule)
        steps = [*script.faults, *script.checks()]
        members.append(_Member(stage, schedule, f"schedule-{number:03}", steps, Expect(stage.namespace)))
    _advance(stage, members, script_of(schedules[0]).setting.outages)
    stage.require_alive()
    return [member.result() for member in members]


def run_alone(schedule: Schedule, rule: str, name: str, stage: Stage) -> None:
    """The scenario that makes the very calls of the finding's case."""
    script = script_of(schedule)
    member = _Member(stage, schedule, name, [*script.faults, *script.checks([rule])], stage.expect)
    _advance(stage, [member], script.setting.outages)
    if member.mishap:
        raise StagingError(member.mishap)
