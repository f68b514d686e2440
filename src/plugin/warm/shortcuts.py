"""Remembers results that cannot change while one CLI is installed.

These reach into the CLI's internals, so each is skipped when what it replaces is not there.
"""

from __future__ import annotations

import contextlib
import copy
import functools
import importlib
import logging
import os
from typing import Any, Callable, Iterator, NamedTuple

import awscrt.io
from awscli import clidriver
from botocore import client, hooks, httpsession, loaders

from ..run import Original, around

MODEL_KINDS = ("service-2", "endpoint-rule-set-1", "paginators-1", "waiters-2")
# Commands whose work is done by a service of another name.
BACKING_SERVICES = {"s3": "s3", "ddb": "dynamodb"}
MODULES_OF_S3 = ("awscli.customizations.s3.s3", "aws_mcp.worker.transfers")
LAZY_MODULES = (
    "concurrent.futures.thread",
    "encodings.idna",
    "_strptime",
    "aws_mcp.catalog",
)


class NoRoom(BaseException):
    """A file would pass `max_size`. It is no Exception, so that nothing takes the file for missing."""


class ModelFiles:
    """The CLI's JSON files, parsed once and shared by every session."""

    def __init__(self, load: Callable[[Any, str], Any]) -> None:
        self.load = load
        self.parsed: dict[str, Any] = {}
        self.sizes: dict[str, int] = {}
        self.pinned: set[str] = set()
        self.used: set[str] = set()
        self.max_size: int | None = None

    def get(self, loader: Any, path: str) -> Any:
        if path not in self.parsed:
            size = 0
            with contextlib.suppress(OSError):
                size = os.path.getsize(path + ".json")
            if self.max_size is not None and self.size() + size > self.max_size:
                raise NoRoom
            self.parsed[path], self.sizes[path] = self.load(loader, path), size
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

    def tops(self, paths: set[str]) -> Iterator[Any]:
        """The upper levels of these files and of the pinned ones, by which a driver holds the rest."""
        for file in filter(None, map(self.parsed.get, paths | self.pinned)):
            yield file
            for part in file.values():
                yield part
                yield from part.values() if isinstance(part, dict) else ()

    def size(self) -> int:
        return sum(size for path, size in self.sizes.items() if path not in self.pinned)

    def keep_only(self, paths: set[str]) -> None:
        for path in set(self.parsed) - paths - self.pinned:
            del self.parsed[path]
            self.sizes.pop(path, None)


def remember(
    owner: Any, name: str, key: Callable[..., Any], duplicate: Callable[[Any], Any]
) -> None:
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
        return duplicate(results[known])

    setattr(owner, name, remembering)


def by_search_paths(loader: Any, *args: Any, **kwargs: Any) -> Any:
    return (tuple(loader.search_paths), by_arguments(*args, **kwargs))


def by_arguments(*args: Any, **kwargs: Any) -> Any:
    return (args, tuple(kwargs.items()))


def by_code(function: Any) -> Any:
    if isinstance(function, (type, functools.partial)):
        return None
    return getattr(function, "__code__", None) or getattr(function.__call__, "__code__", None)


def same(value: Any) -> Any:
    return value


def share_event_handlers() -> None:
    """Each client gets a copy of the tree of all handlers, and changes a few branches of it. Here a
    copy shares its nodes, and whoever changes one first copies those on the way to it."""
    tree = getattr(hooks, "PrefixTrie", None) or getattr(hooks, "_PrefixTrie", None)
    if not tree or vars(tree()) != {"_root": {"chunk": None, "children": {}, "values": None}}:
        return

    def shallow_copy(original: Any) -> Any:
        made = tree()
        made._root = original._root
        return made

    def own(node: dict[str, Any]) -> dict[str, Any]:
        return {**node, "children": dict(node["children"])}

    def change(
        method: Callable[..., Any], changed: Any, key: str, *args: Any, **kwargs: Any
    ) -> Any:
        changed._root = node = own(changed._root)
        for part in key.split("."):
            if part not in node["children"]:
                break
            node["children"][part] = node = own(node["children"][part])
        else:
            node["values"] = copy.copy(node["values"])
        return method(changed, key, *args, **kwargs)

    tree.__copy__ = shallow_copy
    around(tree, "append_item")(change)
    around(tree, "remove_item")(change)


def put_off_tls() -> None:
    """A command makes three TLS contexts, and needs none unless it goes past the gateway."""
    owner = httpsession.URLLib3Session
    if not all(hasattr(owner, name) for name in ("_get_ssl_context", "_get_connection_manager")):
        return

    @around(owner, "_get_ssl_context")
    def get_context(make: Callable[..., Any], session: Any) -> Any:
        return make(session) if hasattr(session, "_manager") else None

    @around(owner, "_get_connection_manager")
    def get_manager(get: Callable[..., Any], session: Any, *args: Any, **kwargs: Any) -> Any:
        settings = session._manager.connection_pool_kw
        settings["ssl_context"] = settings["ssl_context"] or session._get_ssl_context()
        return get(session, *args, **kwargs)


def skip_debug_records() -> None:
    """The CLI makes a record of each debug message, and only then drops it."""
    if hasattr(clidriver.CLIDriver, "_set_logging"):

        @around(clidriver.CLIDriver, "_set_logging")
        def set_logging(original: Original, driver: Any, debug: bool) -> None:
            if logging.root.manager.disable != (level := 0 if debug else logging.DEBUG):
                logging.disable(level)
            original(driver, debug)


def make_parser_ahead(driver: Any) -> None:
    """Only where the parser's version text does not depend on the command."""
    if hasattr(driver, "_cli_version") and hasattr(driver, "create_parser"):
        parser = driver.create_parser(driver._get_command_table())
        driver.create_parser = lambda _table: parser


def remember_what_a_driver_looks_up() -> None:
    remember(loaders.Loader, "list_available_services", by_search_paths, list)
    remember(loaders.Loader, "list_api_versions", by_search_paths, list)
    remember(hooks, "accepts_kwargs", by_code, same)


def install() -> ModelFiles:
    share_event_handlers()
    put_off_tls()
    skip_debug_records()
    use_client_parts()
    loaders.OrderedDict = None  # as the hook for JSON objects, it doubles the time and the memory
    files = ModelFiles(loaders.JSONFileLoader.load_file)
    loaders.JSONFileLoader.load_file = lambda loader, path: files.get(loader, path)
    # Older CLIs restart this logger in every command, and would wait for a thread that a worker
    # lacks. It logs only under --debug, which starts cold.
    awscrt.io.init_logging = lambda *_, **__: None
    remember_what_a_driver_looks_up()
    with contextlib.suppress(ImportError):
        user_agent = importlib.import_module("botocore.useragent")
        remember(user_agent, "sanitize_user_agent_string_component", by_arguments, same)
    for name in ("_get_distribution", "get_distribution_source"):
        remember(clidriver, name, tuple, same)
    return files


def import_lazy_modules() -> None:
    for name in LAZY_MODULES:
        with contextlib.suppress(ImportError, AttributeError):
            importlib.import_module(name)


class ClientParts(NamedTuple):
    """What making a client works out by going through every operation and rule of its service."""

    service: str
    methods: dict[str, Any]
    discovers_endpoints: bool
    rules: Any  # for its endpoints, as they are in the file
    rule_set: Any  # made from them


# Those of the service whose driver is running.
client_parts: list[ClientParts] = []


def use_client_parts() -> None:
    creator = client.ClientCreator
    try:
        from botocore import endpoint_provider  # the first releases of version 2 lack it

        creator._create_methods, creator._register_endpoint_discovery  # noqa: B018
    except (ImportError, AttributeError):
        return

    def parts_of(model: Any) -> ClientParts | None:
        return next((each for each in client_parts if each.service == model.service_name), None)

    @around(creator, "_create_methods")
    def create_methods(create: Original, self: Any, model: Any) -> Any:
        parts = parts_of(model)
        return dict(parts.methods) if parts else create(self, model)

    @around(creator, "_register_endpoint_discovery")
    def register_discovery(register: Original, self: Any, made: Any, *args: Any) -> None:
        parts = parts_of(made.meta.service_model)
        if not parts or parts.discovers_endpoints:
            register(self, made, *args)

    @around(endpoint_provider, "RuleSet")
    def make_rule_set(make: Original, **data: Any) -> Any:
        known = (each.rule_set for each in client_parts if each.rules is data["rules"])
        return next(known, None) or make(**data)


def import_customisations(driver: Any, service: str) -> None:
    """Those that a command of this service may need, where the CLI imports them only then."""
    registry = getattr(driver.session.get_component("event_emitter"), "_registry", {})
    for event, entries in registry.items():
        subject = (*event.split("."), "*")[1]
        if not event.startswith("doc-") and subject.split("_")[0] in ("*", service):
            for module, _ in entries:
                importlib.import_module(module)


def load_service(driver: Any, name: str) -> ClientParts | None:
    command = driver._get_command_table()[name]
    service = BACKING_SERVICES.get(name)
    import_customisations(driver, name)
    for module in MODULES_OF_S3 if name == "s3" else ():
        with contextlib.suppress(ImportError, AttributeError):
            importlib.import_module(module)
    if isinstance(command, clidriver.ServiceCommand):
        command._get_command_table()
        if hasattr(command, "create_parser"):
            parser = command.create_parser()
            command.create_parser = lambda: parser
        service = command.service_model.service_name
        import_customisations(driver, command.service_model.endpoint_prefix)
    loader = driver.session.get_component("data_loader")
    for kind in MODEL_KINDS if service else ():
        with contextlib.suppress(Exception):
            loader.load_service_model(service, kind)
    with contextlib.suppress(Exception):
        from botocore import endpoint_provider  # the first releases of version 2 lack it

        creator = object.__new__(client.ClientCreator)
        creator._event_emitter = None
        model = driver.session.get_service_model(service)
        if hasattr(creator, "_register_endpoint_discovery"):
            discovers = model.endpoint_discovery_operation is not None
            data = loader.load_service_model(service, "endpoint-rule-set-1")
            rule_set = endpoint_provider.RuleSet(**data, partitions=loader.load_data("partitions"))
            methods = creator._create_methods(model)
            return ClientParts(model.service_name, methods, discovers, data["rules"], rule_set)
    return None
