"""What a search knows so far, and what it should run next. No I/O here."""

from collections.abc import Collection, Iterator, Sequence
from itertools import islice

from .batch import Broken
from .schedules import Schedule
from .shrinking import reductions, smallest
from .steps import Setting, script_of

# How far ahead in the stream a batch may look for schedules that can share its node.
_WINDOW = 300


def _setting(schedule: Schedule) -> Setting:
    return script_of(schedule).setting


class Agenda:
    def __init__(self, stream: Iterator[Schedule], targets: Sequence[str]) -> None:
        self._stream, self._waiting = stream, list[Schedule]()
        self._taken: set[Schedule] = set()  # given out, whether or not the result is in
        self._results: dict[str, dict[Schedule, frozenset[str]]] = {target: {} for target in targets}
        self._lacking: set[tuple[str, ...]] = set()
        self._tried_alone: set[tuple[str, Schedule]] = set()
        self.suspects: dict[tuple[str, Schedule], str] = {}  # by rule and schedule, a target on which it broke

    def _lacks(self, schedule: Schedule) -> bool:
        return any(set(gates) <= set(schedule.feature_gates) for gates in self._lacking)

    def batch(self, size: int, *, searching: bool, shrinking: bool) -> tuple[list[Schedule], list[Schedule]]:
        """Schedules that can share a node: those that shrink a suspect, and those from the stream."""
        wanted = (each for _, suspect in self.suspects for each in reductions(suspect) if shrinking)
        simpler = [each for each in dict.fromkeys(wanted) if each not in self._taken]
        if searching:
            self._waiting += islice(self._stream, _WINDOW - len(self._waiting))
            self._waiting = [each for each in self._waiting if not self._lacks(each)]
        several = [len(each.faults) > 1 for each in self._waiting]
        fresh = [place for place, more in enumerate(several) if searching and more == several[0]]
        if not (simpler or fresh):
            return [], []
        setting = _setting(simpler[0] if simpler else self._waiting[0])
        simpler = [each for each in simpler if _setting(each) == setting][:size]
        places = [place for place in fresh if _setting(self._waiting[place]) == setting][: size - len(simpler)]
        new = [self._waiting.pop(place) for place in reversed(places)][::-1]
        self._taken |= {*simpler, *new}
        return simpler, new

    def lack(self, feature_gates: Collection[str]) -> None:
        self._lacking.add(tuple(feature_gates))

    def learn(self, target: str, results: dict[Schedule, Broken]) -> None:
        for schedule, broken in results.items():
            self._results[target].setdefault(schedule, frozenset() if isinstance(broken, str) else broken)
        self._review()

    def refute(self, target: str, rule: str, schedule: Schedule) -> None:
        """It did not show alone, so the larger schedules that broke the rule are suspects again."""
        self._results[target][schedule] = self._results[target].get(schedule, frozenset()) - {rule}
        self._review()

    def _review(self) -> None:
        found = {pair: target for target, results in self._results.items() for pair in smallest(results)}
        self.suspects = {pair: target for pair, target in found.items() if pair not in self._tried_alone}

    def is_smallest(self, schedule: Schedule) -> bool:
        return all(each in results for results in self._results.values() for each in reductions(schedule))

    def to_confirm(self, *, hurry: bool) -> tuple[str, Schedule] | None:
        pair = next((pair for pair in self.suspects if hurry or self.is_smallest(pair[1])), None)
        if pair:
            self._tried_alone.add(pair)
            del self.suspects[pair]
        return pair
