"""Which cases a command asks for."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import pytest

from ..engine.plan import Cell
from ..errors import UsageError, did_you_mean


def _is_path(argument: str) -> bool:
    return "/" in argument or ".py" in argument or Path(argument).is_dir()


@dataclass(frozen=True)
class Selection:
    arguments: Sequence[str] = ()  # names of cases, files and directories; none means every bundled case
    marks: str | None = None
    keywords: str | None = None
    required: Sequence[str] = ()  # cases to add if the rest leaves none of them
    one_case: bool = False

    @property
    def names(self) -> set[str]:
        typed = (name for text in self.arguments if not _is_path(text) for name in text.replace(",", " ").split())
        return {name.removeprefix("test_").partition("[")[0].replace("-", "_") for name in typed}

    @property
    def paths(self) -> list[str]:
        return [os.path.abspath(text) for text in self.arguments if _is_path(text)]  # noqa: PTH100, as pytest does

    @property
    def files(self) -> list[Path]:
        return [Path(path.partition("::")[0]) for path in self.paths]

    def named(self, items: Sequence[pytest.Item], cells: Mapping[str, Cell]) -> list[pytest.Item]:
        names, files = self.names, self.files
        known = {nodeid: cell.case.partition("[")[0] for nodeid, cell in cells.items()}
        for name in sorted(names - set(known.values())):
            hint = did_you_mean(name, set(known.values()))
            raise UsageError(f"There is no case or file {name!r}.", f"{hint}`initlab list` shows the cases.")
        return [
            item
            for item in items
            if not self.arguments or known[item.nodeid] in names or any(map(item.path.is_relative_to, files))
        ]

    def completed(
        self, chosen: Sequence[pytest.Item], everything: Sequence[pytest.Item], cells: Mapping[str, Cell]
    ) -> list[pytest.Item]:
        """What is left after `-m` and `-k`, and the required cases if none of them is."""
        kept = set(chosen)
        missing = () if any(cells[item.nodeid].case in self.required for item in kept) else self.required
        items = [item for item in everything if item in kept or cells[item.nodeid].case in missing]
        names = sorted({cells[item.nodeid].case for item in items})
        if self.one_case and len(names) > 1:
            raise UsageError(f"That is {len(names)} cases: {', '.join(names)}.", "Name one, as FILE::test_name.")
        return items
