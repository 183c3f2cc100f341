"""Carry connections from a loopback port of the host to the API server, which checks credentials itself."""

import contextlib
import socket
import threading

API_PORT = 6443


def serve(listener: socket.socket) -> None:
    """`listener` was made on the host; this process has since moved to the node's network."""

    def accept() -> None:
        while True:
            with contextlib.suppress(OSError, RuntimeError):  # out of descriptors or threads, for now
                threading.Thread(target=_carry, args=(listener.accept()[0],), daemon=True).start()

    threading.Thread(target=accept, daemon=True).start()


def _carry(client: socket.socket) -> None:
    with client, contextlib.suppress(OSError), socket.create_connection(("127.0.0.1", API_PORT)) as server:
        back = threading.Thread(target=_pump, args=(server, client), daemon=True)
        back.start()
        _pump(client, server)
        back.join()


def _pump(source: socket.socket, sink: socket.socket) -> None:
    with contextlib.suppress(OSError):
        sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        while data := source.recv(1 << 16):
            sink.sendall(data)
    with contextlib.suppress(OSError):
        sink.shutdown(socket.SHUT_RDWR)
