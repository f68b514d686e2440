"""A bare MCP client on stdio, for what the official ones cannot send or measure."""

import contextlib
import itertools
import json
import os
import re
import select
import subprocess
import tempfile
import time
from collections.abc import Sequence
from typing import Any

import psutil

from . import eventually
from .machine import Machine

Json = dict[str, Any]
RESOURCE_SECONDS = 4  # after which a resource gives what it has
PATIENCE = 180
STATELESS_META = {
    "io.modelcontextprotocol/protocolVersion": "2026-07-28",
    "io.modelcontextprotocol/clientCapabilities": {},
}


def request(id_: Any, method: str, **params: Any) -> Json:
    return {"jsonrpc": "2.0", "id": id_, "method": method, "params": params}


def tool_call(id_: Any, tool: str, **arguments: Any) -> Json:
    return request(id_, "tools/call", name=f"aws_cli_{tool}", arguments=arguments)


def cancellation(id_: Any) -> Json:
    return {"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": id_}}


def greeting(revision: str, can_ask: bool) -> Json:
    return {
        "protocolVersion": revision,
        "capabilities": {"elicitation": {}} if can_ask else {},
        "clientInfo": {"name": "test", "version": "1"},
    }


def form(choice: str = "once") -> Json:
    """A client's result: a filled-in form, or for "decline" and "cancel" none."""
    if choice in ("decline", "cancel"):
        return {"action": choice}
    return {"action": "accept", "content": {"answer": choice}}


def answer(question: Json, choice: str = "once") -> Json:
    return {"jsonrpc": "2.0", "id": question["id"], "result": form(choice)}


def success(result: Json) -> Any:
    assert not result["isError"], result["content"][0]["text"]
    assert json.loads(result["content"][0]["text"]) == result["structuredContent"]
    return result["structuredContent"]


def failure(result: Json) -> str:
    assert result["isError"] and "structuredContent" not in result, result
    return str(result["content"][0]["text"])


def assert_no_sanitizer_report(log: str) -> None:
    assert not re.search(r"Sanitizer|runtime error:", log), log


class Server:
    def __init__(
        self, machine: Machine, *arguments: str, command: Sequence[Any] = (), **changes: Any
    ) -> None:
        """`command` replaces the program, as to put a wrapper before it."""
        self.machine = machine
        self.stderr = tempfile.TemporaryFile()  # noqa: SIM115
        self.process = subprocess.Popen(
            [*(command or [machine.program]), *arguments],
            **machine.launch_options({"log_level": "debug", **changes}),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self.stderr,
        )
        assert self.process.stdin and self.process.stdout
        self.stdin, self.stdout = self.process.stdin, self.process.stdout
        self.pid = self.process.pid
        self.ids = itertools.count(1)
        self.unread = bytearray()
        self.unanswered: set[Any] = set()  # the ids from start() that were not cancelled either
        self.log_start = 0
        self.greeting: Json = {}  # the result of initialize()
        self.replies: dict[Any, Json] = {}
        self.notifications: list[Json] = []
        self.questions: list[Json] = []  # the server's requests that no test has taken yet

    def send(self, message: Any) -> None:
        self.stdin.write(
            (message if isinstance(message, bytes) else json.dumps(message).encode()) + b"\n"
        )
        self.stdin.flush()

    def receive(self) -> Any:
        while (end := self.unread.find(b"\n")) < 0:
            assert select.select([self.stdout], [], [], PATIENCE)[0], f"no reply\n{self.log()}"
            chunk = os.read(self.stdout.fileno(), 1 << 20)
            assert chunk, f"the server ended\n{self.log()}"
            self.unread += chunk
        line = self.unread[:end]
        del self.unread[: end + 1]
        return json.loads(line)

    def start(self, method: str, **params: Any) -> int:
        id_ = next(self.ids)
        self.send(request(id_, method, **params))
        self.unanswered.add(id_)
        return id_

    def cancel(self, id_: int) -> None:
        self.send(cancellation(id_))
        self.unanswered.discard(id_)

    def sort_next_message(self) -> None:
        message = self.receive()
        if "method" not in message:
            self.replies[message["id"]] = message
            self.unanswered.discard(message["id"])
        else:
            (self.questions if "id" in message else self.notifications).append(message)

    def reply(self, id_: Any) -> Json:
        while id_ not in self.replies:
            self.sort_next_message()
        return self.replies.pop(id_)

    def question(self, call: int) -> Json:
        """The next question to the user, which has to come before `call` ends."""
        while not self.questions:
            assert call not in self.replies, self.replies[call]
            self.sort_next_message()
        return self.questions.pop(0)

    def result_without_question(self, call: int) -> Any:
        while call not in self.replies:
            assert not self.questions, self.questions
            self.sort_next_message()
        return self.result(call)

    def ask(self, method: str, **params: Any) -> Json:
        return self.reply(self.start(method, **params))

    def catch_up(self) -> None:
        """Waits until the server has taken what was sent, and has run the timers that are due."""
        # Each ping takes a turn of the server's loop, and what a timer starts can take several.
        for _ in range(8):
            self.ask("ping")

    def initialize(self, revision: str = "2025-11-25", can_ask: bool = False) -> Any:
        reply = self.ask("initialize", **greeting(revision, can_ask))
        self.send({"jsonrpc": "2.0", "method": "notifications/initialized"})
        self.greeting = reply["result"]
        return self.greeting

    def start_call(self, tool: str, **arguments: Any) -> int:
        return self.start("tools/call", name=f"aws_cli_{tool}", arguments=arguments)

    def result(self, id_: int) -> Any:
        return self.reply(id_)["result"]

    def call(self, tool: str, **arguments: Any) -> Any:
        return self.result(self.start_call(tool, **arguments))

    def pipeline(self, command: str, **arguments: Any) -> Any:
        return success(self.call("pipeline", command=command, **arguments))

    def pipeline_failure(self, command: str, **arguments: Any) -> str:
        return failure(self.call("pipeline", command=command, **arguments))

    def output(self, command: str) -> str:
        return str(self.pipeline(command)["output"]).strip()

    def script(self, script: str, **arguments: Any) -> Any:
        return success(self.call("script", script=script, **arguments))

    def script_failure(self, script: str, **arguments: Any) -> str:
        return failure(self.call("script", script=script, **arguments))

    def read(self, script: str, **arguments: Any) -> Any:
        return success(self.call("read", script=script, **arguments))

    def read_failure(self, script: str, **arguments: Any) -> str:
        return failure(self.call("read", script=script, **arguments))

    def ask_for_resource(self, **params: Any) -> Json:
        """A read that has run into its deadline, as on a busy machine, is made again."""
        for _ in range(4):
            begun = time.monotonic()
            reply = self.ask("resources/read", **params)
            if time.monotonic() - begun < RESOURCE_SECONDS:
                break
        return reply

    def resource(self, name: str) -> Any:
        reply = self.ask_for_resource(uri=f"aws://config/{name}")
        assert "result" in reply, reply
        return json.loads(reply["result"]["contents"][0]["text"])

    def resources(self, *names: str) -> list[Any]:
        """Reads them side by side, and only once."""
        reads = [self.start("resources/read", uri=f"aws://config/{name}") for name in names]
        return [json.loads(self.result(read)["contents"][0]["text"]) for read in reads]

    def log(self) -> str:
        return self.log_bytes().decode(errors="replace")

    def log_bytes(self) -> bytes:
        size = os.fstat(self.stderr.fileno()).st_size - self.log_start
        return os.pread(self.stderr.fileno(), size, self.log_start)

    def start_afresh(self) -> None:
        """Forgets the messages and the log so far, for the next test that shares this server."""
        log = self.log_bytes()
        self.log_start += len(log)
        self.replies, self.notifications, self.questions = {}, [], []
        assert_no_sanitizer_report(log.decode(errors="replace"))

    def await_warm(self, times: int = 1) -> None:
        eventually(lambda: self.log().count("the warm CLI is ready") >= times, PATIENCE)

    def await_table(self) -> None:
        eventually(lambda: "the gateway's table is whole" in self.log(), PATIENCE)

    def await_spare(self, count: int = 1) -> None:
        """Waits until this many spares are loaded and have no command."""

        def waiting() -> int:
            log = self.log()
            return log.count("the warm CLI is ready") - log.count("a ready spare")

        eventually(lambda: waiting() >= count, PATIENCE)

    def await_port(self) -> int:
        found = eventually(lambda: re.findall(r"listening on http://\S+:(\d+)", self.log()))
        return int(found[0])

    def all_descendants(self) -> list[Any]:
        found = []
        for process in psutil.Process(self.pid).children(recursive=True):
            with contextlib.suppress(psutil.NoSuchProcess):
                if process.status() != psutil.STATUS_ZOMBIE:
                    found.append(process)
        return found

    def gateways(self) -> list[Any]:
        found = []
        for process in self.all_descendants():
            with contextlib.suppress(psutil.Error):
                if process.cmdline()[1:2] == ["--internal-gateway"]:
                    found.append(process)
        return found

    def descendants(self) -> list[Any]:
        """Without the gateway and what it runs under, which stay once they have started."""
        lasting = self.gateways()
        for gateway in list(lasting):
            with contextlib.suppress(psutil.Error):
                lasting += gateway.parents()
        return [process for process in self.all_descendants() if process not in lasting]

    def close(self) -> None:
        """Fails on an unclean end, which is also how a sanitizer's report shows."""
        if self.stderr.closed:
            return
        already_ended = self.process.returncode is not None
        with contextlib.suppress(BrokenPipeError):
            self.stdin.close()
        self.stdout.close()
        if "listening on" in self.log():
            self.process.terminate()
        try:
            code = self.process.wait(60)
        finally:
            self.process.kill()
            log = self.log()
            self.stderr.close()
        assert code == 0 or already_ended, log
        assert_no_sanitizer_report(log)

    def __enter__(self) -> "Server":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
