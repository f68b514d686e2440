"""Which words of a command line must stay out of the audit log, going by the CLI's own tables.

audit/redact.c hides more on top of this: whatever has the name or the look of a secret.
"""

from __future__ import annotations

import re
from typing import Any

FLAG = re.compile(r"(--[a-z0-9][-a-z0-9]*)(=|$)")
# They can hold a secret under any key, and the models do not always say so.
OPAQUE_FLAGS = {
    "--cli-input-json",
    "--cli-input-yaml",
    "--container-definitions",
    "--environment",
    "--environment-variables",
    "--environment-variables-override",
    "--option-settings",
    "--overrides",
    "--parameter-overrides",
    "--parameters",
}
# One-time codes and proofs of identity, which the models, or older ones, leave unmarked.
UNMARKED_FLAGS = {
    "--assertion",
    "--auth-code",
    "--code",
    "--confirmation-code",
    "--device-code",
    "--logins",
    "--session",
}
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


def is_secret(argument: Any, words: list[str], typed_flags: set[str]) -> bool:
    flag = argument.cli_name
    if argument.cli_type_name == "boolean":
        return False
    if flag == "--value":
        # EC2's takes the value of any --attribute, of which one is secret.
        return "--attribute" not in words or "userdata" in map(str.lower, words)
    return (
        flag in OPAQUE_FLAGS
        or (flag in UNMARKED_FLAGS and argument.cli_type_name in ("string", "map"))
        or (flag not in typed_flags and bool(SUSPECT_NAME.search(flag)))
        or holds_sensitive(argument.argument_model, set())
    )


def secret_words(name: str, table: dict[str, Any], words: list[str], argv: list[str]) -> set[str]:
    if name == "configure set":
        return set() if words[:1] and words[0].endswith(("region", "output")) else set(words[1:])
    arguments = {argument.cli_name: argument for argument in table.values()}
    typed_flags = {word.partition("=")[0] for word in argv}
    secrets = set()
    hiding = awaits_secret = False
    for word in words:
        flag = FLAG.match(word)
        if flag and awaits_secret and flag[1] not in arguments:
            secrets.add(word)  # a value that only looks like a flag
        if flag:
            # The CLI takes any unambiguous start of a flag. An unknown one may be a secret's typo.
            meant = [arguments[flag[1]]] if flag[1] in arguments else []
            meant = meant or [each for key, each in arguments.items() if key.startswith(flag[1])]
            hiding = not meant or any(is_secret(each, words, typed_flags) for each in meant)
        awaits_secret = bool(hiding and flag and meant and not flag[2])
        if hiding and (not flag or flag[2]):
            secrets.add(word)
    return secrets


def positions(name: str, table: dict[str, Any], words: list[str], argv: list[str]) -> list[int]:
    """The indexes in `argv` to hide. `words` are those that the command `name` is parsing."""
    secrets = secret_words(name, table, words, argv)
    return [index for index, word in enumerate(argv) if index and word in secrets]
