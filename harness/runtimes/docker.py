"""Docker, through the kubelet's own dockershim."""

from pathlib import Path

from ..node_ops.runtime import RuntimeClient
from ..node_ops.shell import Shell
from ..supply import node_files
from ..supply.images import PAUSE
from ..target import DOCKERSHIM_REMOVED, Target
from . import containerd
from .base import TEMPLATES, Daemon, Runtime, oci_wrapper, own_oom_score


class Docker(Runtime):
    name, process, sockets, speaks_cri = "docker", "dockerd", ("/run/docker.sock",), False
    helpers = ("docker", containerd.Containerd.process, *containerd.Containerd.helpers)

    def impossible(self, target: Target) -> str | None:
        return "the kubelet has no Docker support from 1.24" if target.kubelet_release >= DOCKERSHIM_REMOVED else None

    def layers(self, target: Target) -> list[Path]:
        return node_files.layers(node_files.SUITE, target.oci_runtime)

    def daemons(self, target: Target) -> dict[str, Daemon]:
        argv = ["dockerd", "--iptables=false", "--ip-forward=false", "--ip-masq=false", "--bridge=none", "--group=root"]
        argv += [f"--containerd={containerd.DAEMON.socket}", f"--oom-score-adjust={own_oom_score()}"]
        argv += ["--exec-opt=native.cgroupdriver=cgroupfs", "--live-restore"]
        if (oci := target.oci_runtime) != "runc":
            argv += [f"--add-runtime={oci}={oci}", f"--default-runtime={oci}"]
        return {"containerd": containerd.DAEMON, "docker": Daemon(argv, self.sockets[-1])}

    def files(self, target: Target) -> dict[str, str]:
        return {"/etc/containerd/config.toml": (TEMPLATES / "docker/containerd.toml").read_text()} | oci_wrapper(target)

    def load_images(self, shell: Shell, archive: str | bytes) -> None:
        flags, stdin = ([f"--input={archive}"], b"") if isinstance(archive, str) else ([], archive)
        shell.run(["docker", "load", *flags], stdin)

    def oci_binary(self, shell: Shell, socket: str) -> str | None:
        path = "{{(index .Runtimes .DefaultRuntime).Path}}"
        return shell.run(["docker", f"--host=unix://{socket}", "info", f"--format={path}"]).decode().strip()

    def kubelet_flags(self, target: Target) -> list[str]:
        return ["--network-plugin=cni", "--cni-bin-dir=/usr/lib/cni", f"--pod-infra-container-image={PAUSE}"]

    def client(self, shell: Shell, socket: str, direct: str | None) -> RuntimeClient:
        from ..node_ops.docker_engine import DockerClient, shell_client, socket_client

        return DockerClient(socket_client(direct) if direct else shell_client(shell, socket))
