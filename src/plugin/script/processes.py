"""Makes multiprocessing work in the tool jail, which has no /dev/shm and no listening sockets.

/dev/shm is shared with the user's other programs, so it stays closed. What Python would keep there
goes into files in TMPDIR instead. startup/aws_mcp_hook.py calls each function with its module.
"""

from __future__ import annotations

import contextlib
import mmap
import os
import socket
import sys
import tempfile
from typing import Any

SEMAPHORE_BYTES = 256  # more than any sem_t
SHARED_BETWEEN_PROCESSES = 1


def lacks_shared_memory() -> bool:
    if sys.platform == "linux":
        try:
            tempfile.TemporaryFile(dir="/dev/shm").close()
        except OSError:
            return True
    return False


def avoid_fork_server(context: Any) -> None:
    """From Python 3.14 it is the default way to start a process, and it listens on a socket."""
    chooser = context._default_context
    if chooser._default_context.get_start_method() == "forkserver":
        try:
            socket.socket(socket.AF_UNIX).close()
        except OSError:
            chooser._default_context = chooser.get_context("spawn")


def move_heap(heap: Any) -> None:
    if lacks_shared_memory():
        heap.Arena._dir_candidates = []


def path_of(name: str) -> str:
    return os.path.join(tempfile.gettempdir(), f"sem.{name.lstrip('/')}")


def semaphore_type(native: Any) -> Any:
    """Like Python's own type, on a semaphore in a mapped file, as sem_open(3) would make it."""
    import ctypes

    sem_init = ctypes.CDLL(None, use_errno=True).sem_init
    sem_init.argtypes = (ctypes.c_void_p, ctypes.c_int, ctypes.c_uint)

    # It is no subclass: older Pythons' _rebuild leaves a subclass's own fields uninitialised.
    class FileSemLock:
        SEM_VALUE_MAX = native.SEM_VALUE_MAX
        name: str | None  # by which another process opens it

        def __init__(self, kind: int, value: int, maximum: int, name: str, unlink: bool) -> None:
            with open(path_of(name), "xb") as file:
                file.truncate(SEMAPHORE_BYTES)
            self.map(kind, maximum, name)
            if unlink:
                os.unlink(path_of(name))
                self.name = None
            if sem_init(self.lock.handle, SHARED_BETWEEN_PROCESSES, value):
                raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))

        @classmethod
        def _rebuild(cls, _handle: int, kind: int, maximum: int, name: str) -> FileSemLock:
            made = cls.__new__(cls)
            made.map(kind, maximum, name)
            return made

        def map(self, kind: int, maximum: int, name: str) -> None:
            with open(path_of(name), "r+b") as file:
                self.memory = mmap.mmap(file.fileno(), SEMAPHORE_BYTES)
            address = ctypes.addressof(ctypes.c_char.from_buffer(self.memory))
            self.lock = native._rebuild(address, kind, maximum, None)
            self.name = name

        # Callers keep these two by themselves, so they must keep the mapping alive.
        def acquire(self, *args: Any, **kwargs: Any) -> Any:
            return self.lock.acquire(*args, **kwargs)

        def release(self) -> None:
            self.lock.release()

        def __getattr__(self, name: str) -> Any:
            return getattr(self.lock, name)

    return FileSemLock


def has_glibc() -> bool:
    with contextlib.suppress(ValueError, OSError):
        return bool(os.confstr("CS_GNU_LIBC_VERSION"))
    return False


def move_semaphores(synchronize: Any) -> None:
    # Python ends each with sem_close(3), and only glibc's ignores one that it did not open.
    if lacks_shared_memory() and has_glibc():
        native = synchronize._multiprocessing
        native.SemLock = semaphore_type(native.SemLock)
        synchronize.sem_unlink = lambda name: os.unlink(path_of(name))
