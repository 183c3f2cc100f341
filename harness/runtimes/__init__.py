"""Container runtimes. A new one is a module here, and an entry in `RUNTIMES`."""

from .base import Runtime
from .containerd import Containerd
from .crio import CriO
from .docker import Docker

RUNTIMES: dict[str, Runtime] = {runtime.name: runtime for runtime in (Containerd(), CriO(), Docker())}


def runtime_named(name: str) -> Runtime:
    """By the name that a node reports. One that initlab cannot start is still reached through CRI."""
    return RUNTIMES.get(name) or Runtime()
