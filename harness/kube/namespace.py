"""A case's namespace: all that the case creates is in it, is recorded, and goes with it."""

import contextlib
import secrets
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Protocol, TypeVar

from ..errors import StagingError
from ..waiting import wait_until
from . import manifests
from .api import Api, ApiError, Json, group_path
from .last_fault import LastFault
from .pod_watch import PodWatch
from .recorder import Recorder
from .snapshots import Snapshot

T = TypeVar("T")

OWNED_LABEL = "app.kubernetes.io/managed-by"

_STOCK_GRACE_SECONDS = 30


class NotMountedYet(StagingError):
    """The pod has a volume at this path, but so far no container through which it can be reached."""


class PodFiles(Protocol):
    def read(self, pod: Snapshot, path: str) -> str:
        """A file in one of the pod's volumes, read from the node. A missing file is empty."""

    def touch(self, pod: Snapshot, path: str) -> None: ...

    def has_sync_volume(self, pod: Snapshot) -> bool | None:
        """`None` if its place on the node is unknown."""


@dataclass(frozen=True)
class Placement:
    """How a cluster wants its namespaces and pods."""

    node_name: str
    pinned: bool = False
    image: str | None = None
    labels: dict[str, str] = field(default_factory=dict)
    disposable: bool = False  # the cluster goes when the run ends


class Namespace:
    def __init__(self, api: Api, hint: str, placement: Placement) -> None:
        self.api, self.placement = api, placement
        self.name = f"initlab-{hint[:40].strip('-')}-{secrets.token_hex(3)}"
        self.path = f"/api/v1/namespaces/{self.name}"
        self.recorder = Recorder()
        self.applied: list[Json] = []
        self._created: list[str] = []
        self.files: PodFiles | None = None
        self.broken: str | None = None
        self.last_faults: dict[str, LastFault] = {}  # by the pod's uid
        self.settled_faults: dict[str, dict[str, LastFault]] = {}  # those that each owner's controller has seen
        self.kubelet_is_down = False  # on purpose
        metadata = {"name": self.name, "labels": {OWNED_LABEL: "initlab", **placement.labels}}
        api.request("POST", "/api/v1/namespaces", {"metadata": metadata})
        try:
            self._watch = PodWatch(api, self.name, self.recorder)
        except StagingError:
            self._delete(self.path)
            raise

    def require_sound(self) -> None:
        """Raise if what is recorded can no longer be trusted."""
        if reason := self.broken or self._watch.broken:
            raise StagingError(reason)

    def wait(
        self, probe: Callable[[], T | None], what: str | Callable[[], str], timeout: float = 120, every: float = 0.1
    ) -> T:
        def look() -> T | None:
            self.require_sound()
            return probe()

        return wait_until(look, what, timeout, every)

    def events(self, **query: str) -> list[Json]:
        return list(self.api.get(f"{self.path}/events", **query)["items"])

    def fit(self, manifest: Json) -> Json:
        node = self.placement.node_name if self.placement.pinned else None
        return manifests.fitted(manifest, self.name, image=self.placement.image, node=node)

    def collection(self, manifest: Json) -> str:
        resource = self.api.resources(manifest["apiVersion"]).get(manifest["kind"])
        if resource is None:
            raise StagingError(f"This cluster has no {manifest['kind']} in {manifest['apiVersion']}.")
        if not resource["namespaced"]:
            raise StagingError(f"A {manifest['kind']} is cluster-wide, and a case must keep to its namespace.")
        return f"{group_path(manifest['apiVersion'])}/namespaces/{self.name}/{resource['name']}"

    def create(self, manifest: Json, *, dry_run: bool = False) -> Json:
        manifest = self.fit(manifest)
        self.recorder.secrets.learn(manifest)
        if manifest["kind"] == "CronJob":  # batch/v1 serves it from 1.21, batch/v1beta1 until 1.24
            manifest["apiVersion"] = "batch/v1" if "CronJob" in self.api.resources("batch/v1") else "batch/v1beta1"
        if not self.applied:
            self.wait_usable()
        query = {"dryRun": "All"} if dry_run else {}
        created = self.api.request("POST", self.collection(manifest), manifest, "application/json", **query)
        if not dry_run:
            self.applied.append(manifest)
            self._created.append(f"{self.collection(manifest)}/{created['metadata']['name']}")
        return created

    def wait_usable(self, account: str = "default") -> None:
        self.wait(lambda: self._takes_pods(account), f"the namespace's service account {account}", every=0.2)

    def _takes_pods(self, account: str) -> bool:
        """A new namespace's service account, and its token, come a little later. Controllers would back off."""
        pod = self.fit(manifests.canary())
        pod["spec"]["serviceAccountName"] = account
        try:
            self.api.request("POST", f"{self.path}/pods", pod, dryRun="All")
        except ApiError as error:
            return f'serviceaccount "{account}" not found' not in error.message and "No API token" not in error.message
        return True

    def _delete(self, path: str, **query: Any) -> None:
        with contextlib.suppress(StagingError):  # a dead cluster has been reported by now
            self.api.request("DELETE", path, **query)

    def close(self, *, keep: bool = False) -> None:
        self._watch.stop()
        if keep:
            return
        for pod in self.recorder.latest.values():
            if not pod.deleted and pod.object["spec"].get("terminationGracePeriodSeconds", 0) > _STOCK_GRACE_SECONDS:
                self._delete(f"{self.path}/pods/{pod.name}", gracePeriodSeconds=1)  # or it would outlive the run
        # To delete a namespace, its controller searches every kind of object, which costs more than most cases.
        for path in reversed(self._created) if self.placement.disposable else [self.path]:
            self._delete(path, propagationPolicy="Background")
