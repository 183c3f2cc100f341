"""The files in a directory, or in a tar or zip archive such as a must-gather. Nothing is unpacked to disk."""

import io
import lzma
import os
import re
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

from ..errors import UsageError
from .source_text import BLOCK, MIB, shown

# A large cluster's must-gather unpacks to a few GiB, nearly all of it logs.
MAX_UNPACKED, MAX_FILES = 8192 * MIB, 200_000
MAX_HEADER = 64 * 1024

_LONG_HEADERS = (tarfile.GNUTYPE_LONGNAME, tarfile.GNUTYPE_LONGLINK, tarfile.XHDTYPE, tarfile.XGLTYPE, b"X")
_LOG_OR_HIDDEN = re.compile(r"\A\..*|logs\.txt|.*\.log(\.[\w-]+){0,2}", re.DOTALL)
_ARCHIVE = re.compile(rb"\x1f\x8b|BZh\d|\xfd7zXZ|PK\x03\x04|.{257}ustar", re.DOTALL)
_DAMAGED = (tarfile.TarError, zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, RuntimeError, OSError)

# Its name within the bundle, its size, and its content, which can be read until the next is asked for.
_Member = tuple[str, int, IO[bytes] | None]


class _Guarded(io.RawIOBase):
    """Damage shows only when a member is read, and must not pass for a fault of that one file."""

    def __init__(self, archive: str, member: IO[bytes]) -> None:
        self._archive, self._member = archive, member

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            data = self._member.read(len(buffer))
        except _DAMAGED as error:
            raise Damaged(self._archive, error) from error
        buffer[: len(data)] = data
        return len(data)


class Damaged(UsageError):
    def __init__(self, path: str, error: BaseException) -> None:
        super().__init__(f"Cannot read {shown(path)}: {shown(str(error))}.", "Copy it again, or unpack it yourself.")


def is_archive(start: bytes) -> bool:
    return bool(_ARCHIVE.match(start))


def is_bundle(path: str) -> bool:
    if not Path(path).is_file():  # a pipe cannot be looked at twice
        return Path(path).is_dir()
    try:
        with Path(path).open("rb") as file:
            return is_archive(file.read(262))
    except OSError:
        return False


def _in_directory(top: str) -> Iterator[_Member]:
    def refuse(error: OSError) -> None:
        raise error

    for directory, subdirectories, names in os.walk(top, onerror=refuse):
        subdirectories[:] = sorted(name for name in subdirectories if not name.startswith("."))
        for path in (Path(directory, name) for name in sorted(names)):
            if path.is_file():
                with path.open("rb") as file:
                    yield str(path.relative_to(top)), 0, file


def _in_zip(path: str) -> Iterator[_Member]:
    with zipfile.ZipFile(path) as archive:
        for info in archive.infolist():
            with archive.open(info) as file:
                yield info.filename, info.file_size, file


class _Header(tarfile.TarInfo):
    def _proc_member(self, archive: tarfile.TarFile) -> Any:
        """tarfile's hook for subclasses. It would read a long name into memory, whatever size the header claims."""
        shared = sum(map(len, (*archive.pax_headers, *archive.pax_headers.values())))
        if self.type in _LONG_HEADERS and self.size + shared > MAX_HEADER:
            raise RuntimeError(f"a file's name and attributes take more than {MAX_HEADER // 1024} KiB, the limit")
        return super()._proc_member(archive)  # type: ignore[misc]


def _in_tar(path: str) -> Iterator[_Member]:
    with tarfile.open(path, "r:*", tarinfo=_Header) as archive:
        while info := archive.next():
            archive.members.clear()  # type: ignore[attr-defined]  # or it would keep every name
            yield info.name, info.size, archive.extractfile(info) if info.isfile() else None


def files(path: str) -> Iterator[tuple[str, io.BufferedReader]]:
    """Each file's name and content, but for logs and hidden files."""
    unpacked = 0
    try:
        members = _in_directory if Path(path).is_dir() else _in_zip if zipfile.is_zipfile(path) else _in_tar
        for count, (name, size, content) in enumerate(members(path), 1):
            unpacked += size
            if count > MAX_FILES or unpacked > MAX_UNPACKED:
                raise UsageError(
                    f"{shown(path)} holds more than {MAX_FILES:,} files or {MAX_UNPACKED // 2**30} GiB, the limits.",
                    "Unpack the part with the pods, and name that directory.",
                )
            if content and not _LOG_OR_HIDDEN.fullmatch(name.rpartition("/")[2]):
                yield shown(f"{path.rstrip('/')}/{name}"), io.BufferedReader(_Guarded(path, content), BLOCK)
    except _DAMAGED as error:
        raise Damaged(path, error) from error
