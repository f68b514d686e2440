"""A spare: a CLI that is started ahead, loads until a command comes, and then is its worker.

If it fails before it reports "started", the command starts cold. cli/warm_cli.c is the server's side.
"""

from __future__ import annotations

import importlib
import os
from typing import Any, NoReturn

from .. import CHANNEL_FD, SPARE, is_behind_wrapper, setting, warm, worker
from ..channel import Channel
from ..gateway import await_readable
from ..run import EXIT_NOT_RUN
from ..worker import hooks, shutdown
from ..worker.grants import SEPARATOR
from . import commands

# Of model files, which is room for EC2 and S3 together. Spares share no memory, and there may be
# two, since the read tool has its own.
MAX_MODEL_BYTES = 7 << 20


def load_services(names: list[str], channel: Channel) -> Any:
    from .preload import Preload

    preload = Preload()
    for name in names:
        if await_readable([channel.socket], 0):
            return preload
        preload.learn_within(name, MAX_MODEL_BYTES)
    preload.finish()
    return preload


def load(services: list[str], channel: Channel) -> Any:
    """Returns a Preload, or None if it has loaded no more than a cold worker would have by now."""
    # The server names no service if the user has plugins or models of their own.
    if services and not warm.OLD_VERSION:
        with warm.or_try_simpler():
            return load_services(services, channel)
    hooks.install()
    if services:
        importlib.import_module("awscli.handlers")  # version 2 has its own plugins by now
    return None


def serve() -> NoReturn:
    services = [name for name in setting("SERVICES").split(SEPARATOR) if name]
    has_wrapper = is_behind_wrapper()
    variables = warm.begin(SPARE)
    channel = Channel(CHANNEL_FD)
    worker.lead_process_group()
    preload = load(services, channel)
    shutdown.track_open_files()
    channel.report("ready", reason=warm.OLD_VERSION, **worker.describe_cli())
    request = channel.read_request()
    # A wrapper that has changed nothing so far might, if it saw these variables.
    if has_wrapper and warm.own_variables(request.env) != variables:
        os._exit(EXIT_NOT_RUN)
    if not preload:
        facts = commands.run_one(request, channel, lambda: worker.run_afresh(request))
    elif has_wrapper:
        facts = commands.run_one(request, channel, preload.runner(request))
    else:
        facts = commands.run_several(request, channel, preload)
    channel.report("ended", **facts)
    os._exit(facts["code"])
