"""Everything that reaches one node, whatever the provider."""

from collections.abc import Callable
from dataclasses import dataclass

from .runtime import Runtime
from .services import Services
from .shell import Shell


@dataclass(frozen=True)
class Machine:
    shell: Shell
    runtime: Runtime
    services: Services
    dead_daemons: Callable[[], list[str]] = list
