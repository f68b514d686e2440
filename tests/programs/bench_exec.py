"""What `aws-mcp exec` costs a program on a terminal."""

import contextlib
import os
import pty
import subprocess
from typing import Any

from harness.machine import Machine

LINES = "head -c 30MB /dev/zero | tr '\\0' x | fold -w 100"
INTO_A_PIPE = "yes a line of text | head -c 500MB"


def on_a_terminal(machine: Machine, command: list[Any], **changes: Any) -> None:
    """Runs it, and reads all that it prints."""
    ours, theirs = pty.openpty()
    streams: dict[str, Any] = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    options = machine.launch_options(changes)
    with subprocess.Popen(command, **options, **streams, start_new_session=True) as process:
        os.close(theirs)
        with contextlib.suppress(OSError):
            while os.read(ours, 1 << 16):
                pass
    os.close(ours)
    if process.returncode:
        raise RuntimeError(f"{command} has failed")
