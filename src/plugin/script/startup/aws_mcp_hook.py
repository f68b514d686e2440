"""Adapts a few modules to the tool jail, each at the moment when a script first imports it.

Every Python in a script compiles and runs this file, so it is short and imports nothing that Python
has not loaded already. The rest is in the package one folder up. None of it protects anything: the
jail and the gateway do.
"""

from __future__ import annotations

import os
import stat
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable

CHANNEL_FD = 41  # WIRE_CHANNEL_FD in broker/wire.h
SETTINGS_VARIABLE = "_AWS_MCP_HOOKS"
PACKAGE = "aws_mcp"
PLUGIN_FOLDER = os.path.abspath(os.path.join(__file__, "../../../.."))


def identify_channel() -> tuple[int, int] | None:
    try:
        facts = os.fstat(CHANNEL_FD)
    except OSError:
        return None
    return (facts.st_dev, facts.st_ino) if stat.S_ISSOCK(facts.st_mode) else None


CHANNEL_AT_START = identify_channel()


def has_channel() -> bool:
    """Whether the socket to the broker is there. A program may close it, and reuse its number."""
    return CHANNEL_AT_START is not None and identify_channel() == CHANNEL_AT_START


def with_channel(fds: Any) -> Any:
    return tuple({*fds, CHANNEL_FD}) if has_channel() else fds


def adapt_subprocess(module: Any) -> None:
    execute = module.Popen._execute_child

    def execute_child(
        popen: Any, args: Any, program: Any, preexec: Any, close: bool, kept: Any, *rest: Any
    ) -> Any:
        kept = with_channel(kept) if close else kept
        return execute(popen, args, program, preexec, close, kept, *rest)

    module.Popen._execute_child = execute_child


def adapt_spawning(module: Any) -> None:
    spawn = module.spawnv_passfds
    module.spawnv_passfds = lambda path, args, passfds: spawn(path, args, with_channel(passfds))


def adapt_with(name: str) -> Callable[[Any], None]:
    """The function of that name in the package's module, which is loaded only when it is called."""
    module, function = name.split(".")
    path = f"{PACKAGE}.script.{module}"
    return lambda adapted: getattr(__import__(path, fromlist=["*"]), function)(adapted)


ADAPTERS = {
    "subprocess": adapt_subprocess,
    "multiprocessing.util": adapt_spawning,
    "multiprocessing.context": adapt_with("processes.avoid_fork_server"),
    "multiprocessing.heap": adapt_with("processes.move_heap"),
    "multiprocessing.synchronize": adapt_with("processes.move_semaphores"),
    "botocore.session": adapt_with("sending.attach"),
    "boto3.s3.transfer": adapt_with("sending.use_classic_transfers"),
}


def adapt(module: Any) -> None:
    try:
        ADAPTERS[module.__name__](module)
    except Exception as error:
        print(f"aws-mcp: cannot adapt {module.__name__} to the sandbox: {error!r}", file=sys.stderr)


class AdaptingLoader:
    """Stands in for a module's own loader until the module runs."""

    def __init__(self, loader: Any) -> None:
        self.loader = loader

    def __getattr__(self, name: str) -> Any:
        return getattr(self.loader, name)

    def exec_module(self, module: Any) -> None:
        module.__loader__ = module.__spec__.loader = self.loader
        self.loader.exec_module(module)
        adapt(module)


class Finder:
    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        # It is also imported to unpickle an exception from another process.
        if name == PACKAGE:
            path = [PLUGIN_FOLDER]
        elif name not in ADAPTERS:
            return None
        for finder in sys.meta_path[sys.meta_path.index(self) + 1 :]:
            spec: Any = hasattr(finder, "find_spec") and finder.find_spec(name, path, target)
            if spec:
                if name in ADAPTERS and hasattr(spec.loader, "exec_module"):
                    spec.loader = AdaptingLoader(spec.loader)
                return spec
        return None


def install() -> None:
    sys.meta_path.insert(0, Finder())
    for name in [name for name in ADAPTERS if name in sys.modules]:  # a .pth file imported it
        adapt(sys.modules[name])
