"""Reach a kind node by exec and copy alone. With Docker Desktop, its files and sockets are in a VM."""

from collections.abc import Iterable, Sequence
from contextlib import closing
from typing import Any

from docker.utils.socket import STDOUT, frames_iter

from ..errors import CommandError
from ..waiting import wait_until
from .docker_engine import docker_errors, socket_client
from .shell import with_closed_stdin


class ContainerShell:
    def __init__(self, engine: str, container: str) -> None:
        self._client: Any = socket_client(engine)
        self._container = container

    def run(self, argv: Sequence[str], stdin: bytes = b"") -> bytes:
        output, errors = bytearray(), bytearray()
        with docker_errors():
            made = self._client.exec_create(self._container, with_closed_stdin(argv, stdin), stdin=bool(stdin))
            with closing(self._client.exec_start(made, socket=True)) as stream:
                if stdin:
                    stream._sock.sendall(stdin)  # the SDK hands out a read-only wrapper of its socket
                for channel, data in frames_iter(stream, tty=False):  # type: ignore[no-untyped-call]
                    (output if channel == STDOUT else errors).extend(data)
                stream._response.close()

            def ending() -> list[int]:
                state = self._client.exec_inspect(made)
                return [] if state["Running"] or state["ExitCode"] is None else [state["ExitCode"]]

            (status,) = wait_until(ending, f"Docker to report the end of {argv[0]}", interval=0.01)
        if status:
            raise CommandError(argv, status, bytes(errors or output))
        return bytes(output)

    def copy_in(self, directory: str, tar: bytes | Iterable[bytes]) -> None:
        with docker_errors():
            self._client.put_archive(self._container, directory, tar)
