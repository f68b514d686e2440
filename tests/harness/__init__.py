"""What the tests, the demo, the benchmark and the soak share. It talks only to loopback."""

import os
import socket
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("BUILD_DIR", ROOT / "build"))
# Settings for a server whose scripts have this Python, and with it boto3.
WITH_BOTO3 = {
    "PATH": f"{Path(sys.executable).parent}:/usr/bin:/bin",
    "read_paths": sys.prefix,
    "pass_env": "AWS_EC2_METADATA_DISABLED",
}
DIST = ROOT / "dist"
RELEASE_BUILDS = ROOT / "build-release"  # with a folder for each target
PROGRAM = Path(os.environ.get("PROGRAM_UNDER_TEST", BUILD / "aws-mcp"))
SANITIZED = BUILD.name.endswith("-sanitize")
LIKE_MACOS = sys.platform == "darwin" or BUILD.name.endswith("-like-macos")
CACHE = Path(os.environ["DEV_CACHE"])
NODE = CACHE / "tools/bin/node"
PROGRAMS = CACHE / "programs"  # OpenTofu, its provider and session-manager-plugin
NODE_MODULES = CACHE / "javascript/node_modules"  # the CDK and the SDK for JavaScript
# Like WITH_BOTO3, with those too.
WITH_PROGRAMS = {
    **WITH_BOTO3,
    "PATH": f"{PROGRAMS}/bin:{NODE_MODULES}/.bin:{WITH_BOTO3['PATH']}",
    "read_paths": f"{sys.prefix}:{PROGRAMS}:{NODE_MODULES}",
    "NODE_PATH": str(NODE_MODULES),
    "pass_env": "NODE_PATH",
}
CLIS = {name: CACHE / f"cli-{name}/bin/aws" for name in ("frozen", "debian", "v1")}
CLIS["current"] = CACHE / "cli/bin/aws"

T = TypeVar("T")


def eventually(check: Callable[[], T], seconds: float = 30) -> T:
    """Waits until `check` gives something true, and returns that."""
    deadline = time.monotonic() + seconds
    pause = 0.005  # it grows, since a check can take the processor from what it waits for
    while not (result := check()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"still not true after {seconds} s: {check}")
        time.sleep(pause)
        pause = min(pause * 1.3, 0.08)
    return result


def free_port() -> int:
    """A port for a server that takes a while to start, and binds with SO_REUSEADDR.

    A connection is left in TIME_WAIT on it, so for a minute the kernel gives it to no other test.
    """
    with socket.create_server(("127.0.0.1", 0)) as listener:
        with socket.create_connection(listener.getsockname()):
            listener.accept()[0].close()
        return int(listener.getsockname()[1])
