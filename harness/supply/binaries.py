"""The Kubernetes programs of one version, as a folder in the cache."""

import re
import shutil
from collections.abc import Sequence
from pathlib import Path

from packaging.version import Version

from ..errors import StagingError
from ..target import Target
from . import cache, conda, releases
from .architecture import architecture, host_subdir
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


def kubeadm(version: str) -> Path:
    return _programs("kubeadm", version, ["kubeadm"], ["kubernetes-node"]) / "kubeadm"


def kubectl(version: str) -> Path:
    return _programs("kubectl", version, ["kubectl"], ["kubernetes-client"]) / "kubectl"


def kind() -> Path:
    """The user's kind, or conda-forge's newest."""

    def build(into: Path, scratch: Path) -> None:
        subdir = host_subdir()
        found = conda.index(["kubernetes-kind"], subdir)
        if not found:
            raise StagingError(f"conda-forge has no kind for {subdir}.", "Install kind, and put it on PATH.")
        conda.install("kind", list(found[max(found, key=Version)].values()), ["kind"], into, scratch)

    return Path(shutil.which("kind") or cache.entry("kind", build) / "kind")


def folder_of(target: Target) -> Path:
    return Path(target.kube_dir) if target.kube_dir else kubernetes(target.version)
