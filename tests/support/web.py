"""A web server on loopback that serves a directory, and can cut a download short."""

import threading
from contextlib import contextmanager, suppress
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer


@contextmanager
def serving(directory, cut=()):
    """Yields its address. Of a file whose name is in `cut`, it sends only the first bytes."""

    class Handler(SimpleHTTPRequestHandler):
        def copyfile(self, source, outputfile):
            with suppress(ConnectionError):
                if self.path.rpartition("/")[2] in cut:
                    outputfile.write(source.read(5))
                else:
                    super().copyfile(source, outputfile)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=directory)) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
