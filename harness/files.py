"""File handling that several layers share."""

import importlib.util
import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path


def give_to_sudo_user(*paths: Path) -> None:
    """What initlab writes for the user is the user's, even under sudo. Links are not followed."""
    if "SUDO_UID" in os.environ:
        for path in paths:
            with suppress(OSError):  # it has gone, or the file system has no owners
                os.lchown(path, int(os.environ["SUDO_UID"]), int(os.environ.get("SUDO_GID", -1)))


def make_user_directory(path: Path) -> None:
    missing = [directory for directory in (path, *path.parents) if not directory.exists()]
    path.mkdir(parents=True, exist_ok=True)
    give_to_sudo_user(*missing)


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error


def write_atomically(path: Path, text: str, *, for_user: bool = False) -> None:
    """Readers see the old content or the new, even if the disk fills or the process is killed."""
    draft = path.with_name(f".{path.name}.{uuid.uuid4().hex[:8]}")
    try:
        with _naming(path):
            draft.write_text(text, encoding="utf-8")
            give_to_sudo_user(*[draft] * for_user)
            draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


class GrowingFile:
    """A user's file that is replaced atomically again and again, at the cost of only what is new.

    The copy that is replaced lives on under a hidden name. The next write brings it up to date, and swaps it back.
    """

    def __init__(self, path: Path) -> None:
        self._path, self._body = path, bytearray()
        self._spare, self._link = (path.with_name(f".{path.name}.{name}") for name in ("spare", "link"))
        self._in_file = self._in_spare = 0  # how much of the body each holds
        self.close()

    def write(self, more: str, ending: str) -> None:
        """The file becomes every `more` so far, and then this `ending`."""
        self._body += more.encode()
        with _naming(self._path), self._spare.open("r+b" if self._in_spare else "wb") as spare:
            spare.seek(self._in_spare)
            spare.write(self._body[self._in_spare :] + ending.encode())
            spare.truncate()
        give_to_sudo_user(self._spare)
        with suppress(OSError):  # with no hard links, every write is a whole one
            self._link.hardlink_to(self._path)
        self._spare.replace(self._path)
        self._in_spare, self._in_file = self._in_file if self._link.exists() else 0, len(self._body)
        with suppress(FileNotFoundError):
            self._link.replace(self._spare)

    def close(self) -> None:
        self._spare.unlink(missing_ok=True)
        self._link.unlink(missing_ok=True)


def bundled(name: str) -> Path:
    """The directory of the bundled `cases` or `manifests`, in a wheel and in a checkout alike."""
    spec = importlib.util.find_spec(f"initlab.{name}")
    assert spec and spec.origin
    return Path(spec.origin).resolve().parent
