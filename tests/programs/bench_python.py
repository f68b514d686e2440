"""What the start-up hook costs a Python in a script."""

import json
import shlex

from harness.client import Server

# It runs in the jail, so that the hook is compiled at each start, as it is for a user.
TIMER = """
import json, os, statistics, subprocess, sys, time

code, rounds = sys.argv[1], int(sys.argv[2])
bare = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
ways = {"without the hook": bare, "with the hook": os.environ}
times = {name: [] for name in ways}
for _ in range(rounds + 1):
    for name, env in ways.items():
        start = time.perf_counter()
        subprocess.run([sys.executable, "-c", code], env=env, check=True)
        times[name].append((time.perf_counter() - start) * 1000)
print(json.dumps({name: statistics.median(each[1:]) for name, each in times.items()}))
"""
# Each program, with how many times the usual number of rounds it gets.
PROGRAMS = {"pass": 10, "import subprocess": 10, "import boto3": 1}


def output_of(server: Server, *arguments: object) -> str:
    line = shlex.join(["python3", "-c", *map(str, arguments)])
    return str(server.script(line, timeout=900)["output"])


def measure(server: Server, rounds: int) -> None:
    """The server has WITH_BOTO3."""
    for code, factor in PROGRAMS.items():
        times = json.loads(output_of(server, TIMER, code, rounds * factor))
        times["added"] = times["with the hook"] - times["without the hook"]
        print(f"python3 -c '{code}'")
        for name, ms in times.items():
            print(f"  {name:34}{ms:9.2f} ms", flush=True)
