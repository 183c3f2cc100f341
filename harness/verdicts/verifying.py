"""Whether a candidate kubelet fixes a bug. It goes by what was seen, never by verdicts or version numbers."""

from dataclasses import dataclass, field

from ..answers import Answer, combined
from .known_bugs import Bug, Signs
from .results import Results, Tally

UNLISTED = "what-fails-on-stock"


@dataclass
class Verification:
    shown: list[str] = field(default_factory=list)  # bugs that showed on the stock kubelet
    gone: list[str] = field(default_factory=list)
    remaining: dict[str, list[str]] = field(default_factory=dict)  # bug: the cases in which it still shows
    worse: dict[str, list[str]] = field(default_factory=dict)  # case: the checks that only the candidate fails
    undecided: list[str] = field(default_factory=list)  # cases that one side, or both, could not set up
    compared: int = 0
    answers: tuple[bool | None, bool | None, bool | None] = (None, None, None)  # showed, gone, worse

    @property
    def answer(self) -> Answer:
        showed, gone, worse = self.answers
        meanings = {True: Answer.HOLDS, False: Answer.BROKEN, None: Answer.NOT_SHOWN}
        return combined(meanings[showed], meanings[gone], meanings[None if worse is None else not worse])


def _failures(tally: Tally | None) -> list[set[str]]:
    """The failed checks of each attempt that says something about Kubernetes."""
    return [set(each.failed_checks) for each in (tally.results if tally else ()) if each.observed != "unknown"]


def _is_sure(tally: Tally | None) -> bool:
    return tally is not None and len(_failures(tally)) == tally.attempts


def _shows(bug: Bug, case: str, tally: Tally | None) -> bool:
    return case in bug.cases and any(failed >= set(bug.cases[case].symptoms) for failed in _failures(tally))


def _lingers(bug: Bug, case: str, tally: Tally | None) -> bool:
    return case in bug.cases and any(failed & set(bug.cases[case].symptoms) for failed in _failures(tally))


def _newly_failed(bugs: list[Bug], case: str, before: Tally | None, after: Tally | None) -> set[str]:
    """A bug's `also` checks come and go with timing, so they are excused, but only while the bug still shows."""
    shown = [bug.cases[case] for bug in bugs if _shows(bug, case, before)]
    stock = set[str]().union(*_failures(before)).difference(*(signs.also for signs in shown))
    stock.update(*(signs.symptoms for signs in shown))
    new: set[str] = set()
    for failed in _failures(after):
        new |= failed.difference(stock, *(signs.also for signs in shown if failed & set(signs.symptoms)))
    return new


def _unlisted(results: Results, stock: str) -> list[Bug]:
    """What fails on stock in the user's own cases, if no known bug explains it, is one bug that is in no list yet."""
    tallies, signs = results.tallies(), {}
    for case in (case for case, entry in results.cases.items() if entry.selector != case):
        before = tallies.get((case, stock))
        failed = next(filter(None, _failures(before)), None)
        if failed and not any(_shows(bug, case, before) for bug in results.bugs.values()):
            signs[case] = Signs(symptoms=sorted(failed))
    return [Bug(id=UNLISTED, title="", status="open", cases=signs)] if signs else []


def verify(results: Results, stock: str, candidate: str, wanted: str | None) -> Verification:
    """With no `wanted` bug, an unlisted one is meant. If there is none, any one of those which showed will do."""
    tallies, found = results.tallies(), Verification()
    unlisted = [] if wanted else _unlisted(results, stock)
    sides = {case: (tallies.get((case, stock)), tallies.get((case, candidate))) for case in results.cases}
    for case, (before, after) in sides.items():
        if _is_sure(before) and _is_sure(after):
            found.compared += 1
        elif not all(side and side.state == "skipped" for side in (before, after)):
            found.undecided.append(case)
        if _failures(before) and (new := _newly_failed(list(results.bugs.values()), case, before, after)):
            found.worse[case] = sorted(new)

    bugs = unlisted or [bug for bug in results.bugs.values() if wanted in (None, bug.id)]
    unsure = {bug.id for bug in bugs if bug.cases.keys() & set(found.undecided)}
    for bug in (bug for bug in bugs if any(_shows(bug, case, before) for case, (before, _) in sides.items())):
        found.shown.append(bug.id)
        if still := [case for case, (_, after) in sides.items() if _lingers(bug, case, after)]:
            found.remaining[bug.id] = still
        elif bug.id not in unsure:
            found.gone.append(bug.id)
    unsure -= found.remaining.keys()
    found.answers = (
        True if found.shown else None if unsure or not found.compared else False,
        True if found.gone else None if unsure or not found.shown else False,
        True if found.worse else None if found.undecided or not found.compared else False,
    )
    return found
