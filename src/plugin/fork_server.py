"""The fork server. It never runs a user's command itself. cli/fork_server.c is the other side."""

from __future__ import annotations

import contextlib
import os
import signal
import socket
import sys

from . import worker
from .preload import Preload

CONTROL_FD = 3
ORDER_SIZE = 64
TRIAL_SECONDS = 15


def fork_child(control: socket.socket, channel: int, preload: Preload) -> None:
    sys.stdout.flush()
    sys.stderr.flush()
    # If there is no process to be had, the server sees the channel close and starts cold.
    with contextlib.suppress(OSError):
        if os.fork() == 0:
            try:
                control.close()
                worker.serve(channel, preload)
            finally:
                os._exit(1)
    os.close(channel)


def survives_fork(preload: Preload) -> bool:
    """A CLI that needs one of its own threads would hang in every copy."""
    pid = os.fork()
    if pid == 0:
        try:
            signal.alarm(TRIAL_SECONDS)
            os._exit(preload.rehearse())
        finally:
            os._exit(1)
    return os.waitpid(pid, 0)[1] == 0


def serve() -> None:
    control = socket.socket(socket.AF_UNIX, socket.SOCK_STREAM, 0, CONTROL_FD)
    os.environ["AWS_CONFIG_FILE"] = os.devnull
    preload = Preload()
    if not survives_fork(preload):
        raise RuntimeError("this CLI is not recognised: a forked copy of it does not work")
    worker.track_open_files()
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    with contextlib.suppress(ConnectionError):
        control.send(b"R")
        while True:
            order, fds = worker.receive(control, ORDER_SIZE)
            if len(order) != ORDER_SIZE or len(fds) != 1:
                break
            preload.learn(order.decode().strip())
            fork_child(control, fds[0], preload)
    control.close()
    # With SIGCHLD ignored, this returns once the last child has gone.
    with contextlib.suppress(ChildProcessError):
        os.wait()
