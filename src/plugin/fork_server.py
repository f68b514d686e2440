"""The fork server: a loaded CLI that forks a worker for each command, and runs none itself.

cli/fork_server.c is the server's side, and describes the control socket.
"""

from __future__ import annotations

import contextlib
import ctypes
import os
import select
import signal
import socket
import sys
from typing import Any

import awscli

from . import CHANNEL_FD, SERVE, restore_environment, setting, shutdown, worker
from .channel import Channel, open_socket, receive
from .grants import SEPARATOR

ORDER_SIZE = 64
TRIAL_SECONDS = 15
IDLE_BEFORE_REHEARSAL = 0.03
PR_SET_CHILD_SUBREAPER = 36


def aws_variables(env: Any) -> dict[str, str]:
    """Those that a command can change. The CLI sets AWS_DATA_PATH itself, on import."""
    return {name: env[name] for name in env if name.startswith("AWS_") and name != "AWS_DATA_PATH"}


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
    worker.adopt(request, channel)
    for name in aws_variables(os.environ).keys() - request.env.keys():
        del os.environ[name]
    os.environ.update(aws_variables(request.env))
    sys.argv[1:] = words = request.argv[1:]
    if not channel.report("started", **worker.describe_cli()):
        return

    def main() -> Any:
        if request.argv[0] == worker.QUERY:
            return worker.answer_query(words, lambda: preload.driver_for(words[1:]))
        return preload.run(words)

    facts = worker.run_request(request, channel, main)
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


def check_that_it_can_be_warm() -> None:
    if not awscli.__version__.startswith("2."):
        raise RuntimeError(f"only AWS CLI v2 can be kept warm, not {awscli.__version__}")
    # A worker takes each command's arguments and variables, and would drop those of a wrapper.
    given = dict(entry.split("=", 1) for entry in setting("VARIABLES").split(SEPARATOR))
    if sys.argv[1:] != [SERVE] or aws_variables(os.environ) != aws_variables(given):
        raise RuntimeError("a wrapper round the CLI changes its arguments or AWS variables")


def serve() -> None:
    check_that_it_can_be_warm()
    from .preload import Preload

    control = open_socket(CHANNEL_FD)
    restore_environment()
    os.environ["AWS_CONFIG_FILE"] = os.environ["AWS_SHARED_CREDENTIALS_FILE"] = os.devnull
    for name in ("AWS_PROFILE", "AWS_DEFAULT_PROFILE", "_AWS_MCP_VARIABLES"):
        os.environ.pop(name, None)
    prctl = ctypes.CDLL(None).prctl
    preload = Preload()
    if not survives_fork(preload):
        raise RuntimeError("this CLI is not recognised: a forked copy of it does not work")
    shutdown.track_open_files()
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    with contextlib.suppress(ConnectionError):
        control.send(b"R")
        while True:
            order, fds = receive(control, ORDER_SIZE)
            if len(order) != ORDER_SIZE or len(fds) != 1:
                break
            preload.learn(order.decode().strip())
            fork_worker(control, fds[0], preload, prctl)
    control.close()
    # With SIGCHLD ignored, this returns once the last worker has gone.
    with contextlib.suppress(ChildProcessError):
        os.wait()
