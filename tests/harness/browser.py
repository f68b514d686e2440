"""`aws-mcp console`, and a real browser for its page."""

import json
import shutil
import subprocess
import tempfile
from typing import Any

from . import CACHE, NODE, ROOT, eventually
from .client import assert_no_sanitizer_report
from .machine import Machine

CHROMIUM = shutil.which("chromium")


class Console:
    def __init__(self, machine: Machine, *arguments: str, **changes: Any) -> None:
        self.printed = tempfile.NamedTemporaryFile("w+")  # noqa: SIM115
        self.process = subprocess.Popen(
            [machine.program, "console", *arguments],
            **machine.launch_options(changes),
            stdin=subprocess.DEVNULL,
            stdout=self.printed,
            stderr=self.printed,
        )
        self.origin = self.link().partition("/#")[0]

    def output(self) -> str:
        with open(self.printed.name) as file:
            return file.read()

    def link(self, number: int = 0) -> str:
        """Waits until it has printed this one."""
        return eventually(lambda: [w for w in self.output().split() if "/#" in w][number:])[0]

    def __enter__(self) -> "Console":
        return self

    def __exit__(self, *_: object) -> None:
        self.process.terminate()
        with self.printed:
            assert self.process.wait(30) == 0, self.output()
            assert_no_sanitizer_report(self.output())


class Browser:
    """A call of it is a call of a method of Playwright's Page."""

    def __init__(self) -> None:
        command = [NODE, ROOT / "tests/drivers/browser.mjs", CACHE / "browser", str(CHROMIUM)]
        self.process = subprocess.Popen(
            list(map(str, command)), stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        )

    def __call__(self, method: str, *arguments: Any) -> Any:
        assert self.process.stdin and self.process.stdout
        print(json.dumps([method, *arguments]), file=self.process.stdin, flush=True)
        reply = json.loads(self.process.stdout.readline())
        assert "error" not in reply, reply["error"]
        return reply.get("result")

    def await_text(self, text: str, selector: str = "main") -> str:
        """Returns all the text of that element."""
        return str(eventually(lambda: text in (shown := self("innerText", selector)) and shown, 60))

    def __enter__(self) -> "Browser":
        return self

    def __exit__(self, *_: object) -> None:
        self.process.communicate(timeout=60)
