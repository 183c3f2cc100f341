"""Choose the attempts that a report shows in full, and for each one its opposite to stand beside it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ..verdicts.results import STATES, Result, Results, Tally
from .columns import family
from .evidence import Evidence, Excerpt
from .lanes import chart
from .picture import Picture, picture

# Evidence is embedded up to these sizes, the most urgent cells first, so that a large matrix still opens quickly.
_FILE_BYTES, _ALL_BYTES = 8_000, 3_000_000


@dataclass(eq=False)
class ShownAttempt:
    number: int
    result: Result
    evidence: Evidence
    picture: Picture | None
    opposite: "ShownAttempt | None" = None
    files: list[Excerpt] = field(default_factory=list)


def _typical(tally: Tally) -> list[Result]:
    """The first attempt with each verdict, the most urgent first."""
    firsts = {each.verdict: each for each in reversed(tally.results)}
    return sorted(firsts.values(), key=lambda each: STATES.index(each.verdict))


def _opposite(results: Results, own: ShownAttempt, others: Sequence[ShownAttempt]) -> ShownAttempt | None:
    """Wrong for right and right for wrong, from the most similar target."""
    order, home = list(results.targets), own.result.target

    def distance(other: ShownAttempt) -> tuple[bool, int]:
        there = other.result.target
        apart = abs(order.index(there) - order.index(home))
        return family(results.targets[there]) != family(results.targets[home]), apart

    wanted = "wrong" if own.result.observed == "right" else "right"
    return min((each for each in others if each.picture and each.result.observed == wanted), key=distance, default=None)


def shown_attempts(results: Results, folder: Path) -> dict[tuple[str, str], list[ShownAttempt]]:
    """By (case, target)."""
    found: dict[tuple[str, str], list[ShownAttempt]] = {}
    by_case: dict[str, list[ShownAttempt]] = {}
    typical = [result for tally in results.tallies().values() for result in _typical(tally)]
    for number, result in enumerate(typical):
        evidence = Evidence(folder, result)
        past = chart(evidence.history())
        shown = ShownAttempt(number, result, evidence, picture(past) if past else None)
        found.setdefault((result.case, result.target), []).append(shown)
        by_case.setdefault(result.case, []).append(shown)
    for group in by_case.values():
        for shown in (each for each in group if each.picture):
            shown.opposite = _opposite(results, shown, group)
    return found


def embed_files(attempts: Sequence[ShownAttempt]) -> None:
    room = _ALL_BYTES
    for shown in sorted(attempts, key=lambda each: STATES.index(each.result.verdict)):
        if room <= 0:
            return
        names = ["repeat.txt", "manifest.yaml", "timeline.txt", "events.txt", *shown.evidence.logs()]
        names += ["kubelet.log"] if shown.result.verdict != "pass" else []
        shown.files = [file for name in names if (file := shown.evidence.tail(name, _FILE_BYTES))]
        room -= sum(len(file.text) for file in shown.files)
