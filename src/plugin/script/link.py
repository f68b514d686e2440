"""Connects Python in a script to the proxy.

Under a supervisor that is an ordinary connection. Elsewhere Python sends the server one end of a
socket pair, on a feed as in sandbox/feed.h. That works in every sandbox, and names the program.
"""

from __future__ import annotations

import atexit
import contextlib
import json
import os
import socket
import sys
import threading
from typing import Any
from urllib.parse import urlsplit

from aws_mcp_hook import CHANNEL_FD, SETTINGS_VARIABLE, has_channel

from ..channel import open_socket, send_sockets, socket_pair

FROM_PYTHON, WELCOME = b"p", b"+"
# With no descriptor free, the server drops a socket unanswered.
WELCOME_SECONDS = 30
FEED_HOST = "aws-mcp.invalid"

# aws/sdk_files.c writes them.
settings: dict[str, Any] = json.loads(os.environ.get(SETTINGS_VARIABLE) or "{}")
given: dict[str, str] = dict(entry.split("=", 1) for entry in settings.get("given", ()))


def send_new_socket(carrier: socket.socket, message: bytes) -> socket.socket:
    """Returns the other end, once the server has its own."""
    ours, theirs = socket_pair()
    ours.settimeout(WELCOME_SECONDS)
    # Their end stays open until then, since macOS drops a socket that is in flight.
    with theirs:
        send_sockets(carrier, message, [theirs])
        if ours.recv(1) != WELCOME:
            raise ConnectionRefusedError("aws-mcp takes no more connections from this call")
    ours.settimeout(None)
    return ours


class Feed:
    def __init__(self) -> None:
        self.start_afresh()
        os.register_at_fork(after_in_child=self.start_afresh)
        atexit.register(self.report_exit)

    def start_afresh(self) -> None:
        self.socket: socket.socket | None = None
        self.lock = threading.Lock()

    def connect(self) -> socket.socket:
        program = os.fsencode((sys.argv or [""])[0]).decode(errors="replace")[-200:]
        message = {"program": os.getpid(), "argv": ["python", program], "awaits_welcome": True}
        with self.lock:
            if not self.socket:
                with open_socket(os.dup(CHANNEL_FD)) as channel:
                    channel.settimeout(None)
                    self.socket = send_new_socket(channel, FROM_PYTHON)
            return send_new_socket(self.socket, json.dumps(message).encode() + b"\n")

    def report_exit(self) -> None:
        has_failed = hasattr(sys, "last_value")  # set for an exception that nothing caught
        message = {"program": os.getpid(), "exit": int(has_failed)}
        with contextlib.suppress(OSError):
            if self.socket:
                self.socket.sendall(json.dumps(message).encode() + b"\n")


feed = Feed()


def proxy_url() -> str:
    is_direct = "HTTPS_PROXY" in given and not settings["has_network"]
    if is_direct and (settings["is_supervised"] or not has_channel()):
        return given["HTTPS_PROXY"]
    return f"http://{FEED_HOST}"


def ask(**message: Any) -> dict[str, Any]:
    """A conversation with the gateway, as gateway/proxy/connection.h allows one."""
    proxy = urlsplit(proxy_url())
    with (
        feed.connect()
        if proxy.hostname == FEED_HOST
        else socket.create_connection((proxy.hostname, proxy.port or 0))
    ) as connection:
        connection.settimeout(None)  # a script may have set a default, and a question takes long
        connection.sendall(json.dumps(message).encode() + b"\n")
        with connection.makefile("rb") as lines:
            line = lines.readline()
    if not line.startswith(b"{"):
        raise ConnectionError("aws-mcp's gateway did not answer")
    answer: dict[str, Any] = json.loads(line)
    return answer
