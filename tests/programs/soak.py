"""Many mixed calls, with jobs, cancellations and timeouts. The server must end as it began."""

import random
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any, NamedTuple

import psutil

from harness import eventually
from harness.client import Json, Server, success
from harness.emulator import Emulator
from harness.machine import Machine
from harness.web import WebClient

AT_ONCE = 24
ALLOWED_GROWTH = 1 << 20
KEPT_RESULTS = 100


class Call(NamedTuple):
    weight: int
    tool: str
    arguments: Json
    outcome: str  # "success", "failure", "cancelled", or for a job "followed" or "stopped"


JOBS = [
    Call(
        1,
        "script",
        {"script": "aws iam list-users; sleep 2; seq 9", "background": True},
        "followed",
    ),
    Call(1, "pipeline", {"command": "sleep 60", "background": True}, "stopped"),
]
MIX = [
    *JOBS,
    Call(30, "pipeline", {"command": "echo a | tr a b"}, "success"),
    Call(10, "pipeline", {"command": "aws sts get-caller-identity | wc -l"}, "success"),
    # Each service is loaded before the first measurement, which a cancelled call may never do.
    Call(1, "pipeline", {"command": "aws iam list-users"}, "success"),
    Call(3, "pipeline", {"command": "aws s3 ls s3://missing"}, "failure"),
    Call(2, "pipeline", {"command": "aws sts get-session-token"}, "success"),
    Call(2, "pipeline", {"command": "aws sts get-caller"}, "failure"),
    Call(5, "pipeline", {"command": "a && b"}, "failure"),
    Call(1, "pipeline", {"command": "seq 20000"}, "success"),
    Call(1, "pipeline", {"command": "sleep 60 | cat", "timeout": 1}, "failure"),
    Call(8, "pipeline", {"command": "sleep 60"}, "cancelled"),
    Call(4, "script", {"script": "aws iam list-users | cat; sleep 60"}, "cancelled"),
    Call(5, "script", {"script": "x=$(aws --version); echo $x"}, "success"),
    Call(10, "script", {"script": "for n in 1 2; do echo $n; done"}, "success"),
    Call(5, "help", {"service": "s3", "command": "ls"}, "success"),
    Call(3, "search", {"query": "copy a file"}, "success"),
]


def check(call: Call, result: Any, look: Callable[..., Any]) -> None:
    """`look` calls aws_cli_job."""
    assert result["isError"] == (call.outcome == "failure"), (call, result)
    if call in JOBS:
        latest = success(result)
        job, stops = latest["job"], call.outcome == "stopped"
        while latest["status"] == "running":
            latest = success(look(job=job, cancel=stops))
        assert latest["status"] == ("cancelled" if stops else "success"), latest


def over_stdio(server: Server) -> Callable[[list[Call]], None]:
    def run(calls: list[Call]) -> None:
        started = [(server.start_call(call.tool, **call.arguments), call) for call in calls]
        time.sleep(0.02)
        for id_, call in started:
            if call.outcome == "cancelled":
                server.cancel(id_)
        for id_, call in started:
            if call.outcome != "cancelled":
                check(call, server.result(id_), partial(server.call, "job"))

    return run


def over_http(server: Server) -> Callable[[list[Call]], None]:
    client = WebClient(server.await_port())

    def look(**arguments: Any) -> Any:
        reply = client.stateless("tools/call", name="aws_cli_job", arguments=arguments)
        return reply.json()["result"]

    def one(call: Call) -> None:
        reply = client.stateless(
            "tools/call", name=f"aws_cli_{call.tool}", arguments=call.arguments
        )
        if call.outcome == "cancelled":
            time.sleep(0.02)
            reply.close()
        else:
            check(call, reply.json()["result"], look)

    def run(calls: list[Call]) -> None:
        with ThreadPoolExecutor(AT_ONCE) as pool:
            list(pool.map(one, calls))

    return run


def measure(server: Server) -> dict[str, int]:
    # At rest there are the fork server, its keeper and one waiting worker.
    eventually(lambda: len(server.descendants()) == 3)
    time.sleep(0.5)
    process = psutil.Process(server.pid)
    (gateway,) = server.gateways()
    eventually(lambda: gateway.num_threads() == 1)
    return {
        "gateway's descriptors": gateway.num_fds(),
        "gateway's bytes": gateway.memory_info().rss,
        "descriptors": process.num_fds(),
        "processes": len(process.children(recursive=True)),
        "resident bytes": process.memory_info().rss,
        "fork server's bytes": server.descendants()[1].memory_info().rss,
    }


def soak(server: Server, run: Callable[[list[Call]], None], count: int) -> None:
    dice = random.Random(8)
    server.await_warm()

    def make(calls: int) -> None:
        for _ in range(-(-calls // AT_ONCE)):
            run(dice.choices(MIX, [call.weight for call in MIX], k=AT_ONCE))

    run(MIX * 2)
    # The server keeps the results of the last jobs, and grows until it has them all.
    for _ in range(KEPT_RESULTS // AT_ONCE + 1):
        run(JOBS * (AT_ONCE // len(JOBS)))
    make(count // 5)
    before = measure(server)
    make(count - count // 5)
    after = measure(server)
    for name in before:
        print(f"  {name}: {before[name]} after a fifth, {after[name]} at the end", flush=True)
        if after[name] > before[name] + (ALLOWED_GROWTH if "bytes" in name else 0):
            sys.exit(f"The {name} grew.")


def main() -> None:
    each = int(sys.argv[1]) // 2
    with Emulator() as emulator, Machine(emulator.url) as machine:
        with Server(machine) as server:
            print(f"{each} calls over stdio")
            success(server.call("search", query="build the index first"))
            soak(server, over_stdio(server), each)
        with Server(machine, transport="streamable-http", port=0, anonymous=True) as server:
            print(f"{each} calls over HTTP, sealed")
            soak(server, over_http(server), each)


if __name__ == "__main__":
    main()
