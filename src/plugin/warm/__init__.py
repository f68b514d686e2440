"""What the fork server and a spare share: both are started before their commands are known."""

from __future__ import annotations

import contextlib
import os
import sys
from typing import Any, Iterator

import awscli

from .. import TrySimplerError, restore_environment, setting
from ..worker.grants import SEPARATOR

# Why preload.py does not fit this CLI, or None.
OLD_VERSION = (
    None
    if awscli.__version__.startswith("2.")
    else f"only AWS CLI v2 can be loaded in full, not {awscli.__version__}"
)

# These differ from command to command, as do those that start with AWS_.
OWN_VARIABLES = ("KUBECONFIG", "TMPDIR", "_AWS_MCP_NAMES_PROFILE")


def own_variables(env: Any) -> dict[str, str]:
    """Those that differ from command to command. The CLI sets AWS_DATA_PATH itself, on import."""
    return {
        name: env[name]
        for name in env
        if name in OWN_VARIABLES or (name.startswith("AWS_") and name != "AWS_DATA_PATH")
    }


def begin(word: str) -> dict[str, str]:
    """Hides the user's configuration until there is a command, and returns own_variables().

    It raises if a wrapper has changed the arguments or those variables. What the wrapper chose,
    such as a profile or short-lived keys, may not be what it would choose when the command comes.
    """
    given = dict(entry.split("=", 1) for entry in setting("VARIABLES").split(SEPARATOR))
    if sys.argv[1:] != [word] or own_variables(os.environ) != own_variables(given):
        raise RuntimeError("a wrapper round the CLI changes its arguments or AWS variables")
    restore_environment()
    variables = own_variables(os.environ)
    os.environ["AWS_CONFIG_FILE"] = os.environ["AWS_SHARED_CREDENTIALS_FILE"] = os.devnull
    for name in ("AWS_PROFILE", "AWS_DEFAULT_PROFILE", "_AWS_MCP_VARIABLES", "_AWS_MCP_SERVICES"):
        os.environ.pop(name, None)
    return variables


@contextlib.contextmanager
def or_try_simpler() -> Iterator[None]:
    """Whatever goes wrong in here has the server try the next kind of warm CLI."""
    try:
        yield
    except Exception as error:
        raise TrySimplerError(str(error) or type(error).__name__) from None
