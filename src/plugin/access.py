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

from . import access_exceptions as tables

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
    for table, access in (
        (tables.WRITES, "write"),
        (tables.SECRETS, "secret"),
        (tables.READS, "read"),
    ):
        if lists(table, service, name):
            return access
    if SECRET_NOUN.match(name):
        return "secret"
    return "read" if READ_VERB.match(name) else "write"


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


def members_in(table: dict[str, str], service: str, name: str, model: dict[str, Any]) -> set[str]:
    """The table's paths that the operation's reply can have, as they are written in it."""
    paths, found = table.get(service, "").split(), set()
    output = model["operations"][name].get("output", {}).get("shape")
    members = members_under(model["shapes"], output, ("", ""), set()) if paths and output else ()
    for parent, member in members:
        if member[0] in paths:
            found.add(member[1])
        elif f"{parent[0]}.{member[0]}" in paths:
            found.add(f"{parent[1]}.{member[1]}")
    return found


def facts_of(service: str, name: str, model: dict[str, Any]) -> dict[str, Any]:
    """For the gateway's table. Those that are false or empty are left out."""
    operation, shapes = model["operations"][name], model["shapes"]
    sent, output = (operation.get(key, {}).get("shape") for key in ("input", "output"))
    access = of_name(service, name)
    condition = next(
        (key for key, table in tables.READ_IF.items() if lists(table, service, name)), None
    )
    hidden: set[str] = set()
    if access == "read":
        hidden = members_in(tables.SECRET_MEMBERS, service, name, model)
        access = "secret" if hidden and condition != "no_values" else access
        hidden |= members_in(tables.HIDDEN, service, name, model)
        if members_in(tables.DOCUMENTS, service, name, model):
            hidden.update(tables.HIDDEN_IN_DOCUMENTS.split())
    has_dry_run = service == "ec2" and "DryRun" in shapes.get(sent, {}).get("members", ())
    facts = {
        "access": access,
        "read_if": "dry_run" if has_dry_run and access != "read" else condition,
        "hidden": sorted(hidden),
        "issues_keys": service in ("sts", "s3")
        and "Credentials" in shapes.get(output, {}).get("members", ()),
        "is_unsigned": operation.get("authtype") == "none"
        or operation.get("auth") == ["smithy.api#noAuth"],
    }
    return {key: value for key, value in facts.items() if value}


def of_call(operation: Any, parameters: dict[str, Any]) -> str:
    """For help, and for the log of an unsealed run. The gateway judges a sealed one's request."""
    service = operation.service_model
    facts = facts_of(service.service_name, operation.name, service._service_description)
    wants_values = any(map(parameters.get, ("WithDecryption", "includeValue", "includeValues")))
    if facts.get("read_if") == "no_values" and wants_values:
        return "secret"
    is_dry_run = facts.get("read_if") == "dry_run" and parameters.get("DryRun") is True
    return "read" if is_dry_run else str(facts["access"])
