"""Shell aliases, which start with `!`, and the runs of `aws` inside them.

Such a nested run gets the plugin through the `aws` that stands first on PATH. It has no channel to
the server, so it connects to the run that started the alias, which passes on what matters.
"""

from __future__ import annotations

import contextlib
import json
import os
import re
import shlex
import signal
import socket
import stat
import subprocess
import threading
from typing import Any

from .. import setting
from ..channel import YES, Channel, open_socket, receive, send_sockets, socket_pair
from ..gateway import CONTROL_FD, control
from ..run import run

PARENT_VARIABLE = "_AWS_MCP_PARENT_FD"
GROUP_VARIABLE = "_AWS_MCP_PARENT_GROUP"
CONTROL_VARIABLE = "_AWS_MCP_HAS_CONTROL"
SEVERAL_STEPS = re.compile(r"[;&\n]|\|\|")
PROGRAM_PATH = re.compile(r"""(?<![^\s!;|&(`"'])(?:~|\$HOME|\$\{HOME\})?/[^\s;|&()`"']*aws\b""")


def connect_to_parent() -> Channel | None:
    """In a nested run. There is no parent in a credential helper, or once descriptors are closed."""
    with contextlib.suppress(KeyError, ValueError, OSError):
        ours, theirs = socket_pair()
        with theirs:
            parent = open_socket(os.dup(int(os.environ.pop(PARENT_VARIABLE))))
            send_sockets(parent, b"+", [theirs])
            channel = Channel(ours.detach())
            # Waits for the parent, since macOS drops a socket that is closed before it arrives.
            channel.ask("confirm")
            return channel
    return None


def take_control() -> None:
    """In a nested run. It uses the permit of the run that started the alias."""
    with contextlib.suppress(OSError):
        if os.environ.pop(CONTROL_VARIABLE, None) and stat.S_ISSOCK(os.fstat(CONTROL_FD).st_mode):
            control.open()


def misses_parents_interrupt() -> bool:
    """Whether this nested run has left the parent's process group, as under `timeout`."""
    return os.environ.get(GROUP_VARIABLE) != str(os.getpgrp())


class Relay:
    """Answers the nested runs of one alias, and keeps their results."""

    def __init__(self) -> None:
        self.ours, self.theirs = socket_pair()
        self.results: list[str] = []
        self.threads: list[threading.Thread] = []
        self.channels: list[socket.socket] = []
        threading.Thread(target=self.accept, daemon=True).start()

    def accept(self) -> None:
        while fds := receive(self.ours, 1)[1]:
            thread = threading.Thread(target=self.answer, args=fds[:1], daemon=True)
            thread.start()
            self.threads.append(thread)

    def answer(self, fd: int) -> None:
        with contextlib.suppress(OSError), open_socket(fd) as nested:
            self.channels.append(nested)
            for line in nested.makefile("rb"):
                facts = json.loads(line)
                event = facts.pop("event")
                if event == "ended":
                    self.results.append(facts["result"])
                if event == "change":
                    nested.send(YES if not run.channel or run.channel.ask(event, **facts) else b"n")
                elif event not in ("command", "confirm", "ended"):
                    run.report(event, **facts)
                elif run.is_still_wanted():
                    nested.send(YES)
                else:
                    nested.shutdown(socket.SHUT_WR)

    def stop(self) -> None:
        """Tells the nested runs, and waits while they clean up."""
        for nested in self.channels:
            with contextlib.suppress(OSError):
                nested.shutdown(socket.SHUT_WR)
        for thread in self.threads:
            thread.join()


def call_shell(command: str, **options: Any) -> int:
    relay = Relay()
    fd = relay.theirs.fileno()
    env = {**os.environ, PARENT_VARIABLE: str(fd), GROUP_VARIABLE: str(os.getpgrp())}
    kept = [fd]
    if control.socket:
        kept.append(CONTROL_FD)
        env[CONTROL_VARIABLE] = "1"
    try:
        code = subprocess.call(command, **options, pass_fds=kept, env=env)
    except KeyboardInterrupt:
        relay.stop()
        raise
    died_of_pipe = code in (-signal.SIGPIPE, 128 + signal.SIGPIPE) or "cut_short" in relay.results
    if code and died_of_pipe and not {"failed", "bad_usage"} & set(relay.results):
        run.only_prints = not SEVERAL_STEPS.search(command)  # or a later one may be undone
        run.errors.append(BrokenPipeError())
    return code


def through_plugin(path: re.Match[str]) -> str:
    named = os.path.realpath(os.path.expandvars(os.path.expanduser(path[0])))
    shim = os.path.join(setting("SHIM_FOLDER"), "aws")
    if named != os.path.realpath(setting("CLI")):
        return path[0]
    # The path may stand inside quotes or not, so it cannot be quoted.
    return shim if shlex.quote(shim) == shim else "aws"


def prepare(alias: Any) -> None:
    """Connects the alias's runs of the CLI to this one, also where it names the CLI by its path."""
    alias._invoker = call_shell
    alias._alias_value = PROGRAM_PATH.sub(through_plugin, alias._alias_value)
