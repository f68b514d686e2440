import contextlib
import gc
import itertools
import json
import os
import random
import re
import shutil
import signal
import subprocess
import sys
import uuid

import psutil
import pytest

from harness import BUILD, CLIS, LIKE_MACOS, PROGRAMS, SANITIZED
from harness.canned import Canned
from harness.cli_files import files_of, table_of
from harness.client import Server
from harness.clock import Clock
from harness.emulator import Emulator, scrub_environment
from harness.front import Front
from harness.machine import Machine
from harness.pool import Pool
from harness.proxy import Proxy

scrub_environment()
# Under nohup or `&` these are ignored, which every program of a test would inherit. One that is
# caught is not passed on.
for number in (signal.SIGHUP, signal.SIGINT, signal.SIGQUIT):
    if signal.getsignal(number) == signal.SIG_IGN:
        signal.signal(number, lambda *_: None)

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="it tests a feature of Linux")
adoption_only = pytest.mark.skipif(LIKE_MACOS, reason="it needs a keeper that adopts orphans")
unsealed = pytest.mark.unsealed  # the test's servers start with --sealed=false
needs_tmux = pytest.mark.skipif(not shutil.which("tmux"), reason="it needs tmux")
root_only = pytest.mark.skipif(os.geteuid() != 0, reason="it needs root")
# One of pytest's processes takes all of these, so that only one works out the tables.
shares_iam_data = pytest.mark.xdist_group("iam")
long_repeat = pytest.mark.plain_build(
    skip_reason="it is long, and other tests take its paths under the sanitizers"
)

BACKENDS = {
    "landlock": {"sandbox_backend": "landlock"},
    "landlock-abi-1": {"sandbox_backend": "landlock", "landlock_abi": 1},
    "landlock-abi-4": {"sandbox_backend": "landlock", "landlock_abi": 4},
    "bubblewrap": {"sandbox_backend": "bubblewrap"},
}
if sys.platform == "darwin":
    BACKENDS = {"seatbelt": {"sandbox_backend": "seatbelt"}}
elif LIKE_MACOS:
    del BACKENDS["bubblewrap"]  # its own last process would count as an orphan
# One of each mechanism, and none.
MECHANISMS = {name: value for name, value in BACKENDS.items() if "abi" not in name}
MECHANISMS["disabled"] = {"sandbox": "disabled"}
CAN_FORK = not LIKE_MACOS  # otherwise warm="auto" means spares
INDEX_NAME = "commands-2.*"
HAS_PASSED = pytest.StashKey()


def first_is_quick(cases):
    """Parameters of which only the first runs without --full. A dict gives them their names.

    In a list, a tuple stands for several arguments.
    """
    named = cases.items() if isinstance(cases, dict) else ((None, case) for case in cases)
    return [
        pytest.param(
            *(case if isinstance(case, tuple) and not name else [case]),
            id=name,
            marks=[pytest.mark.full] if index else [],
        )
        for index, (name, case) in enumerate(named)
    ]


def in_turn(*axes):
    """Parameters in which each value of each axis occurs, where every pairing would add nothing.

    An axis is a list of names. As with first_is_quick, only the first case runs without --full.
    """
    cases = zip(*(itertools.cycle(axis) for axis in axes), strict=False)
    return first_is_quick(list(itertools.islice(cases, max(map(len, axes)))))


def each_mechanism_is_quick():
    """The names of all backends, with Landlock's older ABIs left for --full."""
    return [
        pytest.param(name, marks=[] if name in MECHANISMS else [pytest.mark.full])
        for name in BACKENDS
    ]


def ways_to_run():
    """Each CLI build, backend and kind of start, with every pairing of the last two."""
    first, *others = (name for name in MECHANISMS if name != "disabled")
    second = others[0] if others else first
    ways = [
        ("current", first, "auto"),
        ("current", second, "off"),
        ("frozen", second, "auto"),
        ("frozen", first, "off"),
        ("debian", first, "auto"),
        ("v1", first, "off"),
        ("current", first, "spare"),
    ]
    return {"-".join(way).replace("auto", "warm").replace("off", "cold"): way for way in ways}


def pytest_addoption(parser):
    parser.addoption("--slow", action="store_true", help="also run the tests marked `slow`")
    parser.addoption("--full", action="store_true", help="also those marked `slow` or `full`")


def pytest_generate_tests(metafunc):
    """A test that needs a way of running the CLI gets each, unless it chooses them itself."""
    chosen = [mark.args[0] for mark in metafunc.definition.iter_markers("parametrize")]
    if "way" in metafunc.fixturenames and not any("way" in names for names in chosen):
        metafunc.parametrize("way", first_is_quick(list(ways_to_run())), indirect=True)


def with_each_way(name, values):
    """Parametrizes a test with each way of running the CLI, and these values in turn."""
    return pytest.mark.parametrize(("way", name), in_turn(ways_to_run(), values), indirect=["way"])


def pytest_runtest_setup(item):
    mark = item.get_closest_marker("plain_build")
    if SANITIZED and mark and "skip_reason" in mark.kwargs:
        pytest.skip(mark.kwargs["skip_reason"])


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item):
    result = yield  # this raises if the test does
    item.stash[HAS_PASSED] = True
    return result


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    gc.freeze()  # or the collector would go through all that has been imported, again and again
    if config.getoption("full"):
        return
    unwanted = {"full"} if config.getoption("slow") else {"full", "slow"}
    left_out = {item for item in items if unwanted & {mark.name for mark in item.iter_markers()}}
    config.hook.pytest_deselected(items=list(left_out))
    items[:] = [item for item in items if item not in left_out]
    # One of pytest's processes takes all that share servers, so that only one fills a pool.
    for item in items:
        if "share" in item.fixturenames:
            item.add_marker(pytest.mark.xdist_group("pool"))


def needs_program(name):
    reason = f"conda-forge's {name} is not to be had on this system"
    return pytest.mark.skipif(not (PROGRAMS / "bin" / name).exists(), reason=reason)


def cli_path(name):
    if not CLIS[name].exists():
        pytest.skip(f"the {name} build of the AWS CLI is not to be had on this system")
    return CLIS[name]


def wrapped(machine, lines, build="current"):
    """Settings for a CLI behind a script that first runs these lines."""
    real = cli_path(build)
    script = f'#!/bin/sh\n{lines}\nexec {real} "$@"\n'
    return {"cli": machine.write("bin/aws", script, 0o755), "read_paths": real.parents[1]}


def without_plugin(machine, build="current"):
    """Settings for a CLI behind a wrapper that takes away the config file which names the plugin."""
    return wrapped(machine, "unset AWS_CONFIG_FILE", build)


def observe(server, command):
    """The exit status, stdout and stderr of a command, to compare them with another server's."""
    status = server.script(f"( {command} ) > stdout 2> stderr; echo $?")["output"]
    stdout, stderr = (
        (server.machine.workspace / name).read_bytes() for name in ("stdout", "stderr")
    )
    return status, stdout, without_pids(stderr)


def without_pids(stderr):
    """The frozen build's loader puts its process id in its messages."""
    return re.sub(rb"PYI-\d+", b"PYI", stderr)


def unique(prefix="t"):
    return f"{prefix}-{uuid.uuid4().hex[:12]}"


def long_sleep():
    """A sleep command that running() can tell from all others."""
    return f"sleep 900.{uuid.uuid4().int % 10**9:09}"


def is_alive(process):
    with contextlib.suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def warm_processes(server):
    """The parent first, then its copies."""
    parents = {}
    for process in server.descendants():
        with contextlib.suppress(psutil.NoSuchProcess):
            if {"aws-mcp-serve", "aws-mcp-spare"} & set(
                process.cmdline()
            ) and process.name() != "bwrap":
                parents[process] = process.parent()
    return sorted(parents, key=lambda each: (parents[each] in parents, each.create_time()))


def running(command):
    return [
        process
        for process in psutil.process_iter(["cmdline"])
        if " ".join(process.info["cmdline"] or []) == command
    ]


@pytest.fixture(scope="session")
def emulator():
    with Emulator() as started:
        yield started


@pytest.fixture(scope="session")
def search_index():
    return next(files_of("current").glob(INDEX_NAME))


@pytest.fixture(scope="session")
def operations_table():
    return table_of("current")


@pytest.fixture(scope="session")
def ask(operations_table):
    """Puts questions to tests/drivers/gateway_driver.c."""

    def run(questions):
        text = "".join(json.dumps(question) + "\n" for question in questions)
        driver = BUILD / "tests/unit/gateway_driver"
        lines = subprocess.check_output([driver, operations_table], input=text, text=True)
        answers = [json.loads(line) for line in lines.split("\n")[:-1]]
        assert len(answers) == len(questions)
        return answers

    return run


@pytest.fixture(scope="session")
def signing_names(operations_table):
    """The services of each, as the gateway's table has them."""
    text = "".join(part.read_text() for part in sorted(operations_table.iterdir()))
    lines = (line.partition("\t") for line in text.splitlines())
    return {name: json.loads(text) for name, _, text in lines if text.startswith("[")}


@pytest.fixture(scope="session")
def operations(signing_names):
    """What the gateway's table says of each operation, by service and name."""
    return {
        (service["name"], name): facts
        for services in signing_names.values()
        for service in services
        for name, facts in service["operations"].items()
    }


@pytest.fixture(scope="session")
def actions(ask, operations):
    """The IAM actions that `aws-mcp policy` prints for each operation."""
    questions = [{"service": service, "operation": name} for service, name in operations]
    return dict(zip(operations, ask(questions), strict=True))


@pytest.fixture(scope="session")
def cache(pytestconfig):
    """A cache folder that has each CLI's files, so that no test's server builds them."""
    builds = [cli for cli in CLIS if CLIS[cli].exists()]
    builds = builds if pytestconfig.getoption("full") else ["current"]
    random.Random(os.getpid()).shuffle(builds)  # so that the processes build side by side
    with Machine() as owner:
        for cli in builds:
            owner.fill_cache(files_of(cli))
        yield owner.home / ".cache"


@pytest.fixture(scope="session")
def pool(emulator, cache):
    with Pool(emulator, cache) as made:
        yield made


def pool_of(request):
    """The pool, if the test shares servers. Its machine, front and clock are then the pool's."""
    return request.getfixturevalue("pool") if "share" in request.fixturenames else None


@pytest.fixture
def machine(request, emulator, cache):
    # These two listen beside the machine's own endpoint, where commands need leave to go.
    has_more = {"proxy", "canned"} & set(request.fixturenames)
    settings = {"AWS_MCP_ENDPOINTS": "127.0.0.1:*"} if has_more else {}
    if request.node.get_closest_marker("unsealed"):
        settings["AWS_MCP_SEALED"] = "false"
    if pool := pool_of(request):
        pool.machine.env.update(settings)
        yield pool.machine
        pool.take_back(request.node.stash.get(HAS_PASSED, False))
    else:
        with Machine(emulator.url, cache) as made:
            made.env.update(settings)
            yield made


@pytest.fixture
def share(machine, pool):
    """Like serve_warm, but gives a server that other tests with these settings use too.

    It is not for a test of a server's start. docs/development.md says when else to take `serve`.
    """
    return pool.lend


@pytest.fixture
def server(share):
    """A shared server with the default settings."""
    return share()


@pytest.fixture
def clock(request, machine):
    """For the servers that the test starts from here on."""
    return pool.clock if (pool := pool_of(request)) else Clock(machine)


@pytest.fixture
def serve(machine):
    """Starts servers on the test's machine. They are cold and take no token, unless it asks."""
    with contextlib.ExitStack() as stack:

        def start(*arguments, revision="2025-11-25", can_ask=False, **changes):
            usual = {"warm": "off", "anonymous": True if "transport" in changes else None}
            server = stack.enter_context(Server(machine, *arguments, **{**usual, **changes}))
            if revision and "transport" not in changes:
                server.initialize(revision, can_ask)
            return server

        yield start


@pytest.fixture
def serve_warm(serve):
    """Like serve, with the CLI already loaded."""

    def start(**changes):
        server = serve(**{"warm": "auto", **changes})
        server.await_warm()
        return server

    return start


@pytest.fixture
def canned():
    with Canned() as started:
        yield started


@pytest.fixture
def proxy(emulator):
    with Proxy(emulator.port) as started:
        yield started


@pytest.fixture
def front(request, emulator, machine):
    """From here on it is the endpoint of the test's machine, as the pool's always is."""
    if pool := pool_of(request):
        yield pool.front
    else:
        with Front(emulator.port, machine.root / "pki") as started:
            machine.env.update(started.settings())
            yield started


@pytest.fixture
def way(request):
    cli, backend, warm = ways_to_run()[request.param]
    return {"cli": cli_path(cli), "warm": warm, **MECHANISMS[backend]}


@pytest.fixture
def serve_each_way(serve, serve_warm, way):
    """Like serve, for a test that is repeated for each way of running the CLI."""

    def start(**changes):
        settings = {**way, **changes}
        return (serve if settings["warm"] == "off" else serve_warm)(**settings)

    return start


@pytest.fixture
def share_each_way(share, way):
    return lambda **changes: share(**{**way, **changes})


@pytest.fixture
def aws(proxy):
    """The start of a command that goes through the proxy. Debian's build needs the flag."""
    return f"aws --endpoint-url {proxy.url}"


@pytest.fixture(scope="session")
def s3(emulator):
    return emulator.client("s3")


@pytest.fixture
def bucket(s3):
    name = unique("bucket")
    s3.create_bucket(Bucket=name)
    return name


@pytest.fixture
def put(bucket):
    """A command that lacks only the key."""
    return f"aws s3api put-object --bucket {bucket} --key"


@pytest.fixture
def stored(s3, bucket):
    return lambda: [each["Key"] for each in s3.list_objects_v2(Bucket=bucket).get("Contents", [])]


@pytest.fixture(scope="session")
def role(emulator):
    created = emulator.client("iam").create_role(
        RoleName=unique("role"), AssumeRolePolicyDocument="{}"
    )
    return created["Role"]["Arn"]


UNDER_A_LISTENER = """
import ctypes, os, struct, sys
libc = ctypes.CDLL(None)
allow = ctypes.create_string_buffer(struct.pack("HBBI", 6, 0, 0, 0x7FFF0000))
libc.prctl(38, 1, 0, 0, 0)
listener = libc.syscall(317 if os.uname().machine == "x86_64" else 277, 1, 8, struct.pack("HP", 1, ctypes.addressof(allow)))
os.set_inheritable(listener, True)
os.execv(sys.argv[1], sys.argv[1:])
"""


@pytest.fixture
def as_under_wsl(machine):
    """A command line for a server whose system calls another program supervises already."""
    return ["python3", "-c", UNDER_A_LISTENER, machine.program]
