"""Ends the process as Python would, without the time that Python takes to free everything."""

from __future__ import annotations

import atexit
import builtins
import contextlib
import io
import sys
import threading
import weakref
from typing import Any

EXIT_FLUSH_FAILED = 120

open_files: weakref.WeakSet[Any] = weakref.WeakSet()


def track_open_files() -> None:
    """The quick exit skips Python's own shutdown, which would flush the files left open."""
    plain_open = io.open

    def tracking_open(*args: Any, **kwargs: Any) -> Any:
        file = plain_open(*args, **kwargs)
        open_files.add(file)
        return file

    builtins.open = io.open = tracking_open


def flush_streams(code: int) -> int:
    """What Python does last, with the same message and exit status on a closed pipe."""
    try:
        if not sys.stdout.closed:
            sys.stdout.flush()
    except OSError as error:
        where = "on flushing sys.stdout:" if sys.version_info >= (3, 13) else f"in: {sys.stdout!r}"
        if sys.version_info >= (3, 14):
            where = "while flushing sys.stdout:"
        with contextlib.suppress(OSError):
            print(f"Exception ignored {where}\n{type(error).__name__}: {error}", file=sys.stderr)
        code = EXIT_FLUSH_FAILED
    try:
        sys.stderr.flush()
    except OSError:
        code = EXIT_FLUSH_FAILED
    return code


def count_exit_handlers() -> int:
    return atexit._ncallbacks()


def run_exit_handlers() -> None:
    """After this the process can start no thread."""
    threading._shutdown()  # type: ignore[attr-defined]
    atexit._run_exitfuncs()


def flush_all(code: int) -> int:
    for file in list(open_files):
        with contextlib.suppress(OSError, ValueError):
            file.flush()
    return flush_streams(code)
