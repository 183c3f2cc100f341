"""Turn an `Access` into live connections, in whichever process needs them."""

from ..node_ops.machine import Machine
from ..node_ops.namespace_shell import NamespaceShell
from ..node_ops.runtime import Runtime
from ..node_ops.services import Runit
from .access import Access


def machine_of(access: Access) -> Machine | None:
    if access.node is None:
        return None
    shell = NamespaceShell(access.node.pid, access.node.birth)
    services, daemons = Runit(shell), access.node.daemons
    socket = shell.host_path(access.runtime_socket)
    runtime: Runtime
    if access.facts.runtime == "docker":
        from ..node_ops.docker_engine import DockerRuntime, socket_client

        runtime = DockerRuntime(socket_client(socket))
    else:
        from ..node_ops.cri import CriRuntime
        from ..node_ops.cri_channels import SocketChannel

        runtime = CriRuntime(SocketChannel(socket), shell)
    return Machine(shell, runtime, services, lambda: services.dead(daemons))
