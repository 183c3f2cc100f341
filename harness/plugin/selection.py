"""Choose and order the cells of a run."""

from collections.abc import Mapping, Sequence

import pytest

from ..engine.plan import Cell
from ..errors import UsageError, did_you_mean
from .options import Front

# Clusters for a target's exclusive cells. A cluster for each would cost more than the cells themselves.
_LANES = 2


def require_distinct_names(items: Sequence[pytest.Item], cells: Mapping[str, Cell]) -> None:
    """A case is known by its name alone, in results and in the record."""
    first: dict[tuple[str, str, int], pytest.Item] = {}
    for item in items:
        cell = cells[item.nodeid]
        if (other := first.setdefault((cell.case, cell.target.id, cell.attempt), item)) is not item:
            raise UsageError(f"Two cases are called {cell.case}: in {other.path} and {item.path}.", "Rename one.")


def named(front: Front, items: Sequence[pytest.Item], cells: Mapping[str, Cell]) -> list[pytest.Item]:
    """The items that the arguments of `initlab run` ask for."""
    wanted = {name.removeprefix("test_").partition("[")[0].replace("-", "_") for name in front.names}
    known = {cell.case.partition("[")[0] for cell in cells.values()}
    for name in sorted(wanted - known):
        hint = did_you_mean(name, known)
        raise UsageError(f"There is no case or file {name!r}.", f"{hint}`initlab list` shows the cases.")
    return [
        item
        for item in items
        if not (wanted or front.files)
        or cells[item.nodeid].case.partition("[")[0] in wanted
        or any(item.path.is_relative_to(path) for path in front.files)
    ]


def completed(
    front: Front, chosen: Sequence[pytest.Item], everything: Sequence[pytest.Item], cells: Mapping[str, Cell]
) -> list[pytest.Item]:
    """What is left after `-m` and `-k`, and the required cases if none of them is."""
    kept = set(chosen)
    missing = [] if any(cells[item.nodeid].case in front.required for item in kept) else front.required
    items = [item for item in everything if item in kept or cells[item.nodeid].case in missing]
    names = sorted({cells[item.nodeid].case for item in items})
    if front.one_case and len(names) > 1:
        raise UsageError(f"That is {len(names)} cases: {', '.join(names)}.", "Name one, as FILE::test_name.")
    return items


def in_starting_order(cells: Mapping[str, Cell]) -> dict[str, Cell]:
    """Target by target, so that each cluster can stop early. Within one, queues and long cells come first."""
    targets = list(dict.fromkeys(cell.target.id for cell in cells.values()))

    def rank(nodeid: str) -> tuple[int, bool, float]:
        cell = cells[nodeid]
        return targets.index(cell.target.id), not cell.exclusive, -cell.seconds

    ordered = {nodeid: cells[nodeid] for nodeid in sorted(cells, key=rank)}
    lanes = _LANES * min(max((cell.attempt for cell in cells.values()), default=1), _LANES)
    booked: dict[str, list[float]] = {}
    for cell in (each for each in ordered.values() if each.exclusive and not each.skip):
        seconds = booked.setdefault(cell.cluster_target.id, [0] * lanes)
        cell.lane = seconds.index(min(seconds))
        seconds[cell.lane] += cell.seconds
    return ordered
