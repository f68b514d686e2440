"""The fork server: a loaded CLI that forks a worker on request, and runs no command itself.

cli/fork_server.c is the server's side, and describes the socket between them.
"""

from __future__ import annotations

import contextlib
import json
import os
import signal
import socket
import sys
import time
from typing import Any

from .. import CHANNEL_FD, SERVE, TrySimplerError, warm, worker
from ..channel import Channel, open_socket, receive
from ..gateway import await_readable
from ..worker import shutdown
from . import commands

FIRST_SERVICES = ("sts", "s3", "ec2")
MESSAGE_SIZE = 64
TRIAL_SECONDS = 15
IDLE_BEFORE_REHEARSAL_MS = 30
# While the first command runs, loading ahead would only take the processor from it.
PAUSE_AFTER_REQUEST_MS = 150
MAX_PAUSE_SECONDS = 1
RULESET_NUMBER = 256  # as in cli/plugin_channel.c
PR_SET_CHILD_SUBREAPER = 36
RLIMIT_LOCKS = 10
SYS_LANDLOCK_RESTRICT_SELF = 446


def narrow_jail(libc: Any, ruleset: int) -> None:
    """For good, and for all that this process starts. sandbox/narrowing.h describes both steps."""
    if (
        libc.setrlimit(RLIMIT_LOCKS, bytes(16)) != 0
        or libc.syscall(SYS_LANDLOCK_RESTRICT_SELF, ruleset, 0) != 0
    ):
        raise OSError("the worker cannot narrow its jail")
    os.close(ruleset)


def serve_warm(channel: Channel, preload: Any, libc: Any) -> None:
    """In a worker. If it fails before it reports "started", another worker gets the command."""
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    os.setpgid(0, 0)
    if libc.prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) != 0:
        return
    if not await_readable([channel.socket], IDLE_BEFORE_REHEARSAL_MS):
        preload.touch_latest_service()
        preload.rehearse()
    request = channel.read_request()
    if RULESET_NUMBER in request.fds:
        narrow_jail(libc, request.fds.pop(RULESET_NUMBER))
    facts = commands.run_several(request, channel, preload)
    orphans = commands.has_descendants()
    channel.report("ended", **facts, orphans=orphans)
    while orphans:
        signal.pause()  # the server finds them below this process, and kills them with it
    os._exit(facts["code"])


def serve_request(server: socket.socket, preload: Any, libc: Any) -> None:
    message, fds = receive(server, MESSAGE_SIZE)
    if len(message) != MESSAGE_SIZE or len(fds) != 1:
        raise ConnectionError
    preload.learn(message.decode().strip())
    sys.stdout.flush()
    sys.stderr.flush()
    # If there is no process to be had, the server sees the channel close and starts cold.
    with contextlib.suppress(OSError):
        if os.fork() == 0:
            try:
                server.close()
                serve_warm(Channel(fds[0]), preload, libc)
            finally:
                os._exit(1)
    os.close(fds[0])


def survives_fork(preload: Any) -> bool:
    """A CLI that needs one of its own threads would hang in every worker."""
    pid = os.fork()
    if pid == 0:
        try:
            signal.alarm(TRIAL_SECONDS)
            os._exit(preload.rehearse())
        finally:
            os._exit(1)
    return os.waitpid(pid, 0)[1] == 0


def load() -> tuple[Any, Any]:
    """Returns the loaded CLI, and the C library."""
    if warm.OLD_VERSION:
        raise TrySimplerError(warm.OLD_VERSION)
    import ctypes

    from .preload import Preload

    preload = Preload()
    if not survives_fork(preload):
        raise TrySimplerError("a forked copy of this CLI does not work")
    return preload, ctypes.CDLL(None)


def serve_waiting_requests(server: socket.socket, preload: Any, libc: Any, until: float) -> None:
    pause_ms = 0
    while time.monotonic() < until and await_readable([server], pause_ms):
        serve_request(server, preload, libc)
        pause_ms = PAUSE_AFTER_REQUEST_MS


def serve() -> None:
    warm.begin(SERVE)
    server = open_socket(CHANNEL_FD)
    with warm.or_try_simpler():
        preload, libc = load()
    shutdown.track_open_files()
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    with contextlib.suppress(ConnectionError):
        until = time.monotonic() + MAX_PAUSE_SECONDS
        for name in FIRST_SERVICES:
            serve_waiting_requests(server, preload, libc, until)
            preload.learn(name)
        preload.finish()
        server.sendall(json.dumps({"event": "ready", **worker.describe_cli()}).encode())
        while True:
            serve_request(server, preload, libc)
    server.close()
    # With SIGCHLD ignored, this returns once the last worker has gone.
    with contextlib.suppress(ChildProcessError):
        os.wait()
