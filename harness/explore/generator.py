"""The endless stream of schedules for a seed. It knows no bug, and no result changes it.

It prefers schedules that put the pod in a state, or a pair of states, that no earlier one has.
"""

import random
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, replace
from itertools import count, pairwise, product
from typing import get_args

from ..verdicts.signatures import Action, FaultKind, Stage
from .schedules import DRAINING, READY, Container, Extra, Fault, Kind, Moment, Policy, RestartRule, Schedule
from .steps import is_possible, script_of

MOST_FAULTS = 3

_CANDIDATES = 30  # of which the one with most that is new is taken
_PAIRS_BEFORE_TRIPLES = 300
_NEWER_FEATURES = 0.25  # the share of later pods that use one
_HELD: tuple[Stage, ...] = ("starting", "running", "exited")


@dataclass(frozen=True)
class Offer:
    """What all the targets can run, and how many faults the user allows."""

    sidecars: bool = True
    proxy: bool = True
    most_faults: int = MOST_FAULTS

    @property
    def init_kinds(self) -> tuple[Kind, ...]:
        return ("init", "sidecar", "probed") if self.sidecars else ("init",)

    def allows(self, schedule: Schedule) -> bool:
        return is_possible(schedule) and (self.proxy or not script_of(schedule).setting.proxy)


def _faults(pod: Schedule) -> Iterator[Fault]:
    """In the order of their moments. Not all of them are possible."""
    places = range(len(pod.containers))
    for moment in (*(Moment(stage, place) for place in places for stage in _HELD), READY, DRAINING):
        for action in get_args(Action):
            aimed = action in ("remove", "kill") or action.startswith("fail-")
            yield from (Fault(action, moment, place) for place in (places if aimed else [None]))


def _surroundings(schedule: Schedule, fault: Fault) -> dict[str, Hashable]:
    """What a kubelet's answer to the fault could depend on. A pod that never restarts has fewer ways to go on."""
    inits = [each for each in schedule.containers if each.kind != "app"]
    place = len(inits) if fault.moment.container is None else fault.moment.container
    before, after = [each.role for each in inits[:place]], [each.role for each in inits[place + 1 :]]
    fails = fault.container is not None and schedule.containers[fault.container].fails_once
    if schedule.policy == "Never":
        return {"fails": fails, "job": schedule.job, "last": not after}
    return {
        "fails": fails,
        "job": schedule.job,
        "policy": schedule.policy,
        "apps": len(schedule.containers) - len(inits),
        "inits before": before.count("init"),
        "sidecar before": "sidecar" in before,
        "sidecar after": "sidecar" in after,
        "probe": any(each.kind == "probed" for each in inits),
    }


def _states(schedule: Schedule) -> set[Hashable]:
    """Each fault in each of its surroundings, and each fault after each other."""
    kinds, found = [schedule.kind_of(fault) for fault in schedule.faults], set[Hashable]()
    for fault, kind in zip(schedule.faults, kinds, strict=True):
        found |= {(kind, schedule.policy == "Never", *each) for each in _surroundings(schedule, fault).items()}
        found |= {(kind.action, schedule.feature_gates)} if schedule.feature_gates else set()
    return found | set(pairwise(kinds)) | {(early[:2], late[:2]) for early, late in pairwise(kinds)}


def _small_pods(offer: Offer) -> Iterator[Schedule]:
    inits = [kinds for size in (1, 2) for kinds in product(offer.init_kinds, repeat=size)]
    for kinds, apps, policy, job in product(inits, (1, 2), get_args(Policy), (False, True)):
        yield Schedule((*map(Container, kinds), *[Container("app")] * apps), policy, job)


def _single_faults(pod: Schedule) -> Iterator[Schedule]:
    return (replace(pod, faults=(fault,)) for fault in _faults(pod))


def _dependent_faults(pod: Schedule) -> Iterator[Schedule]:
    """A call that is to fail may never be made unless a second fault brings it about, so no single fault tries it."""
    for first in (each for each in _single_faults(pod) if is_possible(each, as_start=True) and not is_possible(each)):
        followers = (each for each in _faults(pod) if each.moment == first.faults[0].moment)
        yield from (replace(first, faults=(*first.faults, each)) for each in followers)


def _in_rounds(
    faulted: Callable[[Schedule], Iterator[Schedule]], offer: Offer, chance: random.Random, seen: set[Hashable]
) -> Iterator[Schedule]:
    """Each round has every kind of first fault at every kind of moment, until no small pod brings anything new."""
    by_kind: dict[FaultKind, list[tuple[Schedule, set[Hashable]]]] = defaultdict(list)
    for pod in filter(is_possible, _small_pods(offer)):
        for schedule in filter(offer.allows, faulted(pod)):
            fault = schedule.faults[0]
            failing = tuple(
                replace(each, fails_once=place == fault.container) for place, each in enumerate(pod.containers)
            )
            for each in dict.fromkeys(filter(is_possible, (schedule, replace(schedule, containers=failing)))):
                by_kind[schedule.kind_of(fault)].append((each, _states(each)))
    for candidates in by_kind.values():
        chance.shuffle(candidates)
    while by_kind:
        for kind in chance.sample(list(by_kind), len(by_kind)):
            best, states = max(by_kind[kind], key=lambda pair: (len(pair[1] - seen), -len(pair[0].containers)))
            if states <= seen:
                del by_kind[kind]
            else:
                seen |= states
                yield best


def _random_pod(offer: Offer, chance: random.Random) -> Schedule:
    kinds: list[Kind] = chance.choices(offer.init_kinds, k=chance.randint(1, 3))
    kinds += ["app"] if chance.random() < 0.7 else ["app", "app"]
    containers, extra = [Container(kind, fails_once=chance.random() < 0.15) for kind in kinds], None
    if chance.random() < _NEWER_FEATURES:
        feature, place = chance.choice([*get_args(RestartRule)[1:], *get_args(Extra)]), chance.randrange(len(kinds))
        if feature in get_args(Extra):
            extra = feature
        elif feature == "RestartAllContainers" or containers[place].role != "sidecar":
            containers[place] = replace(containers[place], rule=feature)
    return Schedule(tuple(containers), chance.choice(get_args(Policy)), chance.random() < 0.2, extra)


def _random_schedules(offer: Offer, chance: random.Random, size: int) -> list[Schedule]:
    """Some for one pod. There may be none."""
    pod = _random_pod(offer, chance)
    faults = [each for each in _faults(pod) if is_possible(replace(pod, faults=(each,)), as_start=True)] if size else []
    found = []
    for _ in range(_CANDIDATES if is_possible(pod) else 0):
        chosen = chance.choices(faults, k=size) if size else []
        if size > 1 and chance.random() < 0.5:  # faults that come together are the likelier to interfere
            chosen[1] = chance.choice([each for each in faults if each.moment == chosen[0].moment])
        order = [each.moment for each in faults]
        found.append(replace(pod, faults=tuple(sorted(chosen, key=lambda fault: order.index(fault.moment)))))
    return list(filter(offer.allows, found))


def schedules(seed: int, offer: Offer) -> Iterator[Schedule]:
    """All single faults come first, then pairs, and later triples too."""
    chance, seen = random.Random(seed), set[Hashable]()
    for faulted in (_single_faults, _dependent_faults)[: offer.most_faults]:
        yield from _in_rounds(faulted, offer, chance, seen)
    for number in count():
        size = min(offer.most_faults, 2 if number < _PAIRS_BEFORE_TRIPLES else chance.randint(2, MOST_FAULTS))
        if candidates := _random_schedules(offer, chance, size):
            best = max(candidates, key=lambda each: len(_states(each) - seen))
            seen |= _states(best)
            yield best
