"""Carry one unary gRPC call to a runtime's socket."""

import os
from typing import Protocol

from ..errors import StagingError
from ..kube.waiting import scaled

NOT_FOUND, UNIMPLEMENTED = 5, 12


class CriError(StagingError):
    def __init__(self, method: str, code: int, details: str) -> None:
        self.code, self.details = code, details
        super().__init__(f"The runtime answered {method.rpartition('/')[2]} with gRPC status {code}: {details}")


class Channel(Protocol):
    def call(self, method: str, request: bytes) -> bytes: ...


def load_grpc() -> None:
    """Import grpcio quietly. By default it logs a line at every fork, and we fork only to exec."""
    os.environ.setdefault("GRPC_ENABLE_FORK_SUPPORT", "0")
    os.environ.setdefault("GRPC_VERBOSITY", "NONE")
    import grpc  # noqa: F401


class SocketChannel:
    """For a socket that this machine can open."""

    def __init__(self, path: str) -> None:
        load_grpc()
        import grpc

        options = [
            ("grpc.default_authority", "localhost"),  # Go servers refuse the default, a path
            ("grpc.max_receive_message_length", -1),
            ("grpc.max_reconnect_backoff_ms", 200),
            ("grpc.initial_reconnect_backoff_ms", 100),
        ]
        self._channel = grpc.insecure_channel(f"unix:{path}", options)

    def call(self, method: str, request: bytes) -> bytes:
        import grpc

        stub: grpc.UnaryUnaryMultiCallable[bytes, bytes] = self._channel.unary_unary(method)
        try:
            return stub(request, timeout=scaled(120))
        except grpc.RpcError as error:
            raise CriError(method, error.code().value[0], error.details() or "") from error
