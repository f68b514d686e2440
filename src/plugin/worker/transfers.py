"""Importing this guards `aws s3 cp`, `mv`, `rm` and `sync`.

It checks the source before anything is sent, sees that every file is accounted for, and lets a
stopped transfer get as far as its clean-up.
"""

from __future__ import annotations

import contextlib
import select
import socket
import sys
import threading
import weakref
from typing import Any

from awscli.customizations.s3 import results, subcommands, utils
from botocore.awsrequest import AWSConnection

from ..run import Original, around, run
from . import grants, sync_links

STOP_CHECK_SECONDS = 0.05
STALLED_AFTER_SECONDS = 1
READ_SIZE = 1 << 20

sockets: weakref.WeakSet[socket.socket] = weakref.WeakSet()


@around(subcommands.CommandParameters, "add_paths")
def check_source(add_paths: Original, command: Any, paths: list[str]) -> Any:
    uploads = len(paths) == 2 and paths[1].startswith("s3://") and not paths[0].startswith("s3://")
    if uploads and command.parameters.get("dir_op"):
        grants.refuse_closed_source(paths[0])
    return add_paths(command, paths)


@around(subcommands.CommandArchitecture, "run")
def run_transfer(original: Original, transfer: Any) -> Any:
    parameters = transfer.parameters
    if parameters["paths_type"] == "locals3":
        sync_links.check_before_upload(parameters, transfer._client)
    if parameters["dest"] == "-":
        run.only_prints = True
        return original(transfer)
    run.report("needs_cleanup")
    has_returned = threading.Event()
    breaker = threading.Thread(target=break_stalled_requests, args=[has_returned], daemon=True)
    breaker.start()
    status = original(transfer)
    has_returned.set()
    breaker.join()
    return status


@around(results.ResultRecorder, "__call__")
def note_failure(record: Original, recorder: Any, result: Any) -> Any:
    """Once its output is closed, the CLI's messages and exit status no longer tell of failures."""
    if isinstance(getattr(result, "exception", None), BaseException):
        run.errors.append(result.exception)
    return record(recorder, result)


@around(results.CommandResultRecorder, "get_command_result")
def count_lost_files(get_result: Original, command: Any) -> Any:
    """The CLI drops a file's result if one of its own callbacks raises, and would exit with 0."""
    result, counts = get_result(command), command._result_recorder
    settled = counts.files_transferred + getattr(counts, "files_skipped", 0)
    lost = counts.expected_files_transferred - settled
    if lost <= 0 or result.num_tasks_failed:
        return result
    run.errors.append(RuntimeError(f"{lost} file(s) were not transferred"))
    with contextlib.suppress(OSError):
        print(f"aws-mcp: {run.errors[-1]}", file=sys.stderr)
    return result._replace(num_tasks_failed=lost)


def is_precondition_failure(original: Original, subscriber: Any, error: Exception) -> bool:
    """The known such callback: it raises on a dropped connection, whose `response` is None."""
    return getattr(error, "response", None) is not None and original(subscriber, error)


for subscriber in vars(results).values():
    if "_is_precondition_failed" in getattr(subscriber, "__dict__", ()):
        around(subscriber, "_is_precondition_failed")(is_precondition_failure)


@around(utils.NonSeekableStream, "read")
def read_until_stopped(_original: Original, stream: Any, amt: int | None = None) -> bytes:
    """A thread that waits for standard input would hold up the clean-up for ever."""
    source, pieces = stream._fileobj, []
    wanted = sys.maxsize if amt is None or amt < 0 else amt
    while wanted and not run.stopped.is_set():
        if select.select([source], [], [], STOP_CHECK_SECONDS)[0]:
            pieces.append(source.read1(min(wanted, READ_SIZE)))
            wanted = wanted - len(pieces[-1]) if pieces[-1] else 0
    run.check_inputs()
    return b"".join(pieces)


@around(AWSConnection, "send")
def note_socket(send: Original, connection: Any, data: Any) -> Any:
    sent = send(connection, data)
    if connection.sock:
        sockets.add(connection.sock)
    return sent


def break_stalled_requests(has_returned: threading.Event) -> None:
    """The clean-up waits for the requests in flight, and a silent one would take a minute."""
    while not run.stopped.is_set():
        if has_returned.wait(STOP_CHECK_SECONDS):
            return
    in_flight = list(sockets)
    has_returned.wait(STALLED_AFTER_SECONDS)
    for each in in_flight:
        with contextlib.suppress(OSError):
            socket.socket.shutdown(each, socket.SHUT_RDWR)
