"""Answers the server's questions from the CLI's own tables, as JSON on stdout.

describe [WORD...]       a command, or a group of commands
flag WORD... NAME        one flag of a command, in full
usage WORD...            the flags of the command that a command line starts with
version, index           the CLI's version; a line for each command, for the search index
regions, region CODE     what the CLI's data says about regions
unmatched PATTERN...     those of the patterns for SERVICE:OPERATION that match no operation

An unknown name gives {"unknown": NAME, "path": [the words before it], "choices": [...]}.
Descriptions are passed on as the CLI has them: HTML or reStructuredText.
"""

from __future__ import annotations

import contextlib
import fnmatch
import gc
import json
import os
import re
import sys
from typing import Any, Dict

import awscli

from .. import access

Json = Dict[str, Any]
EXAMPLES = os.path.join(os.path.dirname(awscli.__file__), "examples")
SUMMARY_CHARS = 400
INDEXED_CHARS = 1200
INDEXED_NAMES = 100
INDEXED_CHOICES = 12
SERVICE_TITLES = ("serviceFullName", "serviceAbbreviation", "serviceId")


class UnknownNameError(Exception):
    pass


def is_listed(thing: Any) -> bool:
    return not getattr(thing, "_UNDOCUMENTED", False)


def subcommands(command: Any) -> Json:
    table = getattr(command, "subcommand_table", None)
    if table is None and hasattr(command, "_get_command_table"):
        table = command._get_command_table()
    return {name: each for name, each in (table or {}).items() if name != "help"}


def find(driver: Any, path: list[str]) -> Any:
    command = driver
    for depth, word in enumerate(path):
        table = subcommands(command)
        if word not in table:
            choices = sorted(name for name in table if is_listed(table[name]))
            raise UnknownNameError({"unknown": word, "path": path[:depth], "choices": choices})
        command = table[word]
    return command


def read_example(*path: str) -> str:
    with contextlib.suppress(OSError), open(os.path.join(EXAMPLES, *path), "rb") as file:
        return file.read().decode(errors="replace")
    return ""


def documentation(command: Any) -> str:
    command = command._resolve() if hasattr(command, "_resolve") else command
    text = getattr(command, "DESCRIPTION", None)
    if isinstance(text, str):
        return text
    if text is not None:
        with contextlib.suppress(OSError):
            return str(command.create_help_command().description)
    model = getattr(command, "_operation_model", None) or getattr(command, "service_model", None)
    return str(getattr(model, "documentation", None) or "")


def examples(command: Any, path: list[str]) -> str:
    inline = getattr(command, "EXAMPLES", "")
    return read_example(*path[:-1], path[-1] + ".rst") or (
        inline if isinstance(inline, str) else ""
    )


def type_of(shape: Any) -> str:
    if shape.type_name == "list":
        return f"list of {type_of(shape.member)}"
    return "JSON" if getattr(shape, "is_document_type", False) else str(shape.type_name)


def choices_of(shape: Any) -> list[str]:
    if shape is not None and shape.type_name == "list":
        return choices_of(shape.member)
    return list(getattr(shape, "enum", None) or [])


def describe_flag(name: str, argument: Any) -> Json:
    shape = getattr(argument, "argument_model", None)
    kind = type_of(shape) if shape is not None else argument.cli_type_name
    if getattr(argument, "_action", None) in ("store_true", "store_false"):
        kind = "boolean"
    elif shape is None and getattr(argument, "nargs", None) in ("+", "*"):
        kind = f"list of {kind}"
    inner = shape.member if shape is not None and shape.type_name == "list" else shape
    positional = getattr(argument, "positional_arg", False) or argument.cli_name[0] != "-"
    required = positional or argument.required or getattr(argument, "_DOCUMENT_AS_REQUIRED", False)
    return {
        "name": name if positional else argument.cli_name,
        "type": kind,
        "required": bool(required),
        "choices": [str(each) for each in getattr(argument, "choices", None) or choices_of(shape)],
        "keys": list(getattr(inner, "members", ())),
        "doc": argument.documentation or "",
        "hidden": not is_listed(argument),
    }


def flags_of(command: Any) -> Json:
    subcommands(command)  # some flags are added then, such as --delete to `s3 sync`
    return dict(getattr(command, "arg_table", None) or {})


def access_of(command: Any) -> str | None:
    """Its class, if it is one operation. That of a read stays so unless a flag asks for a secret."""
    operation = getattr(command, "_operation_model", None)
    return operation and access.of_call(operation, {})


def describe(driver: Any, path: list[str]) -> Json:
    command = find(driver, path)
    table = {name: each for name, each in subcommands(command).items() if is_listed(each)}
    operation = getattr(command, "_operation_model", None)
    output = operation.output_shape if operation and "wait" not in path[1:-1] else None
    return {
        "path": path,
        "access": access_of(command),
        "doc": documentation(command) if path else "",
        "usage": str(getattr(command, "USAGE", "")),
        # At the top, summaries would mean loading every model.
        "commands": [
            {"name": name, "doc": documentation(table[name])[:SUMMARY_CHARS] if path else ""}
            for name in sorted(table)
        ],
        "flags": [describe_flag(name, each) for name, each in flags_of(command).items()],
        "global_flags": [each.cli_name for each in driver._get_argument_table().values()],
        "outputs": list(output.members) if output else [],
        "examples": examples(command, path) if path else "",
    }


def usage(driver: Any, words: list[str]) -> Json:
    depth = 1
    while depth < len(words) and subcommands(find(driver, words[:depth])):
        depth += 1
    table = {**driver._get_argument_table(), **flags_of(find(driver, words[:depth]))}
    return {"path": words[:depth], "flags": [each.cli_name for each in table.values()]}


def skeleton(shape: Any, within: tuple[str, ...] = ()) -> Any:
    if shape.name in within:
        return "..."
    within = (*within, shape.name)
    if shape.type_name == "structure":
        return {name: skeleton(member, within) for name, member in shape.members.items()}
    if shape.type_name == "list":
        return [skeleton(shape.member, within)]
    if shape.type_name == "map":
        return {skeleton(shape.key, within): skeleton(shape.value, within)}
    return "|".join(choices_of(shape)) or shape.type_name


def shorthand(argument: Any, path: list[str]) -> str:
    from awscli.argprocess import ParamShorthandDocGen

    generator = ParamShorthandDocGen()
    if not generator.supports_shorthand(argument.argument_model):
        return ""
    return str(generator.generate_shorthand_example(argument, path[0], path[-1]) or "")


def flag(driver: Any, words: list[str]) -> Json:
    *path, name = words
    table = {**driver._get_argument_table(), **flags_of(find(driver, path))}
    if name not in table:
        choices = [describe_flag(*entry)["name"] for entry in table.items()]
        raise UnknownNameError({"unknown": "--" + name, "path": path, "choices": choices})
    details = {"path": path, **describe_flag(name, table[name])}
    shape = getattr(table[name], "argument_model", None)
    if shape is not None and shape.type_name in awscli.COMPLEX_TYPES:
        inner = shape.member if shape.type_name == "list" else shape
        details["json"] = skeleton(shape)
        details["shorthand"] = shorthand(table[name], path)
        details["fields"] = [
            {"name": key, "doc": member.documentation, "required": key in inner.required_members}
            for key, member in getattr(inner, "members", {}).items()
        ]
    return details


def member_names(shapes: Json, reference: Json | None, depth: int) -> list[str]:
    """The names within a shape and the choices of its enums, down to `depth`, outermost first.

    It reads the model's plain data: making botocore's objects for every shape is slow.
    """
    names: dict[str, None] = {}
    level = [reference] if reference else []
    for _ in range(depth + 1):
        members = []
        for each in level:
            shape = shapes[each["shape"]]
            shape = shapes[shape["member"]["shape"]] if "member" in shape else shape
            choices = shape.get("enum", ())
            names.update(dict.fromkeys(choices if len(choices) <= INDEXED_CHOICES else ()))
            names.update(dict.fromkeys(shape.get("members", ())))
            members += shape.get("members", {}).values()
        level = members if len(names) < INDEXED_NAMES else []
    return list(names)[:INDEXED_NAMES]


def index_row(command: Any, path: list[str], titles: list[str]) -> list[Any]:
    """In the order of `enum column` in search/index_file.c."""
    operation = getattr(command, "_operation_model", None)
    if operation:
        shapes = operation.service_model._service_description["shapes"]
        model = operation._operation_model
        flags = list(shapes[model["input"]["shape"]]["members"]) if "input" in model else []
        inputs = member_names(shapes, model.get("input"), 2)
        outputs = member_names(shapes, model.get("output"), 2)
    else:
        flags = inputs = list(flags_of(command))
        outputs = []
    uses = re.findall(r"^\*\*(?:Example \d+: )?(.*)\*\*", examples(command, path), re.M)
    text = documentation(command)
    row = [" ".join(path), titles, text[:INDEXED_CHARS], uses, flags, len(text)]
    return [*row, access_of(command), inputs, outputs]


def index_rows(command: Any, path: list[str], titles: list[str]) -> None:
    table = {} if getattr(command, "_operation_model", None) else subcommands(command)
    for name, each in table.items():
        if is_listed(each):
            index_rows(each, [*path, name], titles)
    if not table:
        print(json.dumps(index_row(command, path, titles)))


def index(driver: Any, _words: list[str]) -> Json:
    table = driver._get_command_table()
    gc.disable()
    cache = getattr(driver.session.get_component("data_loader"), "_cache", {})
    # Each command takes a copy of the environment, and none of them will run.
    os.environ.clear()
    for name in sorted(subcommands(driver)):
        # Dropped as they are done: all the models together would take a gigabyte.
        command = table.pop(name)
        model = getattr(command, "service_model", None)
        metadata = model.metadata if model else {}
        index_rows(command, [name], [metadata[key] for key in SERVICE_TITLES if key in metadata])
        for key in [key for key in cache if key[0].startswith("load_")]:
            del cache[key]
        # Hooks keep some commands alive, and each command keeps its model.
        for each in (model, getattr(model, "_shape_resolver", None), command):
            getattr(each, "__dict__", {}).clear()
        gc.collect(0)
    return {"complete": True}


def version(_driver: Any, _words: list[str]) -> Json:
    return {"version": awscli.__version__, "examples": os.path.isdir(os.path.join(EXAMPLES, "ec2"))}


def regions(driver: Any, _words: list[str]) -> Json:
    return {
        code: {"description": region.get("description", code), "partition": partition["partition"]}
        for partition in driver.session.get_data("endpoints")["partitions"]
        for code, region in partition["regions"].items()
    }


def region(driver: Any, words: list[str]) -> Json:
    for partition in driver.session.get_data("endpoints")["partitions"]:
        if words[0] in partition["regions"]:
            services = [
                {
                    "id": name,
                    "name": name.upper() if len(name) <= 3 else name.replace("-", " ").title(),
                }
                for name, service in partition["services"].items()
                if words[0] in service["endpoints"] or "partitionEndpoint" in service
            ]
            return {**regions(driver, [])[words[0]], "services": services}
    return {"unknown": words[0], "path": [], "choices": list(regions(driver, []))}


def unmatched(driver: Any, words: list[str]) -> Json:
    def matches(pattern: str) -> bool:
        services, _, names = pattern.partition(":")
        return any(
            fnmatch.filter(driver.session.get_service_data(service)["operations"], names)
            for service in fnmatch.filter(driver.session.get_available_services(), services)
        )

    return {"patterns": [pattern for pattern in words if not matches(pattern)]}


def answer(driver: Any, words: list[str]) -> None:
    questions = (describe, flag, usage, index, version, regions, region, unmatched)
    try:
        result = {each.__name__: each for each in questions}[words[0]](driver, words[1:])
    except UnknownNameError as unknown:
        result = unknown.args[0]
    sys.stdout.write(json.dumps(result) + "\n")
