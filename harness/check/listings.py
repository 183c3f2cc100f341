"""The files of a directory as the node sees them, and how two such listings differ. Times do not count."""

import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from pathlib import PurePosixPath
from typing import Literal

from ..node_ops.shell import Shell


@dataclass(frozen=True)
class File:
    attributes: str  # type, mode and owner
    size: int = 0  # of a regular file
    content: str = ""  # its checksum, or a link's target
    modified: float = field(default=0, compare=False)  # by the node's clock


Listing = dict[str, File]  # by path
How = Literal["added", "changed", "cut short", "removed"]
Changes = dict[str, How]

# A file may vanish under sha256sum, which then fails.
_SCRIPT = r"""
sha256sum -z /dev/null > /dev/null || exit
find "$1" -xdev -ignore_readdir_race -printf '%y,%m,%U:%G %s %T@  %p\0' -type l -printf '>%l\0' || exit
find "$1" -xdev -type f -exec sha256sum -z {} + 2> /dev/null
true
"""
_NUMBERED = re.compile(r"[0-9a-fA-F-]{8,}|\d+")
_MOST_PATHS = 10


def listing(shell: Shell, on_node: str, shown_as: str) -> Listing:
    found: Listing = {}
    path = shown_as
    for record in shell.run(["sh", "-c", _SCRIPT, "sh", on_node]).decode(errors="backslashreplace").split("\0")[:-1]:
        if record.startswith(">"):
            found[path] = replace(found[path], content=record)
            continue
        facts, _, name = record.partition("  ")
        path = str(PurePosixPath(shown_as, name.removeprefix(on_node).lstrip("/")))
        if " " in facts:
            attributes, size, modified = facts.split()
            found[path] = File(attributes, int(size) if attributes.startswith("f") else 0, "", float(modified))
        elif path in found:
            found[path] = replace(found[path], content=facts)
    return found


def differences(before: Listing, after: Listing) -> Changes:
    def how(path: str) -> How:
        if path not in before or path not in after:
            return "added" if path in after else "removed"
        return "cut short" if after[path].size < before[path].size else "changed"

    return {path: how(path) for path in sorted(before.keys() | after.keys()) if before.get(path) != after.get(path)}


def is_ignored(path: str, globs: Collection[str]) -> bool:
    """A glob may match the path, a directory above it, or any tail of those that begins at a name."""
    places = [PurePosixPath(path), *PurePosixPath(path).parents]
    forms = {str(PurePosixPath(*place.parts[start:])) for place in places for start in range(len(place.parts))}
    return any(fnmatchcase(form, str(PurePosixPath(glob))) for glob in globs for form in forms)


def pattern(path: str) -> str:
    """The same for files whose names differ only in a number, a time or an id."""
    return _NUMBERED.sub("#", path)


def some(paths: Iterable[str]) -> str:
    paths = list(paths)
    return ", ".join(paths[:_MOST_PATHS]) + (f" and {len(paths) - _MOST_PATHS} more" * (len(paths) > _MOST_PATHS))


class Habits:
    """What was done to some files while no init container ran."""

    def __init__(self, changes: Mapping[str, How] | None = None) -> None:
        self._seen: set[tuple[str, How]] = set()
        self.learn(changes or {})

    def learn(self, changes: Mapping[str, How]) -> None:
        self._seen |= {(name, how) for path, how in changes.items() for name in (path, pattern(path))}

    def explain(self, path: str, how: How, *, of_a_copy: bool = False) -> bool:
        """Writing explains no removal. In another copy of the application, a file's name may have another number."""
        if how == "removed":
            return (pattern(path), "removed") in self._seen
        name = pattern(path) if of_a_copy else path
        written = {(name, "changed"), (name, "cut short"), (pattern(path), "added")}
        return not self._seen.isdisjoint(written)
