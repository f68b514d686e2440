"""What Python in a script gets from the server: its settings, and permits for the gateway.

Each message has a connection of its own to the call's broker. cli/python_run.h is the server's side.
"""

from __future__ import annotations

import atexit
import contextlib
import functools
import json
import os
import socket
import sys
import threading
import weakref
from typing import Any

from aws_mcp_hook import CHANNEL_FD, has_channel

from ..channel import open_socket, receive, send_sockets, socket_pair
from ..gateway import MAX_REQUESTS, ControlSocket, await_readable

FROM_PYTHON, WELCOME, FAILED = b"p", b"+", b"!"
# With no descriptor free, the server drops a connection unanswered.
WELCOME_MS = 30000


class GatewayUnavailableError(Exception):
    """It is none of botocore's exceptions, so nothing retries it."""


def unavailable(reason: str) -> GatewayUnavailableError:
    return GatewayUnavailableError(f"aws-mcp did not send the request: {reason}")


def connect() -> socket.socket:
    if not has_channel():
        raise unavailable(f"this program has closed descriptor {CHANNEL_FD}, its link to aws-mcp.")
    ours, theirs = socket_pair()
    ours.settimeout(None)
    with theirs, open_socket(os.dup(CHANNEL_FD)) as channel:
        channel.settimeout(None)
        send_sockets(channel, FROM_PYTHON, [theirs])
        # Their end stays open until then, since macOS drops a socket that is in flight.
        await_readable([ours, channel], WELCOME_MS)
    return ours


def send_message(connection: socket.socket, **message: Any) -> tuple[dict[str, Any], list[int]]:
    """Returns the answer, and the descriptors that came with it."""
    with contextlib.suppress(OSError, ValueError):
        if connection.recv(1) == WELCOME:
            connection.sendall(json.dumps(message).encode() + b"\n")
            line, fds = receive(connection, 1)
            while not line.endswith(b"\n") and (more := connection.recv(65536)):
                line += more
            return json.loads(line), fds
    raise unavailable("the call is ending, or has over 1,024 unfinished runs.")


@functools.lru_cache(maxsize=None)
def settings() -> dict[str, Any]:
    """As in cli/python_route.h. With no broker to ask, there is no gateway to be had either."""
    if not has_channel():
        return {"is_direct": True}
    with connect() as connection:
        return send_message(connection, ask="settings")[0]


class Permit(ControlSocket):
    """One run in the audit log. It ends when this process and its forks have let go of it."""

    def __init__(self, connection: socket.socket, profile: str, key_id: str | None) -> None:
        super().__init__()
        self.connection = connection
        program = os.fsencode((sys.argv or [""])[0]).decode(errors="replace")[-200:]
        answer, fds = send_message(
            self.connection, ask="permit", profile=profile, access_key_id=key_id, program=program
        )
        if not fds:
            raise unavailable(answer.get("problem") or "this process has no descriptor free.")
        os.set_inheritable(fds[0], False)
        self.socket = open_socket(fds[0])
        self.socket.settimeout(None)
        self.ca_file = answer["ca_file"]

    def __del__(self) -> None:
        self.connection.close()
        if self.socket:
            self.socket.close()


class Permits:
    """One for each identity, since a run's line in the audit log names only one.

    A profile's lasts as long as the process. A script may go through the keys of hundreds of roles,
    so theirs last only while a client or a response refers to them.
    """

    def __init__(self) -> None:
        self.open: weakref.WeakValueDictionary[tuple[str, str | None], Permit]
        self.open = weakref.WeakValueDictionary()
        self.of_profiles: set[Permit] = set()
        self.lock = threading.Lock()
        os.register_at_fork(after_in_child=self.forget_other_threads)
        atexit.register(self.report_failure)

    def get(self, profile: str, key_id: str | None = None) -> Permit:
        with self.lock:
            found = self.open.get((profile, key_id)) or Permit(connect(), profile, key_id)
            self.open[profile, key_id] = found
            if not key_id:
                self.of_profiles.add(found)
            return found

    def forget_other_threads(self) -> None:
        self.lock = threading.Lock()
        for each in self.open.values():
            each.places = threading.Semaphore(MAX_REQUESTS)

    def report_failure(self) -> None:
        if hasattr(sys, "last_value"):  # Python sets it for an exception that nothing caught
            for each in self.open.values():
                with contextlib.suppress(OSError):
                    each.connection.send(FAILED)


permits = Permits()
