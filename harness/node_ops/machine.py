"""Everything that reaches one node, whatever the provider."""

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from ..kube.pods import READ_SCRIPT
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


def read_file(shell: Shell, path: str) -> str:
    """A missing file is empty, and a missing directory an error. Polled often, so with no process if possible."""
    if isinstance(shell, NamespaceShell):
        with suppress(OSError):
            return Path(shell.host_path(path)).read_text(errors="replace")
    return shell.run(["sh", "-c", READ_SCRIPT, "sh", path]).decode(errors="replace")


def exists(shell: Shell, path: str) -> bool:
    if isinstance(shell, NamespaceShell):
        return os.path.lexists(shell.host_path(path))
    return bool(shell.run(["sh", "-c", 'if [ -e "$1" ]; then echo yes; fi', "sh", path]))
