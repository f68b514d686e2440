"""The fork server: a loaded CLI that forks a worker for each command, and runs none itself.

cli/fork_server.c is the server's side, and describes the control socket.
"""

from __future__ import annotations

import contextlib
import os
import select
import signal
import socket
import sys
from typing import Any

from .. import CHANNEL_FD, SERVE, TrySimplerError, warm, worker
from ..channel import Channel, open_socket, receive
from ..worker import shutdown

FIRST_SERVICES = ("ec2", "s3", "sts")
MESSAGE_SIZE = 64
TRIAL_SECONDS = 15
IDLE_BEFORE_REHEARSAL = 0.03
PR_SET_CHILD_SUBREAPER = 36


def has_descendants() -> bool:
    try:
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass
    except ChildProcessError:
        return False
    return True


def serve_warm(channel: Channel, preload: Any, prctl: Any) -> None:
    """In a worker. Whatever fails before it reports "started" makes the command start cold."""
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    os.setpgid(0, 0)
    if prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) != 0:
        return
    if not select.select([channel.socket], [], [], IDLE_BEFORE_REHEARSAL)[0]:
        preload.rehearse()
    request = channel.read_request()
    if not warm.take_on(request, channel):
        return
    facts = worker.run_request(request, channel, lambda: preload.run(request))
    orphans = has_descendants()
    channel.report("ended", **facts, orphans=orphans)
    while orphans:
        signal.pause()  # the server finds them below this process, and kills them with it
    os._exit(facts["code"])


def fork_worker(control: socket.socket, channel_fd: int, preload: Any, prctl: Any) -> None:
    sys.stdout.flush()
    sys.stderr.flush()
    # If there is no process to be had, the server sees the channel close and starts cold.
    with contextlib.suppress(OSError):
        if os.fork() == 0:
            try:
                control.close()
                serve_warm(Channel(channel_fd), preload, prctl)
            finally:
                os._exit(1)
    os.close(channel_fd)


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
    """Returns the loaded CLI, and the C library's prctl."""
    if warm.OLD_VERSION:
        raise TrySimplerError(warm.OLD_VERSION)
    import ctypes

    from .preload import Preload

    prctl = ctypes.CDLL(None).prctl
    preload = Preload()
    for name in FIRST_SERVICES:
        preload.learn(name)
    preload.finish()
    if not survives_fork(preload):
        raise TrySimplerError("a forked copy of this CLI does not work")
    return preload, prctl


def serve() -> None:
    warm.begin(SERVE)
    control = open_socket(CHANNEL_FD)
    with warm.or_try_simpler():
        preload, prctl = load()
    shutdown.track_open_files()
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    with contextlib.suppress(ConnectionError):
        control.send(b"R")
        while True:
            message, fds = receive(control, MESSAGE_SIZE)
            if len(message) != MESSAGE_SIZE or len(fds) != 1:
                break
            preload.learn(message.decode().strip())
            fork_worker(control, fds[0], preload, prctl)
    control.close()
    # With SIGCHLD ignored, this returns once the last worker has gone.
    with contextlib.suppress(ChildProcessError):
        os.wait()
