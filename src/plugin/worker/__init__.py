"""A process that runs a command. There are four kinds:

cold     started by the server for this command
forked   forked ahead by the fork server
spare    started ahead by the server
nested   started by an alias or a credential helper, with the command on its command line

The first three get the command, its folder and its descriptors over their channel. Until they
report "started" they have used none of these, so the server may give the command to another process.
A forked worker or a spare may stay for the next command of its call, as warm/commands.py describes.
"""

from __future__ import annotations

import contextlib
import os
import signal
import sys
from typing import Any, Callable, Iterable, NoReturn

import awscli
import botocore
from awscli import clidriver
from botocore import httpsession

from .. import CHANNEL_FD, NESTED, RUN, findings
from ..channel import Channel, Request, move_above
from ..gateway import CONTROL_FD, control
from ..run import EXIT_NOT_RUN, Refusal, run
from . import hooks, shutdown

# In place of "aws" as the first word, it makes the request a question for plugin/catalog/.
QUERY = "aws-mcp-query"
STANDARD_FDS = (0, 1, 2)


def describe_cli() -> dict[str, str]:
    """The gateway's table goes by the models' version, which in version 1 is botocore's."""
    return {
        "version": f"{awscli.__version__}-{botocore.__version__}",
        "ca_file": httpsession.where(),
    }


def adopt(request: Request, channel: Channel) -> None:
    """Takes on the folder, umask and descriptors of the command."""
    try:
        os.chdir(request.folder)
    except OSError as error:
        raise OSError(f"cannot enter the folder {request.folder}: {error.strerror}") from None
    os.umask(request.umask)
    first_free = max(request.fds) + 1
    channel.move_above(first_free)
    moved = {number: move_above(fd, first_free) for number, fd in request.fds.items()}
    for number, fd in moved.items():
        os.dup2(fd, number)
        os.close(fd)


def answer_query(words: list[str], create_driver: Callable[[], Any]) -> int:
    from .. import catalog

    os.environ["AWS_CONFIG_FILE"] = os.environ["AWS_SHARED_CREDENTIALS_FILE"] = os.devnull
    for name in ("AWS_PROFILE", "AWS_DEFAULT_PROFILE"):
        os.environ.pop(name, None)
    run.announced = True  # no command runs, so there is nothing to log
    catalog.answer(create_driver(), words)
    return 0


def exit_code_of(main: Callable[[], Any]) -> int:
    """What Python would exit with, if `main` were the whole program."""
    try:
        status = main()
    except SystemExit as stop:
        status = stop.code
    except Refusal:
        return EXIT_NOT_RUN
    except BaseException as error:
        run.note_error(error)
        sys.excepthook(*sys.exc_info())
        return 1
    if status is None or isinstance(status, int):
        return (status or 0) & 0xFF
    print(status, file=sys.stderr)
    return 1


def on_interrupt(*_: Any) -> NoReturn:
    # A second Ctrl-C would break off the clean-up, and `timeout` repeats each one that it gets.
    signal.signal(signal.SIGINT, lambda *_: None)
    if not run.stopped.is_set():
        run.stopped.set()
    raise KeyboardInterrupt


def never() -> bool:
    return False


def run_to_end(main: Callable[[], Any], can_stay: Callable[[], bool] = never) -> dict[str, Any]:
    """Runs the CLI, and returns the facts for the last report."""
    code, stays = 128 + signal.SIGINT, False
    with contextlib.suppress(KeyboardInterrupt):
        signal.signal(signal.SIGINT, on_interrupt)
        status = exit_code_of(main)
        stays = can_stay()
        if not stays:
            shutdown.run_exit_handlers()
        code = shutdown.flush_all(status)
        signal.signal(signal.SIGINT, signal.SIG_IGN)
    with contextlib.suppress(Refusal):
        run.announce()  # a command line that the CLI rejected is logged too
    facts = {**run.conclusion(code), "stays": stays and not run.stopped.is_set()}
    with contextlib.suppress(Exception):  # advice must never cost the result
        findings.check_query(run.query)
        if facts["result"] in ("failed", "bad_usage"):
            findings.report_errors()
    return facts


def let_go_of(fds: Iterable[int]) -> None:
    """Readers see the end of the output now, and not after the process's slow unmapping."""
    control.close()
    nothing = move_above(os.open(os.devnull, os.O_RDWR), len(STANDARD_FDS))
    for number in STANDARD_FDS:
        os.dup2(nothing, number)
    for number in {nothing, *fds} - {*STANDARD_FDS, CONTROL_FD}:
        with contextlib.suppress(OSError):
            os.close(number)


def run_request(
    request: Request,
    channel: Channel,
    main: Callable[[], Any],
    can_stay: Callable[[], bool] = never,
) -> dict[str, Any]:
    run.begin(channel, request.argv, request.fds.keys() - {CONTROL_FD})
    if CONTROL_FD in request.fds:
        control.open()

    def listen_and_run() -> Any:
        run.listen_for_stop()
        return main()

    facts = run_to_end(listen_and_run, can_stay)
    run.stop_listening()
    let_go_of(request.fds)
    return facts


def lead_process_group() -> None:
    """So that this process's own Ctrl-C does not reach a wrapper."""
    if os.getpgrp() != os.getpid():
        os.setpgid(0, 0)


def run_afresh(request: Request) -> Any:
    """Runs the command that is in sys.argv, with nothing that was prepared for it."""
    if request.argv[0] == QUERY:
        return answer_query(request.argv[1:], clidriver.create_clidriver)
    return clidriver.main()


def serve_cold() -> NoReturn:
    channel = Channel(CHANNEL_FD)
    hooks.install()
    shutdown.track_open_files()
    lead_process_group()
    if not channel.report("started", **describe_cli()):
        os._exit(EXIT_NOT_RUN)
    try:
        request = channel.read_request()
        adopt(request, channel)
    except Exception as error:
        channel.report("ended", code=EXIT_NOT_RUN, result="failed", problem=str(error))
        os._exit(EXIT_NOT_RUN)
    # A wrapper may have put arguments of its own round the word.
    at = sys.argv.index(RUN)
    sys.argv[at : at + 1] = request.argv[1:]
    facts = run_request(request, channel, lambda: run_afresh(request))
    channel.report("ended", **facts)
    os._exit(facts["code"])


def serve_nested() -> NoReturn:
    from . import aliases

    if NESTED in sys.argv:
        sys.argv.remove(NESTED)
    hooks.install()
    shutdown.track_open_files()
    channel = aliases.connect_to_parent()
    run.begin(channel, sys.argv, [0])
    run.is_nested = True
    aliases.take_control()
    if aliases.misses_parents_interrupt():
        run.listen_for_stop()
    facts = run_to_end(clidriver.main)
    if channel:
        channel.ask("ended", **facts)  # so that the parent has it before the alias ends
    os._exit(facts["code"])
