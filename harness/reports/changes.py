"""A comparison with a baseline, in words."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import get_args

from ..verdicts.comparing import Change, Kind
from .findings import some
from .messages import counted, how_often


def headline(changes: Sequence[Change]) -> str:
    counts = Counter(change.kind for change in changes)
    parts = ", ".join(f"{counts[kind]} {kind}" for kind in get_args(Kind) if counts[kind])
    return f"Since the baseline: {parts or 'no change'}."


def _step(change: Change) -> str:
    assert change.after
    before, after = how_often(change.before) if change.before else "absent", how_often(change.after)
    there = f" on {change.before.target}" if change.before and change.before.target != change.target else ""
    more = ", with other failed checks" if change.before and change.before.verdicts == change.after.verdicts else ""
    return f"{change.case} on {change.target}: was {before}{there}, is {after}{more}"


def lines(changes: Sequence[Change]) -> Iterator[tuple[Kind, str, list[Change]]]:
    """The worst first. Cells that only one side has come by the target, and so take a line a target."""
    for kind in get_args(Kind):
        own = [change for change in changes if change.kind == kind]
        if kind not in ("new", "gone"):
            yield from ((kind, _step(change), [change]) for change in own)
            continue
        for target in dict.fromkeys(change.target for change in own):
            listed = [change for change in own if change.target == target]
            yield kind, f"{counted(len(listed), 'case')} on {target}: {some([each.case for each in listed])}", listed
