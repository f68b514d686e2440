"""A forked copy: it takes one request, becomes what a cold start would have been, and exits.

broker/wire.h has the request's format, and cli/worker.h the replies.
"""

from __future__ import annotations

import atexit
import builtins
import contextlib
import ctypes
import fcntl
import io
import os
import select
import signal
import socket
import struct
import sys
import threading
import weakref
from typing import Any, NamedTuple

from . import QUERY, catalog
from .preload import Preload

HEADER = struct.Struct("=6I")
MAX_FDS = 64
FD_NUMBER_LIMIT = 256
PR_SET_CHILD_SUBREAPER = 36
IDLE_BEFORE_REHEARSAL = 0.03

prctl = ctypes.CDLL(None).prctl
open_files: weakref.WeakSet[Any] = weakref.WeakSet()


class Request(NamedTuple):
    folder: str
    argv: list[str]
    env: dict[str, str]
    umask: int
    fds: dict[int, int]


def track_open_files() -> None:
    """The quick exit skips Python's own shutdown, which would flush the files left open."""
    plain_open = io.open

    def tracking_open(*args: Any, **kwargs: Any) -> Any:
        file = plain_open(*args, **kwargs)
        open_files.add(file)
        return file

    builtins.open = io.open = tracking_open


def receive(channel: socket.socket, size: int) -> tuple[bytes, list[int]]:
    data, extras, _, _ = channel.recvmsg(size, socket.CMSG_SPACE(4 * MAX_FDS), socket.MSG_WAITALL)
    return data, [fd for _, _, raw in extras for (fd,) in struct.iter_unpack("i", raw)]


def read_request(channel: socket.socket) -> Request:
    head, fds = receive(channel, HEADER.size)
    _, size, umask, fd_count, argument_count, _ = HEADER.unpack(head)
    body = channel.recv(size - HEADER.size, socket.MSG_WAITALL)
    if len(body) != size - HEADER.size or len(fds) != fd_count:
        raise EOFError
    numbers = struct.unpack_from(f"={fd_count}I", body)
    folder, *strings = os.fsdecode(body[4 * fd_count : -1]).split("\0")
    env = dict(entry.split("=", 1) for entry in strings[argument_count:])
    return Request(folder, strings[:argument_count], env, umask, dict(zip(numbers, fds)))


def move_above(fd: int, limit: int) -> int:
    moved = fcntl.fcntl(fd, fcntl.F_DUPFD_CLOEXEC, limit)
    os.close(fd)
    return moved


def adopt(request: Request) -> None:
    os.chdir(request.folder)
    os.umask(request.umask)
    moved = {number: move_above(fd, FD_NUMBER_LIMIT) for number, fd in request.fds.items()}
    for number, fd in moved.items():
        os.dup2(fd, number)
        os.close(fd)
    # Only these differ from the parent's. The CLI sets AWS_DATA_PATH itself, on import.
    for name in {*os.environ, *request.env}:
        if name == "PYTHONPATH" or (name.startswith("AWS_") and name != "AWS_DATA_PATH"):
            if name in request.env:
                os.environ[name] = request.env[name]
            else:
                del os.environ[name]
    sys.argv[1:] = request.argv[1:]
    if "PYTHONUNBUFFERED" in request.env and isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(line_buffering=True)


def run(preload: Preload) -> int:
    arguments = sys.argv[1:]
    try:
        if arguments[:1] == [QUERY]:
            os.environ["AWS_CONFIG_FILE"] = os.devnull
            catalog.answer(preload.driver_for(arguments[2:]), arguments[1:])
            return 0
        status = preload.run(arguments)
    except SystemExit as stop:
        status = stop.code
    except BaseException:
        sys.excepthook(*sys.exc_info())
        return 1
    if status is None or isinstance(status, int):
        return (status or 0) & 0xFF
    print(status, file=sys.stderr)
    return 1


def flush_streams(code: int) -> int:
    """What Python does last, with the same message and exit status on a closed pipe."""
    try:
        if not sys.stdout.closed:
            sys.stdout.flush()
    except OSError as error:
        where = "on flushing sys.stdout:" if sys.version_info >= (3, 13) else f"in: {sys.stdout!r}"
        if sys.version_info >= (3, 14):
            where = "while flushing sys.stdout:"
        with contextlib.suppress(OSError):
            print(f"Exception ignored {where}\n{type(error).__name__}: {error}", file=sys.stderr)
        code = 120
    try:
        sys.stderr.flush()
    except OSError:
        code = 120
    return code


def shut_down(code: int) -> int:
    threading._shutdown()  # type: ignore[attr-defined]
    atexit._run_exitfuncs()
    for file in list(open_files):
        with contextlib.suppress(OSError, ValueError):
            file.flush()
    return flush_streams(code)


def has_descendants() -> bool:
    try:
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass
    except ChildProcessError:
        return False
    return True


def serve(channel_fd: int, preload: Preload) -> None:
    """Anything that fails before the "S" makes the server start the command cold."""
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    os.setpgid(0, 0)
    if prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) != 0:
        return
    channel_fd = move_above(channel_fd, FD_NUMBER_LIMIT)
    channel = socket.socket(socket.AF_UNIX, socket.SOCK_STREAM, 0, channel_fd)
    if not select.select([channel], [], [], IDLE_BEFORE_REHEARSAL)[0]:
        preload.rehearse()
    request = read_request(channel)
    adopt(request)
    channel.send(b"S\0")

    code = shut_down(run(preload))
    # Readers see the end of the output, and the server the status, before the slow unmapping.
    os.closerange(0, FD_NUMBER_LIMIT)
    if has_descendants():
        channel.send(b"L" + bytes([code]))
        channel.recv(1)
    else:
        channel.send(b"X" + bytes([code]))
    os._exit(code)
