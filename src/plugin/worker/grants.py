"""Tells a path that the sandbox closes from one that is really empty or gone.

The CLI passes over what it cannot read. In a sandbox that would make an upload partial, and
`s3 sync --delete` would remove the objects of all that it could not see.
"""

from __future__ import annotations

import errno
import functools
import os

from .. import setting
from ..run import Refusal

SEPARATOR = "\x1f"
# Empty when commands run unconfined.
READABLE = tuple(path.rstrip("/") + "/" for path in setting("READABLE").split(SEPARATOR) if path)
# Under bubblewrap what is not granted is missing, so a missing path outside the grants may exist.
CLOSED_LOOKS_MISSING = bool(setting("HIDES_UNGRANTED"))


def is_refused(real: str) -> bool:
    """Whether it cannot be opened, though its mode allows that. Parts of a grant can be closed."""
    try:
        os.close(os.open(real, os.O_RDONLY | os.O_NONBLOCK))
    except PermissionError as error:
        return error.errno == errno.EPERM or os.access(real, os.R_OK)  # macOS gives the first
    except OSError:
        pass
    return False


def closed_target(path: str) -> str | None:
    """What `path` leads to, if that is or may be a file or folder that the sandbox closes."""
    if not READABLE:
        return None
    real = os.path.realpath(path)
    is_granted = (real + "/").startswith(READABLE)
    if os.path.isdir(real) or os.path.isfile(real):
        return real if not is_granted or is_refused(real) else None
    return real if CLOSED_LOOKS_MISSING and not is_granted and not os.path.exists(real) else None


@functools.lru_cache(maxsize=64)
def is_tmp(folder: str) -> bool:
    return os.path.realpath(folder) == os.path.realpath("/tmp")


def closed_entry(path: str) -> str | None:
    """As closed_target(), for what a walk meets in an open folder.

    That can be closed only if it is a link, or another program's entry in /tmp.
    """
    path = path.rstrip("/")
    may_be_closed = os.path.islink(path) or is_tmp(os.path.dirname(os.path.abspath(path)))
    return closed_target(path) if may_be_closed else None


def describe_closed(target: str, consequence: str) -> str:
    return (
        f"{target} is not readable in the sandbox, and {consequence}. "
        "The user can grant it with AWS_MCP_READ_PATHS."
    )


def refuse_closed_source(path: str) -> None:
    target = closed_target(path)
    if target:
        raise Refusal(describe_closed(target, "the CLI would take it for empty or missing"))
