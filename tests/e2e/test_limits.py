"""Each limit, just below and just above, with the server's memory and processor time capped."""

import contextlib
import json
import resource
import socket

import pytest
from conftest import first_is_quick, linux_only, long_sleep

from harness import SANITIZED
from harness.client import failure, request
from harness.web import WebClient

pytestmark = pytest.mark.plain_build  # for the cap on memory

MIB = 1 << 20


@pytest.fixture
def capped(machine, serve):
    # A sanitizer reserves terabytes of address space.
    limits = "ulimit -t 60" + ("" if SANITIZED else "; ulimit -v 400000")

    def start(**changes):
        return serve(command=["sh", "-c", f'{limits}; exec "$0"', machine.program], **changes)

    return start


def padded(size):
    message = json.dumps(request("big", "ping", pad="")).encode()
    return message.replace(b'""', b'"' + b"x" * (size - len(message)) + b'"')


def nested(depth):
    return (
        json.dumps(request("big", "ping", pad="@"))
        .replace('"@"', "[" * (depth - 2) + "]" * (depth - 2))
        .encode()
    )


def crowded(values):
    return json.dumps(request("big", "ping", pad=[0] * (values - 5))).encode()


@pytest.mark.parametrize(
    ("message", "limit", "named"),
    [(padded, 8 * MIB, "8 MiB"), (nested, 128, "128"), (crowded, 100_000, "100,000")],
)
def test_one_message(capped, message, limit, named):
    server = capped()
    server.send(message(limit))
    assert server.reply("big")["result"] == {}
    for size in (limit + 1, limit * 10):
        server.send(message(size))
        assert named in server.reply("big")["error"]["message"]
    assert server.output("echo ok") == "ok"


def test_one_message_over_http(capped):
    client = WebClient(capped(transport="streamable-http", port=0).await_port())
    statuses = [client.post(padded(size)).status for size in (8 * MIB, 8 * MIB + 1, 100)]
    assert statuses == [200, 413, 200]


def test_a_command_and_a_script(capped):
    server = capped()
    command = "echo ok #".ljust(2 * MIB, "x")
    assert server.pipeline(command)["output"] == "ok\n"
    assert "2 MiB" in server.pipeline_failure(command + "x")
    script = ("n=$((n + 1)) #..\n" * 120_000 + "echo $n #").ljust(2 * MIB, "x")
    assert server.script(script)["output"] == "120000\n"
    assert "2 MiB" in server.script_failure(script + "x")


@linux_only
@pytest.mark.parametrize(
    "filler", first_is_quick(["a ", "a", "~", "$", "\\\n", "a=", "''", "A=1 "])
)
def test_no_command_within_the_limit_is_slow_to_split(capped, filler):
    command = filler * (2 * MIB // len(filler) - 10) + " true"
    result = capped().call("pipeline", command=command)
    assert len(result["content"][0]["text"]) < 2000


def test_stages(capped):
    server = capped()
    assert server.output("echo ok" + " | cat" * 63) == "ok"
    assert "64 stages" in server.pipeline_failure("echo ok" + " | cat" * 64)


@pytest.mark.full
def test_calls_waiting(capped):
    server = capped(max_calls=1)
    blocker = server.start_call("pipeline", command=long_sleep())
    waiting = [server.start_call("pipeline", command="true") for _ in range(1024)]
    assert (
        "1,024" in server.reply(server.start_call("pipeline", command="true"))["error"]["message"]
    )
    assert server.ask("ping")["result"] == {}
    server.cancel(blocker)
    assert not any(server.result(call)["isError"] for call in waiting)


@pytest.mark.full
def test_kept_output(capped):
    server = capped()
    result = server.pipeline(f"head -c {1 << 30} /dev/zero")
    assert result["total_bytes"] == 1 << 30
    server.pipeline(f"rm {result['output_file']}")
    assert "1 GiB" in server.pipeline_failure(f"head -c {(1 << 30) + 1} /dev/zero")
    assert "1 GiB" in failure(server.call("pipeline", command="yes | aws s3 cp - s3://b/k"))
    assert server.script("ls $TMPDIR")["output"] == ""


def test_connections(capped):
    _, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(hard, 4096), hard))
    client = WebClient(capped(transport="streamable-http", port=0).await_port())
    with contextlib.ExitStack() as stack:

        def connect():
            return stack.enter_context(
                socket.create_connection(("127.0.0.1", client.port), timeout=30)
            )

        held = [connect() for _ in range(1024)]
        assert b"1,024 connections" in connect().recv(1000)
        held[-1].sendall(b"GET /healthz HTTP/1.1\r\n\r\n")
        assert b"200 OK" in held[-1].recv(1000)


def test_the_number_of_a_descriptor(capped):
    server = capped()
    show = "exec {0}< <(printf /); aws iam list-users --path-prefix file:///dev/fd/{0}".format
    assert "Users" in server.script(show(254))["output"]
    text = server.script_failure(show(300))
    assert "descriptor 300" in text and "limit of 256" in text
