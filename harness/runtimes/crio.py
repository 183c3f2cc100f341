"""CRI-O, from its release bundles."""

import json
import secrets
import tomllib
from pathlib import Path

from ..node_ops.runtime import RuntimeClient
from ..node_ops.shell import Shell, write_file
from ..supply import crio_bundles, node_files
from ..supply.images import PAUSE
from ..target import OCI_RUNTIMES, Target
from .base import TEMPLATES, Daemon, Runtime, cri_channel, oci_wrapper

_SUITE = "trixie"


class CriO(Runtime):
    name, process, helpers, sockets = "cri-o", "crio", ("pinns", "conmon"), ("/run/crio/crio.sock",)

    def layers(self, target: Target) -> list[Path]:
        """skopeo loads images. The others are for a build that brings none of its own."""
        return node_files.layers(_SUITE, "skopeo", "conmon", target.oci_runtime)

    def binaries(self, target: Target) -> dict[str, str]:
        own = super().binaries(target)
        if {self.process, "pinns"} <= own.keys():
            return own
        names = (self.process, *self.helpers, *OCI_RUNTIMES)
        bundle = crio_bundles.bundle("{}.{}".format(*target.kubelet_release), names)
        return {path.name: str(path) for path in bundle.iterdir() if path.name in names} | own

    def daemons(self, target: Target) -> dict[str, Daemon]:
        return {self.name: Daemon([self.process], self.sockets[-1])}

    def files(self, target: Target) -> dict[str, str]:
        own = TEMPLATES / self.name
        return {
            "/etc/crio/crio.conf": (own / "crio.toml").read_text().format(pause=PAUSE, oci=target.oci_runtime),
            "/etc/containers/storage.conf": (own / "storage.toml").read_text(),
            "/etc/containers/registries.conf": 'unqualified-search-registries = ["docker.io"]\n',
            "/etc/containers/policy.json": json.dumps({"default": [{"type": "insecureAcceptAnything"}]}),
            **oci_wrapper(target),
        }

    def load_images(self, shell: Shell, archive: str | bytes) -> None:
        if isinstance(archive, bytes):  # skopeo reads the archive once for each image
            write_file(shell, path := f"/tmp/images-{secrets.token_hex(4)}.tar", archive)
            try:
                self.load_images(shell, path)
            finally:
                shell.run(["rm", path])
            return
        for tag in json.loads(shell.run(["skopeo", "list-tags", f"docker-archive:{archive}"]))["Tags"]:
            if not tag.startswith("@"):  # an image with no name, which no pod could ask for
                places = [f"docker-archive:{archive}:{tag}", f"containers-storage:{tag}"]
                shell.run(["skopeo", "--tmpdir=/tmp", "copy", "--quiet", *places])

    def oci_binary(self, shell: Shell, socket: str) -> str | None:
        asking = ["curl", "-q", "-sSf", "--noproxy", "*", "--unix-socket", socket, "http://localhost/config"]
        settings = tomllib.loads(shell.run(asking).decode())["crio"]["runtime"]
        return str(settings["runtimes"][settings["default_runtime"]]["runtime_path"])

    def client(self, shell: Shell, socket: str, direct: str | None) -> RuntimeClient:
        from ..node_ops.cri import CriClient

        # Its StopPodSandbox sends SIGTERM, and waits for as long as the call may last.
        return CriClient(cri_channel(shell, socket, direct), shell, stops_gently=True)
