"""A stand-in API server on loopback, for what a real one does only under load or after minutes."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qsl, urlsplit


@contextmanager
def api_server(directory, answer, user=None, tls=None, **cluster):
    """Yields a kubeconfig. `answer(path, query, headers)` gives a status and a body. It knows only GET."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            url = urlsplit(self.path)
            status, body = answer(url.path, dict(parse_qsl(url.query)), self.headers)
            self.send_response(status)
            if status == 429:
                self.send_header("Retry-After", "0")
            self.end_headers()
            self.wfile.write((body if isinstance(body, str) else json.dumps(body)).encode())

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        address = f"http{'s' * bool(tls)}://127.0.0.1:{server.server_port}"
        settings = {
            "clusters": [{"name": "c", "cluster": {"server": address, **cluster}}],
            "users": [{"name": "me", "user": user or {}}],
            "contexts": [
                {"name": name, "context": {"cluster": "c", "user": "me", "namespace": name}}
                for name in ("shop", "blog")
            ],
            "current-context": "shop",
        }
        (directory / "kubeconfig").write_text(json.dumps(settings))
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            yield directory / "kubeconfig"
        finally:
            server.shutdown()


def listing(kind, *items, **metadata):
    return 200, {"kind": f"{kind}List", "metadata": metadata, "items": list(items)}
