"""Which schedules are simpler than another, and what is still to be run to find the smallest that breaks a rule."""

from collections.abc import Iterator, Mapping
from dataclasses import astuple, replace
from itertools import combinations

from ..verdicts.signatures import Action
from .schedules import DRAINING, READY, Container, Fault, Moment, Schedule
from .steps import is_possible

_PARTS_OF_A_REBOOT: tuple[Action, ...] = ("lose-sandbox", "restart-kubelet")
_DELETION = Fault("delete", READY, None)  # a part of every fault that comes while the pod shuts down


def _simpler_containers(container: Container) -> set[Container]:
    kinds = {container.kind, container.role}
    return {
        Container(kind, fails, rule)
        for kind in kinds
        for fails in {False, container.fails_once}
        for rule in {"", container.rule}
    }


def _simpler_faults(fault: Fault) -> set[Fault]:
    actions = (fault.action, *(_PARTS_OF_A_REBOOT if fault.action == "reboot" else ()))
    found = {Fault(action, moment, fault.container) for action in actions for moment in (fault.moment, READY)}
    return found | ({_DELETION} if fault.moment == DRAINING else set())


def _keeping(schedule: Schedule, places: tuple[int, ...]) -> Schedule:
    """A fault goes with the container that it hits, and moves on if only its moment has gone."""
    new: dict[int | None, int | None] = {None: None} | {old: place for place, old in enumerate(places)}
    faults = tuple(
        Fault(fault.action, Moment(stage, new[held]) if held in new else READY, new[fault.container])
        if fault.container in new
        else _DELETION
        for fault in schedule.faults
        for stage, held in [fault.moment]
        if fault.container in new or fault.moment == DRAINING
    )
    return replace(schedule, containers=tuple(schedule.containers[place] for place in places), faults=faults)


def _one_step_simpler(schedule: Schedule) -> Iterator[Schedule]:
    faults, containers = schedule.faults, schedule.containers
    for place, fault in enumerate(faults):
        for others in ((), *((each,) for each in _simpler_faults(fault))):
            yield replace(schedule, faults=(*faults[:place], *others, *faults[place + 1 :]))
    for places in combinations(range(len(containers)), len(containers) - 1):
        if {containers[place].kind == "app" for place in places} == {True, False}:
            yield _keeping(schedule, places)
    for place, container in enumerate(containers):
        for other in _simpler_containers(container):
            yield replace(schedule, containers=(*containers[:place], other, *containers[place + 1 :]))
    yield replace(schedule, job=False)
    yield replace(schedule, job=False, policy="Always")
    yield replace(schedule, extra=None)


def reductions(schedule: Schedule) -> list[Schedule]:
    found = set(filter(is_possible, _one_step_simpler(schedule))) - {schedule}
    return sorted(found, key=lambda each: repr(astuple(each)))


def contains(big: Schedule, small: Schedule) -> bool:
    """Whether reductions can lead from one to the other."""
    if small.policy not in ("Always", big.policy) or small.job > big.job or small.extra not in (None, big.extra):
        return False
    for places in combinations(range(len(big.containers)), len(small.containers)):
        part = _keeping(big, places)
        if all(own in _simpler_containers(other) for own, other in zip(small.containers, part.containers, strict=True)):
            for faults in combinations(part.faults, len(small.faults)):
                if all(own in _simpler_faults(other) for own, other in zip(small.faults, faults, strict=True)):
                    return True
    return False


def smallest(broken: Mapping[Schedule, frozenset[str]]) -> Iterator[tuple[str, Schedule]]:
    """For each rule, the schedules that broke it and contain no other that did."""
    for rule in sorted(set().union(*broken.values())):
        hits = [schedule for schedule, rules in broken.items() if rule in rules]
        yield from ((rule, hit) for hit in hits if not any(other != hit and contains(hit, other) for other in hits))
