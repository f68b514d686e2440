"""Turns what a command met into findings: a code and a detail, from which the server makes hints.

The code is AWS's own for an error from AWS, the exception's class for most others, and otherwise
one of the names in this file. run/hints.c says what each leads to. None of it decides a result.
"""

from __future__ import annotations

import errno
import os
import re
import socket
import sys
import traceback
from typing import Any, Iterator

import jmespath.lexer
from botocore import exceptions

from . import RESOLVE
from .run import run

MAX_CAUSES = 4
REFUSED = (errno.EACCES, errno.EPERM, errno.EROFS)
COMPARISONS = ("eq", "ne", "lt", "lte", "gt", "gte")
SEARCHES = ("contains", "starts_with", "ends_with")
# As long as the name of the socket that session-manager-plugin makes in TMPDIR.
SOCKET_NAME_LENGTH = 42


def from_aws(error: Any) -> tuple[str, str]:
    """The detail is the IAM action if the message names it, and otherwise the operation."""
    facts = error.response.get("Error") or {}
    if re.match("Signature (expired|not yet current)", str(facts.get("Message"))):
        return "RequestTimeTooSkewed", ""
    status = (error.response.get("ResponseMetadata") or {}).get("HTTPStatusCode") or 0
    if status >= 500 and not re.search("Throttl|SlowDown|LimitExceeded", str(facts.get("Code"))):
        return "ServerFault", ""
    action = re.search(r"to perform:? ([\w-]+:\w+)", str(facts.get("Message")))
    return str(facts.get("Code")), action[1] if action else str(error.operation_name)


def describe(error: BaseException) -> tuple[str, str]:
    if isinstance(error, exceptions.ClientError):
        return from_aws(error)
    functions = {frame.f_code.co_name for frame, _ in traceback.walk_tb(error.__traceback__)}
    if "_retrieve_credentials_using" in functions:
        return "SealedHelperFailed" if RESOLVE in sys.argv else "CredentialProcessFailed", ""
    if "_assume_role_kwargs" in functions and isinstance(error, EOFError):
        return "NeedsMfaCode", ""
    if isinstance(error, jmespath.exceptions.ParseError) and "Arity" not in type(error).__name__:
        before = str(error.expression)[: error.lex_position].rstrip()
        is_compared_number = error.token_type == "NUMBER" and before.endswith(("=", "<", ">"))
        return "QueryHasBareNumber" if is_compared_number else "BadQuery", ""
    if isinstance(error, exceptions.ParamValidationError):
        return "BadParameter", ""
    if isinstance(error, exceptions.SSLError) and "CERTIFICATE_VERIFY_FAILED" in str(error):
        return "UntrustedCertificate", ""
    if isinstance(error, OSError) and error.errno in REFUSED:
        return "CannotConfigure" if run.name.startswith("configure") else "FileRefused", ""
    return type(error).__name__, ""


def with_causes(error: BaseException | None) -> Iterator[BaseException]:
    for _ in range(MAX_CAUSES):
        if error is None:
            return
        yield error
        error = error.__cause__ or error.__context__


def of_error(error: BaseException) -> list[tuple[str, str]]:
    """An error from the resolver brings its own findings."""
    causes = [
        finding
        for cause in with_causes(error)
        for finding in getattr(cause, "aws_mcp_findings", None) or [describe(cause)]
    ]
    # A file:// that cannot be read comes wrapped in an error about the parameter's form.
    unreadable = any(code == "ResourceLoadingError" for code, _ in causes)
    return causes[1:] if unreadable else causes


def report_errors() -> None:
    found: dict[tuple[str, str], None] = {}  # each once, in order
    if run.missing:
        found["MissingArguments", run.missing] = None
    for error in run.errors:
        found.update(dict.fromkeys(of_error(error)))
    for code, detail in found:
        run.report("finding", code=code, detail=detail)


def check_query(query: Any) -> None:
    """In `State=="available"` the double quotes name a field, so nothing matches, with no error."""
    text = getattr(query, "expression", "")
    tokens = list(jmespath.lexer.Lexer().tokenize(text)) if '"' in text else []
    for index, token in enumerate(tokens):
        if token["type"] != "quoted_identifier" or tokens[index + 1]["type"] == "dot":
            continue
        before = tokens[max(index - 4, 0) : index]
        previous = before[-1]["type"] if before else None
        is_compared = previous in COMPARISONS
        is_searched_for = previous == "comma" and any(each["value"] in SEARCHES for each in before)
        if is_compared or (is_searched_for and tokens[index + 1]["type"] == "rparen"):
            run.report("finding", code="QueryQuotesField", detail="")
            return


def check_port_forwarding(words: list[str]) -> None:
    """session-manager-plugin exits with 0 when it cannot listen on its local socket."""
    if not any("PortForwarding" in word or "portNumber" in word for word in words):
        return
    name = f"{os.getpid()}.sock".rjust(SOCKET_NAME_LENGTH, "0")
    path = os.path.join(os.environ.get("TMPDIR", "/tmp"), name)
    try:
        with socket.socket(socket.AF_UNIX) as trial:
            trial.bind(path)
        os.unlink(path)
    except OSError as error:
        code = "NoLocalSockets" if error.errno in REFUSED else "SocketPathTooLong"
        run.report("finding", code=code, detail="")
