"""The socket between one run and the server.

The request comes in broker/wire.h's format. Reports go back as JSON lines, which
cli/plugin_report.h lists. The server answers a question with one byte, and says "stop" by closing
its side, which is also how its death shows.
"""

from __future__ import annotations

import contextlib
import fcntl
import json
import os
import socket
import struct
import threading
from typing import Any, NamedTuple

HEADER = struct.Struct("=6I")
MAX_FDS = 66  # the command's own, the control socket to the gateway, and a Landlock ruleset
YES = b"y"
LONGEST_MESSAGE = 128 * 1024  # that the gateway takes from a command
SOCKET_BUFFER = 512 * 1024  # as in base/os_darwin.c


class Request(NamedTuple):
    folder: str
    argv: list[str]
    env: dict[str, str]
    umask: int
    fds: dict[int, int]  # the number that each is to have -> the number that it has now


def open_socket(fd: int) -> socket.socket:
    return socket.socket(socket.AF_UNIX, socket.SOCK_STREAM, 0, fd)


def socket_pair() -> tuple[socket.socket, socket.socket]:
    """On macOS a pair starts with 8 KiB, which slows every transfer. Linux's is left as it is."""
    pair = socket.socketpair()
    with contextlib.suppress(OSError):
        if pair[0].getsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF) < LONGEST_MESSAGE:
            for end in pair:
                end.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, SOCKET_BUFFER)
                end.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, SOCKET_BUFFER)
    return pair


def receive(source: socket.socket, size: int) -> tuple[bytes, list[int]]:
    """Reads `size` bytes, or fewer at the end, and the descriptors that came with them."""
    data, extras, _, _ = source.recvmsg(size, socket.CMSG_SPACE(4 * MAX_FDS), socket.MSG_WAITALL)
    return data, [fd for _, _, raw in extras for (fd,) in struct.iter_unpack("i", raw)]


def send_sockets(target: socket.socket, byte: bytes, sockets: list[socket.socket]) -> None:
    numbers = struct.pack(f"{len(sockets)}i", *(each.fileno() for each in sockets))
    target.sendmsg([byte], [(socket.SOL_SOCKET, socket.SCM_RIGHTS, numbers)])


def move_above(fd: int, lowest: int) -> int:
    moved = fcntl.fcntl(fd, fcntl.F_DUPFD_CLOEXEC, lowest)
    os.close(fd)
    return moved


class Channel:
    """Any thread may report or ask."""

    def __init__(self, fd: int) -> None:
        self.socket = open_socket(fd)
        self.lock = threading.RLock()

    def read_request(self) -> Request:
        head, fds = receive(self.socket, HEADER.size)
        _, size, umask, fd_count, argument_count, _ = HEADER.unpack(head)
        body = self.socket.recv(size - HEADER.size, socket.MSG_WAITALL)
        if len(body) != size - HEADER.size or len(fds) != fd_count:
            raise EOFError("the command or its open descriptors did not all arrive")
        numbers = struct.unpack_from(f"={fd_count}I", body)
        folder, *strings = os.fsdecode(body[4 * fd_count : -1]).split("\0")
        env = dict(entry.split("=", 1) for entry in strings[argument_count:])
        return Request(folder, strings[:argument_count], env, umask, dict(zip(numbers, fds)))

    def move_above(self, lowest: int) -> None:
        self.socket = open_socket(move_above(self.socket.detach(), lowest))

    def report(self, event: str, **facts: Any) -> bool:
        """Returns whether anyone still listens."""
        line = json.dumps({"event": event, **facts}, ensure_ascii=False) + "\n"
        try:
            with self.lock:
                self.socket.sendall(line.encode(errors="replace"))
        except OSError:
            return False
        return True

    def ask(self, event: str, **facts: Any) -> bool:
        with self.lock:
            try:
                return self.report(event, **facts) and self.socket.recv(1) == YES
            except OSError:
                return False

    def is_closed(self) -> bool:
        try:
            return not self.socket.recv(1, socket.MSG_PEEK | socket.MSG_DONTWAIT)
        except BlockingIOError:
            return False
        except OSError:
            return True
