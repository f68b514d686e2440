"""Which words of a command line must stay out of the audit log, going by the CLI's own tables.

A value stays only if it is of a kind that identifies the target. Any other may hold a secret.
audit/redact.c hides more on top of this: whatever has the name or the look of a secret.
"""

from __future__ import annotations

import re
from typing import Any

from ..identifiers import is_identifier

FLAG = re.compile(r"(--[a-z0-9][-a-z0-9]*)(=|$)")
# Beside identifiers, these texts stay: filters, times, local paths, and words from a short list
# that the models do not give.
PLAIN_TEXT = re.compile(
    "(.*-)?(time|date|file|dir|type|class|format|engine|state|status|cidr|cidr-block|protocol|port"
    "|delimiter|path|acl|metric|namespace|attribute|ip|ip-address|subnet|family)(e?s)?"
    "|since|include|exclude|start-after|http-method"
)
FILTER = re.compile("(.*-)?filters|filter|filter-pattern")
PLAIN_TYPES = ("boolean", "integer", "long", "float", "double", "timestamp")
# A URL can be a secret in itself, as a webhook's is, whichever flag takes it. A queue's is not.
WEB_ADDRESS = re.compile(r"(?i)https?://(?![^/]+/\d{12}/[-\w.]+$)")
FILE_VALUE = re.compile("(--[-a-z0-9]+=)?fileb?://")
# For a flag that is cut short or comes from an alias, whose full name the server does not see.
SUSPECT_NAME = re.compile("pass|secret|token|credential|key|auth|user-data|plaintext|string|pin")


def holds_sensitive(shape: Any, seen: set[str]) -> bool:
    if shape is None or shape.name in seen:
        return False
    if shape.metadata.get("sensitive"):
        return True
    if shape.type_name == "structure":
        parts = list(shape.members.values())
    elif shape.type_name == "map":
        parts = [shape.key, shape.value]
    elif shape.type_name == "list":
        parts = [shape.member]
    else:
        return False
    seen.add(shape.name)
    return any(holds_sensitive(part, seen) for part in parts)


def is_plain(argument: Any) -> bool:
    """Whether its value can only say what the command acts on, or choose among known ways."""
    name, shape = argument.cli_name.lstrip("-"), argument.argument_model
    while shape is not None and shape.type_name == "list":
        shape = shape.member
    # The CLI's own commands and flags have no shape.
    kind = argument.cli_type_name if shape is None else shape.type_name
    if kind in PLAIN_TYPES or argument.cli_type_name in PLAIN_TYPES or FILTER.fullmatch(name):
        return True
    has_choices = getattr(argument, "choices", None) or getattr(shape, "enum", None)
    is_known = has_choices or is_identifier(name) or PLAIN_TEXT.fullmatch(name)
    return kind in ("string", "list") and bool(is_known)


def is_secret(argument: Any, typed_flags: set[str]) -> bool:
    flag = argument.cli_name
    if argument.cli_type_name == "boolean":
        return False
    return (
        not is_plain(argument)
        or (flag not in typed_flags and bool(SUSPECT_NAME.search(flag)))
        or holds_sensitive(argument.argument_model, set())
    )


def secret_words(name: str, table: dict[str, Any], words: list[str], argv: list[str]) -> set[str]:
    if name == "configure set":
        return set() if words[:1] and words[0].endswith(("region", "output")) else set(words[1:])
    arguments = {argument.cli_name: argument for argument in table.values()}
    typed_flags = {word.partition("=")[0] for word in argv}
    secrets = set()
    hiding = awaits_secret = takes_one = False
    for word in words:
        flag = FLAG.match(word)
        if flag and awaits_secret and flag[1] not in arguments:
            secrets.add(word)  # a value that only looks like a flag
        if flag:
            # The CLI takes any unambiguous start of a flag. An unknown one may be a secret's typo.
            meant = [arguments[flag[1]]] if flag[1] in arguments else []
            meant = meant or [each for key, each in arguments.items() if key.startswith(flag[1])]
            hiding = not meant or any(is_secret(each, typed_flags) for each in meant)
            takes_one = len(meant) == 1 and not getattr(meant[0], "nargs", None)
        awaits_secret = bool(hiding and flag and meant and not flag[2])
        if WEB_ADDRESS.search(word):
            secrets.add(word)
        if hiding and (not flag or flag[2]):
            # The name of a file that holds the value is no secret.
            if not FILE_VALUE.match(word):
                secrets.add(word)
            # After the value come a transfer's paths. Elsewhere it may be the rest of a secret.
            hiding = not (takes_one and name.startswith("s3 "))
    return secrets


def positions(name: str, table: dict[str, Any], words: list[str], argv: list[str]) -> list[int]:
    """The indexes in `argv` to hide. `words` are those that the command `name` is parsing."""
    secrets = secret_words(name, table, words, argv)
    return [index for index, word in enumerate(argv) if index and word in secrets]
