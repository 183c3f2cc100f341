"""A kind node image made with no registry, from Debian's packages and the binaries in the cache.

A kind node is a privileged container that runs systemd, which could reach the machine beneath. This one
has none of systemd's stock units, and its entry point makes /sys and /proc/sys read-only first.
"""

import io
import json
import re
import tarfile
from collections.abc import Container, Iterator
from functools import partial
from pathlib import Path
from typing import IO

from . import binaries, cache, debian, images, node_files
from .architecture import architecture
from .node_settings import SHADOWED_SYSCTLS

INSTRUCTIONS = (
    "ENV container=docker PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin",
    'ENTRYPOINT ["/usr/local/bin/entrypoint"]',
)

_TEMPLATES = Path(__file__).with_name("templates")
_PLACES = {
    "entrypoint.sh": "usr/local/bin/entrypoint",
    "kubeadm.sh": "usr/local/bin/kubeadm",
    "containerd.service": "etc/systemd/system/containerd.service",
    "kubelet.service": "etc/systemd/system/kubelet.service",
    "multi-user.target": "etc/systemd/system/multi-user.target",
}
_STOCK_UNITS = re.compile(r"(usr/)?lib/systemd/(system|system-generators)/(?!systemd-journald\.s)")
_CONTROL_PLANE = "initlab.invalid/control-plane:1"

# kubeadm probes etcd's /livez from 1.31, which Debian 12's etcd lacks.
_ETCD_SUITE = "trixie"


def _control_plane_image(version: str) -> bytes:
    """One image for all four static pods. kubeadm.sh gives it the names that kubeadm expects."""

    def build(into: Path, scratch: Path) -> None:
        debian.install("etcd", _ETCD_SUITE, ("etcd-server", "dash"), into, scratch)

    tree = images.tree_of(cache.entry(f"etcd-{_ETCD_SUITE}-{architecture().go}", build))
    tree |= {name: f"usr/{name}" for name in ("bin", "lib", "lib64")}
    tree |= {"usr/local/bin/etcd": (_TEMPLATES / "etcd.sh").read_bytes()}
    for name in binaries.CLUSTER_BINARIES[:-1]:
        tree[f"usr/local/bin/{name}"] = (binaries.kubernetes(version) / name).read_bytes()
    return images.archive_of({_CONTROL_PLANE: (tree, {"Env": ["PATH=/usr/local/bin:/usr/bin"]})})


def _own_files(version: str) -> Iterator[tuple[str, bytes]]:
    for template, place in _PLACES.items():
        yield place, (_TEMPLATES / template).read_bytes()
    yield "etc/containerd/config.toml", node_files.containerd_config().encode()
    yield "etc/cni/net.d/10-initlab.conflist", node_files.network_config().encode()
    yield "etc/passwd", b"root:x:0:0:root:/root:/bin/bash\n"
    yield "etc/group", b"root:x:0:\n"
    yield "etc/os-release", b'ID=debian\nPRETTY_NAME="initlab node"\n'
    yield "etc/systemd/journald.conf", b"[Journal]\nReadKMsg=no\nAudit=\nRateLimitBurst=0\nStorage=persistent\n"
    yield "kind/shadowed-sysctls", "".join(f"{name}={value}\n" for name, value in SHADOWED_SYSCTLS.items()).encode()
    yield "kind/version", f"v{version}".encode()
    # kind insists on creating these two. The network is in the file above, and no case needs storage.
    for name in ("cni", "storage"):
        placeholder = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": f"no-default-{name}"}}
        yield f"kind/manifests/default-{name}.yaml", json.dumps(placeholder).encode()
    yield "kind/control-plane.tar", _control_plane_image(version)
    for binary in (binaries.kubernetes(version) / "kubelet", binaries.kubeadm(version), binaries.kubectl(version)):
        yield f"usr/bin/{binary.name}", binary.read_bytes()


def _as_root(replaced: Container[str], member: tarfile.TarInfo) -> tarfile.TarInfo | None:
    member.uid = member.gid = 0
    member.uname = member.gname = "root"
    return None if _STOCK_UNITS.match(member.name) or member.name in replaced else member


def write_root(version: str, to: IO[bytes]) -> None:
    """The image's file system, as a tar file for `docker import`."""
    own = dict(_own_files(version))
    with tarfile.open(fileobj=to, mode="w") as tar:
        for path in node_files.kind_node_files().iterdir():
            tar.add(path, path.name, filter=partial(_as_root, own))
        for name, content in own.items():
            member = tarfile.TarInfo(name)
            member.size, member.mode = len(content), 0o755 if "bin/" in name else 0o644
            tar.addfile(member, io.BytesIO(content))
