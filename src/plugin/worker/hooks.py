"""Where the plugin joins the CLI's way from a command line to a request.

These places are the same in versions 1 and 2. If one is missing, install() raises before anything
has run, and the server runs nothing with that CLI.
"""

from __future__ import annotations

import contextlib
import importlib
import io
import os
import re
import shlex
import stat
import sys
from typing import Any

import awscli
from awscli import alias, argparser, clidriver
from awscli.customizations import commands
from botocore import client, endpoint, session

from .. import IS_SEALED, findings, gateway, operations, sealed
from ..run import EXIT_NOT_RUN, Original, Refusal, around, run
from . import sensitive

# The commands that get a module of their own, which is loaded only for them.
GUARDED = {
    "s3 cp": "transfers",
    "s3 mv": "transfers",
    "s3 rm": "transfers",
    "s3 rb": "transfers",
    "s3 sync": "transfers",
    "cloudformation package": "packages",
    "deploy push": "packages",
    "gamelift upload-build": "packages",
}
# They never end and never flush, so a reader would wait for a whole buffer of lines.
ENDLESS = ("logs tail", "logs start-live-tail")
SIGN_INS = ("sso login", "login", "configure sso")
SESSIONS = ("ssm start-session", "ecs execute-command")
# They read the region before they make a client.
READ_REGION_FIRST = ("configure list", "emr ", "emr-containers ", "dlm ", "deploy ", "gamelift ")


def note_session(main: Original, driver: Any, *args: Any, **kwargs: Any) -> Any:
    run.session = driver.session
    return main(driver, *args, **kwargs)


def load_guard() -> None:
    try:
        importlib.import_module(f"{__package__}.{GUARDED[run.name]}")
    except (ImportError, AttributeError) as error:
        raise Refusal(
            f"the server's checks do not fit this CLI's {run.name} ({error}). The user has to "
            "update aws-mcp, or set AWS_MCP_CLI to another version."
        ) from None


def call_command(call: Original, command: Any, *args: Any, **kwargs: Any) -> Any:
    """Wraps groups such as `s3` too. The innermost command before the announcement is the one."""
    if not run.announced:
        run.command = command
        run.only_prints = isinstance(command, clidriver.ServiceOperation)
    try:
        if not run.announced and run.name in GUARDED:
            load_guard()
        run.status = call(command, *args, **kwargs)
    except Refusal as refusal:
        run.status = EXIT_NOT_RUN
        if refusal.args:
            run.errors.append(refusal)
            with contextlib.suppress(OSError):
                print(f"aws-mcp: not run: {refusal}", file=sys.stderr)
    except Exception as error:
        run.note_error(error)
        raise
    return run.status


def named_inputs(words: list[str]) -> list[int]:
    """The pipes that the command names as files, and so may wait on."""

    def names(word: str, fd: int) -> bool:
        return f"/fd/{fd}" in word or (fd == 0 and (word == "-" or "/dev/stdin" in word))

    return [fd for fd in run.input_pipes if any(names(word, fd) for word in words)]


def parse_arguments(parse: Original, parser: Any, words: list[str], *args: Any) -> Any:
    """The CLI parses a command's own arguments here, with aliases expanded."""
    only_peeks = type(parser) is not argparser.ArgTableArgParser
    if run.announced or only_peeks or not run.command:
        return parse(parser, words, *args)
    is_group = not run.only_prints and bool(getattr(run.command, "SUBCOMMANDS", None))
    if not is_group:
        run.named_inputs = named_inputs(words)
        run.facts = {
            "path": run.name.split(),
            "hidden": sensitive.positions(run.name, run.command.arg_table, words, run.argv),
            "inputs": run.named_inputs,
        }
    parsed, unknown = parse(parser, words, *args)
    if getattr(parsed, "subcommand", None) is None:
        run.bad_usage = bool(unknown) or getattr(parsed, "help", None) not in (None, "help")
        if run.name in ENDLESS and isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(line_buffering=True)
        run.announce()
        if not run.bad_usage and not getattr(parsed, "help", None):
            check_before_start(words)
    return parsed, unknown


def check_before_start(words: list[str]) -> None:
    # Into a file, the code to confirm could be read by another call while this one waits.
    if run.name in SIGN_INS and (IS_SEALED or not stat.S_ISREG(os.fstat(1).st_mode)):
        profile = shlex.quote(run.session.get_config_variable("profile") or "default")
        raise Refusal(
            "signing in needs the user's browser or keyboard. Ask the user to run "
            f"`aws {run.name} --profile {profile}` in a terminal; the server needs no restart."
        )
    if IS_SEALED and run.name in SESSIONS:
        from . import sessions

        sessions.prepare(words)
    elif run.name == "ssm start-session":
        findings.check_port_forwarding(words)
    if IS_SEALED:
        sealed.check_command()
        if run.name == "configure get":
            sealed.fill_in_keys(run.session, words)
        if run.name.startswith("s3 "):
            sealed.use_classic_transfers()
        if run.name.startswith(READ_REGION_FIRST):
            sealed.use_region_of_machine(run.session)


def note_bad_usage(error: Original, parser: Any, message: str) -> Any:
    run.bad_usage = True
    missing = re.search("arguments are required: ((--|outfile|paths).*)", message)
    run.missing = missing[1] if missing else ""
    return error(parser, message)


def note_shown_error(show: Original, *args: Any, **kwargs: Any) -> Any:
    """Errors from before the command was found, or from its output, are seen only here."""
    for each in args:
        run.note_error(each)
    return show(*args, **kwargs)


def note_query(handle: Original, driver: Any, arguments: Any, *args: Any) -> Any:
    result = handle(driver, arguments, *args)
    run.query = arguments.query
    return result


def call_shell_alias(call: Original, command: Any, words: list[str], *args: Any) -> Any:
    from . import aliases

    aliases.prepare(command)
    run.command = None
    hidden = [index for index, word in enumerate(run.argv) if index and word in words]
    run.facts = {"inputs": run.input_pipes, "hidden": hidden}
    try:
        run.announce()
    except Refusal:
        return EXIT_NOT_RUN
    run.status = call(command, words, *args)
    return run.status


def create_client(create: Original, *args: Any, **kwargs: Any) -> Any:
    run.announce()  # a command of the user's own plugin may have parsed its arguments itself
    if IS_SEALED and run.session:
        sealed.use_region_of_machine(run.session)
    return create(*args, **kwargs)


def send_request(send: Original, sender: Any, request: Any, operation: Any, *args: Any) -> Any:
    """Every attempt at every request passes here."""
    if operation.name != "AbortMultipartUpload":
        run.check_inputs()
    context = args[0] if args else {}
    return operations.attempt(
        lambda: send(sender, request, operation, *args), request, operation, context
    )


def install() -> None:
    around(clidriver.CLIDriver, "main")(note_session)
    around(clidriver.CLIDriver, "_handle_top_level_args")(note_query)
    if awscli.__version__.startswith("1."):
        around(clidriver, "write_exception")(note_shown_error)
    else:
        handlers = importlib.import_module("awscli.errorhandler").ChainedExceptionHandler
        around(handlers, "handle_exception")(note_shown_error)
    around(clidriver.ServiceOperation, "__call__")(call_command)
    around(commands.BasicCommand, "__call__")(call_command)
    around(argparser.ArgTableArgParser, "parse_known_args")(parse_arguments)
    around(argparser.CLIArgParser, "error")(note_bad_usage)
    around(alias.ExternalAliasCommand, "__call__")(call_shell_alias)
    around(session.Session, "create_client")(create_client)
    around(endpoint.Endpoint, "_do_get_response")(send_request)
    around(client.BaseClient, "_emit_api_params")(operations.note_parameters)
    if IS_SEALED:
        around(endpoint.Endpoint, "_send")(gateway.send)
        sealed.install()
