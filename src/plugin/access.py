"""The class of an operation:

read     it changes nothing, and returns no credential or stored secret
secret   it returns a credential or a stored secret
write    all else

The name decides, unless access_exceptions.py does. tests/e2e/test_classes.py holds the result to
IAM's own access levels, and to what the models say that each operation returns.
"""

from __future__ import annotations

import re
from typing import Any, Iterator

from .access_exceptions import (
    DESCRIBE_SECRETS,
    DOCUMENTS,
    HIDDEN,
    HIDDEN_IN_DOCUMENTS,
    READ_IF,
    READS,
    SECRETS,
    WRITES,
)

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
    if SECRET_NOUN.match(name) or lists(DESCRIBE_SECRETS, service, name):
        return "secret"
    return "read" if READ_VERB.match(name) else "write"


def of_call(service: str, name: str, parameters: dict[str, Any]) -> str:
    """For the log of an unsealed run. The gateway judges a sealed one by its request."""
    wants_values = any(map(parameters.get, ("WithDecryption", "includeValue", "includeValues")))
    if wants_values and lists(READ_IF["no_values"], service, name):
        return "secret"
    return (
        "read" if service == "ec2" and parameters.get("DryRun") is True else of_name(service, name)
    )


def members_under(
    shapes: dict[str, Any], name: str, parent: tuple[str, str], seen: set[Any]
) -> Iterator[tuple[tuple[str, str], tuple[str, str]]]:
    """Each member at any depth, after the one that holds it. Both have their name and wire name."""
    if (name, parent) in seen:
        return
    seen.add((name, parent))
    for key in ("member", "value"):
        if key in shapes[name]:
            yield from members_under(shapes, shapes[name][key]["shape"], parent, seen)
    for title, member in shapes[name].get("members", {}).items():
        names = (title, member.get("locationName", title))
        yield parent, names
        yield from members_under(shapes, member["shape"], names, seen)


def hidden_in(service: str, shapes: dict[str, Any], output: str) -> list[str]:
    """The paths from HIDDEN that a reply can have, as they are written in it."""
    paths, found = HIDDEN.get(service, "").split(), set()
    for parent, member in members_under(shapes, output, ("", ""), set()):
        if member[0] in paths:
            found.add(member[1])
        elif f"{parent[0]}.{member[0]}" in paths:
            found.add(f"{parent[1]}.{member[1]}")
        elif lists(DOCUMENTS, service, member[0]):
            found.update(HIDDEN_IN_DOCUMENTS.split())
    return sorted(found)


def facts_of(service: str, name: str, model: dict[str, Any]) -> dict[str, Any]:
    """For the gateway's table. Those that are false or empty are left out."""
    operation, shapes = model["operations"][name], model["shapes"]
    sent, output = (operation.get(key, {}).get("shape") for key in ("input", "output"))
    access = of_name(service, name)
    conditions = [key for key, table in READ_IF.items() if lists(table, service, name)]
    if (
        service == "ec2"
        and access != "read"
        and "DryRun" in shapes.get(sent, {}).get("members", ())
    ):
        conditions = ["dry_run"]
    describes = access == "read" or lists(DESCRIBE_SECRETS, service, name)
    may_hide = describes and output and (service in HIDDEN or service in DOCUMENTS)
    facts = {
        "access": access,
        "read_if": conditions and conditions[0],
        "hidden": may_hide and hidden_in(service, shapes, output),
        "issues_keys": service in ("sts", "s3")
        and "Credentials" in shapes.get(output, {}).get("members", ()),
        "is_unsigned": operation.get("authtype") == "none"
        or operation.get("auth") == ["smithy.api#noAuth"],
    }
    return {key: value for key, value in facts.items() if value}
