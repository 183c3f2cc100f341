"""kind's life cycle, through pytest-kubernetes."""

import os
from pathlib import Path

from pytest_kubernetes.providers.kind import KindManagerBase

from ...node_ops.shell import run_here

_CREATE_SECONDS = 600


class Driver(KindManagerBase):  # type: ignore[misc]
    """The library's driver, less its traps.

    It would pass arguments through a shell, let `kind delete` edit the user's kubeconfig, and wait for a
    readiness check that needs kubectl and cannot pass before 1.20. It deletes the kubeconfig that it is
    given, which here is the cluster's own.
    """

    def __init__(self, kind: Path, engine: str, config: Path, kubeconfig: Path) -> None:
        self._kind, self._engine = kind, engine
        super().__init__(provider_config=str(config), kubeconfig=kubeconfig)

    @property
    def _exec_path(self) -> Path:
        return self._kind

    def _exec(self, arguments: list[str]) -> None:
        env = {name: value for name, value in os.environ.items() if not name.startswith(("DOCKER_CONTEXT", "KIND_"))}
        env |= {"DOCKER_HOST": f"unix://{self._engine}", "KUBECONFIG": str(self.kubeconfig)}
        run_here(
            [str(self._kind), *arguments], env=env | {"KIND_EXPERIMENTAL_PROVIDER": "docker"}, timeout=_CREATE_SECONDS
        )

    def ready(self, timeout: int = 0) -> bool:
        return bool(self.kubeconfig.exists())
