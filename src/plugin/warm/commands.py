"""A warm worker runs the commands of one call, one after another.

Each has to behave as it would in a new process. So a worker stays only after a command of a kind that
keeps its state in its driver, which snapshot.py puts back. This file puts back the rest of the process.
cli/idle_workers.h is the server's side.
"""

from __future__ import annotations

import contextlib
import gc
import os
import select
import sys
import tempfile
import threading
import warnings
from typing import TYPE_CHECKING, Any, Callable

from awscli import clidriver

from .. import IS_SEALED, warm, worker
from ..channel import Channel, Request
from ..run import EXIT_NOT_RUN, run
from ..worker import grants, hooks, shutdown

if TYPE_CHECKING:
    from .preload import Preload

MAX_COMMANDS = 1000  # in case each leaks a little memory
WATCHED_DESCRIPTORS = 256


def has_descendants() -> bool:
    try:
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass
    except ChildProcessError:
        return False
    return True


def count_descriptors() -> int:
    """The sandbox closes the folder that lists them."""
    poller = select.poll()
    for fd in range(WATCHED_DESCRIPTORS):
        poller.register(fd, 0)
    return WATCHED_DESCRIPTORS - sum(events == select.POLLNVAL for _, events in poller.poll(0))


def keeps_state_in_driver() -> bool:
    """The API's own operations and waiters, and `aws s3`. The other commands are seldom in a loop."""
    is_operation = isinstance(run.command, clidriver.ServiceOperation)
    return (is_operation and run.name not in hooks.SESSIONS) or run.name.startswith("s3 ")


class Process:
    """What a command may change outside its driver, as it is before the first."""

    def __init__(self, request: Request) -> None:
        self.variables = dict(os.environ)
        self.streams = (sys.stdin, sys.stdout, sys.stderr)
        self.exit_handlers = shutdown.count_exit_handlers()
        self.descriptors = count_descriptors() - len(request.fds)

    def can_be_restored(self) -> bool:
        return (
            self.streams == (sys.stdin, sys.stdout, sys.stderr)
            and self.exit_handlers == shutdown.count_exit_handlers()
            and threading.active_count() == 1
            and not has_descendants()
        )

    def restore(self) -> None:
        """It raises if a descriptor of the command's is still open."""
        run.begin(None, [], ())
        os.chdir("/")
        for name in os.environ.keys() - self.variables.keys():
            del os.environ[name]
        os.environ.update(self.variables.items() - os.environ.items())
        tempfile.tempdir = None
        grants.is_tmp.cache_clear()
        # The standard streams lead to /dev/null by now, so this empties their buffers.
        sys.stdin.read()
        sys.stdout.flush()
        sys.stderr.flush()
        gc.collect()
        if count_descriptors() > self.descriptors:
            raise OSError("the last command has left a file open")


def take_on(request: Request, channel: Channel) -> None:
    """Makes this the command's own process, and says so. It exits if that is no longer wanted."""
    worker.adopt(request, channel)
    for name in warm.own_variables(os.environ).keys() - request.env.keys():
        del os.environ[name]
    os.environ.update(warm.own_variables(request.env))
    sys.argv[1:] = request.argv[1:]
    if not channel.report("started", **worker.describe_cli()):
        os._exit(EXIT_NOT_RUN)


def run_one(request: Request, channel: Channel, main: Callable[[], Any]) -> dict[str, Any]:
    """Returns the facts for the last report."""
    take_on(request, channel)
    return worker.run_request(request, channel, main)


def run_several(request: Request, channel: Channel, preload: Preload) -> dict[str, Any]:
    """Runs this command and those that follow. Returns the facts for the last one's last report."""
    process = Process(request)
    count = 0

    def can_stay() -> bool:
        # Without the seal a worker has keys, and the CLI has connections of its own.
        return (
            IS_SEALED
            and count < MAX_COMMANDS
            and not preload.has_met_plugins
            and keeps_state_in_driver()
            and preload.knows_all_modules()
            and process.can_be_restored()
        )

    while True:
        count += 1
        preload.learn_for(request.argv)
        take_on(request, channel)
        with warnings.catch_warnings():  # or one that has been shown would not be shown again
            facts = worker.run_request(request, channel, preload.runner(request), can_stay)
        if not facts["stays"]:
            return facts
        channel.report("ended", **facts)
        with contextlib.suppress(Exception):
            preload.restore()
            process.restore()
            request = channel.read_request()
            continue
        os._exit(EXIT_NOT_RUN)  # if a command has come, another worker gets it
