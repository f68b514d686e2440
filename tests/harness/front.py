"""What stands before AWS's services, here before the emulator: TLS, and a check of each signature.

One port on loopback speaks HTTP and HTTPS, and is a proxy whose every tunnel leads back to itself.
So a test can use AWS's real host names.
"""

import contextlib
import http.client
import re
import socket
import threading
from collections.abc import Callable
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from select import select
from typing import Any

from .authority import Authority
from .machine import SECRET
from .signatures import Signed

TLS_HANDSHAKE = b"\x16"
ISSUED = [f"<{name}>(.*?)<" for name in ("AccessKeyId", "SecretAccessKey", "SessionToken")]
DENIED = "<Error><Code>SignatureDoesNotMatch</Code><Message>From the front</Message></Error>"


@dataclass
class Seen(Signed):
    connection: Any = None  # its handler, which a rule can use

    @property
    def is_the_servers(self) -> bool:
        return self.headers.get("user-agent", "").startswith("aws-mcp/")

    def __contains__(self, text: str) -> bool:
        head = f"{self.method} {self.headers.get('host')}{self.target} {self.headers}"
        return text in head or text.encode() in self.body[:2000]


def response(status: int, body: str | bytes = b"", **headers: str) -> bytes:
    body = body.encode() if isinstance(body, str) else body
    lines = [f"{name.replace('_', '-')}: {value}\r\n" for name, value in headers.items()]
    return (
        f"HTTP/1.1 {status} X\r\n{''.join(lines)}Content-Length: {len(body)}\r\n\r\n".encode()
        + body
    )


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: "Front"

    def setup(self) -> None:
        if self.request.recv(1, socket.MSG_PEEK) == TLS_HANDSHAKE:
            self.request = self.server.authority.context().wrap_socket(self.request, True)
        super().setup()
        self.server.open_sockets.add(self.request)

    def finish(self) -> None:
        self.server.open_sockets.discard(self.request)
        super().finish()
        self.request.close()

    def do_CONNECT(self) -> None:
        self.server.tunnels.append((self.path, self.headers.get("Proxy-Authorization")))
        self.close_connection = True
        with socket.create_connection(("127.0.0.1", self.server.server_port)) as inner:
            inner.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            self.wfile.write(b"HTTP/1.1 200 X\r\n\r\n")
            while True:
                source = select([inner, self.request], [], [])[0][0]
                if not (data := source.recv(1 << 16)):
                    return
                (self.request if source is inner else inner).sendall(data)

    def seen(self, body: bytes) -> Seen:
        names = {name.lower() for name in self.headers}
        headers = {
            name: ",".join(self.headers.get_all(name, [])).encode("latin-1").decode()
            for name in names
        }
        # The request line has the target as it was sent, where `path` has been tidied.
        target = re.sub("^http://[^/]*", "", self.requestline.split()[1])
        return Seen(self.command, target, headers, body, self)

    def handle_expect_100(self) -> bool:
        early = self.server.before_body(self.seen(b""))
        self.wfile.write(early or b"HTTP/1.1 100 Continue\r\n\r\n")
        self.close_connection = bool(early)
        return not early

    def read_body(self) -> bytes:
        if "Transfer-Encoding" not in self.headers:
            return self.rfile.read(int(self.headers.get("Content-Length", 0)))
        chunks = []
        while size := int(self.rfile.readline(), 16):
            chunks.append(self.rfile.read(size + 2)[:-2])
        self.rfile.readline()
        return b"".join(chunks)

    def forward(self) -> None:
        front, request = self.server, self.seen(self.read_body())
        front.requests.append(request)
        if request.key_id and not front.accepts(request):
            front.rejected.append(request)
            reply: bytes | None = response(403, DENIED)
        else:
            reply = front.rule(request)
        self.wfile.write(front.ask_emulator(request) if reply is None else reply)
        self.close_connection |= reply == b""

    do_GET = do_HEAD = do_PUT = do_POST = do_DELETE = do_PATCH = forward

    def log_message(self, *_: object) -> None:
        pass


class Front(ThreadingHTTPServer):
    """A test sets `rule` to answer by itself: with bytes, with b"" to hang up, or None to pass on."""

    request_queue_size = 128

    def __init__(self, emulator_port: int, folder: Path) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.emulator_port = emulator_port
        self.authority = Authority(folder)
        self.url = f"https://127.0.0.1:{self.server_port}"
        self.plain_url = f"http://127.0.0.1:{self.server_port}"
        self.open_sockets: set[socket.socket] = set()
        self.start_afresh()
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def start_afresh(self) -> None:
        """As if it were new, but on the same port and with the same authority."""
        for each in self.open_sockets.copy():
            with contextlib.suppress(OSError):
                socket.socket.shutdown(each, socket.SHUT_RDWR)  # beneath TLS
        self.keys: dict[str, tuple[str, str | None]] = {"dummy": (SECRET, None)}
        self.authority.lies = False
        self.reset()

    def reset(self) -> None:
        self.requests: list[Seen] = []
        self.rejected: list[Seen] = []
        self.tunnels: list[tuple[str, str | None]] = []
        self.rule: Callable[[Seen], bytes | None] = lambda _: None
        self.before_body: Callable[[Seen], bytes | None] = lambda _: None

    def settings(self) -> dict[str, Any]:
        """For a server whose commands have this as their endpoint."""
        return {"AWS_ENDPOINT_URL": self.url, "AWS_CA_BUNDLE": self.authority.ca_file}

    def settings_as_aws(self) -> dict[str, Any]:
        """For one whose commands use AWS's own host names."""
        return {**self.settings(), "AWS_ENDPOINT_URL": None, "HTTPS_PROXY": self.plain_url}

    def accepts(self, request: Signed) -> bool:
        secret, token = self.keys.get(request.key_id or "", ("", None))
        return bool(secret) and request.token == token and request.is_by(secret)

    def learn_keys(self, reply: bytes) -> bytes:
        found = [re.search(pattern.encode(), reply[:8000]) for pattern in ISSUED]
        if found[0] and found[1] and found[2]:
            self.keys[found[0][1].decode()] = (found[1][1].decode(), found[2][1].decode())
        return reply

    def ask_emulator(self, request: Seen) -> bytes:
        dropped = ("expect", "transfer-encoding", "content-length")
        headers = {n: v.encode() for n, v in request.headers.items() if n not in dropped}
        with contextlib.closing(
            http.client.HTTPConnection("127.0.0.1", self.emulator_port)
        ) as link:
            link.request(request.method, request.target, request.body, headers)
            answer = link.getresponse()
            body = answer.read()
        kept = {
            n: v for n, v in answer.getheaders() if n not in ("Connection", "Transfer-Encoding")
        }
        kept.setdefault("Content-Length", str(len(body)))
        lines = "".join(f"{name}: {value}\r\n" for name, value in kept.items())
        head = f"HTTP/1.1 {answer.status} {answer.reason}\r\n{lines}\r\n"
        return self.learn_keys(head.encode("latin-1") + body)

    def of_commands(self) -> list[Seen]:
        """The requests, without those that the server makes itself."""
        return [each for each in self.requests if not each.is_the_servers]

    def count(self, text: str) -> int:
        return sum(text in request for request in self.requests)

    def connections(self) -> int:
        return len({request.connection for request in self.of_commands()})

    def handle_error(self, request: Any, client_address: Any) -> None:
        """Clients that hang up, or distrust the certificate, are what some tests are about."""

    def __exit__(self, *_: object) -> None:
        self.shutdown()
        self.server_close()
