"""Which parameters only identify a resource, and so may be kept in a record. The words are
model-labelled.
"""

from __future__ import annotations

import re
from typing import Any

from botocore import xform_name

# The last word of a parameter's name, as its flag spells it.
LAST_WORDS = (
    "name|id|identifier|arn|uuid|bucket|prefix|region|zone|account|owner|cluster|service|task"
    "|instance|group|resource|role|rule|domain|repository|database|table|stream|alias|qualifier"
    "|version|definition-family|task-definition|queue|queue-url|(tag|object|s3)-key"
)
IDENTIFIER = re.compile(f"(.*-)?({LAST_WORDS})(e?s|-list)?|key|copy-source|target")
# Whoever knows one of these has a part of a credential.
SECRET_IDENTIFIER = re.compile("(.*-)?external-id")
MAX_DEPTH = 3
MAX_TEXT = 2048
# A report has to fit into one line of the channel, of 2 MiB.
MAX_BYTES = 1500000


def is_identifier(flag_name: str) -> bool:
    """`flag_name` is as in instance-ids."""
    return bool(IDENTIFIER.fullmatch(flag_name)) and not SECRET_IDENTIFIER.fullmatch(flag_name)


def outline(name: str, value: Any, shape: Any, depth: int) -> Any:
    """With validation off, a value may have any form."""
    if shape.type_name == "list" and isinstance(value, (list, tuple)):
        return [outline(name, each, shape.member, depth) for each in value]
    if shape.type_name == "structure" and isinstance(value, dict) and depth < MAX_DEPTH:
        return {
            key: outline(key, each, shape.members[key], depth + 1)
            for key, each in value.items()
            if key in shape.members
        }
    if name == "RequestItems" and isinstance(value, dict):  # its keys are DynamoDB's tables
        return dict.fromkeys(map(str, value), True)
    if not isinstance(value, str) or len(value) > MAX_TEXT:
        return value is not None and value is not False
    if name == "Statement":  # PartiQL's first word decides the action
        return re.sub(r"(?is)\s*(select|insert|update|delete)?.*", r"\1", value, count=1)
    return value if "enum" in shape.metadata or is_identifier(xform_name(name, "-")) else True


def identifiers_in(parameters: dict[str, Any], shape: Any) -> Any:
    """The parameters for model/arns.c. Of a value that is no identifier, only `true` is left."""
    found = outline("", parameters, shape, 0) if shape else {}
    return found if len(ascii(found)) < MAX_BYTES else None
