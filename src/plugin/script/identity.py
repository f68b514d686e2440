"""Has boto3 choose its profile, region and files as `aws` does in the same script.

The user's profiles are in two files with stand-ins, as for every SDK. Whatever the script supplies
itself (keys, files or a home folder) wins, and never silently gives way to the user's identity.
"""

from __future__ import annotations

import inspect
import os
from typing import Any

import botocore
from botocore import configprovider, credentials

from .. import sealed
from ..run import Original, around
from .link import given, settings

# Two variables for one choice. The CLI prefers the first, and boto3 the second.
PROFILE_VARIABLES = ("AWS_PROFILE", "AWS_DEFAULT_PROFILE")
REGION_VARIABLES = ("AWS_REGION", "AWS_DEFAULT_REGION")
FILES = {"AWS_CONFIG_FILE": "config", "AWS_SHARED_CREDENTIALS_FILE": "credentials"}
FIRST_WITH_CONFIGURED_ENDPOINTS = (1, 31)


def is_changed(name: str) -> bool:
    """Whether the variable differs from what the server gave the script."""
    return os.environ.get(name) != given.get(name)


def chosen_by(variables: tuple[str, str]) -> str | None:
    """One that the script set wins over one of the server's. Otherwise the order is the CLI's."""
    in_order = sorted(variables, key=is_changed, reverse=True)
    return next((os.environ[name] for name in in_order if name in os.environ), None)


def provide(original: Original, provider: Any) -> Any:
    name = provider._name
    if name in PROFILE_VARIABLES:
        # With no profile named, `aws` has the keys in the server's variables.
        chosen = chosen_by(PROFILE_VARIABLES)
        return given["AWS_PROFILE"] if chosen is None and "users_profile" in settings else chosen
    if name in REGION_VARIABLES:
        return chosen_by(REGION_VARIABLES)
    if name in FILES and not (name in os.environ and is_changed(name)):
        has_own_home = "HOME" in os.environ and is_changed("HOME")
        return None if has_own_home else settings["folder"] + FILES[name]
    return original(provider)


def create_resolver(create: Original, session: Any, *args: Any, **kwargs: Any) -> Any:
    resolver = create(session, *args, **kwargs)
    has_our_config, has_our_keys = (
        str(session.get_config_variable(name)).startswith(settings["folder"])
        for name in ("config_file", "credentials_file")
    )
    if has_our_config and not has_our_keys:
        resolver.remove("config-file")
    if has_our_keys and not has_our_config:
        ours = resolver.get_provider("shared-credentials-file")
        resolver.remove(ours.METHOD)
        resolver.insert_after("config-file", ours)
    return resolver


def get_auth_token(original: Original, owner: Any, **kwargs: Any) -> Any:
    """A profile's stand-in also stands for the bearer token of its sign-in."""
    if kwargs.get("signing_name"):
        return original(owner, **kwargs)
    key_id = str(owner.get_scoped_config().get("aws_access_key_id"))
    is_ours = key_id.startswith(sealed.STAND_IN_PREFIX)
    return sealed.StandInToken(key_id) if is_ours else original(owner, **kwargs)


def require_endpoint(create_client: Original, owner: Any, *args: Any, **kwargs: Any) -> Any:
    """An old botocore would pass over a configured endpoint, and go to AWS itself."""
    arguments = inspect.signature(create_client).bind(owner, *args, **kwargs).arguments
    variables = [name for name in os.environ if name.startswith("AWS_ENDPOINT_URL")]
    is_configured = any(map(os.environ.get, variables)) or any(
        map(owner.get_scoped_config().get, ("endpoint_url", "services"))
    )
    if is_configured and not arguments.get("endpoint_url"):
        raise RuntimeError(
            f"aws-mcp: botocore {botocore.__version__} is too old to heed the endpoint that is "
            "configured. Pass endpoint_url, or use boto3 1.28 or later."
        )
    return create_client(owner, *args, **kwargs)


def install(session: Any) -> None:
    """`session` is botocore.session, which is still being imported."""
    around(configprovider.EnvironmentProvider, "provide")(provide)
    around(credentials, "create_credential_resolver")(create_resolver)
    if hasattr(session.Session, "get_auth_token"):
        around(session.Session, "get_auth_token")(get_auth_token)
    if tuple(map(int, botocore.__version__.split(".")[:2])) < FIRST_WITH_CONFIGURED_ENDPOINTS:
        around(session.Session, "create_client")(require_endpoint)
