"""Runs many commands in one loaded CLI, as a worker does, and prints what they have left changed.

It runs in the CLI's own Python. Its arguments are the folder that holds the plugin as `aws_mcp`, and
the services to try. With no service it tries each one that the CLI customises.
"""

import contextlib
import copy
import importlib
import io
import os
import sys
import types
from collections.abc import Iterator
from typing import Any

from awscli import clidriver, handlers_registry

sys.path.insert(0, sys.argv[1])
loading = importlib.import_module("aws_mcp.warm.preload")
snapshot = importlib.import_module("aws_mcp.warm.snapshot")
channel = importlib.import_module("aws_mcp.channel")

PACKAGES = ("awscli", "botocore", "s3transfer")
NOWHERE = ("--endpoint-url", "http://127.0.0.1:9", "--region", "us-east-1")
WAYS = (("--generate-cli-skeleton", "output", "--output", "table"), ("--cli-input-json", "{}"))
TRANSFERS = ("ls", "cp /etc/hosts s3://b/k", "sync s3://b copy --delete", "presign s3://b/k")


def variables() -> Iterator[tuple[str, Any]]:
    """Those of the CLI's modules and classes, but for functions and Python's own."""
    for name, module in list(sys.modules.items()):
        if name.partition(".")[0] not in PACKAGES:
            continue
        scopes = {name: vars(module)}
        for key, value in vars(module).items():
            if isinstance(value, type) and value.__module__ == name:
                scopes[f"{name}.{key}"] = dict(vars(value))
        for prefix, scope in scopes.items():
            for key, value in scope.items():
                is_code = callable(value) or isinstance(value, types.ModuleType)
                if not is_code and not key.startswith(("__", "_abc_")):
                    yield f"{prefix}.{key}", value


def commands_of(preload: Any, name: str) -> Iterator[list[str]]:
    """Each operation that has a customisation of its own, and a sample of the others."""
    if name == "s3":
        yield from (["s3", *each.split()] for each in TRANSFERS)
        return
    table = preload.services[name].driver._get_command_table()[name].subcommand_table
    operations = [key for key in table if isinstance(table[key], clidriver.ServiceOperation)]
    events = tuple(handlers_registry.PLUGIN_REGISTRY)
    for index, operation in enumerate(operations):
        if index % 25 == 0 or any(each.endswith(f".{name}.{operation}") for each in events):
            yield from ([name, operation, *way] for way in WAYS)


def run(preload: Any, words: list[str]) -> None:
    sys.argv = ["aws", *words, *NOWHERE]
    with loading.isolated(), contextlib.redirect_stderr(io.TextIOWrapper(io.BytesIO())):
        os.environ["AWS_MAX_ATTEMPTS"] = "1"
        preload.runner(channel.Request("/", sys.argv, {}, 0, {}))()
    preload.restore()
    loading.run.begin(None, [], ())


def without_routes(file: Any) -> Any:
    """botocore takes the bucket out of an S3 operation's route before each use, if it is still there."""
    if not file or file.get("metadata", {}).get("serviceId") != "S3":
        return file
    return {**file, "operations": [{**each, "http": None} for each in file["operations"].values()]}


def main() -> None:
    preload = loading.Preload()
    customised = {
        event.split(".")[1] for event in handlers_registry.PLUGIN_REGISTRY if "." in event
    }
    for name in sys.argv[2:] or sorted(customised & preload.names):
        preload.learn(name)
        if name not in preload.services:
            continue
        before = dict(variables())
        watched = [
            (key, each, each.copy())
            for key, value in before.items()
            for each in snapshot.containers_below(value, [preload.files])
        ]
        files = {path: preload.files.parsed[path] for path in preload.services[name].files}
        copies = copy.deepcopy(files)
        for words in list(commands_of(preload, name)):
            run(preload, words)
        changed = {key for key, live, saved in watched if live != saved}
        changed |= {key for key, value in variables() if before.get(key, value) is not value}
        changed |= {
            path for path in files if without_routes(files[path]) != without_routes(copies[path])
        }
        print(*changed, sep="\n")


main()
