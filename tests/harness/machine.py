"""A made-up user's machine: a home folder with dummy keys, and an environment."""

import json
import os
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import pytest

from . import CLIS, PROGRAM, SANITIZED

SECRET = "dummy-secret-7f3a9c"
ORDINARY_USER = 54321
# Nothing listens on this port, so a test that has no emulator can reach nothing.
NO_ENDPOINT = "http://127.0.0.1:9"


class Machine:
    def __init__(self, endpoint: str = NO_ENDPOINT, cache: Path | None = None) -> None:
        # Not under /tmp, which the sandbox treats in its own way.
        self.root = Path(tempfile.mkdtemp(prefix="aws-mcp-test-", dir="/var/tmp")).resolve()
        self.home = self.root / "home"
        self.workspace = self.home / "project"
        self.workspace.mkdir(parents=True)
        self.audit_log = self.home / ".local/state/aws-mcp/audit.jsonl"
        self.journal = self.audit_log.with_name("journal") / "journal.sqlite"
        # A copy, since the checkout may lie under /tmp or be closed to an ordinary user.
        self.program = Path(shutil.copy(PROGRAM, self.root))
        self.user: int | None = None
        self.write(".aws/config", "[default]\nregion = us-east-1\n")
        self.write_keys("dummy", SECRET)
        self.env = {
            "HOME": str(self.home),
            "PATH": "/opt/homebrew/bin:/usr/bin:/bin",
            "AWS_EC2_METADATA_DISABLED": "true",
            "AWS_ENDPOINT_URL": endpoint,
            "AWS_MCP_CLI": str(CLIS["current"]),
        }
        if cache:
            self.env["XDG_CACHE_HOME"] = str(cache)

    def write(self, name: str, content: str | bytes, mode: int = 0o600) -> Path:
        path = self.home / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        path.chmod(mode)
        return path

    def write_keys(self, key: str, secret: str, name: str = ".aws/credentials") -> Path:
        return self.write(
            name, f"[default]\naws_access_key_id = {key}\naws_secret_access_key = {secret}\n"
        )

    def fill_cache(self, folder: Path) -> Path:
        """Copies an index and a table into the home's cache folder, and returns that."""
        for file in filter(Path.is_file, folder.iterdir()):
            self.write(f".cache/aws-mcp/{file.name}", file.read_bytes())
        shutil.copytree(folder / "tables", self.home / ".cache/aws-mcp/tables", dirs_exist_ok=True)
        return self.home / ".cache"

    def hand_to_ordinary_user(self) -> None:
        """Call last in the set-up. Only root has anything to do."""
        if os.geteuid() == 0:
            self.user = ORDINARY_USER
            if cache := self.env.pop("XDG_CACHE_HOME", None):
                self.fill_cache(Path(cache, "aws-mcp"))
            subprocess.run(["chown", "-hR", f"{self.user}:{self.user}", self.root], check=True)

    def become(self, user: str) -> None:
        """As hand_to_ordinary_user(), for a test that is repeated as "ordinary" and as "root"."""
        if user == "ordinary":
            self.hand_to_ordinary_user()
        elif os.geteuid() != 0:
            pytest.skip("it needs root")

    def environment(self, changes: dict[str, Any]) -> dict[str, str]:
        """Lower-case names are settings, and None unsets."""
        env: dict[str, Any] = dict(self.env)
        for name, value in changes.items():
            env[f"AWS_MCP_{name.upper()}" if name.islower() else name] = value
        # The shim is the instrumented program too, and runs in the jail.
        if SANITIZED and env.get("AWS_MCP_READ_PATHS") != "":
            env["AWS_MCP_READ_PATHS"] = f"{env.get('AWS_MCP_READ_PATHS', '')}:/proc"
        if "GCOV_PREFIX" in os.environ:
            # Another user cannot add to the same files, so its counts go elsewhere, unread.
            env["GCOV_PREFIX"] = os.environ["GCOV_PREFIX"] + (f"-{self.user}" if self.user else "")
            env["AWS_MCP_PASS_ENV"] = f"{env.get('AWS_MCP_PASS_ENV', '')},GCOV_*"
        return {name: str(value) for name, value in env.items() if value is not None}

    def launch_options(self, changes: dict[str, Any]) -> dict[str, Any]:
        options = {"cwd": changes.pop("cwd", self.workspace), "env": self.environment(changes)}
        if self.user:
            options.update(user=self.user, group=self.user, extra_groups=[])
        return options

    def run(self, *arguments: str, **changes: Any) -> "subprocess.CompletedProcess[str]":
        return subprocess.run(
            [self.program, *arguments],
            **self.launch_options(changes),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=120,
        )

    def logged(self, event: str) -> list[Any]:
        """The audit log's start or end lines."""
        lines = map(json.loads, self.audit_log.read_text().splitlines())
        return [line for line in lines if line["event"] == event]

    def __enter__(self) -> "Machine":
        return self

    def __exit__(self, *_: object) -> None:
        subprocess.run(["chmod", "-R", "u+rwX", self.root], check=False)
        shutil.rmtree(self.root, ignore_errors=True)
