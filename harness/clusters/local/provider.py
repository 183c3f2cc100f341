"""The `local` provider."""

import sys
from collections.abc import Callable, Sequence
from functools import partial

from ...supply import binaries, node_files, versions
from ...supply.catalog import catalog
from ...target import DOCKERSHIM_REMOVED, Release, Target
from ..provider import Cluster
from . import cgroups
from .requirements import first_unmet

_CGROUP_V2_FROM: Release = (1, 19, 0)


class LocalProvider:
    def obstacle(self) -> str | None:
        unmet = first_unmet()
        return unmet and f"The local provider needs {unmet.name}. {unmet.cure}"

    def offered(self) -> list[str]:
        return list(catalog())

    def resolve(self, typed: str) -> str:
        return versions.resolve(typed)

    def impossible(self, target: Target) -> str | None:
        if target.runtime == "docker" and target.kubelet_release >= DOCKERSHIM_REMOVED:
            return "the kubelet has no Docker support from 1.24"
        return None

    def unsupported(self, target: Target) -> str | None:
        if cgroups.mode() == "v2" and target.kubelet_release < _CGROUP_V2_FROM:
            return (
                "This machine has cgroup v2, on which kubelets before 1.19 do not start. "
                "Use 1.19 or later, or boot with systemd.unified_cgroup_hierarchy=0."
            )
        return None

    def supplies(self, target: Target) -> Sequence[Callable[[], object]]:
        return [node_files.node_files, partial(binaries.folder_of, target)]

    def cluster(self, target: Target) -> Cluster:
        from .cluster import LocalCluster

        return LocalCluster(target)

    def reap(self) -> list[str]:
        from .node_process import reap

        return reap() if sys.platform == "linux" else []
