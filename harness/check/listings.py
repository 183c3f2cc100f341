"""The files of a volume as the node sees them, and how two such listings differ. Times do not count."""

from collections.abc import Collection, Mapping
from fnmatch import fnmatchcase
from pathlib import PurePosixPath

from ..node_ops.shell import Shell

Listing = dict[str, str]  # path: type, mode, owner, and the content's checksum or the link's target

# A file may vanish under sha256sum, which then fails.
_SCRIPT = r"""
sha256sum -z /dev/null > /dev/null || exit
find "$1" -ignore_readdir_race -printf '%y,%m,%U:%G  %p\0' -type l -printf '>%l\0' || exit
find "$1" -type f -exec sha256sum -z {} + 2> /dev/null
true
"""


def listing(shell: Shell, on_node: str, shown_as: str) -> Listing:
    found: Listing = {}
    path = shown_as
    for record in shell.run(["sh", "-c", _SCRIPT, "sh", on_node]).decode(errors="backslashreplace").split("\0")[:-1]:
        if not record.startswith(">"):
            record, _, name = record.partition("  ")
            path = shown_as.rstrip("/") + name.removeprefix(on_node)
        found[path] = found.get(path, "") + record
    return found


def differences(before: Listing, after: Listing) -> dict[str, str]:
    """For each path, what happened to it."""
    return {
        path: "added" if path not in before else "removed" if path not in after else "changed"
        for path in sorted(before.keys() | after.keys())
        if before.get(path) != after.get(path)
    }


def is_ignored(path: str, globs: Collection[str]) -> bool:
    """A glob may match the path, a directory above it, or any tail of those that begins at a name."""
    places = [PurePosixPath(path), *PurePosixPath(path).parents]
    forms = {str(PurePosixPath(*place.parts[start:])) for place in places for start in range(len(place.parts))}
    return any(fnmatchcase(form, str(PurePosixPath(glob))) for glob in globs for form in forms)


def explained_by(changes: Mapping[str, str], others: Mapping[str, str]) -> set[str]:
    """Those of `changes` that look like what others did: the same file, or files that come and go beside theirs."""
    restless = {PurePosixPath(path).parent for path, how in others.items() if how != "changed"}
    return {
        path
        for path, how in changes.items()
        if path in others or (how != "changed" and PurePosixPath(path).parent in restless)
    }
