"""The clusters of one run. Only the controlling process starts and stops them.

A worker learns of a cluster from a file in the run's private folder: the way in, or why there is none.
"""

import os
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from pathlib import Path

from pydantic import BaseModel

from ..clusters.access import Access
from ..clusters.detached import Detached, DetachedCluster
from ..clusters.provider import Cluster
from ..clusters.providers import PROVIDERS
from ..clusters.registry import ClusterDir, leftovers
from ..errors import StagingError, explain
from ..files import write_atomically
from ..target import Target
from ..waiting import cancelling, wait_until

# Starting has time-outs of its own. This one only covers the queue, and a controller that has died.
_LEASE_SECONDS = 3600


class _Lease(BaseModel):
    access: Access | None = None
    error: str = ""


class Pool:
    def __init__(self, say: Callable[[str], None], keep: bool = False) -> None:
        self._say, self._keep = say, keep
        list(leftovers("run"))
        self._home = ClusterDir("run")
        self.folder = self._home.folder
        self._live: dict[str, tuple[Cluster, Future[None]]] = {}
        self._lock = threading.Lock()
        self._stops: list[Future[None]] = []
        # Starting is bound by the processor. More at once would only starve the cases that are running.
        self._starters = ThreadPoolExecutor(os.cpu_count() or 1)
        self._stoppers = ThreadPoolExecutor(8)

    def ensure(self, key: str, target: Target, label: str) -> None:
        """Begin to start the cluster `key`, unless that has been done."""
        if key not in self._live:
            cluster = DetachedCluster(target) if self._keep else PROVIDERS[target.provider].cluster(target)
            with self._lock:
                self._live[key] = cluster, self._starters.submit(self._start, cluster, key, label)

    def _start(self, cluster: Cluster, key: str, label: str) -> None:
        began = time.monotonic()
        try:
            lease = _Lease(access=cluster.start())
            self._say(f"{label} is up after {time.monotonic() - began:.0f} s")
        except Exception as error:
            lease = _Lease(error=f"The cluster did not start. {explain(error)}")
        with self._lock:
            if self._live.get(key, [None])[0] is not cluster:
                return
            try:
                write_atomically(self.folder / f"{key}.json", lease.model_dump_json())
            except OSError as error:  # a name needs no free block, and ends the workers' wait
                (self.folder / f"{key}.{error.errno}.failed").touch()

    def keep(self, key: str) -> Detached | None:
        """In a pool that keeps, let the cluster outlive the run. `None` if it never came up."""
        cluster = self._live[key][0]
        if isinstance(cluster, DetachedCluster) and cluster.entry:
            return cluster.keep()
        return None

    def release(self, key: str) -> None:
        """Stop the cluster. `ensure` would start a new one under its key."""
        if key in self._live:
            with self._lock:
                cluster, starting = self._live.pop(key)
                for path in self.folder.glob(f"{key}.*"):
                    path.unlink()
            self._stops.append(self._stoppers.submit(_stop, cluster, starting))

    def close(self) -> None:
        with cancelling():
            wait([starting for _, starting in self._live.values()])
        for key in list(self._live):
            self.release(key)
        for stop in self._stops:
            if error := stop.exception():
                self._say(f"A cluster did not stop cleanly; run `initlab clean`. {explain(error)}")
        self._home.remove()


def _stop(cluster: Cluster, starting: Future[None]) -> None:
    wait([starting])
    cluster.stop()


def lease(folder: Path, key: str) -> Access:
    """Wait for the cluster `key` of the pool that has `folder`."""
    path = wait_until(lambda: next(folder.glob(f"{key}.*"), None), "a cluster", _LEASE_SECONDS, 0.05)
    if path.suffix == ".failed":
        code = int(path.suffixes[-2][1:])
        raise StagingError(explain(OSError(code, os.strerror(code), str(folder))))
    found = _Lease.model_validate_json(path.read_bytes())
    if found.access is None:
        raise StagingError(found.error)
    return found.access
