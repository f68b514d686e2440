"""Remembers results that cannot change while one CLI is installed.

These reach into the CLI's internals, so each is skipped when what it replaces is not there.
"""

from __future__ import annotations

import contextlib
import functools
import importlib
import os
from typing import Any, Callable, Iterator, NamedTuple

import awscrt.io
from awscli import clidriver
from botocore import client, hooks, loaders

MODEL_KINDS = ("service-2", "endpoint-rule-set-1", "paginators-1", "waiters-2")
# Commands whose work is done by a service of another name.
BACKING_SERVICES = {"s3": "s3", "ddb": "dynamodb"}
LAZY_MODULES = (
    "concurrent.futures.thread",
    "encodings.idna",
    "_strptime",
    "awscli.customizations.s3.s3",
    f"{__package__}.transfers",
    f"{__package__}.catalog",
)


class ModelFiles:
    """The CLI's JSON files, parsed once and shared by every session."""

    def __init__(self, load: Callable[[Any, str], Any]) -> None:
        self.load = load
        self.parsed: dict[str, Any] = {}
        self.sizes: dict[str, int] = {}
        self.pinned: set[str] = set()
        self.used: set[str] = set()

    def get(self, loader: Any, path: str) -> Any:
        if path not in self.parsed:
            self.parsed[path] = self.load(loader, path)
            with contextlib.suppress(OSError):
                self.sizes[path] = os.path.getsize(path + ".json")
        self.used.add(path)
        return self.parsed[path]

    @contextlib.contextmanager
    def recording(self) -> Iterator[set[str]]:
        self.used = set()
        try:
            yield self.used
        finally:
            self.used = set()

    def pin(self) -> None:
        """What is loaded now is never dropped, and does not count."""
        self.pinned = set(self.parsed)

    def size(self) -> int:
        return sum(size for path, size in self.sizes.items() if path not in self.pinned)

    def keep_only(self, paths: set[str]) -> None:
        for path in set(self.parsed) - paths - self.pinned:
            del self.parsed[path]
            self.sizes.pop(path, None)


def remember(owner: Any, name: str, key: Callable[..., Any], copy: Callable[[Any], Any]) -> None:
    original = getattr(owner, name, None)
    if original is None:
        return
    results: dict[Any, Any] = {}

    @functools.wraps(original)
    def remembering(*args: Any, **kwargs: Any) -> Any:
        known = key(*args, **kwargs)
        if known is None:
            return original(*args, **kwargs)
        if known not in results:
            results[known] = original(*args, **kwargs)
        return copy(results[known])

    setattr(owner, name, remembering)


def by_search_paths(loader: Any, *args: Any, **kwargs: Any) -> Any:
    return (tuple(loader.search_paths), args, tuple(kwargs.items()))


def by_code(function: Any) -> Any:
    return getattr(function, "__code__", None)


def same(value: Any) -> Any:
    return value


def install() -> ModelFiles:
    files = ModelFiles(loaders.JSONFileLoader.load_file)
    loaders.JSONFileLoader.load_file = lambda loader, path: files.get(loader, path)
    # Older CLIs restart this logger in every command, and would wait for a thread that a worker
    # lacks. It logs only under --debug, which starts cold.
    awscrt.io.init_logging = lambda *_, **__: None
    remember(loaders.Loader, "list_available_services", by_search_paths, list)
    remember(loaders.Loader, "list_api_versions", by_search_paths, list)
    remember(hooks, "accepts_kwargs", by_code, same)
    for name in ("_get_distribution", "get_distribution_source"):
        remember(clidriver, name, tuple, same)
    return files


def import_lazy_modules() -> None:
    for name in LAZY_MODULES:
        with contextlib.suppress(ImportError, AttributeError):
            importlib.import_module(name)


class ClientParts(NamedTuple):
    """What making a client works out by going through every operation of its service."""

    service: str
    methods: dict[str, Any]
    discovers_endpoints: bool


def use_client_parts(parts: ClientParts) -> None:
    creator = client.ClientCreator
    create, register = creator._create_methods, creator._register_endpoint_discovery

    def create_methods(self: Any, model: Any) -> Any:
        return dict(parts.methods) if model.service_name == parts.service else create(self, model)

    def register_discovery(self: Any, made: Any, *args: Any) -> None:
        if parts.discovers_endpoints or made.meta.service_model.service_name != parts.service:
            register(self, made, *args)

    creator._create_methods = create_methods
    creator._register_endpoint_discovery = register_discovery


def load_service(driver: Any, name: str) -> ClientParts | None:
    command = driver._get_command_table()[name]
    service = BACKING_SERVICES.get(name)
    if isinstance(command, clidriver.ServiceCommand):
        command._get_command_table()
        service = command.service_model.service_name
    loader = driver.session.get_component("data_loader")
    for kind in MODEL_KINDS if service else ():
        with contextlib.suppress(Exception):
            loader.load_service_model(service, kind)
    with contextlib.suppress(Exception):
        creator = object.__new__(client.ClientCreator)
        creator._event_emitter = None
        model = driver.session.get_service_model(service)
        if hasattr(creator, "_register_endpoint_discovery"):
            discovers = model.endpoint_discovery_operation is not None
            return ClientParts(model.service_name, creator._create_methods(model), discovers)
    return None
