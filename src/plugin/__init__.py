"""Runs inside the AWS CLI, and takes over when the server starts the CLI for that.

A frozen build has only the standard modules that the CLI itself imports, and a Python install may
be as old as 3.8.
"""

from __future__ import annotations

import os
import sys
from typing import NoReturn

import awscli

SERVE = "aws-mcp-serve"
QUERY = "aws-mcp-query"


def take_over() -> NoReturn:
    code = 1
    try:
        if sys.argv[1] == SERVE:
            if not awscli.__version__.startswith("2."):
                raise RuntimeError(f"only AWS CLI v2 can be kept warm, not {awscli.__version__}")
            from . import fork_server

            fork_server.serve()
        else:
            from awscli.clidriver import create_clidriver

            from . import catalog

            os.environ["AWS_CONFIG_FILE"] = os.devnull
            catalog.answer(create_clidriver(), sys.argv[2:])
        sys.stdout.flush()
        code = 0
    except Exception as error:
        print(f"aws-mcp: {error or type(error).__name__}", file=sys.stderr, flush=True)
    os._exit(code)


def awscli_initialize(_events: object) -> NoReturn:
    take_over()


# Version 1 would next import cli_legacy_plugin_path as if it were a plugin, and fail.
if awscli.__version__.startswith("1."):
    take_over()
