"""Servers that are kept from one test to the next, since loading the CLI is most of a test's cost."""

import contextlib
import json
import shutil
from pathlib import Path
from typing import Any

from . import eventually
from .client import STATELESS_META, Server, success
from .clock import Clock
from .emulator import Emulator
from .front import Front
from .machine import Machine

MAX_KEPT = 12  # each holds 100 MB or more
SECONDS_TO_SETTLE = 1
NEVER_IDLE = 86400  # seconds, since the clock jumps for all the servers at once


def cancel_jobs(server: Server) -> None:
    def call(**arguments: Any) -> Any:
        params = {"name": "aws_cli_job", "arguments": arguments, "_meta": STATELESS_META}
        return server.ask("tools/call", **params)["result"]

    for job in success(call())["jobs"]:
        if job["status"] == "running":
            call(job=job["job"], cancel=True)


class Pool:
    """It lends a server to each test that asks for the same settings.

    All run on one machine, whose endpoint is the pool's front, and go by the pool's clock.
    After a test the machine is put back as it was, and a server that may still be busy is ended.
    What a server remembers does stay: credentials, the results of jobs, and its loaded CLI.
    """

    def __init__(self, emulator: Emulator, cache: Path) -> None:
        self.machine = machine = Machine(cache=cache)
        self.files = {file: file.read_bytes() for file in (machine.home / ".aws").iterdir()}
        self.front = Front(emulator.port, machine.root / "pki")
        self.clock = Clock(machine)
        machine.env.update(self.front.settings(), AWS_MCP_WARM_IDLE=str(NEVER_IDLE))
        # So that a test which names the usual backend needs no server of its own.
        with Server(machine, warm="off") as probe:
            machine.env["AWS_MCP_SANDBOX_BACKEND"] = probe.resource("sandbox")["backend"]
        self.env = dict(machine.env)
        self.kept: dict[str, Server] = {}  # the most recently used last
        self.lent: dict[str, Server] = {}

    def lend(
        self,
        *arguments: str,
        revision: str | None = "2025-11-25",
        can_ask: bool = False,
        **changes: Any,
    ) -> Server:
        """Unless the settings say otherwise, the server is warm and its CLI already loaded."""
        changes = {"warm": "auto", **changes}
        env = self.machine.environment(changes)
        key = json.dumps([arguments, revision, can_ask, env], sort_keys=True)
        if key in self.kept:
            self.lent[key] = self.kept.pop(key)
        elif key not in self.lent:
            server = self.lent[key] = Server(self.machine, *arguments, **changes)
            if revision:
                server.initialize(revision, can_ask)
            if changes["warm"] != "off":
                server.await_warm()
        return self.lent[key]

    def has_open_runs(self) -> bool:
        log = self.machine.audit_log.read_text() if self.machine.audit_log.exists() else ""
        return log.count('"event":"start"') != log.count('"event":"end"')

    def take_back(self, has_passed: bool) -> None:
        """Fails if a server has crashed, or a sanitizer has reported anything."""
        with contextlib.ExitStack() as steps:
            steps.callback(self.restore_machine)
            steps.callback(self.front.start_afresh)
            for key in list(self.kept)[:-MAX_KEPT]:
                steps.enter_context(self.kept.pop(key))
            for key in list(self.lent):
                steps.callback(self.keep_or_end, key, has_passed)

    def keep_or_end(self, key: str, has_passed: bool) -> None:
        with contextlib.ExitStack() as ending:
            server = ending.enter_context(self.lent.pop(key))
            if not has_passed or server.process.returncode is not None or server.unanswered:
                return
            cancel_jobs(server)
            with contextlib.suppress(TimeoutError):
                eventually(lambda: not self.has_open_runs(), SECONDS_TO_SETTLE)
                server.start_afresh()
                self.kept[key] = server
                ending.pop_all()

    def restore_machine(self) -> None:
        """It keeps the folders that jails refer to, and touches no file that is as it should be."""
        machine = self.machine
        machine.env = dict(self.env)
        aws, state = machine.home / ".aws", machine.home / ".local"
        others = set(machine.home.iterdir()) - {aws, state, machine.workspace}
        in_aws = {path for path in aws.rglob("*") if not path.is_dir()} - self.files.keys()
        for path in (*others, *in_aws, *machine.workspace.iterdir()):
            if path.is_dir() and not path.is_symlink():
                shutil.rmtree(path)
            else:
                path.unlink()
        for file, content in self.files.items():
            if not file.exists() or file.read_bytes() != content:
                machine.write(str(file), content)
        if machine.audit_log.exists():
            machine.audit_log.write_text("")
        for file in machine.journal.parent.glob("*"):
            file.unlink()

    def __enter__(self) -> "Pool":
        return self

    def __exit__(self, *_: object) -> None:
        with self.machine, self.front, contextlib.ExitStack() as ending:
            for server in (*self.kept.values(), *self.lent.values()):
                ending.enter_context(server)
