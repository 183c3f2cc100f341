"""A Docker engine for kind that cannot reach the machine: it runs inside an empty `local` node.

There it has its own network, mounts, processes and cgroups, read-only /sys and sysctls, and no disks or
terminals to hand to a privileged container.
"""

import os
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from initlab.clusters.local import components
from initlab.clusters.local.node_process import NodeProcess
from initlab.clusters.registry import ClusterDir
from initlab.node_ops.namespace_shell import NamespaceShell, process_birth
from initlab.node_ops.services import Runit
from initlab.target import Target
from initlab.waiting import wait_until


@dataclass
class Engine:
    shell: NamespaceShell
    prefix: list[str]  # runs a command in the engine's network, where kind publishes the API
    env: dict[str, str]

    def docker(self, *arguments):
        return self.shell.run(["docker", *arguments]).decode().strip()


@contextmanager
def private_docker(folder: Path):
    assert Path("/guest/units").is_dir(), "A kind node is privileged, and is started only inside the qemu guest."
    target = Target(version="1.23.6", runtime="docker")
    files = components.files(target, "0" * 32)  # with no firewall rules: Docker's own proxy publishes the API
    with ExitStack() as undo:
        home = ClusterDir("local")
        undo.callback(home.remove)
        node = NodeProcess(home, files, {})
        undo.callback(node.stop)
        pid, _ = node.wait_booted()
        shell = NamespaceShell(pid, process_birth(pid))
        for name, socket in components.SOCKETS.items():
            Runit(shell).switch(name, on=True)
            wait_until(Path(shell.host_path(socket)).is_socket, name)
        (folder / "docker").symlink_to(shell.host_path("/usr/bin/docker"))
        env = {
            "DOCKER_HOST": f"unix://{shell.host_path(components.SOCKETS['docker'])}",
            "DOCKER_CONFIG": str(folder / "docker-config"),
            "PATH": f"{folder}:{os.environ['PATH']}",
        }
        yield Engine(shell, ["nsenter", f"--target={pid}", "--net", "--"], env)
