"""Every cluster has a private directory, locked while it lives. A directory whose lock is free is a leftover."""

import secrets
import shutil
from collections.abc import Iterator
from pathlib import Path

import filelock

from ..supply import cache


def _lock_of(directory: Path) -> filelock.BaseFileLock:
    return filelock.FileLock(directory / "lock", thread_local=False)


def _registry_lock() -> filelock.BaseFileLock:
    """Held between making a directory and locking it, when it would pass for a leftover."""
    return filelock.FileLock(cache.directory("locks") / "clusters")


class ClusterDir:
    """The directory of one cluster, named `PROVIDER-RANDOM`, and the hold on it."""

    def __init__(self, provider: str) -> None:
        self.directory = cache.directory("clusters") / f"{provider}-{secrets.token_hex(4)}"
        self._lock = _lock_of(self.directory)
        with _registry_lock():
            self.directory.mkdir(mode=0o700)
            self._lock.acquire()

    @property
    def name(self) -> str:
        return f"initlab-{self.directory.name}"

    def write(self, name: str, content: str | bytes, mode: int = 0o600) -> Path:
        path = self.directory / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch(mode)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def release(self) -> None:
        """Let go. What is still in the directory is now a leftover."""
        self._lock.release()

    def remove(self) -> None:
        with _registry_lock():
            shutil.rmtree(self.directory, ignore_errors=True)
            self.release()


def leftovers(provider: str) -> Iterator[Path]:
    """The directories whose owner is dead. Each is removed once the caller has dealt with it."""
    with _registry_lock():
        for directory in sorted(cache.directory("clusters").glob(f"{provider}-*")):
            try:
                _lock_of(directory).acquire(blocking=False).lock.release()
            except filelock.Timeout:
                continue
            yield directory
            shutil.rmtree(directory, ignore_errors=True)
