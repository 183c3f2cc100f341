"""Choose the attempts that a report shows in full, and for each one its opposite to stand beside it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ..history import History
from ..verdicts.results import STATES, Result, Results, Tally
from .columns import family
from .evidence import Evidence, Excerpt
from .kubelet_log import LogPart, since_fault
from .lanes import Chart, chart
from .picture import Picture, pictures

# Evidence is embedded up to these sizes, the most urgent cells first, so that a large matrix still opens quickly.
_FILE_BYTES, _LOG_BYTES, _ALL_BYTES = 8_000, 24_000, 4_000_000
_WHOLE_LOG_BYTES = 20_000_000


@dataclass(eq=False)
class ShownAttempt:
    result: Result
    evidence: Evidence
    history: History
    chart: Chart | None
    opposite: "ShownAttempt | None" = None
    files: list[Excerpt] = field(default_factory=list)
    kubelet_log: LogPart | None = None

    @property
    def pair(self) -> list[tuple[Result, Picture]]:
        """Its picture and its opposite's, on one time scale."""
        sides = [(each.result, each.chart) for each in (self, self.opposite) if each and each.chart]
        return list(zip((result for result, _ in sides), pictures([drawn for _, drawn in sides]), strict=True))


def _distinct(tally: Tally) -> list[Result]:
    """The first attempt with each outcome, the most urgent first."""
    firsts: dict[object, Result] = {}
    for each in tally.results:
        cause = each.detail.partition("\n")[0] if each.observed == "unknown" else frozenset(each.failed_checks)
        firsts.setdefault((each.verdict, cause), each)
    return sorted(firsts.values(), key=lambda each: STATES.index(each.verdict))


def _opposite(results: Results, own: ShownAttempt, others: Sequence[ShownAttempt]) -> ShownAttempt | None:
    """Wrong for right and right for wrong, from the most similar target."""
    order, target = list(results.targets), own.result.target

    def distance(other: ShownAttempt) -> tuple[bool, int]:
        there = other.result.target
        apart = abs(order.index(there) - order.index(target))
        return family(results.targets[there]) != family(results.targets[target]), apart

    wanted = "wrong" if own.result.observed == "right" else "right"
    return min((each for each in others if each.chart and each.result.observed == wanted), key=distance, default=None)


def shown_attempts(
    results: Results, directory: Path, cells: Sequence[Tally]
) -> dict[tuple[str, str], list[ShownAttempt]]:
    """By (case, target). Opposites are taken from these cells too."""
    found: dict[tuple[str, str], list[ShownAttempt]] = {}
    by_case: dict[str, list[ShownAttempt]] = {}
    for result in (result for tally in cells for result in _distinct(tally)):
        evidence = Evidence(directory, result)
        history = evidence.history()
        shown = ShownAttempt(result, evidence, history, chart(history))
        found.setdefault((result.case, result.target), []).append(shown)
        by_case.setdefault(result.case, []).append(shown)
    for group in by_case.values():
        for shown in (each for each in group if each.chart):
            shown.opposite = _opposite(results, shown, group)
    return found


def embed_files(attempts: Sequence[ShownAttempt]) -> None:
    room = _ALL_BYTES
    for shown in sorted(attempts, key=lambda each: STATES.index(each.result.verdict)):
        if room <= 0:
            return
        names = ["manifest.yaml", "timeline.txt", "events.txt", *shown.evidence.logs()]
        shown.files = [file for name in names if (file := shown.evidence.tail(name, _FILE_BYTES))]
        room -= sum(len(file.text) for file in shown.files)
        if shown.result.verdict != "pass" and (log := shown.evidence.tail("kubelet.log", _WHOLE_LOG_BYTES)):
            shown.kubelet_log = since_fault(log.text, shown.history, _LOG_BYTES)
            room -= len(shown.kubelet_log.text)
