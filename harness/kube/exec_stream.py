"""One `kubectl exec` over a WebSocket. The Kubernetes client's own cannot be kept from a proxy, or use SOCKS."""

import time
from collections import defaultdict
from contextlib import closing, suppress

import websocket
from python_socks import ProxyError

from ..waiting import scaled, stop_if_cancelled
from .connection import Connection
from .proxies import websocket_options

# The first byte of each message names its stream.
STDIN, STDOUT, STDERR, STATUS = range(4)

_SECONDS = 120

BROKEN = (websocket.WebSocketException, ProxyError)


def exchange(url: str, way: Connection, stdin: bytes) -> dict[int, bytearray]:
    """What came on each stream."""
    tls = {"context": way.tls, "server_hostname": way.tls_name}
    options = {"sslopt": tls, "subprotocols": ["v4.channel.k8s.io"], **websocket_options(way.proxy)}
    address, deadline = url.replace("http", "ws", 1), time.monotonic() + scaled(_SECONDS)
    streams = defaultdict[int, bytearray](bytearray)
    with closing(websocket.create_connection(address, scaled(_SECONDS), header=way.headers(), **options)) as connection:
        if stdin:
            connection.send_binary(bytes([STDIN]) + stdin)
        connection.settimeout(0.5)
        while not streams[STATUS] and time.monotonic() < deadline:
            stop_if_cancelled()
            with suppress(websocket.WebSocketTimeoutException):
                kind, message = connection.recv_data()
                if kind == websocket.ABNF.OPCODE_CLOSE:
                    break
                streams[message[0] if message else STDIN] += message[1:]
    return streams
