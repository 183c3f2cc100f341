"""The files that initlab wrote in a user's directory. It deletes or replaces no other, nor one that was edited."""

import hashlib
import itertools
import json
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from .files import give_to_sudo_user, make_user_directory, write_atomically

# A line of JSON for each file: its path and its SHA-256. Lines are only added, so a killed run leaves a true list.
LIST = "initlab-files.jsonl"
_ANY_CONTENT = "*"


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


class OwnFiles:
    def __init__(self, directory: Path) -> None:
        self.directory, self._list = directory, directory / LIST
        self._digests: dict[str, str] = {}
        for line in self._list.read_bytes().splitlines() if self.has_list else ():
            with suppress(ValueError, TypeError):  # a line that was cut off. Its file stays
                name, digest = json.loads(line)
                self._digests[str(name)] = digest

    @property
    def has_list(self) -> bool:
        return self._list.is_file()

    def _record(self, name: str, digest: str) -> None:
        self._digests[name] = digest
        with self._list.open("a", encoding="utf-8") as file:
            file.write(json.dumps([name, digest]) + "\n")
        give_to_sudo_user(self._list)

    def _is_ours(self, name: str) -> bool:
        path = self.directory / name
        inside = path.resolve() == path and path.is_relative_to(self.directory)
        if not (name in self._digests and inside and path.is_file()):
            return False
        return self._digests[name] == _ANY_CONTENT or self._digests[name] == _digest(path)

    def claim(self, name: str, digest: str = _ANY_CONTENT) -> Path:
        """The path to write. Somebody else's file there is renamed, as `cp --backup=numbered` does."""
        path = self.directory / name
        make_user_directory(path.parent)
        if (path.exists() or path.is_symlink()) and not self._is_ours(name):
            backups = (path.with_name(f"{path.name}.~{number}~") for number in itertools.count(1))
            path.rename(next(each for each in backups if not each.exists()))
        self._record(name, digest)
        return path

    def write(self, name: str, text: str) -> None:
        write_atomically(self.claim(name, hashlib.sha256(text.encode()).hexdigest()), text, for_user=True)

    def move_in(self, source: Path, name: str) -> None:
        """All files below `source`, which is on the same file system."""
        for file in [each for each in source.rglob("*") if each.is_file()]:
            give_to_sudo_user(file)
            file.rename(self.claim(f"{name}/{file.relative_to(source).as_posix()}", _digest(file)))

    def adopt(self, paths: Iterable[Path]) -> None:
        for path in (path for path in paths if path.is_file()):
            self._digests[path.relative_to(self.directory).as_posix()] = _ANY_CONTENT

    def remove_all(self) -> None:
        """And the directories that this leaves empty."""
        for name in filter(self._is_ours, list(self._digests)):
            (self.directory / name).unlink()
            with suppress(OSError):  # there is more in it
                for parent in Path(name).parents[:-1]:
                    (self.directory / parent).rmdir()
        self._digests.clear()
        self._list.unlink(missing_ok=True)
