"""Makes the botocore that a script imports work as a sealed command does.

It reads the sealed config, signs with stand-ins, and sends through the gateway. Nothing here
protects anything: a script that gets round it has nothing to gain.
"""

from __future__ import annotations

import functools
import re
import weakref
from typing import Any
from urllib.parse import unquote

from aws_mcp_hook import CHANNEL_FD
from botocore import client, endpoint, signers

from .. import gateway, operations, sealed
from ..run import Original, around, is_spoilt
from . import identity
from .link import Permit, permits, settings, unavailable

KEY_ID = re.compile(r"Credential=([^/]+)/")

# A permit for keys that the script chose lasts as long as a client has those keys.
permits_in_use: weakref.WeakKeyDictionary[Any, Permit] = weakref.WeakKeyDictionary()


def is_issued(keys: Any) -> bool:
    """Whether these credentials are the gateway's, and not the script's own."""
    if keys is None or hasattr(keys, "aws_mcp_profile"):
        return keys is not None
    return str(keys.secret_key).startswith(sealed.STAND_IN_PREFIX)


def permit_for(keys: Any, signed: str) -> Permit:
    """`signed` is the header or the URL that has the signature, if there is one."""
    if hasattr(keys, "aws_mcp_profile"):
        return permits.get(keys.aws_mcp_profile)
    key_id = KEY_ID.search(unquote(signed))
    found = permits.get(identity.current_profile(), key_id[1] if key_id else None)
    if keys is not None:
        permits_in_use[keys] = found
    return found


def choose_signer(choose: Original, signer: Any, *args: Any, **kwargs: Any) -> Any:
    if is_issued(signer._credentials):
        return sealed.choose_signer(choose, signer, *args, **kwargs)
    return choose(signer, *args, **kwargs)


def sign(
    original: Original,
    signer: Any,
    operation_name: str,
    request: Any,
    *args: Any,
    **kwargs: Any,
) -> Any:
    """Every request passes here, also one that is not signed."""
    keys = request.context["aws_mcp_keys"] = signer._credentials
    if not is_issued(keys):
        return original(signer, operation_name, request, *args, **kwargs)

    def find_control() -> Permit:
        return permit_for(keys, request.url)

    return sealed.sign(find_control, original, signer, operation_name, request, *args, **kwargs)


def get_response(original: Original, sender: Any, request: Any, operation: Any, *args: Any) -> Any:
    context = args[0] if args else {}
    request.aws_mcp_keys = context.get("aws_mcp_keys")
    operations.add_claims(request, operation, context)
    return original(sender, request, operation, *args)


def send(send_direct: Original, sender: Any, request: Any) -> Any:
    """In place of Endpoint._send."""
    keys, authorization = request.aws_mcp_keys, operations.header(request, "Authorization")
    is_ours = (
        is_issued(keys) if KEY_ID.search(authorization) else sealed.STAND_IN_PREFIX in authorization
    )
    if settings()["has_network"] and not is_ours:
        return send_direct(sender, request)
    if is_spoilt(CHANNEL_FD):  # REFUSALS_ALARM_FD in sandbox/refusals.h
        raise unavailable(
            "the sandbox has refused this call a file, so its data may be incomplete."
        )
    proxy = sender.http_session._proxy_config.proxy_url_for(request.url)
    if proxy and not proxy.endswith(tuple(filter(None, identity.first_values().values()))):
        raise unavailable("a script cannot choose a proxy. Only the server's own is used.")
    control = permit_for(keys, authorization)
    # The gateway trusts the CLI's bundle, and not one that a script could have written.
    if sender.http_session._verify is True:
        request.aws_mcp_claims["ca_file"] = control.ca_file
    return gateway.send(control, send_direct, sender, request)


def attach(session: Any) -> None:
    """startup/aws_mcp_hook.py calls it with botocore.session."""
    if settings()["is_direct"]:
        return
    identity.install(session)
    around(signers.RequestSigner, "_choose_signer")(choose_signer)
    around(signers.RequestSigner, "sign")(sign)
    around(client.BaseClient, "_emit_api_params")(operations.note_parameters)
    around(endpoint.Endpoint, "_do_get_response")(get_response)
    around(endpoint.Endpoint, "_send")(send)
    if hasattr(session.Session, "get_auth_token"):
        around(session.Session, "get_auth_token")(
            functools.partial(sealed.get_auth_token, permits.get)
        )


def use_classic_transfers(transfer: Any) -> None:
    """Called with boto3.s3.transfer. The other client, from the CRT, opens its own sockets."""
    if not settings()["is_direct"]:
        transfer._should_use_crt = lambda _config: False
