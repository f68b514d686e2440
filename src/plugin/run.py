"""The command that this process is running: what is known of it, and whether it may go on.

A run announces its command as soon as the CLI has parsed it, and acts only once the server has
logged that and said yes. After a stop it sends nothing more to AWS, except to clean up.
"""

from __future__ import annotations

import fcntl
import functools
import os
import select
import signal
import stat
import threading
from typing import Any, Callable, Iterable

from .channel import Channel

EXIT_NOT_RUN = 126
MAX_ERROR_CHARS = 2000
# Besides the API's own operations, the commands that have nothing left to do once they print.
ONLY_PRINT = ("s3 ls", "s3 presign", "logs ", "ddb select", "configure ", "history ", "eks get-")

Original = Callable[..., Any]  # the function that a wrapper replaces: see around()


class Refusal(BaseException):
    """The command must not run. It is no Exception, so that the CLI's handlers let it pass."""


class StoppedError(Exception):
    def __init__(self) -> None:
        super().__init__("aws-mcp stopped the command")


class SpoiltInputError(Exception):
    def __init__(self) -> None:
        super().__init__(
            "aws-mcp did not use the input, because a program that wrote it has failed or was "
            "refused a file. If its exit status means no harm, write `{ PROGRAM || true; } |`."
        )


def around(owner: Any, name: str) -> Callable[[Callable[..., Any]], None]:
    """Replaces a function of the CLI's with the decorated one, which gets the original first."""
    original = getattr(owner, name)

    def replace(wrapper: Callable[..., Any]) -> None:
        @functools.wraps(original, updated=())
        def wrapped(*args: Any, **kwargs: Any) -> Any:
            return wrapper(original, *args, **kwargs)

        setattr(owner, name, wrapped)

    return replace


def has_lost_its_peer(fd: int) -> bool:
    """Whether the other end of a pipe or socket has been closed."""
    poller = select.poll()
    poller.register(fd, select.POLLIN | select.POLLOUT)
    return any(events & (select.POLLHUP | select.POLLERR) for _, events in poller.poll(0))


def is_input_pipe(fd: int) -> bool:
    try:
        mode = os.fstat(fd).st_mode
    except OSError:
        return False
    readable = fcntl.fcntl(fd, fcntl.F_GETFL) & os.O_ACCMODE != os.O_WRONLY
    return readable and (stat.S_ISFIFO(mode) or stat.S_ISSOCK(mode))


def is_spoilt(fd: int) -> bool:
    """Whether a pipe has the mark that base/fd.h describes."""
    try:
        return bool(os.fstat(fd).st_mode & stat.S_ISVTX)
    except OSError:
        return False


class Run:
    def __init__(self) -> None:
        self.is_nested = False  # an alias or a credential helper has started this process
        self.begin(None, [], ())

    def begin(self, channel: Channel | None, argv: list[str], fds: Iterable[int]) -> None:
        """With no channel, as in a rehearsal, nothing is reported and everything is allowed."""
        self.channel = channel
        self.argv = argv  # as the server has it
        self.input_pipes = [fd for fd in fds if is_input_pipe(fd)]
        self.named_inputs: list[int] = []  # those of them that the command reads
        self.input_lock = threading.Lock()
        self.stopped = threading.Event()
        self.announced = False

        self.session: Any = None
        self.command: Any = None  # the CLI's object for it, after aliases
        self.facts: dict[str, Any] = {}  # for the announcement
        self.query: Any = None  # that of --query, compiled
        self.missing = ""  # the required arguments that it lacks
        self.bad_usage = False
        self.only_prints = False
        self.status: int | None = None  # what the command returned
        self.errors: list[BaseException] = []  # what it raised, or its transfers met

    @property
    def name(self) -> str:
        """Such as "s3 sync"; empty until the CLI has found the command."""
        return " ".join(self.command.lineage_names) if self.command else ""

    def report(self, event: str, **facts: Any) -> None:
        if self.channel:
            self.channel.report(event, **facts)

    def note_error(self, error: object) -> None:
        if isinstance(error, Exception) and error not in self.errors:
            self.errors.append(error)

    def announce(self) -> None:
        """Does nothing the second time."""
        if self.announced:
            return
        self.announced = True
        profile = self.session and (self.session.get_config_variable("profile") or "default")
        # With --profile the CLI passes over the keys in variables.
        if self.session and not self.session.instance_variables().get("profile"):
            self.facts["access_key_id"] = os.environ.get("AWS_ACCESS_KEY_ID") or None
        if self.channel and not self.channel.ask("command", profile=profile, **self.facts):
            self.stopped.set()
            raise Refusal

    def listen_for_stop(self) -> None:
        """Turns the closing of the channel into a Ctrl-C for this process and all that it starts."""
        channel = self.channel

        def check(*_: Any) -> None:
            if channel and not self.stopped.is_set() and channel.is_closed():
                self.stopped.set()
                os.killpg(0, signal.SIGINT)

        if channel:
            signal.signal(signal.SIGIO, check)
            fcntl.fcntl(channel.socket, fcntl.F_SETOWN, os.getpid())
            fcntl.fcntl(channel.socket, fcntl.F_SETFL, os.O_ASYNC)
            check()

    def stop_listening(self) -> None:
        if self.channel:
            fcntl.fcntl(self.channel.socket, fcntl.F_SETFL, 0)

    def is_still_wanted(self) -> bool:
        return not self.stopped.is_set() and (not self.channel or self.channel.ask("confirm"))

    def check_inputs(self) -> None:
        """Raises if the run is stopped, or if an input may have ended too early.

        A pipe also ends when its writer is killed, as it is when the server dies. Acting on such
        an input would replace an object with its first part. A yes from the server after the end
        shows that the server did not cause it. A writer's own failure shows on the pipe.
        """
        with self.input_lock:
            ended = [fd for fd in self.input_pipes if has_lost_its_peer(fd)]
            if self.stopped.is_set() or (ended and not self.is_still_wanted()):
                raise StoppedError
            if any(map(is_spoilt, self.named_inputs)):
                raise SpoiltInputError
            self.input_pipes = [fd for fd in self.input_pipes if fd not in ended]

    def was_only_cut_short(self) -> bool:
        """Whether all that went wrong is that the reader of the output had had enough."""
        if not has_lost_its_peer(1):
            return False
        if not self.errors:
            return self.status == 0
        only_prints = self.only_prints or self.name.startswith(ONLY_PRINT)
        return only_prints and all(isinstance(error, BrokenPipeError) for error in self.errors)

    def conclusion(self, code: int) -> dict[str, Any]:
        """The facts of the last report. Call it before the standard streams are closed."""
        if code == 0:
            result = "succeeded"
        elif self.bad_usage:
            result = "bad_usage"
        elif self.name == "s3 ls" and self.status == 1 and not self.errors:
            result = "no_match"
        else:
            result = "cut_short" if self.was_only_cut_short() else "failed"
        facts: dict[str, Any] = {"code": code, "result": result}
        if result == "failed" and self.errors:
            first = min(self.errors, key=lambda error: isinstance(error, BrokenPipeError))
            if isinstance(first, BrokenPipeError) and has_lost_its_peer(1):
                facts["unseen_error"] = "its output was closed before it had finished its work"
            elif has_lost_its_peer(2):
                facts["unseen_error"] = str(first)[:MAX_ERROR_CHARS]
        return facts


run = Run()
