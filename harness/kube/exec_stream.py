"""One `kubectl exec` over a WebSocket. The Kubernetes client's own cannot be kept from a proxy, or use SOCKS."""

import ssl
import time
from collections import defaultdict
from collections.abc import Mapping
from contextlib import closing, suppress
from typing import Any

import websocket
from python_socks import ProxyError

from ..waiting import scaled, stop_if_cancelled
from .proxies import websocket_options

# The first byte of each message names its stream.
STDIN, STDOUT, STDERR, STATUS = range(4)

_SECONDS = 120

BROKEN = (websocket.WebSocketException, ProxyError)


def _tls(settings: Any) -> dict[str, Any]:
    return {
        "cert_reqs": ssl.CERT_REQUIRED if settings.verify_ssl else ssl.CERT_NONE,
        "check_hostname": bool(settings.verify_ssl),
        "ca_certs": settings.ssl_ca_cert,
        "certfile": settings.cert_file,
        "keyfile": settings.key_file,
        "server_hostname": settings.tls_server_name,
    }


def exchange(url: str, headers: Mapping[str, str], settings: Any, proxy: str, stdin: bytes) -> dict[int, bytearray]:
    """What came on each stream. `settings` is the Kubernetes client's configuration."""
    options = {"sslopt": _tls(settings), "subprotocols": ["v4.channel.k8s.io"], **websocket_options(proxy)}
    address, deadline = url.replace("http", "ws", 1), time.monotonic() + scaled(_SECONDS)
    streams = defaultdict[int, bytearray](bytearray)
    with closing(websocket.create_connection(address, scaled(_SECONDS), header=dict(headers), **options)) as connection:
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
