"""Compares an answer with a pattern: the part of a release's answer that programs rely on.

A pattern is JSON. An object needs each of its fields, and allows more. A list needs the same items
in the same order. Any other value must be equal. These forms are looser:

    "<string>", "<integer|null>"   any value of such a type
    {"$one_of": [a, b]}            one of these values
    {"$mentions": ["a", "b"]}      a text with each of these in it
    {"$includes": [p, q]}          a list with a match for each pattern, in any order
    {"$each": p}                   a list, not empty, in which every item matches
    {"$accepts": schema}           a JSON Schema that accepts all that this one does

Old recordings depend on these meanings, so add a form rather than change one.
"""

import json
import re
from collections.abc import Iterator
from typing import Any

from .client import Json

TYPE_NAMES = {
    type(None): "null",
    bool: "boolean",
    int: "integer",
    float: "number",
    str: "string",
    list: "array",
    dict: "object",
}
LOWER_BOUNDS = {"minimum", "minLength", "minItems"}
UPPER_BOUNDS = {"maximum", "maxLength", "maxItems"}
# The keywords of a schema that refuse no value.
ANNOTATIONS = {"$schema", "title", "description", "examples", "default", "deprecated"}


def show(value: Any) -> str:
    text = json.dumps(value)
    return text if len(text) <= 300 else f"{text[:300]}..."


def matches(pattern: Any, value: Any) -> bool:
    return not any(differences(pattern, value))


def differences(pattern: Any, value: Any, where: str = "") -> Iterator[str]:
    """Gives one sentence for each way in which the value breaks the pattern."""
    match pattern, value:
        case {"$accepts": schema}, dict():
            yield from narrowings(schema, value, where)
        case {"$one_of": choices}, _ if value in choices:
            pass
        case {"$mentions": parts}, str():
            for part in parts:
                if part not in value:
                    yield f"{where} does not mention {show(part)}: {show(value)}"
        case {"$includes": wanted}, list():
            for each in wanted:
                if not any(matches(each, item) for item in value):
                    yield f"{where} no longer includes {show(each)}"
        case {"$each": each}, [_, *_]:
            for index, item in enumerate(value):
                yield from differences(each, item, f"{where}/{index}")
        case dict(), dict() if not any(name.startswith("$") for name in pattern):
            for name, each in pattern.items():
                if name in value:
                    yield from differences(each, value[name], f"{where}/{name}")
                else:
                    yield f"{where}/{name} is gone"
        case list(), list() if len(pattern) == len(value):
            for index, (each, item) in enumerate(zip(pattern, value, strict=True)):
                yield from differences(each, item, f"{where}/{index}")
        case _ if not is_same_value(pattern, value):
            yield f"{where} was {show(pattern)}, and is {show(value)}"


def is_same_value(pattern: Any, value: Any) -> bool:
    if isinstance(pattern, str) and re.fullmatch(r"<[a-z|]+>", pattern):
        return TYPE_NAMES[type(value)] in pattern[1:-1].split("|")
    # To Python, True equals 1.
    return type(pattern) is type(value) and pattern == value


def narrowings(old: Json, new: Json, where: str) -> Iterator[str]:
    """Finds what the old schema accepted and the new one refuses, and changed defaults."""
    if "default" in old:
        yield from differences({"default": old["default"]}, new, where)
    for name, schema in old.get("properties", {}).items():
        if name in new.get("properties", {}):
            yield from narrowings(schema, new["properties"][name], f"{where}/{name}")
        else:
            yield f"{where}/{name} is gone"
    for name in new.get("required", []):
        if name not in old.get("required", []):
            yield f"{where}/{name} is now required"
    for keyword in sorted(new.keys() - ANNOTATIONS - {"properties", "required"}):
        if keyword not in old:
            yield f"{where} has a new restriction, {keyword}: {show(new[keyword])}"
        elif not is_as_wide(keyword, old[keyword], new[keyword]):
            yield f"{where}/{keyword} was {show(old[keyword])}, and is {show(new[keyword])}"


def is_as_wide(keyword: str, old: Any, new: Any) -> bool:
    if keyword in LOWER_BOUNDS:
        return bool(new <= old)
    if keyword in UPPER_BOUNDS:
        return bool(new >= old)
    if keyword in ("enum", "type"):
        old, new = (each if isinstance(each, list) else [each] for each in (old, new))
        return all(choice in new for choice in old)
    return bool(new == old)
