"""A proxy on loopback that speaks HTTP CONNECT and SOCKS5, and leads to one port on loopback whatever it is asked."""

import base64
import select
import socket
import threading
from contextlib import contextmanager, suppress
from socketserver import BaseRequestHandler, ThreadingTCPServer

LOGIN = "user:p%40ss"  # as in an address


def _greet(client):
    """The name that the client asks for, or `None` if it has not logged in."""
    first = client.recv(4096)
    if first.startswith(b"CONNECT"):
        welcome = base64.b64encode(b"user:p@ss") in first
        client.sendall(b"HTTP/1.1 %d -\r\n\r\n" % (200 if welcome else 407))
        return first.split()[1].partition(b":")[0].decode() if welcome else None
    client.sendall(b"\5\2")
    if client.recv(4096) != b"\1\4user\4p@ss":
        return None
    client.sendall(b"\1\0")
    request = client.recv(4096)
    client.sendall(b"\5\0\0\1" + bytes(6))
    return request[5:-2].decode()


@contextmanager
def proxy_to(port):
    """Yields its own port, and the names that it is asked for."""
    asked = []

    class Handler(BaseRequestHandler):
        def handle(self):
            if not (name := _greet(self.request)):
                return
            asked.append(name)
            with socket.create_connection(("127.0.0.1", port)) as server, suppress(ConnectionError):
                other = {self.request: server, server: self.request}
                while data := (ready := select.select(list(other), [], [])[0][0]).recv(1 << 16):
                    other[ready].sendall(data)

    with ThreadingTCPServer(("127.0.0.1", 0), Handler) as server:
        server.daemon_threads = True
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server.server_address[1], asked
        finally:
            server.shutdown()
