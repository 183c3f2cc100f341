"""What every provider offers."""

from collections.abc import Callable, Sequence
from typing import Protocol

from ..target import Target
from .access import Access


class Cluster(Protocol):
    """Making one has no effect. `stop` is safe after any `start`, finished or not."""

    def start(self) -> Access: ...

    def stop(self) -> None: ...


class Provider(Protocol):
    def obstacle(self) -> str | None:
        """Why this machine cannot use the provider, and the cure."""

    def offered(self) -> list[str]:
        """Versions, oldest first."""

    def resolve(self, typed: str) -> str: ...

    def impossible(self, target: Target) -> str | None:
        """Why such a target cannot exist anywhere."""

    def unsupported(self, target: Target) -> str | None:
        """Why this machine cannot run the target, whose cells are then skipped."""

    def supplies(self, target: Target) -> Sequence[Callable[[], object]]:
        """Steps that fill the cache with all that the target needs. They may run side by side."""

    def cluster(self, target: Target) -> Cluster: ...

    def reap(self) -> list[str]:
        """Remove what dead runs left, and name it."""
