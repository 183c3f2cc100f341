"""containerd, through its CRI plugin."""

import tomllib
from pathlib import Path

from ..node_ops.shell import Shell
from ..supply import node_files
from ..target import Target
from .base import Daemon, Runtime

DAEMON = Daemon(["containerd"], "/run/containerd/containerd.sock")

# The Debian suite that has each series.
_SUITES = {"1.6": node_files.SUITE, "1.7": "trixie", "2": "forky"}
_CRI_PLUGIN, _CRI_PLUGIN_BEFORE_2 = "io.containerd.cri.v1.runtime", "io.containerd.grpc.v1.cri"


def series_of(target: Target) -> str:
    """By default 1.7, on the kubelets that containerd's own support table pairs it with."""
    kubelet = target.kubelet_release
    return target.runtime_series or ("1.6" if kubelet < (1, 24) else "1.7" if kubelet < (1, 36) else "2")


class Containerd(Runtime):
    name = process = "containerd"
    helpers = ("containerd-shim-runc-v2", "ctr")
    series = tuple(_SUITES)
    # Distributions with a containerd of their own come first: their hosts may have the usual one as well.
    sockets = (
        "/run/k3s/containerd/containerd.sock",
        "/run/k0s/containerd.sock",
        "/var/snap/microk8s/common/run/containerd.sock",
        DAEMON.socket,
    )

    def impossible(self, target: Target) -> str | None:
        if series_of(target) == "2" and target.kubelet_release < (1, 23):
            return "containerd 2 has only CRI v1, which the kubelet uses from 1.23"
        return None

    def layers(self, target: Target) -> list[Path]:
        return node_files.layers(_SUITES[series_of(target)], "containerd", target.oci_runtime)

    def daemons(self, target: Target) -> dict[str, Daemon]:
        return {"containerd": DAEMON}

    def files(self, target: Target) -> dict[str, str]:
        return {"/etc/containerd/config.toml": node_files.containerd_config(target.oci_runtime)}

    def load_images(self, shell: Shell, archive: str | bytes) -> None:
        path, stdin = (archive, b"") if isinstance(archive, str) else ("-", archive)
        shell.run(["ctr", "--namespace=k8s.io", "images", "import", path], stdin)

    def oci_binary(self, shell: Shell, socket: str) -> str | None:
        if not socket.endswith(DAEMON.socket):  # the `containerd` on PATH is another one
            return None
        plugins = tomllib.loads(shell.run(["containerd", "config", "dump"]).decode())["plugins"]
        settings = plugins.get(_CRI_PLUGIN, plugins.get(_CRI_PLUGIN_BEFORE_2, {}))["containerd"]
        default = settings["runtimes"][settings["default_runtime_name"]]
        return default.get("options", {}).get("BinaryName") or ("runc" if ".runc." in default["runtime_type"] else None)
