"""From pytest's items and their marks to the engine's cells."""

import inspect
import json
from collections.abc import Sequence
from typing import NamedTuple

import pytest

from ..engine.features import FEATURES
from ..engine.plan import Cell, Matrix, Needs
from ..errors import UsageError
from ..files import bundled
from ..reports.messages import printable
from ..target import KubeletSettings, Target
from ..verdicts.results import CaseEntry
from .marks import MARKS


class Slot(NamedTuple):
    """What a case is parametrised with."""

    target: Target
    attempt: int

    @property
    def id(self) -> str:
        return self.target.id + (f"#{self.attempt}" if self.attempt > 1 else "")


SLOTS = pytest.StashKey[list[Slot]]()


def slots_of(matrix: Matrix) -> list[Slot]:
    return [Slot(target, attempt + 1) for target in matrix.targets for attempt in range(matrix.request.repeat)]


def _with_mark(needs: Needs, mark: pytest.Mark) -> Needs:
    """Raises `TypeError` or `ValueError` if the mark's arguments are wrong."""
    change: dict[str, object] = {}
    if mark.name == "kubelet":
        own = KubeletSettings(flags=tuple(map(str, mark.args)), config=json.loads(json.dumps(mark.kwargs)))
        change["settings"] = needs.settings | own
    elif mark.name == "needs":
        change["features"] = [*needs.features, *mark.args, *mark.kwargs.values()]
        if not {*mark.args, *mark.kwargs.values()} <= FEATURES.keys():
            raise ValueError
    elif mark.name == "feature_gates":
        change["feature_gates"] = {**needs.feature_gates, **mark.kwargs}
        if mark.args or not mark.kwargs:
            raise ValueError
    elif mark.name == "takes" and (mark.args or mark.kwargs):
        (change["seconds"],) = *mark.args, *mark.kwargs.values()
    return Needs.model_validate(dict(needs) | change) if change else needs


def _needs(item: pytest.Function) -> Needs:
    needs = Needs(exclusive=item.get_closest_marker("exclusive") is not None)
    for mark in reversed(list(item.iter_markers())):  # the closest last, so that it wins
        try:
            needs = _with_mark(needs, mark)
        except (TypeError, ValueError) as error:
            given = ", ".join([*map(repr, mark.args), *(f"{key}={value!r}" for key, value in mark.kwargs.items())])
            usage = next(line for line in MARKS if line.startswith(mark.name)).replace(" initlab:", "")
            raise UsageError(f"{item.originalname} has the mark {mark.name}({given}).", f"Write {usage}.") from error
    return needs


def cells_of(items: Sequence[pytest.Item]) -> dict[str, Cell]:
    """By pytest's node id. A case is known by its name alone, in results and in the known-bug list."""
    cells, first = {}, dict[tuple[str, str], pytest.Item]()
    for item in (item for item in items if isinstance(item, pytest.Function) and hasattr(item, "callspec")):
        if isinstance(slot := item.callspec.params.get("_initlab_cell"), Slot):
            own = f"-{item.callspec.id}-".replace(f"-{slot.id}-", "-", 1)[1:-1]  # the ids of its own parameters
            name = item.originalname.removeprefix("test_") + (f"[{own}]" if own else "")
            if (other := first.setdefault((name, slot.id), item)) is not item:
                raise UsageError(f"Two cases are called {name}: in {other.path} and {item.path}.", "Rename one.")
            cells[item.nodeid] = Cell(case=name, target=slot.target, attempt=slot.attempt, needs=_needs(item))
    return cells


def describe(item: pytest.Item, cell: Cell) -> CaseEntry:
    assert isinstance(item, pytest.Function)
    ours = item.path.resolve().is_relative_to(bundled("cases"))
    place = [str(item.path), *([item.cls.__name__] if item.cls else []), item.originalname]
    return CaseEntry(
        story=printable(inspect.getdoc(item.function) or ""),
        marks=sorted({mark.name for mark in item.iter_markers()} - {"parametrize", "takes"}),
        selector=cell.case if ours else "::".join(place),
        settings=cell.needs.settings,
        feature_gates=cell.needs.feature_gates,
    )
