"""Puts a recording's questions to a build. The recorder and the release test share this.

A recording has `files` for the home folder, and `groups` of probes. A probe has a question, `ask`,
and the pattern for its answer, `expect` (see patterns.py). A group with a `server` starts one with
those settings, once for each of its `revisions`. Settings go in as variables, or as flags where
`via` says "flag". The first field of a question names its kind: see the ask_ methods.

In questions and answers alike, $HOME stands for the home folder and $REVISION for the protocol
revision. In questions, $OUTPUT_FILE and $ENDPOINT stand for the last that an answer gave.
"""

import json
import re
import stat
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from . import ROOT
from .client import STATELESS_META, Json, Server
from .machine import Machine
from .web import Reply, WebClient

RELEASES = ROOT / "tests/e2e/releases"
STATELESS = "2026-07-28"
# A program looks these lists' items up by a field, so their order does not matter.
LIST_KEYS = {"tools": "name", "prompts": "name", "resources": "uri", "resourceTemplates": "name"}
# A result says something by lacking these, so one that turns up is a change and not an addition.
SIGNAL_FIELDS = ("failed_commands", "output_file", "truncated")


def replay(recording: Json, machine: Machine) -> Iterator[tuple[str, Json, Any]]:
    """Gives each probe in turn: the name of its group, the probe, and the build's answer."""
    for name, content in recording["files"].items():
        machine.write(name, content, 0o700 if content.startswith("#!") else 0o600)
    old_log = machine.audit_log.read_bytes() if machine.audit_log.exists() else b""
    for group in recording["groups"]:
        for revision in group.get("revisions", [""]):
            asker = Asker(machine, revision, old_log)
            try:
                if "server" in group:
                    asker.start_server(group["server"], group.get("via"))
                for probe in group["probes"]:
                    yield f"{group['name']} {revision}".strip(), probe, asker.ask(probe["ask"])
            finally:
                asker.close()


def spell_settings(settings: Json, via: str | None) -> tuple[list[str], Json]:
    """Gives the flags and the changes to the environment. Upper-case names are plain variables."""
    flags, changes = [], dict(settings)
    for name, value in settings.items():
        if via == "flag" and name.islower():
            flags += [f"--{name.replace('_', '-')}", str(value)]
            changes[name] = None
    return flags, changes


def read_event(stream: Reply) -> Json:
    event = {}
    for line in stream.response:
        name, _, value = line.decode().strip().partition(": ")
        if name in ("event", "data"):
            event[name] = value
        if name == "data":
            break
    return event


def prompt_as_schema(prompt: Json) -> Json:
    arguments = prompt.get("arguments", [])
    return {
        "properties": {each["name"]: {} for each in arguments},
        "required": [each["name"] for each in arguments if each.get("required")],
    }


def digest(reply: Json) -> Json:
    """Reshapes a JSON-RPC reply into what a client takes from it."""
    result = reply.get("result", {})
    for prompt in result.get("prompts", []):
        prompt["arguments"] = prompt_as_schema(prompt)
    for name, key in LIST_KEYS.items():
        if name in result:
            result[name] = {item.pop(key): item for item in result[name]}
    for content in result.get("contents", []):
        content["text"] = json.loads(content["text"])
    if fields := result.get("structuredContent"):
        result["text_is_the_same_json"] = json.loads(result.pop("content")[0]["text"]) == fields
        result["signals"] = [name for name in SIGNAL_FIELDS if fields.get(name)]
    return reply


def settings_in_help(text: str) -> Json:
    """Reads the settings that --help lists, as a JSON Schema of their values."""
    found = {}
    entry = r"^  (?:--|AWS_MCP_)([\w-]+) (.*)\n((?: {6}.*\n)+)"
    for name, values, description in re.findall(entry, text, re.MULTILINE):
        schema: Json = {}
        if bounds := re.fullmatch(r"(\d+)\.\.(\d+)", values):
            schema = {"minimum": int(bounds[1]), "maximum": int(bounds[2])}
        elif "|" in values:
            schema = {"enum": values.split("|")}
        if default := re.search(r"Default: (\S+)", description):
            schema["default"] = default[1]
        found[name.lower().replace("-", "_")] = schema
    return {"properties": found}


def runs_in_log(log: bytes, leaving_out: str) -> Json:
    """Joins each run's start and end, and lists the runs under the tool that made them."""
    runs: Json = {}
    for line in map(json.loads, log.splitlines()):
        line["time"] = re.sub(r"\d", "0", line["time"])
        runs.setdefault(line["run"], {})[line["event"]] = line
    by_tool: Json = {}
    for run in runs.values():
        if "start" in run and leaving_out not in run["start"]["argv"]:
            by_tool.setdefault(run["start"]["tool"], []).append(run)
    return by_tool


class Asker:
    """Asks the questions of one group."""

    server: Server
    web: WebClient
    events: Reply

    def __init__(self, machine: Machine, revision: str, old_log: bytes) -> None:
        self.machine, self.revision, self.old_log = machine, revision, old_log
        self.placeholders = {"$HOME": str(machine.home), "$REVISION": revision}

    def start_server(self, settings: Json, via: str | None) -> None:
        flags, changes = spell_settings(self.fill_in(settings), via)
        self.server = Server(self.machine, *flags, **{"warm": "off", **changes})
        if "transport" in settings:
            self.web = WebClient(self.server.await_port())
        if settings.get("warm") == "auto" and sys.platform == "linux":
            self.server.await_warm()

    def close(self) -> None:
        for name in ("events", "server"):
            if hasattr(self, name):
                getattr(self, name).close()

    def fill_in(self, question: Json) -> Any:
        text = json.dumps(question)
        for placeholder, value in self.placeholders.items():
            text = text.replace(placeholder, value)
        return json.loads(text)

    def ask(self, question: Json) -> Any:
        kind = next(iter(question))
        text = json.dumps(getattr(self, f"ask_{kind}")(**self.fill_in(question)))
        text = text.replace(str(self.machine.home), "$HOME")
        chosen = f'"protocolVersion": "{self.revision}"'
        return json.loads(text.replace(chosen, '"protocolVersion": "$REVISION"'))

    def ask_method(self, method: str, params: Json | None = None) -> Json:
        """A request on stdio. The answer also has the first notification that came with it."""
        params = params or {}
        if self.revision == STATELESS:
            params["_meta"] = {**STATELESS_META, **params.get("_meta", {})}
        self.server.notifications.clear()
        reply = digest(self.server.ask(method, **params))
        if method == "initialize":
            self.server.send({"jsonrpc": "2.0", "method": "notifications/initialized"})
        answer: Json = reply.get("result", {"error": reply.get("error")})
        if self.server.notifications:
            answer["notification"] = self.server.notifications[0]
        return answer

    def ask_tool(self, tool: str, arguments: Json) -> Json:
        answer = self.ask_method("tools/call", {"name": tool, "arguments": arguments})
        if path := answer.get("structuredContent", {}).get("output_file"):
            self.placeholders["$OUTPUT_FILE"] = path
        return answer

    def ask_line(self, line: str) -> Any:
        """A line on stdio as it stands: a batch, or a malformed message."""
        self.server.send(line.encode())
        return self.server.receive()

    def ask_http(self, http: str, headers: Json | None = None, body: Any = None) -> Json:
        method, path = http.split()
        encoded = body.encode() if isinstance(body, str) else body
        reply = self.web.send(method, path, encoded, **(headers or {}))
        received = {name.lower(): value for name, value in reply.headers.items()}
        answer: Json = {"status": reply.status, "headers": received}
        if (method, path, reply.status) == ("GET", "/sse", 200):
            self.events = reply
            answer["event"] = read_event(reply)
            self.placeholders["$ENDPOINT"] = answer["event"]["data"]
            return answer
        if re.search("json|event-stream", received.get("content-type", "")):
            body = reply.json()
            answer["body"] = digest(body) if isinstance(body, dict) else body
        else:
            answer["body"] = reply.response.read().decode()
        reply.close()
        if hasattr(self, "events") and reply.status == 202:
            answer["event"] = read_event(self.events)
            answer["event"]["data"] = digest(json.loads(answer["event"]["data"]))
        return answer

    def ask_command(
        self, command: list[str], settings: Json | None = None, via: str | None = None
    ) -> Json:
        flags, changes = spell_settings(settings or {}, via)
        done = self.machine.run(*flags, *command, **{"warm": "off", **changes})
        stdout = json.loads(done.stdout or "null") if "--json" in command else done.stdout
        return {"exit_status": done.returncode, "stdout": stdout, "stderr": done.stderr}

    def ask_settings_in(self, settings_in: str) -> Json:
        return {"settings": settings_in_help(self.machine.run(settings_in).stdout)}

    def ask_setting(self, setting: str, values: list[str]) -> Json:
        """Tries each value both ways. A refused value shows that the setting is read at all."""

        def is_accepted(value: str, via: str) -> bool:
            # Unconfined, since no machine has every backend.
            settings = {"sandbox": "disabled", setting: value}
            return bool(self.ask_command(["run", "true"], settings, via)["exit_status"] != 2)

        return {
            f"accepted_as_{via}": [value for value in values if is_accepted(value, via)]
            for via in ("variable", "flag")
        }

    def ask_audit_log(self, audit_log: str, leaving_out: str = "") -> Json:
        """What this replay has added to a log, but for the runs with a certain argument."""
        path = Path(audit_log)
        if not path.exists():
            return {}
        log = path.read_bytes()
        old = self.old_log if path == self.machine.audit_log else b""
        return {
            "mode": f"{stat.S_IMODE(path.stat().st_mode):04o}",
            "old_bytes_are_intact": log.startswith(old),
            "runs": runs_in_log(log.removeprefix(old), leaving_out),
        }
