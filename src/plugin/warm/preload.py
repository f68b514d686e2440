"""The work that the fork server or a spare does ahead, so that no command has to."""

from __future__ import annotations

import contextlib
import gc
import io
import os
import socket
import sys
from collections import OrderedDict
from typing import Any, Iterator, NamedTuple

from awscli import clidriver

from .. import FOLDER, gateway, worker
from ..channel import Request
from ..run import run
from ..worker import hooks
from . import shortcuts

# Of model files. Loaded, they take about four times as much.
MAX_MODEL_BYTES = 12 << 20
MAX_SERVICES = 16
# What a session keeps of the configuration. It must have read nothing else.
SESSION_MEMORY = ("_config", "_profile_map", "_profile")
INERT_COMPONENTS = {
    "data_loader",
    "event_emitter",
    "config_store",
    "response_parser_factory",
    "user_agent_creator",
}
# Every command raises these first. The CLI loads their handlers only then.
FIRST_EVENTS = ("top-level-args-parsed", "session-initialized")
REHEARSAL = "sts get-caller-identity --region us-east-1 --endpoint-url https://rehearsal.invalid"
REHEARSAL_REPLY = b"<R><GetCallerIdentityResult><Account>0</Account></GetCallerIdentityResult></R>"


class Service(NamedTuple):
    driver: Any
    files: set[str]
    client_parts: shortcuts.ClientParts | None


@contextlib.contextmanager
def isolated() -> Iterator[None]:
    """Made-up credentials, none of the user's settings, and no output."""
    saved = {name: value for name, value in os.environ.items() if name.startswith("AWS_")}
    made_up = {
        "AWS_ACCESS_KEY_ID": "rehearsal",
        "AWS_SECRET_ACCESS_KEY": "rehearsal",
        "AWS_CONFIG_FILE": os.devnull,
        "AWS_SHARED_CREDENTIALS_FILE": os.path.join(FOLDER, "config"),  # any file to parse
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_CLI_SESSION_ID_DISABLED": "true",
        "AWS_DATA_PATH": saved["AWS_DATA_PATH"],
        "AWS_PAGER": "",
    }
    for name in saved:
        del os.environ[name]
    os.environ.update(made_up)
    try:
        with contextlib.redirect_stdout(io.TextIOWrapper(io.BytesIO())):
            yield
    finally:
        for name in made_up:
            del os.environ[name]
        os.environ.update(saved)


def canned_reply(request: Any, **_: Any) -> Any:
    """It takes the way of a request through the gateway, as far as this process goes."""
    ours, theirs = socket.socketpair()
    with ours, theirs:
        head = f"HTTP/1.1 200 OK\r\nContent-Length: {len(REHEARSAL_REPLY)}\r\n\r\n"
        theirs.sendall(head.encode() + REHEARSAL_REPLY)
        return gateway.Tunnel(request.url, ours, None).send(request)


def is_untouched(session: Any) -> bool:
    """Whether forgetting SESSION_MEMORY makes the session as good as new."""
    try:
        return (
            all(hasattr(session, name) for name in SESSION_MEMORY)
            and session._credentials is None
            and set(session._components._components) <= INERT_COMPONENTS
        )
    except AttributeError:
        return False


class Preload:
    """For each service in use, its models and a driver that is ready but has never run."""

    def __init__(self) -> None:
        gc.disable()
        hooks.install()
        self.files = shortcuts.install()
        self.services: OrderedDict[str, Service] = OrderedDict()
        self.alias_file = os.path.expanduser("~/.aws/cli/alias")
        self.has_met_aliases = False
        self.general = self.prepare_driver()
        self.names = set(self.general._get_command_table())
        if self.rehearse() != 0:
            raise RuntimeError("this CLI is not recognised: it failed a rehearsal")
        self.files.pin()
        gc.freeze()

    @staticmethod
    def finish() -> None:
        """Call after the first services have been learnt."""
        shortcuts.import_lazy_modules()
        gc.freeze()

    def rehearse(self) -> Any:
        """Goes through the motions of a command, with a throwaway session and no request.

        The first time, this fills Python's own caches. In a forked worker it takes the page faults
        that would otherwise slow the real command.
        """
        with isolated():
            driver = clidriver.create_clidriver()
            driver.session.register("before-send", canned_reply)
            status = driver.main(REHEARSAL.split())
        del driver
        run.begin(None, [], ())
        gc.collect(0)
        return status

    def check_for_aliases(self) -> None:
        """Aliases hook into a driver's tables as they are built, and stay when their file goes."""
        self.has_met_aliases |= os.path.exists(self.alias_file)

    def prepare_driver(self) -> Any:
        self.check_for_aliases()
        driver = clidriver.create_clidriver()
        driver._get_command_table()
        driver._get_argument_table()
        shortcuts.make_parser_ahead(driver)
        emitter = driver.session.get_component("event_emitter")
        for event in FIRST_EVENTS if hasattr(emitter, "_ensure_initialized") else ():
            emitter._ensure_initialized(event)
        return driver

    def learn(self, name: str) -> None:
        if name in self.services:
            self.services.move_to_end(name)
        elif name in self.names:
            with self.files.recording() as files, contextlib.suppress(Exception):
                driver = self.prepare_driver()
                self.services[name] = Service(driver, files, shortcuts.load_service(driver, name))
            self.evict()
            gc.freeze()

    def learn_within(self, name: str, max_bytes: int) -> None:
        """Passes over a service whose files do not fit, unless it is the first.

        A spare cannot evict instead: Python seldom gives freed memory back to the system.
        """
        self.files.max_size = max_bytes if self.services else None
        try:
            self.learn(name)
        except shortcuts.NoRoom:
            self.drop_unused_files()
        finally:
            self.files.max_size = None

    def drop_unused_files(self) -> None:
        self.files.keep_only(set().union(*(each.files for each in self.services.values())))

    def fills(self, share: float) -> bool:
        return len(self.services) > 1 and (
            len(self.services) > share * MAX_SERVICES or self.files.size() > share * MAX_MODEL_BYTES
        )

    def evict(self) -> None:
        """Makes room for several, since the collection holds up every fork."""
        if not self.fills(1):
            return
        while self.fills(0.7):
            self.services.popitem(last=False)
            self.drop_unused_files()
        gc.unfreeze()
        gc.collect()

    def driver_for(self, arguments: list[str]) -> Any:
        """Call only in a worker, and only once."""
        gc.enable()
        service = self.services.get(arguments[0]) if arguments else None
        driver = service.driver if service else self.general
        if service and service.client_parts:
            shortcuts.use_client_parts(service.client_parts)
        self.check_for_aliases()
        if self.has_met_aliases or not is_untouched(driver.session):
            return clidriver.create_clidriver()
        for name in SESSION_MEMORY:
            setattr(driver.session, name, None)
        return driver

    def run(self, request: Request) -> Any:
        arguments = request.argv[1:]
        if request.argv[0] == worker.QUERY:
            return worker.answer_query(arguments, lambda: self.driver_for(arguments[1:]))

        def create_clidriver(*_: Any, **__: Any) -> Any:
            clidriver.create_clidriver = original
            driver = self.driver_for(arguments)
            # A cold start reads the configuration here, which decides how its errors look.
            if driver.session.full_config.get("plugins"):
                return original(sys.argv[1:])
            return driver

        original = clidriver.create_clidriver
        clidriver.create_clidriver = create_clidriver
        return clidriver.main()
