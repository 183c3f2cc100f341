"""The `apply` fixture."""

from collections.abc import Sequence
from pathlib import Path

from . import manifests
from .api import ApiError, Json
from .namespace import Namespace
from .pods import Pod
from .workloads import CronJob, Job, Workload

Manifest = str | Path | Json

_INVALID = 422


class Apply:
    def __init__(self, namespace: Namespace, directories: Sequence[Path]) -> None:
        self._namespace, self._directories = namespace, directories

    def load(self, manifest: Manifest) -> list[Json]:
        return [manifest] if isinstance(manifest, dict) else manifests.load(manifest, self._directories)

    def __call__(self, manifest: Manifest) -> Pod | Workload:
        """Create the objects in order, and return a handle on the last."""
        namespace = self._namespace
        for each in self.load(manifest):
            action = ["apply", each["kind"], each.get("metadata", {}).get("name", "")]
            with namespace.recorder.step(" ".join(action), action=action):
                created = namespace.create(each)
        if created["kind"] == "Pod":
            return Pod(namespace, created["metadata"]["uid"])
        return {"Job": Job, "CronJob": CronJob}.get(created["kind"], Workload)(namespace, created)

    def refusal(self, manifest: Manifest) -> str:
        """Why the API server finds the manifest invalid. Empty if it does not. Nothing is created."""
        try:
            for each in self.load(manifest):
                self._namespace.create(each, dry_run=True)
        except ApiError as error:
            if error.status != _INVALID:
                raise
            return error.message
        return ""
