"""Read a result's evidence. Its path comes from a results file, so it may lead nowhere, or out of the directory."""

import os
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from pydantic import ValidationError

from ..history import History
from ..verdicts.results import Result

# A pod that restarts for minutes leaves a log for each execution.
_MOST_LOGS = 8
# The history of a quarter of an hour with a crash loop takes a tenth of this.
_HISTORY_BYTES = 2_000_000


class Excerpt(NamedTuple):
    name: str
    text: str
    left_out: int  # bytes before the text


def place(result: Result) -> PurePosixPath:
    """Where the evidence claims to be, from the directory of the report's results. For showing, not for opening."""
    return PurePosixPath(result.shard).parent / (result.evidence or "")


class Evidence:
    def __init__(self, directory: Path, result: Result) -> None:
        self._root = (directory / PurePosixPath(result.shard).parent).resolve()
        self._claimed = result.evidence

    def _inside(self, name: str) -> Path | None:
        if not self._claimed or "\0" in self._claimed:
            return None
        path = Path(os.path.realpath(self._root / self._claimed / name))
        return path if path.is_relative_to(self._root) else None

    def directory(self) -> Path | None:
        path = self._inside(".")
        return path if path and os.path.isdir(path) else None  # noqa: PTH112  Path's own raises on a long name

    def logs(self) -> list[str]:
        """The names of the containers' logs."""
        try:
            directory = self._inside("logs")
            return sorted(f"logs/{each.name}" for each in directory.iterdir())[:_MOST_LOGS] if directory else []
        except OSError:
            return []

    def history(self) -> History:
        """Empty if there is none that this release can read."""
        stored = self.tail("timeline.json", _HISTORY_BYTES)
        try:
            return History.model_validate_json(stored.text if stored else "{}")
        except ValidationError:
            return History()

    def tail(self, name: str, most: int) -> Excerpt | None:
        """The last `most` bytes of a file, or `None` if it is missing, unreadable or outside the results."""
        try:
            path = self._inside(name)
            if path is None or not path.is_file():
                return None
            with path.open("rb") as file:
                start = file.seek(max(0, path.stat().st_size - most))
                return Excerpt(name, file.read(most).decode(errors="replace"), start)
        except OSError:
            return None
