"""The reference for what a command should do: the real `aws`, started by bash, with no server."""

import subprocess
from pathlib import Path

from .client import PATIENCE, Json
from .machine import Machine


class Terminal:
    """It runs scripts on a machine as a Server does, so that a test can compare the two."""

    def __init__(self, machine: Machine, cli: Path) -> None:
        self.machine = machine
        # A folder of its own, since the CLI's has other programs too.
        self.folder = machine.root / "terminal" / cli.parents[1].name
        self.folder.mkdir(parents=True, exist_ok=True)
        (self.folder / "aws").unlink(missing_ok=True)
        (self.folder / "aws").symlink_to(cli)

    def script(self, script: str) -> Json:
        path = f"{self.folder}:{self.machine.env['PATH']}"
        done = subprocess.run(
            ["bash", "-c", script],
            # A settable clock is for servers alone.
            **self.machine.launch_options({"PATH": path, "LANG": "C.UTF-8", "LD_PRELOAD": None}),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            text=True,
            timeout=PATIENCE,
            check=True,
        )
        return {"output": done.stdout}
