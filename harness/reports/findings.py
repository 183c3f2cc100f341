"""Everything but a steady pass, gathered into as few findings as will say it."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ..verdicts.results import STATES, Result, Results
from .messages import flipping, meaning, remedies

_MOST_NAMES = 4


class Finding(NamedTuple):
    state: str
    heading: str
    paragraphs: list[str]
    example: Result


def some(names: Sequence[str]) -> str:
    distinct = list(dict.fromkeys(names))
    more = len(distinct) - _MOST_NAMES
    return ", ".join(distinct[:_MOST_NAMES]) + (f" and {more} more" if more > 0 else "")


def _where(cells: Sequence[Result]) -> str:
    return f"{some([each.case for each in cells])} on {some([each.target for each in cells])}"


def _alike(results: Results, ordered: Sequence[Result], verdict: str) -> Iterator[Finding]:
    alike: dict[tuple[str, str], list[Result]] = {}
    for each in (each for each in ordered if each.verdict == verdict):
        alike.setdefault((meaning(each), "" if verdict == "fixed" else each.detail), []).append(each)
    for (means, detail), cells in alike.items():
        paragraphs = [detail] if verdict == "skipped" else [means, detail]
        if verdict == "fail":
            paragraphs += [line for name in cells[0].bugs for line in remedies(results.bugs[name])]
        yield Finding(verdict, _where(cells), list(filter(None, paragraphs)), cells[0])


def findings(results: Results) -> Iterator[Finding]:
    """The most urgent last."""
    tallies = results.tallies().values()
    ordered = [each for tally in tallies for each in tally.results]
    for bug in results.bugs.values():
        if shown := [each for each in ordered if each.verdict == "reproduced" and bug.id in each.bugs]:
            versions = ", ".join(dict.fromkeys(each.kubernetes for each in shown))
            plainest = min(shown, key=lambda each: [*bug.cases, each.case].index(each.case))
            yield Finding("reproduced", f"{bug.id} on {versions}", [bug.title, *remedies(bug)], plainest)
    for verdict in ("skipped", "fixed", "error"):
        yield from _alike(results, ordered, verdict)
    for tally in (tally for tally in tallies if tally.flips):
        rarest = min(tally.results, key=lambda each: tally.counts[each.verdict])
        yield Finding(tally.state, _where(tally.results), [flipping(tally)], rarest)
    yield from _alike(results, ordered, "fail")


def urgent_first(results: Results) -> list[Finding]:
    return sorted(findings(results), key=lambda finding: STATES.index(finding.state))
