"""Chooses the profile, region and credentials of boto3 in a script.

The user's profiles come from the gateway, as one more provider in botocore's own chain. So whatever
the script supplies itself (keys, files or a provider) wins, as it would in a terminal, and never
silently gives way to the user's identity.
"""

from __future__ import annotations

import inspect
import os
from typing import Any

import botocore
from botocore import configprovider, credentials

from .. import sealed
from ..run import Original, around
from .link import permits, settings, unavailable

# Two variables for one choice. The CLI prefers the first, and boto3 the second.
PROFILE_VARIABLES = ("AWS_PROFILE", "AWS_DEFAULT_PROFILE")
REGION_VARIABLES = ("AWS_REGION", "AWS_DEFAULT_REGION")
# The sealed config says whose a profile is, and these would take that for a way to its keys.
MISLED_PROVIDERS = ("assume-role", "sso")
NEED_NO_CONFIG = ("env", "shared-credentials-file", "container-role", "iam-role")
FIRST_PROVIDER_OF_THE_MACHINE = "ec2-credentials-file"
FIRST_WITH_CONFIGURED_ENDPOINTS = (1, 31)
# The credentials file of a session for which the script has named none.
NO_FILE = os.path.join(os.devnull, "credentials")


def first_values() -> dict[str, str]:
    return dict(entry.split("=", 1) for entry in settings()["first_values"])


def is_changed(name: str) -> bool:
    """Whether the variable differs from what the server gave the script."""
    return os.environ.get(name) != first_values().get(name)


def chosen_by(variables: tuple[str, str]) -> str | None:
    """One that the script set wins over one of the server's. Otherwise the order is the CLI's."""
    in_order = sorted(variables, key=is_changed, reverse=True)
    return next((os.environ[name] for name in in_order if name in os.environ), None)


def current_profile() -> str:
    return chosen_by(PROFILE_VARIABLES) or "default"


def provide(original: Original, provider: Any) -> Any:
    for variables in (PROFILE_VARIABLES, REGION_VARIABLES):
        if provider._name in variables:
            return chosen_by(variables)
    return original(provider)


def has_own_home() -> bool:
    return "HOME" in os.environ and is_changed("HOME")


def use_sealed_config() -> None:
    """By its defaults, since an `aws` that the script starts would inherit a variable."""
    defaults = configprovider.BOTOCORE_DEFAUT_SESSION_VARIABLES
    if not has_own_home():
        config = settings().get("config", os.devnull)
        defaults["config_file"] = (None, "AWS_CONFIG_FILE", config, None)
        defaults["credentials_file"] = (None, "AWS_SHARED_CREDENTIALS_FILE", NO_FILE, None)
    # The CLI has these already, so passing them on changes nothing for it.
    for entry in settings().get("variables", []):
        os.environ.setdefault(*entry.split("=", 1))


def fail_on_use(problem: str) -> Any:
    """A client that only talks to a stub is still to work."""

    def refresh() -> Any:
        raise unavailable(problem)

    return credentials.DeferredRefreshableCredentials(refresh, GatewayProvider.METHOD)


class GatewayProvider(credentials.CredentialProvider):  # type: ignore[misc]
    """Gives stand-ins for the user's profile."""

    METHOD = "aws-mcp"

    def __init__(self, owner: Any) -> None:
        self.owner = owner

    def load(self) -> Any:
        if settings()["has_network"] and any(name in os.environ for name in sealed.OTHER_SOURCES):
            return None
        problem = settings()["problem"]
        keys = fail_on_use(problem) if problem else sealed.load_credentials(permits.get, self.owner)
        # A script's own config file hides the user's, and with it the identities that that defines.
        is_own = self.owner.get_config_variable("config_file") != settings().get("config")
        if keys is not None and is_own and not problem and keys.method not in NEED_NO_CONFIG:
            return None
        if keys is not None:
            keys.aws_mcp_profile = sealed.profile_of(self.owner)
        return keys


def create_resolver(create: Original, session: Any, *args: Any, **kwargs: Any) -> Any:
    resolver = create(session, *args, **kwargs)
    if session.get_config_variable("config_file") == settings().get("config"):
        for provider in resolver.providers:
            if provider.METHOD in MISLED_PROVIDERS:
                provider.load = lambda: None
    if session.get_config_variable("credentials_file") == NO_FILE and not has_own_home():
        resolver.insert_before(FIRST_PROVIDER_OF_THE_MACHINE, GatewayProvider(session))
    return resolver


def get_scoped_config(original: Original, owner: Any) -> Any:
    """With no sealed config, every named profile would seem to be missing."""
    return original(owner) if owner.profile in owner.available_profiles else {}


def require_endpoint(create_client: Original, owner: Any, *args: Any, **kwargs: Any) -> Any:
    """An old botocore would pass over a configured endpoint, and go to AWS itself."""
    given = inspect.signature(create_client).bind(owner, *args, **kwargs).arguments
    variables = [name for name in os.environ if name.startswith("AWS_ENDPOINT_URL")]
    is_configured = any(map(os.environ.get, variables)) or any(
        map(owner.get_scoped_config().get, ("endpoint_url", "services"))
    )
    if is_configured and not given.get("endpoint_url"):
        raise unavailable(
            f"botocore {botocore.__version__} is too old to heed the endpoint that is configured. "
            "Pass endpoint_url, or use boto3 1.28 or later."
        )
    return create_client(owner, *args, **kwargs)


def install(session: Any) -> None:
    """`session` is botocore.session, which is still being imported."""
    use_sealed_config()
    around(configprovider.EnvironmentProvider, "provide")(provide)
    around(credentials, "create_credential_resolver")(create_resolver)
    if settings()["problem"]:
        around(session.Session, "get_scoped_config")(get_scoped_config)
    if tuple(map(int, botocore.__version__.split(".")[:2])) < FIRST_WITH_CONFIGURED_ENDPOINTS:
        around(session.Session, "create_client")(require_endpoint)
