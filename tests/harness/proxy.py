"""An endpoint in front of the emulator, which records requests and can fail or hold them."""

import contextlib
import http.client
import socket
import threading
from collections.abc import Callable
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from . import eventually


@dataclass
class Request:
    method: str
    path: str
    body: bytes

    def __contains__(self, text: str) -> bool:
        return text in f"{self.method} {self.path}" or text.encode() in self.body[:1000]


Rule = Callable[[Request], bool]


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    server: "Proxy"

    def read_body(self) -> bytes:
        return self.rfile.read(int(self.headers.get("Content-Length", 0)))

    def forward(self) -> None:
        proxy, request = self.server, Request(self.command, self.path, self.read_body())
        proxy.requests.append(request)
        if proxy.holds(request):
            proxy.released.wait()
        if proxy.drops(request):
            self.close_connection = True
            self.connection.shutdown(socket.SHUT_RDWR)
            return
        headers = {name: value for name, value in self.headers.items() if name != "Expect"}
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", proxy.upstream)) as link:
            link.request(request.method, request.path, request.body, headers)
            answer = link.getresponse()
            body = answer.read()
        self.send_response_only(answer.status)
        for name, value in answer.getheaders():
            self.send_header(name, value)
        self.end_headers()
        if proxy.stalls(request):
            self.wfile.write(body[: len(body) // 2])
            proxy.released.wait()
            self.close_connection = True
        else:
            self.wfile.write(body)

    do_GET = do_HEAD = do_PUT = do_POST = do_DELETE = forward


class Proxy(ThreadingHTTPServer):
    """A test sets the three rules. What is held or stalled waits until `released` is set."""

    request_queue_size = 128

    def __init__(self, upstream: int) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.upstream = upstream
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests: list[Request] = []
        self.released = threading.Event()
        self.holds: Rule = lambda _: False  # before it is passed on
        self.drops: Rule = lambda _: False  # the connection is closed, with no answer
        self.stalls: Rule = lambda _: False  # after half of the answer
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def count(self, text: str) -> int:
        return sum(text in request for request in self.requests)

    def await_request(self, text: str, count: int = 1) -> None:
        eventually(lambda: self.count(text) >= count, 120)

    def handle_error(self, request: Any, client_address: Any) -> None:
        """A client that hangs up is what these tests are about."""

    def __exit__(self, *_: object) -> None:
        self.drops = lambda _: True
        self.released.set()
        self.shutdown()
        self.server_close()
