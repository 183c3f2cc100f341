"""containerd, through its CRI plugin."""

from ..node_ops.shell import Shell
from ..supply import node_files
from ..target import Target
from .base import Daemon, Runtime

DAEMON = Daemon(["containerd"], "/run/containerd/containerd.sock")


class Containerd(Runtime):
    name = process = "containerd"
    # Distributions with a containerd of their own come first: their hosts may have the usual one as well.
    sockets = (
        "/run/k3s/containerd/containerd.sock",
        "/run/k0s/containerd.sock",
        "/var/snap/microk8s/common/run/containerd.sock",
        DAEMON.socket,
    )

    def daemons(self, target: Target) -> dict[str, Daemon]:
        return {"containerd": DAEMON}

    def files(self, target: Target) -> dict[str, str]:
        return {"/etc/containerd/config.toml": node_files.containerd_config()}

    def load_images(self, shell: Shell, archive: str | bytes) -> None:
        path, stdin = (archive, b"") if isinstance(archive, str) else ("-", archive)
        shell.run(["ctr", "--namespace=k8s.io", "images", "import", path], stdin)
