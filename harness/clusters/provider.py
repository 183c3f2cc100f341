"""What every provider offers."""

from collections.abc import Callable, Sequence
from typing import Protocol

from ..request import Request
from ..target import Target
from .access import Access


class Cluster(Protocol):
    """Making one has no effect. `stop` is safe after any `start`, finished or not."""

    def start(self) -> Access: ...

    def stop(self) -> None: ...


class Provider(Protocol):
    def obstacle(self) -> str | None:
        """Why this machine cannot use the provider, and the fix."""

    def available(self) -> list[str]:
        """Versions, oldest first."""

    def targets(self, request: Request, typed: Sequence[str], say: Callable[[str], None]) -> list[Target]:
        """A target for each version as the user typed it, or for what the provider's own flags name."""

    def impossible(self, target: Target) -> str | None:
        """Why such a target cannot exist anywhere."""

    def unsupported(self, target: Target, own_node: bool) -> str | None:
        """Why a cell cannot run, and is skipped. `own_node` says that it would alter or disturb the node."""

    def supplies(self, target: Target) -> Sequence[Callable[[], object]]:
        """Steps that fill the cache with all that the target needs. They may run side by side."""

    def cluster(self, target: Target) -> Cluster: ...

    def reap(self) -> list[str]:
        """Remove what dead runs left, and name it."""
