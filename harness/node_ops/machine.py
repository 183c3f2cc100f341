"""Everything that reaches one node, whatever the provider."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from ..kube.pod_reader import MOST_BYTES, READ_SCRIPT, text_of_file
from .namespace_shell import NamespaceShell
from .runtime import RuntimeClient
from .services import Services
from .shell import Shell


@dataclass(frozen=True)
class Machine:
    shell: Shell
    runtime: RuntimeClient
    services: Services
    runtime_name: str
    runtime_socket: str
    daemons: Sequence[str]  # those whose death spoils a scenario
    cgroup: str | None
    memory_limit: int | None  # in bytes, on a node that initlab started
    cgroups: Sequence[Path] = ()  # on this machine: those that hold the limits of a `local` node


def read_file(shell: Shell, path: str) -> str:
    """A missing file is empty, and a missing directory an error. Polled often, so with no process if possible."""
    content = None
    if isinstance(shell, NamespaceShell):
        with suppress(OSError):
            content = shell.read(path, MOST_BYTES + 1)
    if content is None:
        content = shell.run(["sh", "-c", READ_SCRIPT, "sh", path])
    return text_of_file(path, content)


def exists(shell: Shell, path: str) -> bool:
    if isinstance(shell, NamespaceShell):
        with suppress(OSError):
            return shell.has(path)
    return bool(shell.run(["sh", "-c", 'if [ -e "$1" ]; then echo yes; fi', "sh", path]))
