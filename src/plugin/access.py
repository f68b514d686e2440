"""The class of an operation:

read     it changes nothing, and returns no credential or stored secret
secret   it returns a credential or a stored secret
write    all else

The name decides, unless access_exceptions.py does. tests/e2e/test_classes.py holds the result to
IAM's own access levels, and to what the models say that each operation returns.
"""

from __future__ import annotations

import re
from typing import Any, Iterable

from .access_exceptions import READS, SECRET_IF, SECRETS, WRITES

READ_VERB = re.compile(
    "(Admin|Batch)?(Calculate|Check|Count|Describe|Estimate|Filter|Get|Head|List|Lookup|Query|Scan"
    "|Search|Select|Simulate|Suggest|View)(?![a-z])"
)
SECRET_NOUN = re.compile(
    "(Batch)?Get.*(Credentials|Token|Password|SecretValue|AccessDetails|"
    "(Presigned|Embed|Login|Upload|StreamingSession)U(rl|RL))$"
)


def lists(table: dict[str, str], service: str, name: str) -> bool:
    return name in table.get(service, "").split()


def of_name(service: str, name: str) -> str:
    for table, access in ((WRITES, "write"), (SECRETS, "secret"), (READS, "read")):
        if lists(table, service, name):
            return access
    if SECRET_NOUN.match(name):
        return "secret"
    return "read" if READ_VERB.match(name) else "write"


def of_call(service: str, name: str, parameters: dict[str, Any]) -> str:
    is_secret = parameters.get(SECRET_IF.get((service, name), ""))
    return "secret" if is_secret else of_name(service, name)


def facts_of(service: str, name: str, outputs: Iterable[str]) -> dict[str, Any]:
    """For the gateway's table. `outputs` are the members of the operation's reply."""
    facts: dict[str, Any] = {"access": of_name(service, name)}
    if (service, name) in SECRET_IF:
        facts["secret_if"] = SECRET_IF[service, name]
    if service in ("sts", "s3") and "Credentials" in outputs:
        facts["issues_keys"] = True
    return facts
