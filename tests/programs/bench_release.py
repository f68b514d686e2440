"""What scripts/package makes: its binary beside the ordinary build, and starts from each package."""

import platform
import statistics
import subprocess
import time
from collections.abc import Sequence
from typing import Any

from harness import CACHE, DIST, NODE, RELEASE_BUILDS
from harness.client import Server
from harness.machine import Machine

ORDINARY = "the ordinary build"
RELEASE = "the release binary"
PACKAGE = "aws-mcp-native"
STARTS = 30


def release_binary(machine: Machine) -> Any:
    """A copy, so that both contenders lie on the same disk."""
    built = RELEASE_BUILDS / f"linux-{platform.machine()}/aws-mcp"
    return machine.write("release/aws-mcp", built.read_bytes(), 0o755)


def installed_commands(machine: Machine) -> dict[str, Sequence[Any]]:
    prefix = machine.home / "npm"
    tarballs = [*DIST.glob(f"{PACKAGE}-[0-9]*.tgz"), *DIST.glob(f"{PACKAGE}-linux-x64-*.tgz")]
    subprocess.run(
        [NODE.with_name("npm"), "install", "--offline", "--global", "--prefix", prefix, *tarballs],
        **machine.launch_options({"PATH": f"{NODE.parent}:/usr/bin:/bin"}),
        stdout=subprocess.DEVNULL,
        check=True,
    )
    return {
        ORDINARY: [machine.program],
        RELEASE: [release_binary(machine)],
        "uvx": [CACHE / "installers/bin/uvx", "--offline", "--find-links", DIST, PACKAGE],
        "npm's global command": [prefix / "bin/aws-mcp"],
    }


def until_initialized(machine: Machine, **changes: Any) -> dict[str, float]:
    """Median milliseconds. The first round, in which uvx fills its cache, is not counted."""
    commands = installed_commands(machine)
    times: dict[str, list[float]] = {name: [] for name in commands}
    for _ in range(STARTS + 1):
        for name, command in commands.items():
            start = time.perf_counter()
            with Server(machine, command=command, **changes) as server:
                server.initialize()
                times[name].append((time.perf_counter() - start) * 1000)
    return {name: statistics.median(each[1:]) for name, each in times.items()}
