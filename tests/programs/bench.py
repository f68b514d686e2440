"""Measures the server against the emulator. Contenders take turns, and results are medians."""

import argparse
import contextlib
import http.client
import itertools
import json
import re
import shlex
import shutil
import socket
import ssl
import statistics
import subprocess
import sys
import time
import urllib.request
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import psutil
from botocore import httpsession

from harness import CLIS, WITH_BOTO3, WITH_PROGRAMS, eventually, terraform
from harness.client import Server, request, success
from harness.emulator import DIRECT, Emulator
from harness.front import Front
from harness.machine import Machine
from harness.web import WebClient

from . import (
    bench_exec,
    bench_first,
    bench_journal,
    bench_proxy,
    bench_python,
    bench_questions,
    bench_release,
    bench_spare,
    distance,
)
from .bench_proxy import UNCONFINED
from .chart import bar_chart
from .distance import FILES_TO_SYNC

COLD = "cold CLI"
DIRECT_WAY = "--sealed=false"
EARLIER = "the earlier build"
REUSED = "CLI in one Python process"
NO_JOURNAL = "--audit-log=off"
KEPT = "a request on a kept connection"
MEGABYTE = 1e6
JOBS = 32
# Each command, with the service, path and form of its one HTTP request.
COMMANDS: dict[str, tuple[str, str, str | None]] = {
    "sts get-caller-identity": ("sts", "/", "Action=GetCallerIdentity&Version=2011-06-15"),
    "iam list-users": ("iam", "/", "Action=ListUsers&Version=2010-05-08"),
    "s3 ls": ("s3", "/", None),
    "lambda list-functions": ("lambda", "/2015-03-31/functions", None),
    "ec2 describe-vpcs": ("ec2", "/", "Action=DescribeVpcs&Version=2016-11-15"),
}
IN_PROCESS = """
import contextlib, io, sys
from awscli.clidriver import create_clidriver
driver = create_clidriver()
for line in sys.stdin:
    with contextlib.redirect_stdout(io.TextIOWrapper(io.BytesIO())):
        status = driver.main(line.split())
    print(status, flush=True)
"""
Action = Callable[[], object]


def take_turns(actions: Mapping[str, Action], rounds: int, pause: float = 0) -> dict[str, float]:
    """Median milliseconds of each, after one round that is not counted."""
    times: dict[str, list[float]] = {name: [] for name in actions}
    for _ in range(rounds + 1):
        for name, action in actions.items():
            time.sleep(pause)
            start = time.perf_counter()
            action()
            times[name].append((time.perf_counter() - start) * 1000)
    return {name: statistics.median(each[1:]) for name, each in times.items()}


def show(title: str, times: dict[str, float], baseline: str | None = None) -> None:
    print(title)
    for name, ms in times.items():
        ratio = f"  {ms / times[baseline]:6.3f} of {baseline}" if baseline else ""
        print(f"  {name:34}{ms:9.2f} ms{ratio}", flush=True)


def memory(pid: int, field: str) -> float:
    status = Path(f"/proc/{pid}/status").read_text()
    return int(re.findall(rf"{field}:\s+(\d+)", status)[0]) * 1024 / MEGABYTE


def processor_ms(pid: int) -> float:
    return int(Path(f"/proc/{pid}/schedstat").read_text().split()[0]) / 1e6


def family_pss(server: Server) -> float:
    time.sleep(0.5)  # until the last call's worker has gone, and the next one is ready
    family = [psutil.Process(server.pid), *server.all_descendants()]
    return float(sum(process.memory_full_info().pss for process in family) / MEGABYTE)


@dataclass
class Bench:
    machine: Machine
    emulator: Emulator
    options: argparse.Namespace
    stack: contextlib.ExitStack

    def serve(self, **changes: Any) -> Server:
        server = self.stack.enter_context(
            Server(self.machine, **{"cli": self.options.cli, **changes})
        )
        server.initialize(can_ask="confirm" in changes)
        if changes.get("warm") != "off" and "command" not in changes:
            server.await_warm()
        return server

    def bare(self, *argv: Any) -> None:
        subprocess.run(
            argv, **self.machine.launch_options({}), check=True, stdout=subprocess.DEVNULL
        )

    def cold(self, command: str) -> None:
        self.bare(self.options.cli, *command.split())

    def request_alone(self, command: str) -> None:
        service, path, form = COMMANDS[command]
        scope = f"dummy/20260101/us-east-1/{service}/aws4_request"
        headers = {"Authorization": f"AWS4-HMAC-SHA256 Credential={scope}, Signature=0"}
        body = form.encode() if form else None
        DIRECT.open(urllib.request.Request(self.emulator.url + path, body, headers)).read()

    def in_process(self) -> Callable[[str], object]:
        python = [str(CLIS["current"].with_name("python")), "-c", IN_PROCESS]
        pipes: dict[str, Any] = {
            "stdin": subprocess.PIPE,
            "stdout": subprocess.PIPE,
            "text": True,
            "bufsize": 1,
        }
        process = self.stack.enter_context(
            subprocess.Popen(python, **self.machine.launch_options({}), **pipes)
        )

        def run(command: str) -> None:
            assert process.stdin and process.stdout
            process.stdin.write(command + "\n")
            assert process.stdout.readline() == "0\n"

        return run

    def other_server(self) -> Callable[[str], object]:
        # It may drop the endpoint variable, and must not reach AWS for that.
        endpoint = self.emulator.url
        self.machine.write(
            ".aws/config", f"[default]\nregion = us-east-1\nendpoint_url = {endpoint}\n"
        )
        server = self.serve(command=shlex.split(self.options.compare), sandbox=None)
        tool, argument = self.options.compare_tool.split(":")

        def run(command: str) -> None:
            line = f"aws {command} --endpoint-url {endpoint}"
            result = server.ask("tools/call", name=tool, arguments={argument: line})
            assert not result["result"].get("isError"), result

        return run

    def calls(self) -> None:
        server = self.serve()
        contenders: dict[str, Callable[[str], object]] = {
            COLD: self.cold,
            "aws-mcp": lambda command: server.pipeline(f"aws {command}"),
            "HTTP request alone": self.request_alone,
        }
        if CLIS["current"].with_name("python").exists():
            contenders[REUSED] = self.in_process()
        if self.options.compare:
            contenders["other server"] = self.other_server()
        ratios = {}
        for command in COMMANDS:
            actions = {name: partial(run, command) for name, run in contenders.items()}
            times = take_turns(actions, self.options.rounds, pause=0.15)
            show(f"aws {command}", times, COLD)
            if REUSED in times:
                print(f"  aws-mcp takes {times['aws-mcp'] / times[REUSED]:.2f} of the {REUSED}")
            ratios[command] = {name: ms / times[COLD] for name, ms in times.items() if name != COLD}
        print(f"Server and warm processes, five services loaded: {family_pss(server):.0f} MB PSS")
        if self.options.chart:
            self.options.chart.write_text(
                bar_chart("Time for one call, as a share of the cold CLI's", ratios)
            )

    def endpoint(self, round_trip: int) -> dict[str, Any]:
        """Starts an HTTPS endpoint, and returns the variables that lead to it."""
        folder = self.machine.root / f"pki-{round_trip}"
        command = [sys.executable, "-m", "programs.distance", str(folder), str(round_trip)]
        process = self.stack.enter_context(subprocess.Popen(command, stdout=subprocess.PIPE))
        self.stack.callback(process.kill)
        assert process.stdout
        url = f"https://127.0.0.1:{int(process.stdout.readline())}"
        # With the usual certificates beside ours, since reading them is part of the cost.
        bundle = folder / "ca.pem"
        bundle.write_text(bundle.read_text() + Path(httpsession.where()).read_text())
        return {"AWS_ENDPOINT_URL": url, "AWS_CA_BUNDLE": bundle}

    def each_way_out(self, variables: dict[str, Any]) -> dict[str, Server]:
        return {
            DIRECT_WAY: self.serve(**variables, sealed=False),
            "aws-mcp": self.serve(**variables),
        }

    def https(self) -> None:
        for round_trip in (0, 20, 40, 80):
            variables = self.endpoint(round_trip)
            kept = http.client.HTTPSConnection(
                variables["AWS_ENDPOINT_URL"].removeprefix("https://"),
                context=ssl.create_default_context(cafile=variables["AWS_CA_BUNDLE"]),
            )

            def one_request(kept: http.client.HTTPSConnection = kept) -> None:
                kept.request("POST", "/")
                kept.getresponse().read()

            actions: dict[str, Action] = {KEPT: one_request}
            for name, server in self.each_way_out(variables).items():
                actions[name] = partial(server.pipeline, "aws sts get-caller-identity")
            times = take_turns(actions, self.options.rounds, pause=0.15)
            show(f"HTTPS, with {round_trip} ms added to the round trip", times, KEPT)
            self.stack.close()

    def transfer(self) -> None:
        servers = self.each_way_out(self.endpoint(0))
        self.bare("truncate", "--size", str(distance.OBJECT_SIZE), "big")
        for title, script in (
            ("Uploading 1 GB", "aws s3 cp --quiet big s3://b/k"),
            ("Downloading 1 GB", "aws s3 cp --quiet s3://b/k got && rm got"),
        ):
            actions = {name: partial(server.script, script) for name, server in servers.items()}
            show(title, take_turns(actions, 5), DIRECT_WAY)
        for name, server in servers.items():
            for gateway in server.gateways():
                print(
                    f"  the gateway's peak, {name}: {memory(gateway.pid, 'VmHWM'):.1f} MB resident"
                )

    def first(self) -> None:
        for warm in ("auto", "spare"):
            rounds = self.options.rounds // 2
            times = bench_first.measure(
                self.machine, self.cold, rounds, cli=self.options.cli, warm=warm
            )
            show(f"The first read, with WARM={warm}", times, COLD)

    def loop(self) -> None:
        script = "set -e\n" + "".join(f"aws {command} >/dev/null\n" for command in COMMANDS) * 12
        actions: dict[str, Action] = {COLD: lambda: list(map(self.cold, COMMANDS))}
        for warm in ("auto", "spare"):
            actions[f"WARM={warm}"] = partial(self.serve(warm=warm).script, script)
        times = take_turns(actions, 5, pause=1.5)
        each = {name: ms / (5 if name == COLD else 60) for name, ms in times.items()}
        show("Each of 60 calls in one script", each, COLD)

    def read(self) -> None:
        server = self.serve()
        for command in COMMANDS:
            actions = {
                "aws_cli_script": partial(server.script, f"aws {command}"),
                "aws_cli_read": partial(server.read, f"aws {command}"),
            }
            times = take_turns(actions, self.options.rounds, pause=0.15)
            show(f"aws {command}", times, "aws_cli_script")
        print(f"All processes, with both tools and five services: {family_pss(server):.0f} MB PSS")

    def questions(self) -> None:
        front = self.stack.enter_context(Front(self.emulator.port, self.machine.root / "pki"))
        server = self.serve(**front.settings_as_aws(), confirm=True)
        bench_questions.measure(self.emulator, front, server, self.options.rounds)

    def spare(self) -> None:
        server = self.serve(warm="spare")
        bench_spare.with_pauses(server, self.cold, COMMANDS, self.options.rounds)
        bench_spare.memory(server, COMMANDS, family_pss)

    def release(self) -> None:
        ordinary, release = bench_release.ORDINARY, bench_release.RELEASE
        times = bench_release.until_initialized(self.machine, cli=self.options.cli)
        show("From the start to the initialize reply", times, ordinary)
        binary = bench_release.release_binary(self.machine)
        run = partial(bench_exec.on_a_terminal, self.machine, cli=self.options.cli)
        starts = {
            name: partial(run, [program, "exec", "--", "true"])
            for name, program in ((ordinary, self.machine.program), (release, binary))
        }
        show("exec -- true", take_turns(starts, 8 * self.options.rounds), ordinary)
        settings = self.endpoint(0)
        servers = {
            ordinary: self.serve(**settings),
            release: self.serve(**settings, command=[binary]),
        }
        servers[release].await_warm()
        self.bare("truncate", "--size", str(distance.OBJECT_SIZE), "big")
        for script, rounds in (
            ("true", self.options.rounds * 4),
            ("aws sts get-caller-identity", self.options.rounds * 4),
            ("aws s3 cp --quiet big s3://b/k", 3),
        ):
            actions = {name: partial(server.script, script) for name, server in servers.items()}
            show(script, take_turns(actions, rounds, pause=0.15), ordinary)
        actions = {
            name: partial(server.call, "search", query="list buckets")
            for name, server in servers.items()
        }
        show("A search", take_turns(actions, self.options.rounds * 4), ordinary)

    def earlier(self) -> None:
        """This build beside the one that --earlier names, with each way of using the gateway."""
        if not self.options.earlier:
            return
        settings = {**self.endpoint(0), **WITH_BOTO3, "sealed": True}
        commands = {EARLIER: [self.options.earlier], "this build": [self.machine.program]}
        servers = {name: self.serve(**settings, command=each) for name, each in commands.items()}
        self.bare("truncate", "--size", str(distance.OBJECT_SIZE), "big")
        quick, many = "aws sts get-caller-identity", self.options.rounds * 4
        boto3 = (
            "import boto3; c = boto3.client('sts'); [c.get_caller_identity() for _ in range(100)]"
        )
        for tool, text, rounds in (
            (Server.pipeline, "true", many),
            (Server.pipeline, quick, many),
            (Server.read, quick, many),
            (Server.read, "aws s3api head-object --bucket b --key k", many),
            (Server.script, f"for n in {{1..30}}; do {quick}; done", 7),
            (Server.script, f"seq 16 | xargs -P16 -I% {quick}", 7),
            (Server.script, f'python3 -c "{boto3}"', 7),
            (Server.script, "aws s3 cp --quiet big s3://b/k", 5),
            (Server.script, "aws s3 cp --quiet s3://b/k got && rm got", 5),
        ):
            actions = {name: partial(tool, server, text) for name, server in servers.items()}
            show(f"{tool.__name__}: {text}", take_turns(actions, rounds, pause=0.15), EARLIER)
        for name, server in servers.items():
            print(f"  {name}, all processes: {family_pss(server):.0f} MB PSS")

        def start_and(act: Callable[[Server], object], command: list[Any]) -> None:
            with Server(self.machine, **settings, cli=self.options.cli, command=command) as server:
                server.initialize()
                act(server)

        acts: dict[str, Callable[[Server], object]] = {
            "tools/list": lambda server: server.ask("tools/list"),
            "the first call": lambda server: server.pipeline(quick),
            "the first read": lambda server: server.read(quick),
        }
        for title, act in acts.items():
            actions = {name: partial(start_and, act, each) for name, each in commands.items()}
            show(f"A start, {title} and the end", take_turns(actions, self.options.rounds), EARLIER)

    def journal(self) -> None:
        """Changes, beside a server with no journal and the build that --earlier names."""
        for number in range(FILES_TO_SYNC):
            self.machine.write(f"project/site/{number:04}", "content")
        for round_trip in (0, 40):
            settings = self.endpoint(round_trip)
            servers = {
                NO_JOURNAL: self.serve(**settings, audit_log="off"),
                "aws-mcp": self.serve(**settings),
            }
            if self.options.earlier:
                servers[EARLIER] = self.serve(
                    **settings, command=[self.options.earlier], sealed=True
                )
            baseline = EARLIER if self.options.earlier else NO_JOURNAL
            for scripts, rounds in (
                (bench_journal.CHANGES, self.options.rounds),
                (bench_journal.SYNCS, 3 if round_trip else 5),
            ):
                for title, script in scripts.items():
                    actions = {
                        name: partial(server.script, script) for name, server in servers.items()
                    }
                    show(
                        f"{title}, with {round_trip} ms added to the round trip",
                        take_turns(actions, rounds, pause=0.15),
                        baseline,
                    )
            self.stack.close()

    def summary(self) -> None:
        self.stack.callback(shutil.rmtree, self.machine.audit_log.parent)
        shutil.rmtree(self.machine.audit_log.parent, ignore_errors=True)
        server = self.serve(**self.endpoint(0))
        bench_journal.fill(server)
        summary = partial(self.bare, self.machine.program, "log", "--summary")
        actions: dict[str, Action] = {
            "jq -c . of the log": partial(self.bare, "jq", "-c", ".", self.machine.audit_log),
            "log --summary": summary,
            "aws_cli_history": lambda: success(server.call("history")),
        }
        show(
            "100,000 changes, each by a command of its own",
            take_turns(actions, 5),
            "jq -c . of the log",
        )
        self.machine.audit_log.unlink()
        show("The same once the log has lost them", take_turns({"log --summary": summary}, 5))

    def supervisor(self) -> None:
        """What it costs that file calls pass the supervisor, on each backend."""
        s3, quick = self.emulator.client("s3"), "aws sts get-caller-identity"
        s3.create_bucket(Bucket="many")
        for number in range(FILES_TO_SYNC):
            s3.put_object(Bucket="many", Key=f"{number % 40}/{number}", Body=bytes(1000))
        sync = "aws s3 sync --quiet s3://many many-$RANDOM$RANDOM"
        timed_import = "import time; t = time.time(); import boto3; print(time.time() - t)"
        unconfined = self.serve(**WITH_BOTO3, sandbox="disabled")
        for backend in self.options.backends:
            server = self.serve(**WITH_BOTO3, sandbox_backend=backend)
            servers = {UNCONFINED: unconfined, backend: server}
            if program := self.options.earlier:
                servers[EARLIER] = self.serve(
                    **WITH_BOTO3, sandbox_backend=backend, command=[program]
                )
            imports: dict[str, list[float]] = {name: [] for name in servers}
            for _, (name, each) in itertools.product(
                range(self.options.rounds * 2), servers.items()
            ):
                imports[name].append(float(each.output(f"python3 -c '{timed_import}'")) * 1000)
            medians = {name: statistics.median(each) for name, each in imports.items()}
            show("Importing boto3", medians, UNCONFINED)
            search = "grep -rc none-such /usr/include >/dev/null || true"
            actions = {name: partial(each.script, search) for name, each in servers.items()}
            show("grep -r in /usr/include", take_turns(actions, self.options.rounds), UNCONFINED)
            if EARLIER not in servers:
                continue
            del servers[UNCONFINED]
            for tool, text, rounds in (
                (Server.pipeline, quick, self.options.rounds * 6),
                (Server.script, quick, self.options.rounds * 6),
                (Server.read, quick, self.options.rounds * 6),
                (Server.script, sync, 5),
            ):
                actions = {name: partial(tool, each, text) for name, each in servers.items()}
                show(f"{tool.__name__}: {text}", take_turns(actions, rounds, pause=0.1), EARLIER)

    def history(self) -> None:
        """A full audit log, made of a real run's lines with other ids."""
        self.machine.write(str(self.machine.audit_log), "")
        self.serve().script("aws s3 mb s3://bench")
        lines = self.machine.audit_log.read_text()
        start = self.machine.logged("start")[0]
        files = [
            f"{self.machine.audit_log}{suffix}" for suffix in ("", ".1", ".2", ".3", ".4", ".5")
        ]
        ids = (f"{number:032x}" for number in itertools.count())
        for file in files:
            runs = (
                lines.replace(start["run"], next(ids)).replace(start["call"], next(ids))
                for _ in range((10 << 20) // len(lines))
            )
            self.machine.write(file, "".join(runs))
        peak = self.machine.root / "peak"
        measured = ["/usr/bin/time", "-f%M", "-o", peak, self.machine.program]
        actions = {"jq -c .": partial(self.bare, "jq", "-c", ".", *files)}
        for command in ("policy", "log --json", "log"):
            actions[f"aws-mcp {command}"] = partial(
                self.bare, *measured, *command.split(), "--log-level=error"
            )
        show("Reading 60 MiB of audit log", take_turns(actions, 3), "jq -c .")
        print(f"  the peak of log: {int(peak.read_text()) * 1024 / MEGABYTE:.1f} MB resident")
        for file in files:
            Path(file).unlink()

    def burst(self) -> None:
        server, command = self.serve(), "sts get-caller-identity"

        def through_server() -> None:
            for call in [
                server.start_call("pipeline", command=f"aws {command}") for _ in range(16)
            ]:
                success(server.result(call))

        cold = f"seq 16 | xargs -P16 -I% {shlex.quote(str(self.options.cli))} {command}"
        actions = {COLD: lambda: self.bare("sh", "-c", cold), "aws-mcp": through_server}
        show("16 calls at once", take_turns(actions, 3, pause=0.2), COLD)

    def cancel(self) -> None:
        """The slowest ping from the cancelling of 16 runs until the last of them has ended."""
        with socket.create_server(("127.0.0.1", 0)) as silent:
            url = f"http://127.0.0.1:{silent.getsockname()[1]}"
            server = self.serve(AWS_ENDPOINT_URL=url)

            def slowest_ping(until: Callable[[], bool]) -> float:
                times: list[float] = []
                while len(times) < 20 or not until():
                    start = time.perf_counter()
                    server.ask("ping")
                    times.append((time.perf_counter() - start) * 1000)
                    time.sleep(0.001)
                return max(times)

            def all_have_ended() -> bool:
                log = self.machine.audit_log.read_text()
                return log.count('"event":"start"') == log.count('"event":"end"')

            idle, busy = [], []
            for _ in range(self.options.rounds):
                self.machine.audit_log.write_text("")
                calls = [
                    server.start_call("pipeline", command="aws iam list-users") for _ in range(16)
                ]
                with contextlib.ExitStack() as connections:
                    for _ in calls:
                        connections.enter_context(silent.accept()[0])
                    time.sleep(0.3)
                    idle.append(slowest_ping(lambda: True))
                    for call in calls:
                        server.cancel(call)
                    busy.append(slowest_ping(all_have_ended))
        times = {
            "while they wait": statistics.median(idle),
            "while they are cancelled": statistics.median(busy),
            "the same, in the worst round": max(busy),
        }
        show("The slowest ping, with 16 runs", times, "while they wait")

    def jobs(self) -> None:
        """Each job has printed more than a result holds, and waits for AWS to answer."""
        idle, busy = self.serve(), self.serve(endpoints="127.0.0.1:*")
        quick = "aws sts get-caller-identity"
        busy.pipeline(quick)
        before = memory(busy.pid, "VmRSS")
        with socket.create_server(("127.0.0.1", 0), backlog=JOBS) as silent:
            url = f"http://127.0.0.1:{silent.getsockname()[1]}"
            script = f"sleep 2; seq 500000; aws iam list-users --endpoint-url {url}"
            calls = [busy.start_call("script", script=script, background=True) for _ in range(JOBS)]
            for call in calls:
                assert success(busy.result(call))["status"] == "running"
            for _ in calls:
                self.stack.enter_context(silent.accept()[0])
        added = memory(busy.pid, "VmRSS") - before
        actions = {
            "with no job": partial(idle.pipeline, quick),
            f"beside {JOBS} jobs": partial(busy.pipeline, quick),
        }
        show(quick, take_turns(actions, self.options.rounds, pause=0.15), "with no job")
        print(f"  the jobs add {added:.1f} MB resident to the server")

    def profiles(self) -> None:
        """The server's own processor time, since the CLI has to read the longer file anyway."""
        many = "".join(
            f"[profile p{n}]\ncredential_process = /bin/echo export p{n}\n" for n in range(499)
        )
        times = {}
        for name, more in (("1 profile", ""), ("500 profiles", many)):
            config = self.machine.write(f"configs/{name}", f"[default]\nregion = us-east-1\n{more}")
            server = self.serve(AWS_CONFIG_FILE=config)
            time.sleep(3)  # a file that has only just changed is read each time
            before = processor_ms(server.pid)
            for _ in range(100):
                server.pipeline("aws sts get-caller-identity")
            times[name] = (processor_ms(server.pid) - before) / 100
        show("The server's processor time for one run", times, "1 profile")

    def overhead(self) -> None:
        confined, unconfined = self.serve(), self.serve(sandbox="disabled", warm="off")
        wrapped = self.serve(sandbox_backend="bubblewrap", warm="off")
        actions: dict[str, Action] = {
            "bare": lambda: self.bare("/bin/true"),
            "aws-mcp, sandbox disabled": lambda: unconfined.pipeline("true"),
            "aws-mcp, Landlock": lambda: confined.pipeline("true"),
            "aws-mcp, bubblewrap": lambda: wrapped.pipeline("true"),
        }
        show("Running `true`", take_turns(actions, 200, pause=0.002), "bare")
        # The CLI's quickest command, so that its own time does not drown the difference.
        actions = {
            "as a stage": lambda: confined.pipeline("aws --version"),
            "an empty script": lambda: confined.script(":"),
            "in a script": lambda: confined.script("aws --version"),
        }
        times = take_turns(actions, 40, pause=0.15)
        times["through the shim"] = times.pop("in a script") - times.pop("an empty script")
        show("aws --version", times, "as a stage")

    def unpack(self) -> None:
        """tar sets each file's times, and as root its owner and mode, which the supervisor checks."""
        for number in range(10_000):
            self.machine.write(f"tree/{number // 100}/{number}", "x" * 1000, 0o644)
        self.bare("tar", "-C", self.machine.home, "-cf", "tree.tar", "tree")
        servers = {
            "sandbox disabled": self.serve(sandbox="disabled", warm="off"),
            "Landlock": self.serve(warm="off"),
        }
        for who, options in (
            ("as a user does", "--no-same-owner --no-same-permissions"),
            ("with owners and modes", "--same-owner -p"),
        ):
            script = f"tar {options} -xf tree.tar -C $(mktemp -dp .)"
            actions = {name: partial(server.script, script) for name, server in servers.items()}
            show(f"Unpacking 10,000 files, {who}", take_turns(actions, 7), "sandbox disabled")

    def start(self) -> None:
        def until_reply(act: Callable[[Server], object], rounds: int, **changes: Any) -> float:
            times = []
            for _ in range(rounds):
                started = time.perf_counter()
                with Server(self.machine, cli=self.options.cli, **changes) as server:
                    server.initialize()
                    act(server)
                    times.append((time.perf_counter() - started) * 1000)
            return statistics.median(times)

        first = partial(Server.pipeline, command="aws sts get-caller-identity")
        listing = partial(Server.ask, method="tools/list")
        times = {
            "to the tools/list reply": until_reply(listing, 30),
            "to the tools/list reply, with DENY": until_reply(listing, 7, deny="s3:Delete*"),
            "to the first result": until_reply(first, 7),
            "to the first result, WARM=off": until_reply(first, 7, warm="off"),
        }
        show("From the start", times)
        print(f"Idle server: {memory(self.serve().pid, 'VmRSS'):.1f} MB resident")

    def exec(self) -> None:
        run = partial(bench_exec.on_a_terminal, self.machine, cli=self.options.cli)
        program = self.machine.program
        actions = {"run true": partial(run, [program, "--confirm", "run", "true"])}
        for backend in self.options.backends:
            command = [program, "exec", "--sandbox-backend", backend, "--", "true"]
            actions[f"exec -- true, {backend}"] = partial(run, command)
        show("A start and its end", take_turns(actions, 8 * self.options.rounds), "run true")
        for title, line in {
            "30 MB onto the terminal": 'exec "$@" sh -c "$0"',
            "500 MB into a pipe": '"$@" sh -c "$0" | cat >/dev/null',
        }.items():
            shell = ["sh", "-c", line, bench_exec.INTO_A_PIPE if "|" in line else bench_exec.LINES]
            actions = {
                "bare": partial(run, shell),
                "exec": partial(run, [*shell, program, "exec", "--"]),
            }
            show(title, take_turns(actions, 5), "bare")

    def output(self) -> None:
        for size in (30, 300):
            server = self.serve(warm="off")
            command = f"head -c {size}MB /dev/zero"
            actions = {
                "into a file": partial(self.bare, "sh", "-c", f"{command} | cat > out; rm out"),
                "aws-mcp": partial(server.pipeline, command),
            }
            show(f"{size} MB of output", take_turns(actions, 3), "into a file")
            print(f"  the server's peak: {memory(server.pid, 'VmHWM'):.1f} MB resident")
            server.close()

    def lookups(self) -> None:
        server = self.serve()
        for service, command in (
            ("ec2", "describe-instances"),
            ("s3", "cp"),
            ("rds", "create-db-instance"),
        ):
            times = take_turns({"aws ... help": partial(self.cold, f"{service} {command} help")}, 3)
            ask = partial(server.call, "help", service=service, command=command)
            started = time.perf_counter()
            success(ask())
            times["first time"] = (time.perf_counter() - started) * 1000
            times.update(take_turns({"again": ask}, 9, pause=0.1))
            show(f"Help for {service} {command}", times, "aws ... help")
        fresh = self.serve(XDG_CACHE_HOME=self.machine.home / "empty-cache")
        started = time.perf_counter()
        success(fresh.call("search", query="bucket"))
        print(f"Building the search index: {time.perf_counter() - started:.1f} s")
        queries = ("list buckets", "give a user permission to read the files in a folder")
        show(
            "Search",
            take_turns({q[:30]: partial(fresh.call, "search", query=q) for q in queries}, 20),
        )

    def python(self) -> None:
        bench_python.measure(self.serve(**WITH_BOTO3), self.options.rounds)

    def each_backend(self, variables: dict[str, Any]) -> dict[str, Server]:
        return {
            each: self.serve(**variables, sandbox_backend=each) for each in self.options.backends
        }

    def boto3(self) -> None:
        variables = {**self.endpoint(0), **WITH_BOTO3}
        ways = bench_proxy.shells(self.machine, variables, self.each_backend(variables))
        self.bare("truncate", "--size", str(distance.OBJECT_SIZE), "big")
        first = self.options.backends[0]
        ways[f"{first}, with no hook"] = lambda script: ways[first](f"PYTHONPATH= {script}")
        for title, (code, rounds) in bench_proxy.WITH_BOTO3.items():
            show(title, bench_proxy.self_timed(ways, code, rounds), UNCONFINED)

    def tofu(self) -> None:
        """The plan of 20 resources, with TLS under AWS's own host names."""
        front = self.stack.enter_context(Front(self.emulator.port, self.machine.root / "pki"))
        variables = {**front.settings_as_aws(), **WITH_PROGRAMS}
        servers = self.each_backend(variables)
        ways = bench_proxy.shells(self.machine, variables, servers, "read")
        self.emulator.client("s3").create_bucket(Bucket="state")
        self.machine.write("project/main.tf", terraform.configuration("bench", "state"))
        ways[UNCONFINED](f"{terraform.INIT} && tofu apply -auto-approve")
        plan = "tofu plan -lock=false -no-color -detailed-exitcode"
        actions = {name: partial(run, plan) for name, run in ways.items()}
        show("tofu plan, in aws_cli_read", take_turns(actions, self.options.rounds), UNCONFINED)

    def web(self) -> None:
        server = Server(
            self.machine, transport="streamable-http", port=0, warm="off", anonymous=True
        )
        client = WebClient(self.stack.enter_context(server).await_port())
        setup = self.machine.write(
            "post.lua",
            'wrk.method = "POST"\nwrk.headers["Content-Type"] = "application/json"\n'
            f"wrk.body = '{json.dumps(request(1, 'tools/list'))}'\n",
        )
        load = [
            "wrk",
            "-t1",
            "-c16",
            "-d5s",
            "-s",
            str(setup),
            f"http://127.0.0.1:{client.port}/mcp",
        ]
        report = subprocess.check_output(load, text=True)
        assert "Non-2xx" not in report
        print("tools/list over HTTP:", re.findall(r"Requests/sec:\s+(\d+)", report)[0], "a second")
        streams = [client.start_call("sleep 60", n) for n in range(500)]
        eventually(lambda: psutil.Process(server.pid).num_fds() > 500)
        print(f"500 open streams: {memory(server.pid, 'VmRSS'):.1f} MB resident")
        for stream in streams:
            stream.close()
        server.process.terminate()


PARTS = (
    "calls",
    "https",
    "transfer",
    "first",
    "loop",
    "python",
    "boto3",
    "tofu",
    "read",
    "questions",
    "spare",
    "release",
    "earlier",
    "journal",
    "summary",
    "supervisor",
    "history",
    "burst",
    "cancel",
    "jobs",
    "profiles",
    "overhead",
    "unpack",
    "start",
    "exec",
    "output",
    "lookups",
    "web",
)


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__)
    parser.add_argument("parts", nargs="*", default=PARTS, help=f"of: {', '.join(PARTS)}")
    parser.add_argument("--rounds", type=int, default=15)
    parser.add_argument("--cli", type=Path, default=CLIS["current"])
    parser.add_argument("--compare", metavar="COMMAND", help="another MCP server, on stdio")
    parser.add_argument(
        "--compare-tool", default="aws_cli_pipeline:command", metavar="TOOL:ARGUMENT"
    )
    parser.add_argument("--earlier", type=Path, metavar="PROGRAM", help="a build to compare with")
    parser.add_argument("--backends", nargs="+", default=["landlock", "bubblewrap"])
    parser.add_argument("--chart", type=Path, metavar="SVG", help="where to draw the single calls")
    options = parser.parse_args()
    if not set(options.parts) <= set(PARTS):
        parser.error(f"the parts are: {', '.join(PARTS)}")
    with Emulator() as emulator, Machine(emulator.url) as machine:
        with Server(machine, cli=options.cli) as server:
            success(server.call("search", query="so that no indexing runs meanwhile"))
            server.await_table()
        for part in options.parts:
            with contextlib.ExitStack() as stack:
                getattr(Bench(machine, emulator, options, stack), part)()


if __name__ == "__main__":
    main()
