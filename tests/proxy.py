"""A reverse proxy on loopback, with a path prefix, that can be told to misbehave."""

import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx

PREFIX = "/lab/sweeps"


class Handler(BaseHTTPRequestHandler):
    def relay(self):
        proxy = self.server
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if not self.path.startswith(PREFIX):
            proxy.strays.append(self.path)
            return self.send_error(404)
        path = self.path.removeprefix(PREFIX)
        match proxy.trouble(self.command, path) or None:
            case "stall":
                return proxy.closing.wait()
            case int(status):
                return self.send_error(status)
            case trouble:
                headers = dict(self.headers) | {"Accept-Encoding": "identity"}
                answer = proxy.upstream.request(self.command, path, content=body, headers=headers)
        if trouble == "lose the answer":
            return self.send_error(504)
        self.send_response(answer.status_code)
        for name in answer.headers.keys() - {"transfer-encoding", "date", "server"}:
            self.send_header(name, answer.headers[name])
        self.end_headers()
        return self.wfile.write(answer.content)

    def do_GET(self):
        with suppress(OSError):  # The browser may have left.
            self.relay()

    do_POST = do_DELETE = do_GET

    def log_message(self, *_):
        pass


@contextmanager
def proxy_to(url):
    """Set `trouble` to a function of a method and a path that returns a status or a fault."""
    with (
        ThreadingHTTPServer(("127.0.0.1", 0), Handler) as proxy,
        httpx.Client(base_url=url, trust_env=False, timeout=120) as proxy.upstream,
    ):
        proxy.url = f"http://127.0.0.1:{proxy.server_port}{PREFIX}"
        proxy.trouble, proxy.strays, proxy.closing = lambda *_: None, [], threading.Event()
        threading.Thread(target=proxy.serve_forever, args=[0.05], daemon=True).start()
        try:
            yield proxy
        finally:
            proxy.closing.set()
            proxy.shutdown()
