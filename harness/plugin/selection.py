"""Choose and order the cells of a run."""

import difflib
from collections.abc import Mapping, Sequence

import pytest

from ..errors import WrongCall
from .options import Front
from .plan import Cell


def require_distinct_names(items: Sequence[pytest.Item], cells: Mapping[str, Cell]) -> None:
    """A case is known by its name alone, in results and in the record."""
    first: dict[tuple[str, str, int], pytest.Item] = {}
    for item in items:
        cell = cells[item.nodeid]
        if (other := first.setdefault((cell.case, cell.target.id, cell.attempt), item)) is not item:
            raise WrongCall(f"Two cases are called {cell.case}: in {other.path} and {item.path}.", "Rename one.")


def named(front: Front, items: Sequence[pytest.Item], cells: Mapping[str, Cell]) -> list[pytest.Item]:
    """The items that the arguments of `initlab run` ask for."""
    wanted = {name.removeprefix("test_").partition("[")[0].replace("-", "_") for name in front.names}
    known = {cell.case.partition("[")[0] for cell in cells.values()}
    for name in sorted(wanted - known):
        close = difflib.get_close_matches(name, known)
        hint = f"Did you mean {' or '.join(close)}? " if close else ""
        raise WrongCall(f"There is no case or file {name!r}.", f"{hint}`initlab list` shows the cases.")
    return [
        item
        for item in items
        if not wanted
        or cells[item.nodeid].case.partition("[")[0] in wanted
        or any(item.path.is_relative_to(path) for path in front.files)
    ]


def in_starting_order(cells: Mapping[str, Cell]) -> dict[str, Cell]:
    """Target by target, so that each cluster can stop early, and within a target the long cells first."""
    targets = list(dict.fromkeys(cell.target.id for cell in cells.values()))

    def rank(nodeid: str) -> tuple[int, float]:
        return targets.index(cells[nodeid].target.id), -cells[nodeid].seconds

    return {nodeid: cells[nodeid] for nodeid in sorted(cells, key=rank)}
