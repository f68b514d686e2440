"""The work that the fork server or a spare does ahead, so that no command has to."""

from __future__ import annotations

import contextlib
import gc
import io
import os
import socket
import sys
from collections import OrderedDict
from typing import Any, Callable, Iterator, NamedTuple

from awscli import clidriver
from awscli.clidriver import create_clidriver

from .. import FOLDER, gateway, worker
from ..channel import Request
from ..run import run
from ..worker import hooks
from . import shortcuts
from .snapshot import Snapshot, customisations, data_of_modules

# Of model files. Loaded, they take about twice as much.
MAX_MODEL_BYTES = 12 << 20
MAX_SERVICES = 16
OBJECTS_OF_A_QUICK_COMMAND = 20_000  # so that it is over before any garbage is collected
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
    snapshot: Snapshot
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
    """For each service in use, its models and a driver that is as if it had never run."""

    def __init__(self) -> None:
        gc.disable()
        gc.set_threshold(OBJECTS_OF_A_QUICK_COMMAND)
        hooks.install()
        self.files = shortcuts.install()
        self.services: OrderedDict[str, Service] = OrderedDict()
        self.alias_file = os.path.expanduser("~/.aws/cli/alias")
        self.has_met_aliases = self.has_met_plugins = False
        self.running: Service | None = None
        self.modules: list[str] = []
        if self.rehearse() != 0:
            raise RuntimeError("this CLI is not recognised: it failed a rehearsal")
        self.files.pin()
        self.general = self.prepare("")
        self.note_modules()
        self.names = set(self.general.driver._get_command_table())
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
            driver = create_clidriver()
            driver.session.register("before-send", canned_reply)
            status = driver.main(REHEARSAL.split())
        del driver
        run.begin(None, [], ())
        gc.collect(0)
        return status

    def touch_latest_service(self) -> None:
        """In a forked worker, this takes the page faults of the driver that is likely to run."""
        service = next(reversed(self.services.values()), self.general)
        shortcuts.client_parts[:] = filter(None, [service.client_parts])
        with isolated(), contextlib.suppress(Exception):
            for parts in shortcuts.client_parts:
                service.driver.session.create_client(parts.service, "us-east-1")
        self.running = service
        self.restore()
        gc.collect(0)

    def check_for_aliases(self) -> None:
        """Aliases hook into a driver's tables as they are built, and stay when their file goes."""
        self.has_met_aliases |= os.path.exists(self.alias_file)

    def prepare_driver(self) -> Any:
        self.check_for_aliases()
        driver = create_clidriver()
        driver._get_command_table()
        driver._get_argument_table()
        shortcuts.make_parser_ahead(driver)
        emitter = driver.session.get_component("event_emitter")
        for event in FIRST_EVENTS if hasattr(emitter, "_ensure_initialized") else ():
            emitter._ensure_initialized(event)
        return driver

    def prepare(self, name: str) -> Service:
        """With "" it loads no service."""
        with self.files.recording() as files:
            driver = self.prepare_driver()
            parts = shortcuts.load_service(driver, name) if name else None
        for attribute in SESSION_MEMORY if is_untouched(driver.session) else ():
            setattr(driver.session, attribute, None)
        return Service(driver, Snapshot(driver, self.files.tops(files)), files, parts)

    def note_modules(self) -> None:
        if not self.knows_all_modules():
            self.modules = customisations()
            self.module_data = Snapshot(data_of_modules(self.modules), ())

    def knows_all_modules(self) -> bool:
        """Whether restore() can put back every customisation that has been imported."""
        return customisations() == self.modules

    def learn(self, name: str) -> None:
        if name in self.services:
            self.services.move_to_end(name)
        elif name in self.names:
            gc.disable()
            with contextlib.suppress(Exception):
                self.services[name] = self.prepare(name)
            self.note_modules()
            self.evict()
            gc.freeze()

    def service_in(self, argv: list[str]) -> str:
        """A wrong guess only costs time, since any driver can run any command."""
        return next((word for word in argv[1:] if word in self.names), "")

    def learn_for(self, argv: list[str]) -> None:
        self.learn(self.service_in(argv))

    def learn_within(self, name: str, max_bytes: int) -> None:
        """Passes over a service whose files do not fit, unless it is the first.

        A spare cannot evict instead: Python seldom gives freed memory back to the system.
        """
        self.files.max_size = max_bytes if self.services else None
        try:
            self.learn(name)
        except shortcuts.NoRoom:
            self.drop_unused_files()
            self.note_modules()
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

    def driver_for(self, argv: list[str]) -> Any:
        """Call only in a worker, and not again before restore()."""
        gc.enable()
        self.running = service = self.services.get(self.service_in(argv), self.general)
        shortcuts.client_parts[:] = filter(None, [service.client_parts])
        self.check_for_aliases()
        if self.has_met_aliases or not is_untouched(service.driver.session):
            return create_clidriver()
        return service.driver

    def restore(self) -> None:
        if self.running:
            self.running.snapshot.restore()
        self.module_data.restore()
        self.running = None

    def runner(self, request: Request) -> Callable[[], Any]:
        """The function that runs this request."""
        if request.argv[0] == worker.QUERY:
            return lambda: worker.answer_query(
                request.argv[1:], lambda: self.driver_for(request.argv[1:])
            )

        def create_once(*_: Any, **__: Any) -> Any:
            clidriver.create_clidriver = create_clidriver
            driver = self.driver_for(request.argv)
            # A cold start reads the configuration here, which decides how its errors look.
            self.has_met_plugins = bool(driver.session.full_config.get("plugins"))
            return create_clidriver(sys.argv[1:]) if self.has_met_plugins else driver

        def main() -> Any:
            clidriver.create_clidriver = create_once
            return clidriver.main()

        return main
