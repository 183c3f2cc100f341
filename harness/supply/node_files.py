"""The root file system of a `local` node: runtimes, etcd, network plugins and the two images."""

import subprocess
from pathlib import Path

from . import cache, debian, images
from .architecture import architecture

SUITE = "bookworm"
IMAGES = "usr/share/initlab/images.tar"

# Raise it with any change to what `_build` makes, so that old caches are not used.
_REVISION = 1
_PACKAGES = (
    *("containerd", "runc", "docker.io", "containernetworking-plugins", "etcd-server"),
    *("busybox-static", "catatonit", "runit"),
    # What the kubelet and the harness call on a node.
    *("coreutils", "curl", "dash", "findutils", "grep", "iproute2", "iptables", "mount", "sed", "util-linux"),
)
_PLUGINS = {"bridge", "host-local", "loopback"}


def entry_name() -> str:
    return f"node-{SUITE}-{architecture().go}-r{_REVISION}"


def node_files() -> Path:
    return cache.entry(entry_name(), _build)


def _build(into: Path, scratch: Path) -> None:
    debian.install("the node's files", SUITE, _PACKAGES, into, scratch)
    for plugin in (into / "usr/lib/cni").iterdir():
        if plugin.name not in _PLUGINS:
            plugin.unlink()
    # update-alternatives would make these. The nft back end needs no lock file or legacy module.
    for tool in ("iptables", "ip6tables"):
        for suffix in ("", "-save", "-restore"):
            (into / f"usr/sbin/{tool}{suffix}").symlink_to("xtables-nft-multi")
    busybox = into / "bin/busybox"
    applets = subprocess.run([busybox, "--list"], check=True, capture_output=True, text=True).stdout.split()
    (into / IMAGES).parent.mkdir(parents=True)
    images.write_archive(into / IMAGES, busybox, applets, into / "usr/bin/catatonit")
