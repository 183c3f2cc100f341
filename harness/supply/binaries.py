"""The Kubernetes binaries of one version, as a directory in the cache."""

import re
import shutil
from collections.abc import Sequence
from pathlib import Path

from packaging.version import Version

from ..errors import StagingError
from ..target import Target, release
from . import cache, conda, releases
from .architecture import architecture, host_subdir
from .catalog import catalog

CLUSTER_BINARIES = ("kube-apiserver", "kube-controller-manager", "kube-scheduler", "kubelet")


def cached_versions() -> list[str]:
    pattern = re.compile(rf"kubernetes-({releases.VERSION})-{architecture().go}")
    return [found[1] for found in map(pattern.fullmatch, cache.entries()) if found]


def _release(name: str, version: str, names: Sequence[str], packages: Sequence[str]) -> Path:
    def build(into: Path, scratch: Path) -> None:
        what = f"{name} {version}"
        if version in catalog():
            conda.install(what, [catalog()[version][each] for each in packages], names, into, scratch)
        else:
            releases.install(what, version, names, into)

    return cache.entry(f"{name.lower()}-{version}-{architecture().go}", build, names)


def kubernetes(version: str) -> Path:
    return _release("Kubernetes", version, CLUSTER_BINARIES, ["kubernetes-server", "kubernetes-node"])


def kubeadm(version: str) -> Path:
    return _release("kubeadm", version, ["kubeadm"], ["kubernetes-node"]) / "kubeadm"


def kubectl(version: str) -> Path:
    return _release("kubectl", version, ["kubectl"], ["kubernetes-client"]) / "kubectl"


def kube_proxy(target: Target) -> Path:
    """A directory of the user's own binaries need not have one: a release's from before it will do."""
    version = target.version
    if target.kube_dir:
        if (own := Path(target.kube_dir, "kube-proxy")).is_file():
            return own
        version = next((each for each in reversed(catalog()) if release(each) <= release(version)), version)
    return _release("kube-proxy", version, ["kube-proxy"], ["kubernetes-node"]) / "kube-proxy"


def tool(binary: str, package: str) -> Path:
    """A binary for this machine: the user's own, or conda-forge's newest."""

    def build(into: Path, scratch: Path) -> None:
        subdir = host_subdir()
        found = conda.index([package], subdir)
        if not found:
            raise StagingError(f"conda-forge has no {binary} for {subdir}.", f"Install {binary}, and put it on PATH.")
        conda.install(binary, list(found[max(found, key=Version)].values()), [binary], into, scratch)

    return Path(shutil.which(binary) or cache.entry(binary, build, [binary]) / binary)


def kind() -> Path:
    return tool("kind", "kubernetes-kind")


def directory_of(target: Target) -> Path:
    return Path(target.kube_dir) if target.kube_dir else kubernetes(target.version)
