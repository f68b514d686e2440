"""Sends botocore's requests through the gateway.

Only botocore's socket is replaced, so retries, streaming and error messages stay the CLI's own.
gateway/control.h describes a conversation, and gateway/conversation.h the one that sends a request.
"""

from __future__ import annotations

import contextlib
import json
import os
import select
import socket
import threading
from typing import Any
from urllib.parse import urlsplit

import urllib3
from botocore import awsrequest, exceptions, httpsession

from .channel import open_socket, send_sockets, socket_pair

CONTROL_FD = 41
# A request takes up to four descriptors, where a connection of the CLI's own takes one.
MAX_REQUESTS = 32
FAULTS = {
    "unreachable": exceptions.EndpointConnectionError,
    "connect_timeout": exceptions.ConnectTimeoutError,
    "read_timeout": exceptions.ReadTimeoutError,
    "tls_failed": exceptions.SSLError,
    "proxy_failed": exceptions.ProxyConnectionError,
}


class ServerRefusalError(Exception):
    """It is none of botocore's exceptions, so nothing retries it."""

    def __init__(self, reason: str) -> None:
        super().__init__(f"refused by aws-mcp, not by IAM: {reason}")
        self.reason = reason


class GatewayLostError(Exception):
    """Nothing retries this either, since a request may have been sent."""


def await_readable(sockets: list[socket.socket], ms: int | None) -> bool:
    poller = select.poll()
    for each in sockets:
        poller.register(each, select.POLLIN)
    return bool(poller.poll(ms))


class ControlSocket:
    def __init__(self) -> None:
        self.socket: socket.socket | None = None
        self.places = threading.Semaphore(MAX_REQUESTS)

    def open(self) -> None:
        self.socket = open_socket(CONTROL_FD)

    def close(self) -> None:
        if self.socket:
            self.socket.close()
        self.socket = None

    def why_closed(self) -> str:
        """The server writes the reason on the control socket before it closes it."""
        if not self.socket:
            return "this process has no way to the gateway: run it from the script, as plain `aws`"
        with contextlib.suppress(OSError):
            if await_readable([self.socket], 1000):
                return self.socket.recv(4096, socket.MSG_PEEK).decode(errors="replace")
        return "the gateway has no room for another request"


control = ControlSocket()  # of the command that this process of the CLI runs


class Conversation:
    """With `has_data`, the gateway also gets the other end of `data`, on which HTTP is spoken."""

    def __init__(self, message: dict[str, Any], has_data: bool = False) -> None:
        pairs = [socket_pair() for _ in range(1 + has_data)]
        self.socket, self.data = pairs[0][0], pairs[-1][0]
        self.unread = b""
        self.socket.settimeout(None)  # a plugin may have set a default, and a question takes long
        try:
            if control.socket:
                send_sockets(control.socket, b"+", [theirs for _, theirs in pairs])
                self.socket.sendall(json.dumps(message).encode() + b"\n")
                # Their ends stay open until then, since macOS drops a socket that is in flight.
                await_readable([self.socket, control.socket], None)
        except OSError:
            pass
        finally:
            for _, theirs in pairs:
                theirs.close()

    def hear(self) -> dict[str, Any] | None:
        """The gateway's next line, or None if it has gone."""
        with contextlib.suppress(OSError):
            while b"\n" not in self.unread and (more := self.socket.recv(65536)):
                self.unread += more
        line, newline, self.unread = self.unread.partition(b"\n")
        return json.loads(line) if newline else None

    def give_up(self) -> None:
        """This also withdraws a question that the request is waiting for."""
        with contextlib.suppress(OSError):
            self.socket.shutdown(socket.SHUT_WR)
        with contextlib.suppress(OSError):
            self.data.shutdown(socket.SHUT_RDWR)
        self.data.close()


def not_sent() -> GatewayLostError:
    return GatewayLostError(f"aws-mcp did not send the request: {control.why_closed()}")


def ask(**message: Any) -> dict[str, Any]:
    conversation = Conversation(message)
    with conversation.socket:
        answer = conversation.hear()
    if answer is None:
        raise not_sent()
    if answer.get("outcome") == "refused":
        raise ServerRefusalError(answer["reason"])
    return answer


class Connection(awsrequest.AWSHTTPConnection):  # type: ignore[misc]
    """The gateway keeps the timeouts until the response begins, since it may hold a request."""

    def __init__(self, *args: Any, tunnel: Tunnel, **kwargs: Any) -> None:
        self.tunnel = tunnel
        self.default_port = tunnel.default_port
        super().__init__(*args, **kwargs)

    def _new_conn(self) -> socket.socket:
        return self.tunnel.data

    def getresponse(self, *args: Any, **kwargs: Any) -> Any:
        response = super().getresponse(*args, **kwargs)
        with contextlib.suppress(OSError):
            self.tunnel.data.settimeout(self.tunnel.read_timeout)
        return response


class Pool(awsrequest.AWSHTTPConnectionPool):  # type: ignore[misc]
    ConnectionCls = Connection


class Tunnel(httpsession.URLLib3Session):  # type: ignore[misc]
    """botocore's own way of sending, for one request on a socket that is already there."""

    def __init__(self, url: str, data: socket.socket, read_timeout: float | None) -> None:
        parts = urlsplit(url)
        self.data, self.read_timeout = data, read_timeout
        self.default_port = 443 if parts.scheme == "https" else 80
        size = getattr(httpsession, "BUFFER_SIZE", None)
        self.pool = Pool(
            parts.hostname,
            parts.port or self.default_port,
            timeout=urllib3.Timeout(connect=None, read=None),
            tunnel=self,
            **({"blocksize": size} if size else {}),
        )
        self._proxy_config = httpsession.ProxyConfiguration()
        self._verify = False

    def _get_connection_manager(self, *_: Any) -> Tunnel:
        return self

    def connection_from_url(self, _url: str) -> Pool:
        return self.pool

    def _setup_ssl_cert(self, *_: Any) -> None:
        pass


def message_for(session: Any, request: Any) -> dict[str, Any]:
    parts, timeout = urlsplit(request.url), session._timeout
    ca_file = session._verify and httpsession.get_cert_path(session._verify)
    return {
        "ask": "send",
        "origin": f"{parts.scheme}://{parts.netloc}",
        "ca_file": ca_file and os.path.abspath(ca_file),
        "connect_timeout": getattr(timeout, "connect_timeout", timeout),
        "read_timeout": getattr(timeout, "read_timeout", timeout),
        **getattr(request, "aws_mcp_names", {}),
    }


def error_for(outcome: dict[str, Any], request: Any) -> Exception | None:
    name, detail = outcome["outcome"], outcome.get("detail")
    if name == "refused":
        return ServerRefusalError(outcome["reason"])
    fault = FAULTS.get(name)
    return fault(endpoint_url=request.url, proxy_url=detail, error=detail) if fault else None


def exchange(conversation: Conversation, request: Any, read_timeout: float | None) -> Any:
    tunnel = Tunnel(request.url, conversation.data, read_timeout)
    try:
        return tunnel.send(request)
    except Exception as error:
        met = error
    finally:
        tunnel.pool.close()  # the socket goes once the response has been read
    conversation.give_up()
    outcome = conversation.hear()
    if outcome is None:
        raise GatewayLostError(
            "aws-mcp's gateway died during the request. That may or may not have taken effect, so "
            "it was not repeated: check before you run the command again."
        )
    raise error_for(outcome, request) or met


def send(_send_direct: Any, endpoint: Any, request: Any) -> Any:
    """In place of Endpoint._send."""
    message = message_for(endpoint.http_session, request)
    with control.places:
        conversation = Conversation(message, has_data=True)
        with conversation.socket:
            outcome = conversation.hear()
            if outcome and outcome["outcome"] == "accepted":
                return exchange(conversation, request, message["read_timeout"])
            conversation.give_up()
    raise (outcome and error_for(outcome, request)) or not_sent()
