"""A spare: a CLI that is started ahead, loads until its one command comes, and then runs it.

Whatever fails before it reports "started" makes the command start cold. cli/warm_cli.c is the
server's side.
"""

from __future__ import annotations

import importlib
import os
import sys
from typing import Any, Callable, NoReturn

from .. import CHANNEL_FD, SPARE, setting, warm, worker
from ..channel import Channel, Request
from ..gateway import await_readable
from ..run import EXIT_NOT_RUN
from ..worker import hooks, shutdown
from ..worker.grants import SEPARATOR

# Of model files, which is room for EC2 and S3 together. Spares share no memory, and there may be
# two, since the read tool has its own.
MAX_MODEL_BYTES = 7 << 20

Runner = Callable[[Request], Any]


def is_behind_wrapper() -> bool:
    return os.path.realpath(sys.argv[0]) != os.path.realpath(setting("CLI"))


def load_modules() -> Runner:
    """Only what a cold worker does before it looks at the command, a config file or a model."""
    hooks.install()
    return worker.run_afresh


def load_services(names: list[str], is_needed: Callable[[], bool]) -> Runner:
    from .preload import Preload

    preload = Preload()
    for name in names:
        if is_needed():
            return preload.run
        preload.learn_within(name, MAX_MODEL_BYTES)
    preload.finish()
    return preload.run


def load(services: list[str], channel: Channel) -> Runner:
    def is_needed() -> bool:
        return await_readable([channel.socket], 0)

    # The server names no service if the user has plugins or models of their own.
    if not services or is_needed():
        return load_modules()
    if warm.OLD_VERSION:
        runner = load_modules()
        importlib.import_module("awscli.handlers")  # version 2 has its own plugins by now
        return runner
    with warm.or_try_simpler():
        return load_services(services, is_needed)


def serve() -> NoReturn:
    services = [name for name in setting("SERVICES").split(SEPARATOR) if name]
    has_wrapper = is_behind_wrapper()
    own_variables = warm.begin(SPARE)
    channel = Channel(CHANNEL_FD)
    worker.lead_process_group()
    runner = load(services, channel)
    shutdown.track_open_files()
    channel.report("ready", reason=warm.OLD_VERSION)
    request = channel.read_request()
    # A wrapper that has changed nothing so far might, if it saw these variables.
    if has_wrapper and warm.aws_variables(request.env) != own_variables:
        os._exit(EXIT_NOT_RUN)
    if not warm.take_on(request, channel):
        os._exit(EXIT_NOT_RUN)
    facts = worker.run_request(request, channel, lambda: runner(request))
    channel.report("ended", **facts)
    os._exit(facts["code"])
