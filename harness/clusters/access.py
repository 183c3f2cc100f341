"""The way to a running cluster, as plain data that the owner hands to the workers."""

from typing import Literal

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
