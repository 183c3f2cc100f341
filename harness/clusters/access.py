"""The way to a running cluster, as plain data that the owner hands to the workers."""

from typing import Literal, Protocol

from pydantic import BaseModel

from ..target import Facts


class ByNamespace(BaseModel):
    transport: Literal["namespace"] = "namespace"
    pid: int
    birth: str
    daemons: list[str]


class Access(BaseModel):
    kubeconfig: str | None
    context: str | None = None
    node_name: str
    node: ByNamespace | None
    runtime_socket: str
    facts: Facts


class Cluster(Protocol):
    """Making one has no effect. `stop` is safe after any `start`, finished or not."""

    def start(self) -> Access: ...

    def stop(self) -> None: ...
