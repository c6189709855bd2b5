"""A web server on loopback."""

from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Event, Thread


class HttpHandler(BaseHTTPRequestHandler):
    disable_nagle_algorithm = True

    def do_GET(self):
        with suppress(ConnectionError):
            self.server.serve(self)

    do_HEAD = do_GET

    def log_message(self, *_):
        pass


class LoopbackServer:
    """Calls `serve(request)` for each GET or HEAD at `address` inside the `with` block."""

    handler_class = HttpHandler

    def __init__(self, port=0):
        self.stopped = Event()
        self._server = ThreadingHTTPServer(("127.0.0.1", port), self.handler_class)
        self._server.serve = self.serve
        self.port = self._server.server_port
        self.address = f"http://127.0.0.1:{self.port}"

    def __enter__(self):
        Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.stopped.set()
        self._server.shutdown()
        self._server.server_close()

    def serve(self, request):
        raise NotImplementedError
