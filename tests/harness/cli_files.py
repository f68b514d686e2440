"""A CLI's search index and gateway table. They take seconds to build, so they are kept between runs."""

import fcntl
import hashlib
import shutil
import time
from pathlib import Path

from . import BUILD, CACHE, CLIS, PROGRAM
from .client import Server, success
from .machine import Machine

KEPT = CACHE / "cli-files"
UNUSED_SECONDS = 7 * 24 * 3600
# The compiled code that has a part in what the two files hold.
OBJECTS = (
    "plugin_files.c.o",
    "src/base/*.o",
    "src/search/*.o",
    "src/gateway_control/tables.c.o",
)


def name_by_content(cli: str) -> str:
    """It changes with that code, and whenever the CLI is installed again."""
    objects = BUILD / "CMakeFiles/core.dir"
    parts = [path for pattern in OBJECTS for path in sorted(objects.glob(pattern))]
    if PROGRAM.parent != BUILD or not parts:
        parts = [PROGRAM]
    installed = (CLIS[cli].parents[1] / ".made-by").stat().st_mtime_ns
    digest = hashlib.sha256(b"".join([b"%d" % installed, *map(Path.read_bytes, parts)]))
    return f"{cli}-{digest.hexdigest()[:16]}"


def build(cli: str, folder: Path) -> None:
    with Machine() as builder:
        with Server(builder, cli=CLIS[cli]) as server:
            success(server.call("search", query="bucket"))
            server.await_table()
        draft = folder.with_suffix(".draft")
        shutil.rmtree(draft, ignore_errors=True)
        shutil.move(builder.home / ".cache/aws-mcp", draft)
        draft.rename(folder)


def files_of(cli: str) -> Path:
    """The folder that has them. The first process to need it builds it for all."""
    folder = KEPT / name_by_content(cli)
    KEPT.mkdir(exist_ok=True)
    with (KEPT / f"{cli}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not folder.exists():
            build(cli, folder)
        folder.touch()
        for other in KEPT.glob(f"{cli}-*"):
            if other.stat().st_mtime < time.time() - UNUSED_SECONDS:
                shutil.rmtree(other)
    return folder


def table_of(cli: str) -> Path:
    """The folder of the gateway's table."""
    return next(files_of(cli).glob("tables/*/_index")).parent
