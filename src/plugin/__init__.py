"""Runs inside the AWS CLI, in every run, and tells the server what only the CLI knows.

The server starts the CLI with a config file that names this package as a plugin, and with one of
the words below in place of a command. A CLI that does not load the plugin rejects that word, so it
can never act under the wrong configuration. Once loaded, the plugin puts the user's configuration
back and runs the real command itself, with the user's own plugins. It never returns to its caller.

A frozen build has only the standard modules that the CLI itself imports, and a Python install may
be as old as 3.8. plugin/host.h is the server's side.

Each program has a folder, and the modules beside this one are shared among them:

    worker/    runs one command           warm/     loads ahead: the fork server, and spares
    catalog/   answers for help, search   table/    writes the gateway's table
    resolver/  finds a profile's keys     script/   runs in a script's own Python or Node
"""

from __future__ import annotations

import os
import sys
from typing import NoReturn

SERVE = "aws-mcp-serve"
RUN = "aws-mcp-run"
SPARE = "aws-mcp-spare"
NESTED = "aws-mcp-nested"
RESOLVE = "aws-mcp-resolve"
TABLE = "aws-mcp-table"
CHANNEL_FD = 3
EXIT_TRY_SIMPLER = 75

FOLDER = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))


class TrySimplerError(Exception):
    """This way of keeping the CLI warm does not work, but one that does less ahead may."""


def setting(name: str) -> str:
    """One of the server's settings for the plugin, or "" if it is unset."""
    return os.environ.get(f"_AWS_MCP_{name}", "")


IS_SEALED = bool(setting("SEALED"))


def is_behind_wrapper() -> bool:
    """Whether the server has started another program, which has started the CLI."""
    return os.path.realpath(sys.argv[0]) != os.path.realpath(setting("CLI"))


def set_variable(name: str, value: str) -> None:
    if value:
        os.environ[name] = value
    else:
        os.environ.pop(name, None)


def restore_environment() -> None:
    """Undoes what made the CLI load this plugin, except where a wrapper chose its own value."""
    set_variable("AWS_CONFIG_FILE", setting("CONFIG_FILE"))
    if os.environ.get("AWS_SHARED_CREDENTIALS_FILE") == os.devnull:
        set_variable("AWS_SHARED_CREDENTIALS_FILE", setting("CREDENTIALS_FILE"))
    modules = os.environ.get("PYTHONPATH", "").split(":")
    set_variable("PYTHONPATH", ":".join(folder for folder in modules if folder != FOLDER))
    # An `aws` that an alias or a credential helper starts then gets this plugin too.
    programs = (setting("SHIM_FOLDER"), os.environ.get("PATH", os.defpath))
    os.environ["PATH"] = ":".join(programs)


def take_over() -> NoReturn:
    # The arguments of a nested run are a command's, and may be any words.
    words = [] if NESTED in sys.argv else sys.argv
    try:
        if SERVE in words:
            from .warm import fork_server

            fork_server.serve()
        elif SPARE in words:
            from .warm import spare

            spare.serve()
        elif TABLE in words:
            from . import table

            table.write()
        elif RESOLVE in words:
            from . import resolver

            resolver.serve()
        else:
            from . import worker

            restore_environment()
            if RUN in words:
                worker.serve_cold()
            worker.serve_nested()
    except Exception as error:
        print(f"aws-mcp: {str(error) or type(error).__name__}", file=sys.stderr, flush=True)
        os._exit(EXIT_TRY_SIMPLER if isinstance(error, TrySimplerError) else 1)
    os._exit(0)


def awscli_initialize(_events: object) -> NoReturn:
    take_over()


# Version 1 would next import cli_legacy_plugin_path as if it were a plugin, and fail.
if setting("CLI") and sys.modules["awscli"].__version__.startswith("1."):
    take_over()
