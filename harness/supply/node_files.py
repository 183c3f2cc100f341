"""The root file system of a node: runtimes, tools, network plugins and the two images."""

import json
import subprocess
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from . import cache, debian, images
from .architecture import architecture
from .node_settings import BRIDGE, POD_NETWORK

SUITE = "bookworm"
IMAGES = "usr/share/initlab/images.tar"

# Raise it with any change to what `_build` makes, so that old caches are not used.
_REVISION = 3
# Debian 12's busybox crashes on `wget -T`, which many init containers use.
_BUSYBOX_SUITE = "trixie"
_ANY_NODE = (
    *("containerd", "runc", "containernetworking-plugins", "busybox-static", "catatonit"),
    # What the kubelet and the harness call on a node.
    *("coreutils", "curl", "dash", "findutils", "grep", "iproute2", "iptables", "mount", "procps", "sed", "util-linux"),
)
_PLUGINS = {"bridge", "host-local", "loopback"}


def _entry(name: str, packages: Sequence[str]) -> Path:
    return cache.entry(f"{name}-{SUITE}-{architecture().go}-r{_REVISION}", partial(_build, name, packages))


def node_files() -> Path:
    return _entry("node", ("docker.io", "etcd-server", "runit"))


def kind_node_files() -> Path:
    return _entry("kind-node", ("bash", "systemd"))


def layers(suite: str, *packages: str) -> list[Path]:
    """What goes on top of `node_files` to give it these packages of that suite."""
    if suite == SUITE and set(packages) <= set(_ANY_NODE):
        return []

    def build(into: Path, scratch: Path) -> None:
        debian.install(f"{', '.join(packages)} from Debian {suite}", suite, packages, into, scratch)
        if suite != SUITE:
            _put_ahead(into)

    return [cache.entry(f"{'-'.join(packages)}-{suite}-{architecture().go}-r{_REVISION}", build)]


def _put_ahead(layer: Path) -> None:
    """Later suites keep in /usr/lib and /usr/bin what the node's has in places that are searched first."""
    (layer / "lib").mkdir(exist_ok=True)
    for libraries in (layer / "usr/lib").glob("*-linux-gnu"):
        libraries.rename(layer / "lib" / libraries.name)
    if not (runc := layer / "usr/sbin/runc").exists() and (layer / "usr/bin/runc").exists():
        runc.parent.mkdir(exist_ok=True)
        runc.symlink_to("../bin/runc")


def _build(name: str, packages: Sequence[str], into: Path, scratch: Path) -> None:
    debian.install(f"the {name}'s files", SUITE, (*_ANY_NODE, *packages), into, scratch)
    for plugin in (into / "usr/lib/cni").iterdir():
        if plugin.name not in _PLUGINS:
            plugin.unlink()
    # update-alternatives would make these. The nft back end needs no lock file or legacy module.
    for tool in ("iptables", "ip6tables"):
        for suffix in ("", "-save", "-restore"):
            (into / f"usr/sbin/{tool}{suffix}").symlink_to("xtables-nft-multi")
    debian.install("busybox", _BUSYBOX_SUITE, ["busybox-static"], scratch / "busybox", scratch)
    busybox = (scratch / "busybox/usr/bin/busybox").replace(into / "bin/busybox")
    applets = subprocess.run([busybox, "--list"], check=True, capture_output=True, text=True).stdout.split()
    (into / IMAGES).parent.mkdir(parents=True)
    images.write_archive(into / IMAGES, busybox, applets, into / "usr/bin/catatonit")


def containerd_config(oci_runtime: str = "runc") -> str:
    template = Path(__file__).with_name("templates") / "containerd.toml"
    return template.read_text().format(pause=images.PAUSE, oci=oci_runtime)


def network_config(*, hairpin: bool = False) -> str:
    """`hairpin` lets a pod reach itself through a Service."""
    bridge = {"type": "bridge", "bridge": BRIDGE, "isDefaultGateway": True, "hairpinMode": hairpin}
    plugin = bridge | {"ipam": {"type": "host-local", "subnet": POD_NETWORK}}
    return json.dumps({"cniVersion": "0.4.0", "name": "initlab", "plugins": [plugin]})
