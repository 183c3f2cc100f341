"""Find where, in a row of versions, the observed behaviour changes."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple

from .judging import Observed


class Bisection(NamedTuple):
    """If `before` equals `after`, the two versions are the ends, and no change was found."""

    low: str
    high: str
    before: Observed
    after: Observed
    between: list[str]  # where there is a change: the versions within it that gave no answer


def bisect(versions: Sequence[str], observe: Callable[[str], Observed]) -> Bisection | None:
    """`None` if fewer than two versions give an answer. No version is observed twice."""
    seen = cache(lambda index: observe(versions[index]))
    low = next((each for each in range(len(versions) - 1) if seen(each) != "unknown"), len(versions))
    high = next((each for each in range(len(versions) - 1, low, -1) if seen(each) != "unknown"), None)
    if high is None:
        return None
    if seen(low) == seen(high):
        return Bisection(versions[low], versions[high], seen(low), seen(high), [])
    mute: set[int] = set()
    while untried := [each for each in range(low + 1, high) if each not in mute]:
        middle = untried[(len(untried) - 1) // 2]
        if seen(middle) == "unknown":
            mute.add(middle)
        elif seen(middle) == seen(low):
            low = middle
        else:
            high = middle
    return Bisection(versions[low], versions[high], seen(low), seen(high), list(versions[low + 1 : high]))
