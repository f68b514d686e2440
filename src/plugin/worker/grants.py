"""Tells a path that the sandbox closes from one that is really empty or gone.

The CLI passes over what it cannot read. In a sandbox that would make an upload partial, and
`s3 sync --delete` would remove the objects of all that it could not see.
"""

from __future__ import annotations

import os

from .. import setting
from ..run import Refusal

SEPARATOR = "\x1f"
# Empty when commands run unconfined.
READABLE = tuple(path.rstrip("/") + "/" for path in setting("READABLE").split(SEPARATOR) if path)
# Under bubblewrap what is not granted is missing, so a missing path outside the grants may exist.
CLOSED_LOOKS_MISSING = bool(setting("HIDES_UNGRANTED"))


def closed_target(path: str) -> str | None:
    """What `path` leads to, if that is or may be a file or folder outside the grants."""
    real = os.path.realpath(path)
    if not READABLE or (real + "/").startswith(READABLE):
        return None
    if os.path.exists(real):
        return real if os.path.isdir(real) or os.path.isfile(real) else None
    return real if CLOSED_LOOKS_MISSING else None


def describe_closed(target: str, consequence: str) -> str:
    return (
        f"{target} is not readable in the sandbox, and {consequence}. "
        "The user can grant it with AWS_MCP_READ_PATHS."
    )


def refuse_closed_source(path: str) -> None:
    target = closed_target(path)
    if target:
        raise Refusal(describe_closed(target, "the CLI would take it for empty or missing"))
