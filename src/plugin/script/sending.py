"""What boto3 gains from the hook over any other program behind the proxy.

Its presigned URLs are real, and it reaches the proxy with no TLS and in every sandbox.
Nothing here protects anything: a script that gets round it has nothing to gain.
"""

from __future__ import annotations

import json
import os
from types import SimpleNamespace
from typing import Any
from urllib.parse import urlsplit

from botocore import awsrequest, endpoint, exceptions, httpsession, signers

from .. import operations, sealed
from ..gateway import ServerRefusalError
from ..run import Original, around
from . import identity, link

CLAIMS_HEADER = "X-Aws-Mcp-Claims"  # as in gateway/proxy/claims.c
ORIGIN_HEADER = "X-Aws-Mcp-Origin"  # as in gateway/proxy/connection.c
USUAL_PORTS = {"http": 80, "https": 443}


def refusal(reason: str, operation: str) -> Exception:
    """In the form that a refusal by the proxy takes."""
    error = {"Code": "AwsMcpRefused", "Message": str(ServerRefusalError(reason))}
    response = {"Error": error, "ResponseMetadata": {"HTTPStatusCode": 403}}
    made: Exception = exceptions.ClientError(response, operation)
    return made


def is_stand_in(keys: Any) -> bool:
    return keys is not None and str(keys.secret_key).startswith(sealed.STAND_IN_PREFIX)


def choose_signer(choose: Original, signer: Any, name: str, *args: Any, **kwargs: Any) -> Any:
    if not is_stand_in(signer._credentials):
        return choose(signer, name, *args, **kwargs)
    try:
        return sealed.choose_signer(choose, signer, name, *args, **kwargs)
    except ServerRefusalError as error:
        raise refusal(error.reason, name) from None


def presign(**message: Any) -> dict[str, Any]:
    answer = link.ask(**message)
    if answer.get("outcome") == "refused":
        raise refusal(answer["reason"], message["operation"])
    return answer


def sign(
    original: Original, signer: Any, operation_name: str, request: Any, *args: Any, **kwargs: Any
) -> Any:
    """Every request passes here, also one that is not signed."""
    request.context["aws_mcp_has_stand_in"] = is_stand_in(signer._credentials)
    if not request.context["aws_mcp_has_stand_in"]:
        return original(signer, operation_name, request, *args, **kwargs)
    return sealed.sign(presign, original, signer, operation_name, request, *args, **kwargs)


def has_own_proxy(chosen: str | None) -> bool:
    """It may stand in for AWS, so a request that passed over it could reach the real account."""
    variables = [name for name in os.environ if name.lower() in ("http_proxy", "https_proxy")]
    is_changed = any(os.environ[name] and identity.is_changed(name) for name in variables)
    given = [value for name, value in link.given.items() if value and "proxy" in name.lower()]
    return is_changed or bool(chosen and not chosen.endswith(tuple(given)))


def get_response(original: Original, sender: Any, request: Any, operation: Any, *args: Any) -> Any:
    context = args[0] if args else {}
    authorization = operations.header(request, "Authorization")
    is_signed_for_us = context.get("aws_mcp_has_stand_in") and authorization.startswith("AWS4")
    if (
        is_signed_for_us
        or sealed.TOKEN_PLACEHOLDER in authorization
        or not link.settings["has_network"]
    ):
        if has_own_proxy(sender.http_session._proxy_config.proxy_url_for(request.url)):
            reason = "a script cannot choose a proxy. Only the server's own is used."
            raise refusal(reason, operation.name)
        operations.add_names(request, operation, context)
    return original(sender, request, operation, *args)


def send(send_direct: Original, sender: Any, request: Any) -> Any:
    """In place of Endpoint._send. A script's NO_PROXY or `verify` cannot cut it off from the proxy."""
    if not hasattr(request, "aws_mcp_names"):
        return send_direct(sender, request)
    request.headers[CLAIMS_HEADER] = json.dumps(request.aws_mcp_names)
    url = urlsplit(request.url)
    host = url.netloc.rpartition("@")[2].lower()
    if url.port == USUAL_PORTS.get(url.scheme):
        host = host.rpartition(":")[0]
    request.headers.setdefault("Host", host)
    request.headers[ORIGIN_HEADER] = f"{url.scheme}://{host}"
    session = session_beside(sender.http_session)
    request.headers.update(session._proxy_config.proxy_headers_for(link.proxy_url()))
    return session.send(request)


def session_beside(own: Any) -> Any:
    """It sends every request to the proxy with no TLS, which would only slow a transfer.

    Each process has its own, since two that shared a connection would read each other's replies.
    """
    if getattr(own, "aws_mcp_process", None) != os.getpid():
        made = httpsession.URLLib3Session(
            verify=False,
            max_pool_connections=own._max_pool_connections,
            socket_options=own._socket_options,
        )
        made._manager.connection_pool_kw["timeout"] = own._timeout
        pool_for, proxy = made._manager.connection_from_url, link.proxy_url()
        to_proxy = SimpleNamespace(connection_from_url=lambda _url: pool_for(proxy))
        made._get_connection_manager = lambda *_: to_proxy
        own.aws_mcp_session, own.aws_mcp_process = made, os.getpid()
    return own.aws_mcp_session


def close(original: Original, own: Any) -> None:
    original(own)
    if hasattr(own, "aws_mcp_session"):
        original(own.aws_mcp_session)


def new_connection(original: Original, connection: Any) -> Any:
    if connection._dns_host != link.FEED_HOST:
        return original(connection)
    made = link.feed.connect()
    made.settimeout(connection.timeout if isinstance(connection.timeout, (int, float)) else None)
    return made


def attach(session: Any) -> None:
    """startup/aws_mcp_hook.py calls it with botocore.session."""
    if not link.settings:
        return
    identity.install(session)
    around(signers.RequestSigner, "_choose_signer")(choose_signer)
    around(signers.RequestSigner, "sign")(sign)
    around(endpoint.Endpoint, "_do_get_response")(get_response)
    around(endpoint.Endpoint, "_send")(send)
    if hasattr(httpsession.URLLib3Session, "close"):
        around(httpsession.URLLib3Session, "close")(close)
    if urlsplit(link.proxy_url()).hostname == link.FEED_HOST:
        around(awsrequest.AWSHTTPConnection, "_new_conn")(new_connection)


def use_classic_transfers(transfer: Any) -> None:
    """Called with boto3.s3.transfer. The other client, from the CRT, opens its own sockets."""
    if link.settings:
        transfer._should_use_crt = lambda _config: False
