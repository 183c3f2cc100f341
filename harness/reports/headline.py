"""The one sentence that says whether a run is a problem, and the cells that make it one."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from ..verdicts.comparing import Change
from ..verdicts.judging import is_unacceptable
from ..verdicts.results import STATES, Results, Tally
from .messages import counted

_OPENINGS = {0: "No problem", 1: "Problem", 3: "No clear answer"}


class Headline(NamedTuple):
    status: int  # the exit status that goes with it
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

    status = 1 if worse else results.exit_status(strict=strict, exact=exact, excuse_fail=since is not None)
    cells = sorted(filter(needs_attention, results.tallies().values()), key=lambda tally: STATES.index(tally.state))
    if cells:
        counts = Counter(tally.state if tally.flips or not tally.not_run else "not finished" for tally in cells)
        parts = ", ".join(f"{count} {state}" for state, count in counts.items())
        reason = f"{counted(len(cells), 'cell')} {'needs' if len(cells) == 1 else 'need'} attention ({parts})"
    elif status:
        reason = "no case ran" if results.complete else "a run ended early"
    else:
        reason = "nothing got worse" if since is not None else "no wrong behaviour was seen, apart from known bugs"
    return Headline(status, f"{_OPENINGS[status]}: {reason}.", cells)
