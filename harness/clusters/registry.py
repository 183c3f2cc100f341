"""Every cluster has a private folder, locked while it lives. A folder whose lock is free is a leftover."""

import secrets
import shutil
from collections.abc import Iterator
from pathlib import Path

import filelock

from ..supply import cache


def _lock_of(folder: Path) -> filelock.BaseFileLock:
    return filelock.FileLock(folder / "lock", thread_local=False)


def _registry_lock() -> filelock.BaseFileLock:
    """Held between making a folder and locking it, when it would pass for a leftover."""
    return filelock.FileLock(cache.folder("locks") / "clusters")


class ClusterDir:
    """The folder of one cluster, named `PROVIDER-RANDOM`, and the hold on it."""

    def __init__(self, provider: str) -> None:
        self.folder = cache.folder("clusters") / f"{provider}-{secrets.token_hex(4)}"
        self._lock = _lock_of(self.folder)
        with _registry_lock():
            self.folder.mkdir(mode=0o700)
            self._lock.acquire()

    @property
    def name(self) -> str:
        return f"initlab-{self.folder.name}"

    def write(self, name: str, content: str | bytes, mode: int = 0o600) -> Path:
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch(mode)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def release(self) -> None:
        """Let go. What is still in the folder is now a leftover."""
        self._lock.release()

    def remove(self) -> None:
        with _registry_lock():
            shutil.rmtree(self.folder, ignore_errors=True)
            self.release()


def leftovers(provider: str) -> Iterator[Path]:
    """The folders whose owner is dead. Each is removed once the caller has dealt with it."""
    with _registry_lock():
        for folder in sorted(cache.folder("clusters").glob(f"{provider}-*")):
            try:
                _lock_of(folder).acquire(blocking=False).lock.release()
            except filelock.Timeout:
                continue
            yield folder
            shutil.rmtree(folder, ignore_errors=True)
