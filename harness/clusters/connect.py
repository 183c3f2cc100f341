"""Turn an `Access` into live connections, in whichever process needs them."""

from ..kube.api import Api
from ..node_ops.machine import Machine
from ..node_ops.namespace_shell import NamespaceShell
from ..node_ops.remote_shells import PodShell, SshShell
from ..node_ops.runtime import Runtime
from ..node_ops.services import Runit, Systemd
from ..node_ops.shell import Shell
from .access import Access, ByContainer, ByNamespace, BySsh, Transport


def shell_of(node: Transport, api: Api) -> Shell:
    if isinstance(node, ByNamespace):
        return NamespaceShell(node.pid, node.birth)
    if isinstance(node, ByContainer):
        from ..node_ops.container_shell import ContainerShell

        return ContainerShell(node.engine, node.container)
    if isinstance(node, BySsh):
        return SshShell(node.destination, node.control_socket, node.sudo)
    return PodShell(api, node.pod_path)


def runtime_of(name: str, socket: str, shell: Shell) -> Runtime:
    """Straight to the socket where this machine can open it, else through the node's curl."""
    direct = shell.host_path(socket) if isinstance(shell, NamespaceShell) else None
    if name == "docker":
        from ..node_ops.docker_engine import DockerRuntime, shell_client, socket_client

        return DockerRuntime(socket_client(direct) if direct else shell_client(shell, socket))
    from ..node_ops.cri import CriRuntime
    from ..node_ops.cri_channels import CurlChannel, SocketChannel

    return CriRuntime(SocketChannel(direct) if direct else CurlChannel(shell, socket), shell)


def machine_of(access: Access, api: Api) -> Machine | None:
    node = access.node
    if node is None:
        return None
    shell = shell_of(node, api)
    runtime = runtime_of(access.facts.runtime, access.runtime_socket, shell)
    name, socket = access.facts.runtime, access.runtime_socket
    if isinstance(node, ByNamespace) and isinstance(shell, NamespaceShell):
        runit = Runit(shell)
        return Machine(shell, runtime, runit, name, socket, lambda: runit.dead(node.daemons), shell.host_path)
    return Machine(shell, runtime, Systemd(shell), name, socket)
