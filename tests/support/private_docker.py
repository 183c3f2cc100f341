"""A Docker engine for kind, inside an empty `local` node, inside the qemu guest.

A kind node is a privileged container that runs systemd. Namespaces do not keep it from the kernel beneath, so this
engine starts on no kernel but the guest's.
"""

import json
import os
import signal
import tempfile
from contextlib import ExitStack, contextmanager
from pathlib import Path

from initlab.clusters.local import components
from initlab.clusters.local.node_process import NodeProcess
from initlab.clusters.registry import ClusterDir
from initlab.node_ops.namespace_shell import NamespaceShell, process_birth
from initlab.node_ops.services import Runit
from initlab.runtimes import RUNTIMES
from initlab.supply import node_files
from initlab.target import Target, machine_memory
from initlab.waiting import wait_until
from support.guest import in_guest


@contextmanager
def private_docker():
    """Yields the prefix and the variables with which a command uses the engine."""
    if not in_guest():  # not `assert`, which `python -O` leaves out
        raise RuntimeError("A kind node is privileged, and is started only inside the qemu guest.")
    target = Target(version="1.23.6", runtime="docker")
    files = components.files(target, "0" * 32)  # with no firewall rules: Docker's own proxy publishes the API
    with ExitStack() as undo:
        home = ClusterDir("local")
        undo.callback(home.remove)
        node = NodeProcess(home, files, [node_files.node_files()], {}, machine_memory())
        undo.callback(node.stop)
        pid, _ = node.wait_booted()
        shell = NamespaceShell(pid, process_birth(pid))
        daemons = RUNTIMES["docker"].daemons(target)
        for name, daemon in daemons.items():
            Runit(shell).switch(name, on=True)
            wait_until(Path(shell.host_path(daemon.socket)).is_socket, name)
        directory = Path(undo.enter_context(tempfile.TemporaryDirectory()))
        (directory / "docker").symlink_to(shell.host_path("/usr/bin/docker"))
        env = {
            "DOCKER_HOST": f"unix://{shell.host_path(daemons['docker'].socket)}",
            "DOCKER_CONFIG": str(directory / "docker-config"),
            "PATH": f"{directory}:{os.environ['PATH']}",
        }
        # kind publishes the API in the engine's network.
        yield {"prefix": ["nsenter", f"--target={pid}", "--net", "--"], "env": env}


if __name__ == "__main__":
    with private_docker() as way_in:
        print(json.dumps(way_in), flush=True)
        signal.pause()
