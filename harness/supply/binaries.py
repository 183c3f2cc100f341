"""The Kubernetes programs of one version, as a folder in the cache."""

import re
from collections.abc import Sequence
from pathlib import Path

from ..target import Target
from . import cache, conda, releases
from .architecture import architecture
from .catalog import catalog

CLUSTER_PROGRAMS = ("kube-apiserver", "kube-controller-manager", "kube-scheduler", "kubelet")


def cached_versions() -> list[str]:
    pattern = re.compile(rf"kubernetes-({releases.VERSION})-{architecture().go}")
    return [found[1] for found in map(pattern.fullmatch, cache.entries()) if found]


def _programs(name: str, version: str, programs: Sequence[str], packages: Sequence[str]) -> Path:
    def build(into: Path, scratch: Path) -> None:
        what = f"{name} {version}"
        if version in catalog():
            conda.install(what, [catalog()[version][each] for each in packages], programs, into, scratch)
        else:
            releases.install(what, version, programs, into)

    return cache.entry(f"{name.lower()}-{version}-{architecture().go}", build)


def kubernetes(version: str) -> Path:
    return _programs("Kubernetes", version, CLUSTER_PROGRAMS, ["kubernetes-server", "kubernetes-node"])


def folder_of(target: Target) -> Path:
    return Path(target.kube_dir) if target.kube_dir else kubernetes(target.version)
