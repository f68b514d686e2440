"""A real terminal: a tmux server of its own, with a user's interactive bash in one window."""

import re
import shlex
import subprocess
import time
from typing import Any

import psutil

from . import eventually
from .client import PATIENCE, assert_no_sanitizer_report
from .machine import Machine

PROMPT = "outer$"


class Tmux:
    def __init__(self, machine: Machine, **changes: Any) -> None:
        self.machine = machine
        self.options = machine.launch_options({"LANG": "C.UTF-8", "SHELL": "/bin/bash", **changes})
        self.options["env"]["PATH"] += f":{machine.home}/bin"
        (machine.home / "bin").mkdir(exist_ok=True)
        (machine.home / "bin/aws-mcp").symlink_to(machine.program)
        shell = f"env PS1={shlex.quote(PROMPT + ' ')} bash --norc --noprofile"
        self.tmux("-f", "/dev/null", "new-session", "-d", "-x", "200", "-y", "50", f"exec {shell}")
        self.server = psutil.Process(int(self.fact("pid")))
        self.wait_for(PROMPT)

    def tmux(self, *arguments: str) -> str:
        command = ["tmux", "-S", str(self.machine.root / "tmux"), *arguments]
        return str(subprocess.check_output(command, **self.options, text=True, timeout=PATIENCE))

    def fact(self, name: str) -> str:
        """One of tmux's formats, such as pane_tty."""
        return self.tmux("display-message", "-p", f"#{{{name}}}").strip()

    def press(self, *keys: str) -> None:
        self.tmux("send-keys", *keys)

    def type(self, line: str) -> None:
        """With Enter at its end."""
        # tmux takes a last semicolon for the end of its own command.
        self.tmux("send-keys", "-l", "--", line + " " * line.endswith(";"))
        self.press("Enter")

    def screen(self, history: bool = True) -> str:
        text = self.tmux("capture-pane", "-p", "-J", *(["-S", "-"] if history else []))
        return "\n".join(line.rstrip() for line in text.splitlines()).strip()

    def wait_until(self, check: Any, seconds: float = 60) -> str:
        try:
            return eventually(lambda: check(text := self.screen()) and text, seconds)
        except TimeoutError:
            raise AssertionError(f"the terminal has:\n{self.screen()}") from None

    def wait_for(self, text: str, count: int = 1) -> str:
        return self.wait_until(lambda screen: screen.count(text) >= count)

    def wait_for_line(self, pattern: str) -> str:
        """A whole line, so that the echo of a typed command does not count."""
        return self.wait_until(lambda screen: re.search(f"(?m)^(?:{pattern})$", screen))

    def wait_for_prompt(self, prompt: str = PROMPT) -> str:
        return self.wait_until(lambda screen: screen.endswith(prompt))

    def wait_until_still(self) -> None:
        """A program may draw a menu a moment before it heeds keys."""
        before = None
        for _ in range(4):
            if before == (before := self.screen()):
                return
            time.sleep(0.7)

    def answer(self, word: str, number: int = 1) -> str:
        """Waits for the question with this number, and returns the screen that showed it."""
        shown = self.wait_for("[y/N", number)
        self.type(word)
        return shown

    def status(self) -> int:
        """That of the outer shell's last command, once it has ended."""
        count = len(re.findall(r"status=\d", self.wait_for_prompt()))
        self.type("echo status=$?")
        screen = self.wait_until(lambda text: len(re.findall(r"status=\d", text)) > count)
        self.wait_for_prompt()
        return int(re.findall(r"status=(\d+)", screen)[-1])

    def __enter__(self) -> "Tmux":
        return self

    def __exit__(self, *_: object) -> None:
        screen = self.screen()
        started = self.server.children(recursive=True)
        self.tmux("kill-server")
        for process in psutil.wait_procs(started, timeout=0.3)[1]:
            if process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                process.kill()
        assert_no_sanitizer_report(screen)
