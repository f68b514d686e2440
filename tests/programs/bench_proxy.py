"""What the proxy costs other programs, beside the same program with no server and no sandbox."""

import shlex
import statistics
import subprocess
from collections.abc import Callable
from typing import Any

from harness.client import Server
from harness.machine import Machine

UNCONFINED = "unconfined"
# Each of these prints its own milliseconds, so that the start of Python does not count.
KEPT_CONNECTION = """
import boto3, statistics, time

client, times = boto3.client("sts"), []
for _ in range(301):
    start = time.perf_counter()
    client.get_caller_identity()
    times.append((time.perf_counter() - start) * 1000)
print(statistics.median(times[1:]))
"""
TRANSFER = """
import boto3, os, time

client, start = boto3.client("s3"), time.perf_counter()
client.{}
print((time.perf_counter() - start) * 1000)
os.path.exists("got") and os.remove("got")
"""
# Each with its number of rounds.
WITH_BOTO3 = {
    "A request from boto3 on a kept connection": (KEPT_CONNECTION, 9),
    "Uploading 1 GB with boto3": (TRANSFER.format("upload_file('big', 'b', 'k')"), 7),
    "Downloading 1 GB with boto3": (TRANSFER.format("download_file('b', 'k', 'got')"), 7),
}
Shell = Callable[[str], str]


def shells(
    machine: Machine, variables: dict[str, Any], servers: dict[str, Server], tool: str = "script"
) -> dict[str, Shell]:
    """Each way to run a script, which gives its output. The servers have `variables` too."""

    def unconfined(script: str) -> str:
        options = machine.launch_options({**variables, "CHECKPOINT_DISABLE": 1})
        return str(subprocess.check_output(["bash", "-c", script], **options, text=True))

    def through(server: Server) -> Shell:
        return lambda script: str(getattr(server, tool)(script, timeout=900)["output"])

    return {UNCONFINED: unconfined, **{name: through(each) for name, each in servers.items()}}


def self_timed(ways: dict[str, Shell], code: str, rounds: int) -> dict[str, float]:
    """The median of what the code prints. The ways take turns, after a round that is not counted."""
    times: dict[str, list[float]] = {name: [] for name in ways}
    for _ in range(rounds + 1):
        for name, run in ways.items():
            times[name].append(float(run(shlex.join(["python3", "-c", code]))))
    return {name: statistics.median(each[1:]) for name, each in times.items()}
