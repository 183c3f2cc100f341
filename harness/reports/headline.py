"""The one sentence that says whether a run is a problem, and the cells that make it one."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from ..answers import Answer, combined, shown_if
from ..verdicts.comparing import Change
from ..verdicts.judging import is_unacceptable
from ..verdicts.results import STATES, Results, Tally
from .messages import counted

_OPENINGS = {Answer.HOLDS: "No problem", Answer.BROKEN: "Problem", Answer.NOT_SHOWN: "No clear answer"}


class Headline(NamedTuple):
    answer: Answer
    text: str
    cells: list[Tally]  # that need attention, the most urgent first


def headline(
    results: Results, since: Sequence[Change] | None = None, *, strict: bool = False, exact: bool = False
) -> Headline:
    """With a comparison, a `fail` is a problem only where the baseline was better."""
    worse = {(change.case, change.target) for change in since or () if change.kind == "worse"}

    def needs_attention(tally: Tally) -> bool:
        if (tally.case, tally.target) in worse or tally.flips or tally.not_run or tally.state == "error":
            return True
        return not (tally.state == "fail" and since is not None) and any(
            is_unacceptable(each.verdict, [results.bugs[name] for name in each.bugs], strict=strict, exact=exact)
            for each in tally.results
        )

    lost = [change for change in since or () if change.lost]
    own = results.answer(strict=strict, exact=exact, excuse_fail=since is not None)
    answer = Answer.BROKEN if worse else combined(own, shown_if(not lost))
    cells = sorted(filter(needs_attention, results.tallies().values()), key=lambda tally: STATES.index(tally.state))
    if cells:
        counts = Counter(tally.state if tally.flips or not tally.not_run else "not finished" for tally in cells)
        parts = ", ".join(f"{count} {state}" for state, count in counts.items())
        reason = f"{counted(len(cells), 'cell')} {'needs' if len(cells) == 1 else 'need'} attention ({parts})"
    elif lost:
        reason = (
            f"{counted(len(lost), 'cell')} of the baseline, such as {lost[0].case} on {lost[0].target}, did not run. "
            "If you meant that, name the cases or targets with --allow-missing"
        )
    elif not results.complete:
        reason = "a run ended early"
    elif all(each.verdict == "skipped" for each in results.results):
        reason = "no case ran"
    elif unrun := results.unrun():
        reason = f"every cell of {', '.join(unrun)} was skipped"
    else:
        reason = "nothing got worse" if since is not None else "no wrong behaviour was seen, apart from known bugs"
    return Headline(answer, f"{_OPENINGS[answer]}: {reason}.", cells)
