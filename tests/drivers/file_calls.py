"""Makes random file calls in a folder, and prints each result and then all that the folder holds.

    file_calls.py FOLDER SEED COUNT

The same seed makes the same calls, so two runs can be compared.
"""

import contextlib
import ctypes
import errno
import os
import random
import stat
import sys
from collections.abc import Callable

NAMES = ["a", "b", "c", "d", "é .x"]
OPEN_FLAGS = [
    *[os.O_CREAT] * 3,
    *(os.O_EXCL, os.O_TRUNC, os.O_APPEND, os.O_NOFOLLOW, os.O_DIRECTORY, os.O_PATH, os.O_TMPFILE),
]
RENAME_FLAGS = [0, 0, 0, 1, 2, 3]  # 1 forbids replacing, and 2 exchanges
AT_FDCWD = -100
libc = ctypes.CDLL(None, use_errno=True)


class Calls:
    def __init__(self, folder: str, seed: int) -> None:
        self.folder, self.random = folder, random.Random(seed)
        self.top = os.open(folder, os.O_PATH)

    def relative(self) -> str:
        names = self.random.choices(NAMES, k=self.random.choice([1, 1, 1, 1, 2, 2, 3]))
        return "/".join(names) + self.random.choice([*[""] * 12, "/", "//", "/.", "/../a"])

    def path(self) -> str:
        starts = [*[""] * 4, "./", f"{self.folder}/", f"/dev/fd/{self.top}/", "/proc/self/cwd/"]
        odd = ["", "n" * 300, "a/" * 3000]
        if self.random.random() < 0.01:
            return self.random.choice(odd)
        return self.random.choice(starts) + self.relative()

    def at(self) -> int | None:
        return self.random.choice([None, None, self.top])

    def mode(self) -> int:
        return self.random.choice([0o777, 0o777, 0o755, 0o700, 0o1777, 0o744])

    def open(self) -> object:
        flags = self.random.choice([os.O_RDONLY, os.O_WRONLY, os.O_RDWR]) | os.O_NONBLOCK
        for flag in self.random.sample(OPEN_FLAGS, self.random.randrange(3)):
            flags |= flag
        fd = os.open(self.path(), flags, self.mode(), dir_fd=self.at())
        try:
            with contextlib.suppress(OSError):
                os.write(fd, b"x")
            status = os.fstat(fd)
            return flags, oct(status.st_mode), stat.S_ISREG(status.st_mode) and status.st_size
        finally:
            os.close(fd)

    def rename(self) -> object:
        old, new, flags = self.path(), self.path(), self.random.choice(RENAME_FLAGS)
        if not flags:
            os.rename(old, new, src_dir_fd=self.at())
        elif libc.renameat2(AT_FDCWD, old.encode(), self.top, new.encode(), flags):
            raise OSError(ctypes.get_errno(), "")
        return flags

    def all(self) -> dict[str, Callable[[], object]]:
        def follows() -> bool:
            return self.random.random() < 0.5

        def target() -> str:
            return self.random.choice(["", f"{self.folder}/"]) + self.relative()

        return {
            "open": self.open,
            "open again": self.open,
            "rename": self.rename,
            "mkdir": lambda: os.mkdir(self.path(), self.mode(), dir_fd=self.at()),
            "rmdir": lambda: os.rmdir(self.path(), dir_fd=self.at()),
            "unlink": lambda: os.unlink(self.path(), dir_fd=self.at()),
            "unlink again": lambda: os.unlink(self.relative()),
            "symlink": lambda: os.symlink(target(), self.path(), dir_fd=self.at()),
            "link": lambda: os.link(
                self.path(), self.path(), src_dir_fd=self.at(), follow_symlinks=follows()
            ),
            "mkfifo": lambda: os.mkfifo(self.path(), self.mode(), dir_fd=self.at()),
            "truncate": lambda: os.truncate(self.path(), self.random.randrange(9)),
            "chmod": lambda: os.chmod(self.path(), self.mode(), dir_fd=self.at()),
            "utime": lambda: os.utime(self.path(), (1, 2), follow_symlinks=follows()),
            "list": lambda: sorted(os.listdir(self.path())),
            "access": lambda: os.access(self.path(), os.W_OK),
            "umask": lambda: os.umask(self.random.choice([0, 0o022, 0o077])),
        }


def main() -> None:
    folder, seed, count = os.path.abspath(sys.argv[1]), *map(int, sys.argv[2:])
    os.umask(0o022)
    os.mkdir(folder)
    os.chdir(folder)
    calls = Calls(folder, seed)
    acts = list(calls.all().items())
    for _ in range(count):
        name, act = calls.random.choice(acts)
        try:
            print(name, act())
        except OSError as error:
            print(name, errno.errorcode[error.errno or 0])
    for parent, folders, files in sorted(os.walk(".")):
        for path in (os.path.join(parent, name) for name in sorted(folders + files)):
            status = os.lstat(path)
            size = stat.S_ISREG(status.st_mode) and status.st_size
            print(path, oct(status.st_mode), status.st_nlink, size)


main()
