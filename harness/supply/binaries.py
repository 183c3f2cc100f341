"""The Kubernetes programs of one version, as a folder in the cache."""

from pathlib import Path

from . import cache, conda
from .architecture import architecture
from .catalog import catalog

CLUSTER_PROGRAMS = ("kube-apiserver", "kube-controller-manager", "kube-scheduler", "kubelet")


def _entry_name(version: str) -> str:
    return f"kubernetes-{version}-{architecture().go}"


def is_cached(version: str) -> bool:
    return _entry_name(version) in cache.entries()


def kubernetes(version: str) -> Path:
    def build(into: Path, scratch: Path) -> None:
        packages = [catalog()[version][name] for name in ("kubernetes-server", "kubernetes-node")]
        conda.install(f"Kubernetes {version}", packages, CLUSTER_PROGRAMS, into, scratch)

    return cache.entry(_entry_name(version), build)
