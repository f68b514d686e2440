"""The class of an operation:

read     it changes nothing, and returns no credential or stored secret
secret   it returns a credential or a stored secret
write    all else

The name decides, unless access_exceptions.py does. tests/e2e/test_classes.py holds the result to
IAM's own access levels, and to what the models say that each operation returns.
"""

from __future__ import annotations

import re
from typing import Any

from . import access_exceptions as tables

NESTING = ("structure", "list", "map")
READ_VERB = re.compile(
    "(Admin|Batch)?(Calculate|Check|Count|Describe|Estimate|Filter|Get|Head|List|Lookup|Query|Scan"
    "|Search|Select|Simulate|Suggest|View)(?![a-z])"
)
SECRET_NOUN = re.compile(
    "(Batch)?Get.*(Credentials|Token|Password|SecretValue|AccessDetails|"
    "(Presigned|Embed|Login|Upload|StreamingSession)U(rl|RL))$"
)
CREDENTIAL = re.compile(
    "(password|secret(access)?(key)?|privatekey(base64)?|keymaterial|activationcode|apikey|seed"
    "|(access|auth|bearer|id|refresh|session)token)$",
    re.IGNORECASE,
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


def members_in(table: dict[str, str], service: str, name: str, model: dict[str, Any]) -> set[str]:
    """The table's paths that the operation's reply can have, as they are written in it."""
    paths, shapes = set(table.get(service, "").split()), model["shapes"]
    output = model["operations"][name].get("output")
    found, seen = set(), set()
    # The members to look into, each with its name in the model and in a reply, and its shape.
    waiting = [("", "", output["shape"])] if paths and output else []
    while waiting:
        parent, parent_in_reply, shape = holder = waiting.pop()
        if holder in seen:
            continue
        seen.add(holder)
        if element := shapes[shape].get("member") or shapes[shape].get("value"):
            waiting.append((parent, parent_in_reply, element["shape"]))
        for title, member in shapes[shape].get("members", {}).items():
            if title in paths:
                found.add(member.get("locationName", title))
            elif f"{parent}.{title}" in paths:
                found.add(f"{parent_in_reply}.{member.get('locationName', title)}")
            elif shapes[member["shape"]]["type"] in NESTING:
                waiting.append((title, member.get("locationName", title), member["shape"]))
    return found


def has_credential(shape: str | None, shapes: dict[str, Any], depth: int = 2) -> bool:
    """Deeper down, such a member only repeats a setting, and AWS leaves it empty."""
    return depth > 0 and any(
        (CREDENTIAL.search(title) and shapes[member["shape"]]["type"] in ("string", "blob"))
        or has_credential(member["shape"], shapes, depth - 1)
        for title, member in shapes.get(shape or "", {}).get("members", {}).items()
    )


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
        "gives_secret": access == "write"
        and (
            has_credential(output, shapes)
            or bool(members_in(tables.SECRET_MEMBERS, service, name, model))
        ),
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
