"""Has the server run session-manager-plugin for a sealed `ssm start-session` or `ecs execute-command`.

That program opens a WebSocket and signs by itself, so it needs the proxy. The CLI's jail has none, and
the tool jail does. The gateway has seen the reply that names the session's host, and opens a tunnel.
"""

from __future__ import annotations

import importlib
import os
import shutil
import subprocess
from typing import Any

from ..run import Original, Refusal, around, run

MODULES = {"ssm start-session": "sessionmanager", "ecs execute-command": "ecs.executecommand"}
VARIABLES = (
    "AWS_SSM_START_SESSION_RESPONSE",
    "AWS_PROFILE",
    "AWS_DEFAULT_PROFILE",
    "AWS_ACCESS_KEY_ID",
    "AWS_SECRET_ACCESS_KEY",
    "AWS_SESSION_TOKEN",
)


def check_call(original: Original, argv: list[str], **options: Any) -> Any:
    program = shutil.which(argv[0])
    # With no arguments the CLI only checks that it is installed.
    if not program or len(argv) == 1 or not run.channel:
        return original(argv, **options)
    env = options.get("env") or os.environ
    variables = [f"{name}={env[name]}" for name in VARIABLES if name in env]
    if not run.channel.ask(
        "helper", argv=[os.path.abspath(program), *argv[1:]], variables=variables
    ):
        raise subprocess.CalledProcessError(1, argv[0])
    return 0


def prepare(words: list[str]) -> None:
    if run.is_nested:
        raise Refusal(f"a shell alias cannot start `aws {run.name}`. Run the command itself.")
    if any("PortForwarding" in word or "localPortNumber" in word for word in words):
        raise Refusal(
            "forwarding a port needs a listener on this machine, which no sealed command can have. "
            "Ask the user to run it in a terminal."
        )
    module = importlib.import_module(f"awscli.customizations.{MODULES[run.name]}")
    around(module, "check_call")(check_call)
