"""Says which operation each request is, for the audit log and for CloudTrail.

An unsealed run reports its requests to the server, as audit/operations.h describes. For a sealed
one the gateway does that, from the request itself.
"""

from __future__ import annotations

import itertools
import os
import re
from typing import Any, Callable

from . import IS_SEALED, access
from .gateway import ServerRefusalError
from .identifiers import identifiers_in
from .run import run

APP_MARK = "app/aws-mcp"
HIDDEN_MARK = "aws-mcp-hidden-value"  # as in base/stand_in.h
DENIAL = "not authorized to perform"  # as in model/arns_denied.c
MAX_MESSAGE = 4096
SCOPE = re.compile(r"Credential=([^/]+)/\d+/(?:([^/]+)/)?[^/]+/aws4_request")
numbers = itertools.count()


def header(request: Any, name: str) -> str:
    value = request.headers.get(name, "")
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)


def account_of(key_id: str) -> str | None:
    """If the command's own credentials signed, and know it. Nothing is fetched for this."""
    fields = getattr(getattr(run.session, "_credentials", None), "__dict__", {})
    frozen = fields.get("_frozen_credentials")
    fields = frozen._asdict() if frozen else fields
    return fields.get("account_id") if fields.get("access_key") == key_id else None


def facts_of(request: Any, operation: Any, context: dict[str, Any]) -> dict[str, Any]:
    scope = SCOPE.search(header(request, "Authorization"))
    region = scope and (scope[2] or header(request, "X-Amz-Region-Set"))
    return {
        "service": operation.service_model.service_name,
        "operation": operation.name,
        "region": region or context.get("client_region") or "",
        "account": scope and account_of(scope[1]),
    }


def note_parameters(emit: Callable[..., Any], client: Any, *args: Any, **kwargs: Any) -> Any:
    """In place of BaseClient._emit_api_params, whose last argument is the request's context."""
    parameters = emit(client, *args, **kwargs)
    (kwargs.get("context") or args[-1])["aws_mcp_parameters"] = parameters
    return parameters


def mark_for_cloudtrail(request: Any) -> None:
    agent = header(request, "User-Agent")
    if " app/" not in agent:
        request.headers["User-Agent"] = f"{agent} {APP_MARK}"


def add_names(request: Any, operation: Any, context: dict[str, Any]) -> None:
    """For the gateway, which heeds them only where a request is unsigned or fits several models."""
    mark_for_cloudtrail(request)
    service = operation.service_model
    request.aws_mcp_names = {
        "service": service.service_name,
        "operation": operation.name,
        "region": context.get("client_region") or "",
        "signing_name": context.get("signing", {}).get("signing_name") or service.signing_name,
    }


def error_in(operation: str, given: dict[str, Any], status: int, reply: dict[str, Any]) -> Any:
    if status >= 300:
        return {"Code": status, **{k: v for k, v in (reply.get("Error") or {}).items() if v}}
    # S3 answers 200 even if it has deleted nothing.
    errors = reply.get("Errors") if operation == "DeleteObjects" else None
    if errors and not reply.get("Deleted") and len(errors) >= len(given["Delete"]["Objects"]):
        return errors[0]
    return None


def failure_of(facts: dict[str, Any], given: dict[str, Any], response: Any) -> dict[str, Any]:
    """What a report adds for a request that has failed, or nothing."""
    is_write = facts["access"] == "write"
    if not response:
        return {"error": "NoAnswer", "may_have_worked": is_write}
    status = response[0].status_code
    error = error_in(facts["operation"], given, status, response[1])
    if not error:
        return {}
    message = str(error.get("Message", ""))
    return {
        "error": str(error.get("Code")),
        "may_have_worked": is_write and status >= 500,
        # Another message may quote the request's values.
        "message": message[:MAX_MESSAGE] if DENIAL in message else None,
    }


def attempt(send: Callable[[], Any], request: Any, operation: Any, context: dict[str, Any]) -> Any:
    """`send` makes one attempt, and returns a response or an exception, as botocore does."""
    if IS_SEALED:
        add_names(request, operation, context)
        return send()
    mark_for_cloudtrail(request)
    facts, given = facts_of(request, operation, context), context.get("aws_mcp_parameters", {})
    facts["access"] = access.of_call(operation, given)
    parameters = identifiers_in(given, operation.input_shape)
    body = request.body.getvalue() if hasattr(request.body, "getvalue") else request.body
    if HIDDEN_MARK in f"{request.url} {request.headers} {body}":
        reason = f"{operation.name} holds {HIDDEN_MARK}, and would overwrite the real value."
        run.report("request", request={**facts, "decision": "refused"}, refusal=reason)
        raise ServerRefusalError(reason)
    report = {
        "request": facts,
        "parameters": parameters,
        "number": f"{os.getpid()} {next(numbers)}",
    }
    is_change = facts["access"] == "write"
    if not is_change:
        run.report("request", **report)
    # A run that was stopped gets no answer any more, and still has its uploads to clean up.
    elif (
        run.channel
        and not run.channel.ask("change", **report)
        and not (operation.name == "AbortMultipartUpload" and run.channel.is_closed())
    ):
        raise ServerRefusalError(f"{operation.name} was not sent, since it cannot be recorded.")
    response, error = send()
    failure = failure_of(facts, given, None if error else response)
    if failure or is_change:
        run.report("changed" if is_change else "request", **report, **failure)
    return response, error
