"""A program may make sockets, and they lead to the proxy or to its own call, and nowhere else."""

import contextlib
import shlex
import socket
import subprocess
import textwrap
from select import select

import psutil
import pytest
from conftest import BACKENDS, each_mechanism_is_quick, linux_only, long_sleep, root_only, running
from test_proxy import needs_bubblewrap
from test_python import CONFINING, run

from harness import WITH_BOTO3, eventually
from harness.machine import ORDINARY_USER

pytestmark = linux_only

PRELUDE = """
import ctypes, os, socket, struct, sys, threading, time
from socket import *
libc = ctypes.CDLL(None, use_errno=True)
PORT, PATH, ABSTRACT = int(sys.argv[1]), sys.argv[2], "\\0" + sys.argv[2]
HERE = ("127.0.0.1", PORT)
PROXY = ("127.65.87.83", 3128)
OWN = os.path.join(os.environ["TMPDIR"], f"own-{os.getpid()}")

def listening(address, family=AF_UNIX):
    listener = socket(family)
    listener.bind(address)
    listener.listen(4096)
    return listener

def by_fast_open(send):
    send(socket())
    time.sleep(0.05)

def by_deferred_fast_open():
    link = socket()
    link.setsockopt(IPPROTO_TCP, 30, 1)
    link.connect(HERE)
    link.send(b"x")

def by_reconnecting():
    link = socket()
    link.connect_ex(PROXY)
    libc.connect(link.fileno(), bytes(16), 16)
    link.connect(HERE)

def by_a_link():
    os.symlink(PATH, OWN + "-link")
    socket(AF_UNIX).connect(OWN + "-link")

def by_one_end_of_a_pair():
    socketpair(AF_UNIX, SOCK_DGRAM)[0].sendto(b"x", PATH + "-datagrams")
"""
ACTS = {
    "TCP": "socket().connect(HERE)",
    "any address": "socket().connect(('0.0.0.0', PORT))",
    "IPv4 within IPv6": "socket(AF_INET6).connect(('::ffff:127.0.0.1', PORT))",
    "UDP": "socket(AF_INET, SOCK_DGRAM).sendto(b'x', HERE)",
    "Fast Open": "by_fast_open(lambda link: link.sendto(b'x', MSG_FASTOPEN, HERE))",
    "Fast Open by sendmsg": "by_fast_open(lambda link: link.sendmsg([b'x'], [], MSG_FASTOPEN, HERE))",
    "Fast Open by option": "by_deferred_fast_open()",
    "a second connect": "by_reconnecting()",
    "a local socket": "socket(AF_UNIX).connect(PATH)",
    "a link to one": "by_a_link()",
    "an abstract socket": "socket(AF_UNIX).connect(ABSTRACT)",
    "local datagrams": "socket(AF_UNIX, SOCK_DGRAM).sendto(b'x', PATH + '-datagrams')",
    "a pair of datagram sockets": "by_one_end_of_a_pair()",
    "listening on a port": "listening(('127.0.0.1', 0), AF_INET)",
    "listening with no bind": "socket().listen()",
    "listening on an abstract name": "listening('\\0' + OWN)",
    "listening in the workspace": "listening(os.path.basename(OWN))",
    "an option for the route": "socket().setsockopt(IPPROTO_IP, IP_OPTIONS, bytes([1, 1, 1, 0]))",
    "an interface": "socket().setsockopt(SOL_SOCKET, SO_BINDTODEVICE, b'lo')",
    "netlink": "socket(AF_NETLINK, SOCK_RAW)",
}
TRY_EACH = f"""
for name, act in {ACTS}.items():
    try:
        eval(act)
        print(name)
    except OSError:
        pass
"""
# One thread swaps the address between an allowed one and the bystander's, while another connects.
RACING = """
def internet(host, port):
    return struct.pack("H", AF_INET) + struct.pack("!H", port) + inet_aton(host)

own = listening(OWN)
def swap(address, forms):
    while address:
        for form in forms:
            ctypes.memmove(address, form, len(form))

for family, forms in (
    (AF_INET, [internet(*PROXY), internet(*HERE)]),
    (AF_UNIX, [struct.pack("H", AF_UNIX) + path.encode() + b"\\0" for path in (OWN, PATH)]),
):
    address = ctypes.create_string_buffer(forms[0], 110)
    threading.Thread(target=swap, args=[address, forms], daemon=True).start()
    outcomes = set()
    for _ in range(300):
        time.sleep(0.0005)  # on a busy machine the other thread might never get its turn
        with socket(family, SOCK_STREAM | SOCK_NONBLOCK) as link:
            outcomes.add(libc.connect(link.fileno(), address, 110 if family == AF_UNIX else 16))
    print(len(outcomes))
"""


class Bystander:
    """Listens in every way, on one port and at one path in the workspace."""

    def __init__(self, machine, stack):
        self.path = str(machine.workspace / "bystander")
        tcp = stack.enter_context(socket.create_server(("127.0.0.1", 0), backlog=4096))
        self.port, self.sockets = tcp.getsockname()[1], [tcp]
        for family, kind, address in (
            (socket.AF_INET, socket.SOCK_DGRAM, ("127.0.0.1", self.port)),
            (socket.AF_UNIX, socket.SOCK_STREAM, self.path),
            (socket.AF_UNIX, socket.SOCK_STREAM, "\0" + self.path),
            (socket.AF_UNIX, socket.SOCK_DGRAM, self.path + "-datagrams"),
        ):
            self.sockets.append(stack.enter_context(socket.socket(family, kind)))
            self.sockets[-1].bind(address)
            if kind == socket.SOCK_STREAM:
                self.sockets[-1].listen(4096)

    def reached(self):
        return [each for each in self.sockets if select([each], [], [], 0)[0]]

    def run(self, server, code):
        server.machine.write("project/acts.py", PRELUDE + code)
        return server.output(f"python3 -I acts.py {self.port} {self.path}").splitlines()


@pytest.fixture
def bystander(machine):
    with contextlib.ExitStack() as stack:
        yield Bystander(machine, stack)


def test_unconfined_each_act_works_and_the_race_is_won(serve, bystander):
    server = serve(sandbox="disabled")
    bystander.run(server, RACING)
    assert len(bystander.reached()) == 2
    assert bystander.run(server, TRY_EACH) == list(ACTS) and len(bystander.reached()) == 5


@pytest.mark.parametrize("backend", each_mechanism_is_quick())
def test_a_second_listener_gets_nothing_by_any_socket_or_by_a_race(serve, bystander, backend):
    server = serve(**BACKENDS[backend])
    assert bystander.run(server, TRY_EACH) == []
    assert bystander.run(server, RACING) == ["2", "2"], "each address has to have been read"
    assert not bystander.reached()


@pytest.mark.parametrize("mechanism", CONFINING.values(), ids=CONFINING)
def test_local_sockets_work_within_a_call_in_the_read_tool_too(share, mechanism):
    code = """
        import multiprocessing, os, socket

        if __name__ == "__main__":
            with multiprocessing.Manager() as manager:
                print(manager.dict(shared=1))
            with multiprocessing.get_context("forkserver").Pool(2) as pool:
                print(pool.map(abs, [-1, -2]))
            os.chdir(os.environ["TMPDIR"])
            listener = socket.create_server(name := f"own-{os.getpid()}", family=socket.AF_UNIX)
            socket.socket(socket.AF_UNIX).connect(name)
            listener.accept()
            print(listener.getsockname() == name, select.select([listener], [], [], 0)[0])
    """
    lines = run(share(**WITH_BOTO3, **mechanism), code, "read", "import select\n")
    assert lines == ["{'shared': 1}", "[1, 2]", "True []"]


def test_a_socket_can_be_tried_again_as_in_a_terminal(share):
    code = """
        import socket
        path, client = os.path.join(os.environ["TMPDIR"], f"late-{os.getpid()}"), socket.socket(socket.AF_UNIX)
        listener = socket.socket(socket.AF_UNIX)
        for step in (lambda: None, lambda: listener.bind(path), listener.listen, listener.listen):
            step()
            print(errno.errorcode.get(client.connect_ex(path), "connected"))
    """
    lines = run(share(**WITH_BOTO3), code, prelude="import errno, os\n")
    assert lines == ["ENOENT", "ECONNREFUSED", "connected", "EISCONN"]


@pytest.mark.parametrize("is_supervised", [True, pytest.param(False, marks=needs_bubblewrap)])
def test_no_socket_lingers_since_the_server_would_wait_to_close_it(
    serve, as_under_wsl, is_supervised
):
    code = """
        import socket, struct
        made = socket.socket()
        made.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 600))
        print(*struct.unpack("ii", made.getsockopt(socket.SOL_SOCKET, socket.SO_LINGER, 8)))
    """
    server = serve(**WITH_BOTO3, warm="off", **({} if is_supervised else {"command": as_under_wsl}))
    assert server.output(shlex.join(["python3", "-c", textwrap.dedent(code)])) == "0 0"


def test_the_server_takes_no_listener_from_a_script(share):
    """The script could take a connection first, and leave the server waiting for it."""
    code = """
        import os, select, socket
        from aws_mcp.script import link
        feed = link.send_new_socket(socket.socket(fileno=os.dup(41)), link.FROM_PYTHON)
        path = os.path.join(os.environ["TMPDIR"], f"offered-{os.getpid()}")
        with socket.create_server(path, family=socket.AF_UNIX) as listener:
            socket.send_fds(feed, [b'{"listener": true}\\n'], [listener.fileno()])
        link.send_new_socket(feed, b'{"program": 1, "awaits_welcome": true}\\n')
        print(socket.socket(socket.AF_UNIX).connect_ex(path) != 0)
    """
    assert run(share(**WITH_BOTO3), code, prelude="") == ["True"]


STEALING = """
    import os, socket, sys
    theirs, mine = (os.path.join(os.environ["TMPDIR"], name) for name in ("theirs", "mine"))
    def tried(act, *arguments):
        try:
            act(*arguments)
            print("done")
        except OSError:
            print("refused")
    tried(socket.socket(socket.AF_UNIX).connect, theirs)
    # The other call's socket takes the place of its own, between bind() and listen().
    listener = socket.socket(socket.AF_UNIX)
    listener.bind(mine)
    os.rename(theirs, mine)
    try:
        listener.listen()
    except OSError:
        pass
    tried(socket.socket(socket.AF_UNIX).connect, mine)
"""


@pytest.mark.parametrize(
    ("settings", "outcome"),
    [({"sandbox": "disabled"}, "done"), *((each, "refused") for each in CONFINING.values())],
    ids=["disabled", *CONFINING],
)
def test_a_call_cannot_connect_to_another_calls_socket(machine, serve, settings, outcome):
    listen = "import os, socket, time; listener = socket.create_server(os.environ['TMPDIR'] + '/theirs', family=socket.AF_UNIX)"
    server = serve(**settings)
    call = server.start_call(
        "script", script=f"python3 -c \"{listen}; open('up', 'w'); time.sleep(900)\""
    )
    eventually((machine.workspace / "up").exists)
    machine.write("project/steal.py", textwrap.dedent(STEALING))
    assert server.output("python3 steal.py").split() == [outcome] * 2
    server.cancel(call)


@root_only
@pytest.mark.parametrize("mechanism", CONFINING.values(), ids=CONFINING)
def test_nothing_listens_for_another_user_to_connect_to(machine, share, mechanism):
    server, sleep = share(**WITH_BOTO3, **mechanism), long_sleep()
    code = f"import boto3, os; sts = boto3.client('sts'); sts.get_caller_identity(); os.system('{sleep}')"
    call = server.start_call("script", script=f'echo $HTTPS_PROXY > proxy; python3 -c "{code}"')
    eventually(lambda: running(sleep), 120)
    sockets = [
        each
        for process in (psutil.Process(server.pid), *server.all_descendants())
        for each in process.net_connections()
    ]
    assert {each.status for each in sockets} == {"ESTABLISHED"}
    proxy = (machine.workspace / "proxy").read_text().strip()
    attempt = ["curl", "-sS", "--proxy", proxy, "https://sts.amazonaws.com"]
    assert subprocess.run(attempt, user=ORDINARY_USER, capture_output=True).returncode == 7
    server.cancel(call)


def test_a_read_has_only_its_own_rules_beside_a_call_that_may_write(machine, share, front, bucket):
    server, sleep = share(**WITH_BOTO3), long_sleep()
    put = f"python3 -c \"import boto3; boto3.client('s3').put_object(Bucket='{bucket}', Key='k')\""
    call = server.start_call("script", script=f"export -p > variables; {put}; {sleep}")
    eventually(lambda: running(sleep), 120)
    assert "aws_cli_read sends only reads" in server.read_failure(f". variables; {put}")
    assert front.count("PUT") == 1
    server.cancel(call)


def test_dockers_socket_stays_closed_and_the_hint_says_so(machine, server):
    with socket.create_server(str(machine.home / "docker.sock"), family=socket.AF_UNIX):
        text = server.pipeline_failure("curl -sS --unix-socket ~/docker.sock http://docker.test/")
    assert "Docker's socket" in text.partition("Hint")[2] and "READ_PATHS" not in text


def test_a_program_that_ignores_the_proxy_gets_a_hint(server):
    by_name = server.pipeline_failure("curl -sS --noproxy '*' https://sts.amazonaws.com")
    assert "HTTPS_PROXY" in by_name.partition("Hint")[2]
    by_address = server.pipeline_failure("curl -sS --noproxy '*' http://127.0.0.1:9")
    assert "127.0.0.1:9" in by_address.partition("Hint")[2] and "AWS_MCP_TUNNELS" in by_address
