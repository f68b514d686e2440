"""Finds one profile's real credentials, as the CLI would for a command, and tells the gateway.

It runs in a jail of its own, and no command ever does. The question comes on the channel with a
socket, on which the answer goes to gateway/profiles.c. Each is one line of JSON.
"""

from __future__ import annotations

import contextlib
import gc
import hashlib
import json
import os
import socket
from typing import Any, NoReturn

from awscli import clidriver
from botocore import config, exceptions

from .. import (
    CHANNEL_FD,
    TrySimplerError,
    findings,
    is_behind_wrapper,
    restore_environment,
    setting,
)
from ..channel import open_socket, receive

WITHHELD = (
    "its message is withheld, since it may hold a secret. "
    "`aws sts get-caller-identity` in a terminal shows it."
)
# The messages of these quote nothing that a helper printed, a file holds or a server sent.
PLAIN_ERRORS = (exceptions.BotoCoreError, OSError, EOFError, json.JSONDecodeError, RuntimeError)
QUOTING_ERRORS = ("HTTPClientError", "MetadataRetrievalError", "ParamValidationError")


def message_of(error: Exception) -> str:
    if isinstance(error, exceptions.CredentialRetrievalError):
        return f"Error when retrieving credentials from {error.kwargs.get('provider')}: {WITHHELD}"
    if isinstance(error, PLAIN_ERRORS) and type(error).__name__ not in QUOTING_ERRORS:
        return str(error)
    return f"{type(error).__name__} while retrieving credentials: {WITHHELD}"


def describe(error: Exception) -> dict[str, Any]:
    facts: dict[str, Any] = {"findings": findings.of_error(error)}
    if not isinstance(error, exceptions.ClientError):
        return {**facts, "kind": type(error).__name__, "message": message_of(error)}
    said = error.response.get("Error") or {}
    # After a wrong signature AWS goes on to quote the request, with its session token.
    message = str(said.get("Message", "Unknown")).partition("\n")[0]
    response = {"Error": {"Code": said.get("Code", "Unknown"), "Message": message}}
    return {**facts, "response": response, "operation": error.operation_name}


def seconds_of(moment: Any) -> int:
    return int(moment.timestamp()) if moment else 0


def definition_of(session: Any) -> str:
    """It changes when the profile may have become another identity."""
    settings = json.dumps(session.get_scoped_config(), sort_keys=True, default=str)
    return hashlib.sha256(settings.encode()).hexdigest()


def find_keys(session: Any, wants_account: bool, answer: dict[str, Any]) -> None:
    found = session.get_credentials()
    if found is None:
        return
    # The CLI fetches some kinds only when it first signs, and reports a failure as that request's.
    answer.update(method=found.method, is_deferred=True)
    keys = found.get_frozen_credentials()
    answer.update(
        is_deferred=False,
        key_id=keys.access_key,
        secret=keys.secret_key,
        token=keys.token or None,
        account=getattr(keys, "account_id", None),
        expires=seconds_of(getattr(found, "_expiry_time", None)),
    )
    if wants_account and not answer["account"]:
        answer["account"] = ask_for_account(session)


def ask_for_account(session: Any) -> str | None:
    """Rules follow the account, which plain keys do not tell."""
    brief = config.Config(connect_timeout=5, read_timeout=5, retries={"max_attempts": 1})
    with contextlib.suppress(Exception):
        return str(session.create_client("sts", config=brief).get_caller_identity()["Account"])
    return None


def find_token(session: Any, signing_name: str, answer: dict[str, Any]) -> None:
    found = session.get_auth_token(**({"signing_name": signing_name} if signing_name else {}))
    if found is not None:
        token = found.get_frozen_token() if hasattr(found, "get_frozen_token") else found
        answer.update(secret=token.token, expires=seconds_of(token.expiration))


def load_ahead() -> None:
    """Goes as far as a question would, but with none of the user's files."""
    if is_behind_wrapper():  # what it has chosen now may not be what it would choose later
        raise TrySimplerError("the CLI is behind a wrapper")
    variables = dict(os.environ)
    os.environ["AWS_CONFIG_FILE"] = os.devnull
    with contextlib.suppress(Exception):
        from ..warm import shortcuts

        shortcuts.remember_what_a_driver_looks_up()
        driver = clidriver.create_clidriver()
        driver._get_command_table()
        driver._get_argument_table()
        driver.session.get_component("event_emitter")._ensure_initialized("session-initialized")
    os.environ.update(variables)


def await_question() -> tuple[dict[str, Any], socket.socket]:
    with open_socket(CHANNEL_FD) as channel:
        first, (fd,) = receive(channel, 1)
        os.set_inheritable(fd, False)
        with channel.makefile("rb") as rest:
            return json.loads(first + rest.readline()), open_socket(fd)


def serve() -> NoReturn:
    gc.disable()
    if setting("IS_AHEAD"):
        load_ahead()
    question, gateway = await_question()
    gateway.setblocking(True)
    restore_environment()
    answer: dict[str, Any] = {}

    def finish() -> NoReturn:
        with contextlib.suppress(OSError):
            gateway.sendall(json.dumps(answer).encode() + b"\n")
        os._exit(0)

    def resolve(session: Any, **_: Any) -> NoReturn:
        try:
            region = session.get_config_variable("region")
            if not {"AWS_REGION", "AWS_DEFAULT_REGION"} & os.environ.keys():
                answer["region"] = region  # a command that has unset those is to have none
            if not region and "region" in question:
                os.environ["AWS_DEFAULT_REGION"] = question["region"]
            answer["definition"] = definition_of(session)
            if question["token_for"] is None:
                find_keys(session, bool(question.get("wants_account")), answer)
            else:
                find_token(session, question["token_for"], answer)
        except Exception as error:
            answer["error"] = describe(error)
        finish()

    # By then the CLI has attached its caches, and the user's plugins their providers. The command
    # itself is never reached, and is one that the CLI's history leaves out.
    driver = clidriver.create_clidriver()
    driver.session.get_component("event_emitter").register_last("session-initialized", resolve)
    profile = [f"--profile={question['profile']}"] if question["is_named"] else []
    os._exit(driver.main([*profile, "history"]) or 1)
