"""The cache directory. What is in it gets run, so it is private. Entries appear whole or not at all."""

import hashlib
import json
import os
import shutil
import stat
from collections.abc import Callable, Sequence
from pathlib import Path

import filelock
import platformdirs

from ..errors import StagingError

_INVENTORY = ".inventory.json"
_MOVE_IT = "Set INITLAB_CACHE to a directory that only you can write to."


def location() -> Path:
    return Path(os.environ.get("INITLAB_CACHE") or platformdirs.user_cache_dir("initlab")).resolve()


def root() -> Path:
    """The cache directory, made if need be. Refuses one that another user could plant files in."""
    path = location()
    try:
        path.mkdir(mode=0o700, parents=True, exist_ok=True)
    except (PermissionError, FileExistsError, NotADirectoryError) as error:
        raise StagingError(f"Cannot make the cache {path}: {error.strerror}.", _MOVE_IT) from error
    if os.name == "posix":
        _require_private(path)
    return path


def _require_private(path: Path) -> None:
    trusted = {0, os.geteuid(), int(os.environ.get("SUDO_UID", 0))}
    for part in (path, *path.parents):
        info = part.stat()
        # Ubuntu's umask leaves a user's directories writable by a group that holds only that user.
        shared = info.st_mode & stat.S_IWOTH or (info.st_mode & stat.S_IWGRP and info.st_gid != info.st_uid)
        guarded = part != path and info.st_mode & stat.S_ISVTX
        if info.st_uid not in trusted or (shared and not guarded):
            raise StagingError(f"Another user can write to {part}, so the cache {path} is not safe.", _MOVE_IT)


def directory(name: str) -> Path:
    """A directory at the top of the cache that only this user can enter."""
    path = root() / name
    path.mkdir(mode=0o700, exist_ok=True)
    return path


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _lock(name: str) -> filelock.BaseFileLock:
    return filelock.FileLock(directory("locks") / name)


def entry(name: str, build: Callable[[Path, Path], None], holding: Sequence[str] = ()) -> Path:
    """Return the entry `name`. If it is missing or damaged, `build(into, scratch)` fills it first.

    So it does if a file of `holding` is not there: another release of initlab may have laid the entry out otherwise.
    """
    final = directory("store") / name
    with _lock(name):
        if intact(final) and all((final / each).exists() for each in holding):
            return _readable(final)
        partial = directory("partial") / name
        shutil.rmtree(partial, ignore_errors=True)
        into, scratch = partial / "into", partial / "scratch"
        try:
            into.mkdir(parents=True)
            scratch.mkdir()
            build(into, scratch)
            _take_inventory(into)
            shutil.rmtree(final, ignore_errors=True)
            into.rename(final)
        finally:
            shutil.rmtree(partial, ignore_errors=True)
    return _readable(final)


def _readable(path: Path) -> Path:
    """Whatever the umask was. A node that root starts reads an entry as another user; the store keeps others out."""
    if path.stat().st_mode & 0o005 != 0o005:
        for each in (each for each in (*path.rglob("*"), path) if not each.is_symlink()):
            mode = stat.S_IMODE(each.stat().st_mode)
            each.chmod(mode | (0o055 if mode & 0o100 else 0o044))
    return path


def _take_inventory(path: Path) -> None:
    files = {
        str(file.relative_to(path)): [info.st_size, info.st_mtime_ns, sha256(file)]
        for file in path.rglob("*")
        if stat.S_ISREG((info := file.lstat()).st_mode)
    }
    (path / _INVENTORY).write_text(json.dumps(files))


def intact(path: Path) -> bool:
    """Whether an entry is as it was built. Only files whose time has changed are hashed again."""
    try:
        for name, (size, modified, digest) in json.loads((path / _INVENTORY).read_bytes()).items():
            info = (path / name).stat()
            if info.st_size != size or (info.st_mtime_ns != modified and sha256(path / name) != digest):
                return False
    except (OSError, ValueError):
        return False
    return True


def entries() -> list[str]:
    return sorted(path.name for path in (location() / "store").glob("*"))


def sweep(name: str) -> int:
    """Remove what no other process is building from `partial` or `store`. Returns the count."""
    removed, ours = 0, {lock.name for lock in directory("locks").iterdir()}
    for path in directory(name).iterdir():
        if path.name not in ours and not (path / _INVENTORY).exists():  # INITLAB_CACHE may name a directory in use
            continue
        try:
            with _lock(path.name).acquire(blocking=False):
                shutil.rmtree(path)
                removed += 1
        except filelock.Timeout:
            continue
    return removed
