"""Makes botocore work with no key and no network.

It signs with stand-ins from the gateway, which signs again with the real keys. Nothing here protects
anything: a command that gets round it has nothing to gain.
"""

from __future__ import annotations

import datetime
import functools
import importlib
import os
from typing import Any, Callable, NamedTuple
from urllib.parse import urlsplit, urlunsplit

from botocore import credentials, exceptions, session, signers

from . import set_variable, setting
from .gateway import ServerRefusalError, ask
from .run import Original, Refusal, around, run

STAND_IN_PREFIX = "aws-mcp-stand-in-"  # as in base/stand_in.h
# The server sets a bearer token's variable to this.
TOKEN_PLACEHOLDER = "aws-mcp-stand-in"
# When botocore renews keys it needs an expiry, even if the new ones have none. This is in 2106.
NEVER = 2**32
# These open sockets or sign by themselves, or run a program that does.
OWN_CONNECTIONS = (
    "codecommit credential-helper get",
    "deploy install",
    "ec2-instance-connect open-tunnel",
    "ec2-instance-connect ssh",
    "emr get",
    "emr put",
    "emr socks",
    "emr ssh",
    "gamelift get-game-session-log",
    "gamelift upload-build",
    "lightsail push-container-image",
)
# These need the user's own sign-ins and files, of which a sealed command sees none.
OWN_FILES = ("configure", "history ", "logout", "sso logout")
ONLY_SHOW = (
    "configure get",
    "configure list",
    "configure list-profiles",
    "configure export-credentials",
)
KEY_SETTINGS = {
    "aws_access_key_id": "access_key",
    "aws_secret_access_key": "secret_key",
    "aws_session_token": "token",
}
OTHER_SOURCES = (
    "AWS_CONTAINER_CREDENTIALS_FULL_URI",
    "AWS_CONTAINER_CREDENTIALS_RELATIVE_URI",
    "AWS_ROLE_ARN",
)


def check_command() -> None:
    if run.name in OWN_CONNECTIONS:
        raise Refusal(
            f"`aws {run.name}` opens connections or signs by itself, which the seal rules "
            "out. The server refused this, not IAM. Ask the user to run it in a terminal."
        )
    if run.name.startswith(OWN_FILES) and run.name not in ONLY_SHOW:
        raise Refusal(
            f"`aws {run.name}` works on the user's own AWS files, which are closed to commands. "
            "Ask the user to run it in a terminal. For one command, use --region or --profile."
        )


def rebuild(facts: dict[str, Any]) -> Exception:
    """The exception that the resolver met, as far as it is fit to be seen."""
    if "response" in facts:
        error: Any = exceptions.ClientError(facts["response"], facts["operation"])
    else:
        kind: Any = getattr(exceptions, facts["kind"], None) or type(
            facts["kind"], (Exception,), {}
        )
        error = kind.__new__(kind, facts["message"])
        error.args, error.kwargs = (facts["message"],), {}
    error.aws_mcp_findings = [tuple(each) for each in facts["findings"]]
    return error  # type: ignore[no-any-return]


def profile_of(owner: Any) -> str:
    return owner.get_config_variable("profile") or "default"


def ask_for_profile(owner: Any, **more: Any) -> dict[str, Any]:
    has_option = owner.instance_variables().get("profile") is not None
    return ask(
        ask="credentials",
        profile=profile_of(owner),
        is_named=has_option or bool(setting("NAMES_PROFILE")),
        region=getattr(owner, "_last_client_region_used", None)
        or owner.get_config_variable("region"),
        **more,
    )


def metadata_of(answer: dict[str, Any]) -> dict[str, Any]:
    if "error" in answer:
        raise rebuild(answer["error"])
    if "stand_in" not in answer:
        raise exceptions.NoCredentialsError
    expiry = datetime.datetime.fromtimestamp(answer.get("expires") or NEVER, datetime.timezone.utc)
    return {
        "access_key": answer["key_id"],
        "secret_key": answer["stand_in"],
        "token": answer["stand_in"] + "-token" if answer["has_token"] else None,
        "account_id": answer.get("account"),
        "expiry_time": expiry.isoformat(),
    }


def load_credentials(owner: Any) -> Any:
    owner.get_scoped_config()  # raises if there is no such profile
    if owner.instance_variables().get("profile") is None and os.environ.get("AWS_ACCESS_KEY_ID"):
        return credentials.EnvProvider().load()
    for name in OTHER_SOURCES:
        if name in os.environ:
            raise ServerRefusalError(f"a sealed command cannot set {name}. Use a profile.")
    answer = ask_for_profile(owner)
    method = answer.get("method")
    if answer.get("is_deferred"):
        return credentials.DeferredRefreshableCredentials(lambda: metadata_of(answer), method)
    if "error" not in answer and "stand_in" not in answer:
        return None
    known = metadata_of(answer)
    if answer.get("expires"):
        return credentials.RefreshableCredentials.create_from_metadata(
            known, lambda: metadata_of(ask_for_profile(owner)), method
        )
    keys = credentials.Credentials(known["access_key"], known["secret_key"], known["token"], method)
    keys.account_id = known["account_id"]
    return keys


def get_credentials(_original: Original, owner: Any) -> Any:
    if owner._credentials is None:
        owner._credentials = load_credentials(owner)
    return owner._credentials


def fill_in_keys(owner: Any, words: list[str]) -> None:
    """For `configure get`. With no keys, a script that exports them would act as the default."""
    for *path, name in (word.split(".") for word in words):
        profile = path[-1] if path else profile_of(owner)
        settings = owner.full_config["profiles"].get(profile)
        if name in KEY_SETTINGS and settings is not None:
            answer = ask(ask="credentials", profile=profile, is_named=True)
            is_in_files = answer.get("method") in ("shared-credentials-file", "config-file")
            if is_in_files or settings.get("source_profile") == profile:
                settings[name] = metadata_of(answer)[KEY_SETTINGS[name]]


def use_region_of_machine(owner: Any) -> None:
    """With no region, the CLI on EC2 would ask the instance, which only the resolver can reach."""
    if owner.get_config_variable("region") is None and not os.environ.get("AWS_ACCESS_KEY_ID"):
        set_variable("AWS_DEFAULT_REGION", ask_for_profile(owner).get("region") or "")


class StandInToken(NamedTuple):
    token: str

    def get_frozen_token(self) -> StandInToken:
        return self


class LaterToken:
    """Every client is given a token, and few ever use it."""

    def __init__(self, owner: Any, signing_name: str) -> None:
        self.owner, self.signing_name = owner, signing_name

    def get_frozen_token(self) -> StandInToken | None:
        answer = ask_for_profile(self.owner, token_for=self.signing_name)
        if "error" in answer:
            raise rebuild(answer["error"])
        return StandInToken(answer["stand_in"]) if "stand_in" in answer else None


def get_auth_token(original: Original, owner: Any, **kwargs: Any) -> Any:
    name = kwargs.get("signing_name") or ""
    value = os.environ.get("AWS_BEARER_TOKEN_" + name.upper().replace("-", "_"))
    if value not in (None, TOKEN_PLACEHOLDER):
        return original(owner, **kwargs)
    return LaterToken(owner, name if value else "")


def choose_signer(choose: Original, *args: Any, **kwargs: Any) -> Any:
    version = choose(*args, **kwargs)
    # Version 1 of the CLI presigns with an older algorithm unless it is told otherwise.
    version = {"s3": "s3v4", "s3-query": "s3v4-query"}.get(version, version)
    if isinstance(version, str) and (version.startswith(("v2", "v3")) or version.endswith("-post")):
        raise ServerRefusalError(
            f"the gateway makes no signature of the kind {version}, only SigV4."
        )
    return version


def sign(
    ask_gateway: Callable[..., dict[str, Any]],
    original: Original,
    signer: Any,
    name: str,
    request: Any,
    *args: Any,
    **kwargs: Any,
) -> Any:
    result = original(signer, name, request, *args, **kwargs)
    if "presign-url" in (*args, *kwargs.values()) and "X-Amz-Signature=" in request.url:
        headers = {key: str(value) for key, value in request.headers.items()}
        answer = ask_gateway(
            ask="presign",
            method=request.method,
            url=request.url,
            headers=headers,
            operation=name,
        )
        request.url = urlunsplit(urlsplit(request.url)._replace(query=answer["query"]))
    return result


def use_classic_transfers() -> None:
    """The other client, from the CRT, opens its own sockets. Version 1 has none."""
    try:
        factory = importlib.import_module("awscli.customizations.s3.factory").TransferManagerFactory
    except (ImportError, AttributeError):
        return
    factory._compute_transfer_client_type = lambda *_: "classic"


def install() -> None:
    around(session.Session, "get_credentials")(get_credentials)
    around(session.Session, "get_auth_token")(get_auth_token)
    around(signers.RequestSigner, "_choose_signer")(choose_signer)
    around(signers.RequestSigner, "sign")(functools.partial(sign, ask))
