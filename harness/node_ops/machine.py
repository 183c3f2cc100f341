"""Everything that reaches one node, whatever the provider."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from ..kube.pods import READ_SCRIPT
from .runtime import Runtime
from .services import Services
from .shell import Shell


@dataclass(frozen=True)
class Machine:
    shell: Shell
    runtime: Runtime
    services: Services
    runtime_name: str
    runtime_socket: str
    dead_daemons: Callable[[], list[str]] = list
    host_path: Callable[[str], str] | None = None  # where this machine can open the node's files itself

    def read_file(self, path: str) -> str:
        """A missing file is empty, and a missing folder an error. Polled often, so no process if it can be helped."""
        if self.host_path:
            with suppress(OSError):
                return Path(self.host_path(path)).read_text(errors="replace")
        return self.shell.run(["sh", "-c", READ_SCRIPT, "sh", path]).decode(errors="replace")
