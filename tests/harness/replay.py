"""Puts a recording's questions to a build. The recorder and the release test share this.

A recording has `files` for the home folder, and `groups` of probes. A probe has a question, `ask`,
and the pattern for its answer, `expect` (see patterns.py). A group with a `server` starts one with
those settings, once for each of its `revisions`. Settings go in as variables, or as flags where
`via` says "flag". The first field of a question names its kind: see the ask_ methods.

In files, questions and answers, $HOME and the like stand for what differs between machines: see
local_names(). $REVISION is the protocol revision. In questions, $OUTPUT_FILE, $JOB and $ENDPOINT
stand for the last that an answer gave.
"""

import json
import re
import stat
import subprocess
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from . import ROOT, eventually
from .client import PATIENCE, STATELESS_META, Json, Server
from .machine import Machine
from .patterns import differences
from .web import Reply, WebClient

RELEASES = ROOT / "tests/e2e/releases"
STATELESS = "2026-07-28"
# A program looks these lists' items up by a field, so their order does not matter.
LIST_KEYS = {"tools": "name", "prompts": "name", "resources": "uri", "resourceTemplates": "name"}
# A result says something by lacking these, so one that turns up is a change and not an addition.
SIGNAL_FIELDS = ("failed_commands", "output_file", "truncated")
# The flags that take their value only after an equals sign.
SWITCHES = ("sealed", "read_only", "confirm")
CAN_ASK = {**STATELESS_META, "io.modelcontextprotocol/clientCapabilities": {"elicitation": {}}}


class Exchange(NamedTuple):
    group: str
    revision: str
    probe: Json
    answer: Any

    def differences(self) -> list[str]:
        if "server_ended" in self.answer:
            return [f"the server ended {self.answer['server_ended']}"]
        return list(differences(self.probe["expect"], self.answer))


def replay(
    recording: Json, machine: Machine, more_settings: Mapping[str, Json] | None = None
) -> Iterator[Exchange]:
    """Asks each probe in turn. `more_settings` has variables to add, by the name of the group."""
    for name, content in fill_in(recording["files"], local_names(machine)).items():
        machine.write(name, content, 0o700 if content.startswith("#!") else 0o600)
    for group in recording["groups"]:
        for revision in group.get("revisions", [""]):
            asker = Asker(machine, revision, (more_settings or {}).get(group["name"], {}))
            try:
                if "server" in group:
                    asker.start_server(group["server"], group.get("via"))
                for probe in group["probes"]:
                    yield Exchange(group["name"], revision, probe, asker.ask(probe["ask"]))
            finally:
                asker.close()


def local_names(machine: Machine) -> dict[str, str]:
    """A value comes before any that is a part of it."""
    cli, emulator = Path(machine.env["AWS_MCP_CLI"]), machine.env["AWS_ENDPOINT_URL"]
    return {
        "$HOME": str(machine.home),
        "$PROGRAM": str(machine.program),
        "$REAL_CLI": str(cli),
        "$CLI_FOLDER": str(cli.parents[1]),
        "$EMULATOR": emulator,
        # The emulator again, under a name that is not configured.
        "$OTHER_HOST": emulator.replace("http://127.0.0.1", "localhost"),
        "$BOTO3_PYTHON": sys.executable,
        "$BOTO3_FOLDER": sys.prefix,
    }


def fill_in(value: Json, placeholders: dict[str, str]) -> Any:
    text = json.dumps(value)
    for placeholder, meaning in placeholders.items():
        text = text.replace(placeholder, meaning)
    return json.loads(text)


def spell_settings(settings: Json, via: str | None) -> tuple[list[str], Json]:
    """Gives the flags and the changes to the environment. Upper-case names are plain variables."""
    flags, changes = [], dict(settings)
    for name, value in settings.items():
        if via == "flag" and name.islower() and name != "token":
            flag = f"--{name.replace('_', '-')}"
            flags += [f"{flag}={value}"] if name in SWITCHES else [flag, str(value)]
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
            schema = {"enum": values.strip("[=]").split("|")}
        if default := re.search(r"Default: (\S+)", description):
            schema["default"] = default[1]
        found[name.lower().replace("-", "_")] = schema
    return {"properties": found}


def runs_in_log(log: bytes) -> Json:
    """Joins each run's start and end, and lists the runs under the tool that made them."""
    runs: Json = {}
    calls = set()
    for line in map(json.loads, log.splitlines()):
        line["time"] = re.sub(r"\d", "0", line["time"])
        run = runs.setdefault(line["run"], {"first_of_its_call": line.get("call") not in calls})
        run[line["event"]] = line
        calls.add(line.get("call"))
    by_tool: Json = {}
    for run in runs.values():
        if "start" in run:
            by_tool.setdefault(run["start"]["tool"], []).append(run)
    return by_tool


def as_a_person(question: Json, action: str) -> Json:
    """Who means yes chooses that in the form, if it has such a field."""
    fields = question["params"]["requestedSchema"]["properties"]
    content = {"answer": "once"} if "answer" in fields else {}
    return {"action": action, **({"content": content} if action == "accept" else {})}


class Asker:
    """Asks the questions of one group."""

    server: Server
    web: WebClient
    events: Reply

    def __init__(self, machine: Machine, revision: str, more_settings: Json) -> None:
        self.machine, self.revision = machine, revision
        self.placeholders = {**local_names(machine), "$REVISION": revision}
        self.more_settings = fill_in(more_settings, self.placeholders)
        self.authorization: Json = {}

    def spell(self, settings: Json, via: str | None) -> tuple[list[str], Json]:
        flags, changes = spell_settings(settings, via)
        return flags, {"warm": "off", **changes, **self.more_settings}

    def start_server(self, settings: Json, via: str | None) -> None:
        flags, changes = self.spell(fill_in(settings, self.placeholders), via)
        self.server = Server(self.machine, *flags, **changes)
        if token := changes.get("token"):
            self.authorization = {"Authorization": f"Bearer {token}"}
        if "transport" in settings and self.comes_to_log("listening on"):
            self.web = WebClient(self.server.await_port())
        if settings.get("warm") == "auto" and sys.platform == "linux":
            self.comes_to_log("the warm CLI is ready")

    def comes_to_log(self, text: str) -> bool:
        """False if the server ends first."""
        process = self.server.process
        eventually(lambda: text in self.server.log() or process.poll() is not None, PATIENCE)
        return process.returncode is None

    def close(self) -> None:
        for name in ("events", "server"):
            if hasattr(self, name):
                getattr(self, name).close()

    def ask(self, question: Json) -> Any:
        """If the server has ended, as one that refuses its settings does, that is the answer."""
        try:
            if not hasattr(self, "server") or self.server.process.poll() is None:
                return self.put(question)
        except (AssertionError, BrokenPipeError):
            if not hasattr(self, "server") or not self.is_ending():
                raise
        ending = f"with status {self.server.process.returncode}: {self.server.log()[-1000:]}"
        return {"server_ended": ending}

    def is_ending(self) -> bool:
        try:
            self.server.process.wait(5)
        except subprocess.TimeoutExpired:
            return False
        return True

    def put(self, question: Json) -> Any:
        kind = next(iter(question))
        text = json.dumps(getattr(self, f"ask_{kind}")(**fill_in(question, self.placeholders)))
        for placeholder, meaning in local_names(self.machine).items():
            # This Python may be the system's, whose folder is in answers for other reasons.
            if not placeholder.startswith("$BOTO3"):
                text = text.replace(meaning, placeholder)
        chosen = f'"protocolVersion": "{self.revision}"'
        return json.loads(text.replace(chosen, '"protocolVersion": "$REVISION"'))

    def ask_method(self, method: str, params: Json | None = None) -> Json:
        """A request on stdio. The answer also has the first notification that came with it."""
        params = params or {}
        if self.revision == STATELESS:
            params["_meta"] = {**STATELESS_META, **params.get("_meta", {})}
        self.server.notifications.clear()
        if method == "resources/read":
            reply = digest(self.server.ask_for_resource(**params))
        else:
            reply = digest(self.server.ask(method, **params))
        if method == "initialize":
            self.server.send({"jsonrpc": "2.0", "method": "notifications/initialized"})
        answer: Json = reply.get("result", {"error": reply.get("error")})
        if task := answer.get("task"):
            self.placeholders["$JOB"] = task["taskId"]
        if self.server.notifications:
            answer["notification"] = self.server.notifications[0]
        return answer

    def ask_tool(self, tool: str, arguments: Json) -> Json:
        answer = self.ask_method("tools/call", {"name": tool, "arguments": arguments})
        if path := answer.get("structuredContent", {}).get("output_file"):
            self.placeholders["$OUTPUT_FILE"] = path
        if job := answer.get("structuredContent", {}).get("job"):
            self.placeholders["$JOB"] = job
        if answer.get("structuredContent", {}).get("status") == "waiting":
            self.decline_outside(job)
        return answer

    def decline_outside(self, job: str) -> None:
        """So that what the log says of the call does not depend on when the server ends."""
        question = json.loads(self.machine.run("approve", "--list").stdout.splitlines()[-1])
        self.machine.run("approve", question["id"], "--answer", "no")
        eventually(lambda: self.server.call("job", job=job)["isError"])

    def ask_answering(self, answering: str, call: Json, stateless: bool = False) -> Json:
        """A call of a tool, in which every question to the user gets this action."""
        converse = self.answer_by_repeating if stateless else self.answer_requests
        questions, reply = converse(call, answering)
        return {"questions": questions, **digest(reply).get("result", reply)}

    def answer_requests(self, call: Json, action: str) -> tuple[list[Json], Json]:
        questions = []
        id_ = self.server.start("tools/call", **call)
        while id_ not in self.server.replies:
            self.server.sort_next_message()
            if self.server.questions:
                question = self.server.questions.pop()
                response = as_a_person(question, action)
                self.server.send({"jsonrpc": "2.0", "id": question.pop("id"), "result": response})
                questions.append(question)
        return questions, self.server.reply(id_)

    def answer_by_repeating(self, call: Json, action: str) -> tuple[list[Json], Json]:
        questions: list[Json] = []
        reply = self.server.ask("tools/call", **call, _meta=CAN_ASK)
        while asked := reply.get("result", {}).get("inputRequests"):
            questions += asked.values()
            reply = self.server.ask(
                "tools/call",
                **call,
                _meta=CAN_ASK,
                requestState=reply["result"]["requestState"],
                inputResponses={key: as_a_person(each, action) for key, each in asked.items()},
            )
        return questions, reply

    def ask_line(self, line: str) -> Any:
        """A line on stdio as it stands: a batch, or a malformed message."""
        self.server.send(line.encode())
        return self.server.receive()

    def ask_http(self, http: str, headers: Json | None = None, body: Any = None) -> Json:
        """It has the server's `token`, unless `headers` gives null for Authorization."""
        method, path = http.split()
        given = {**self.authorization, **(headers or {})}
        sent = {name: value for name, value in given.items() if value is not None}
        encoded = body.encode() if isinstance(body, str) else body
        reply = self.web.send(method, path, encoded, **sent)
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
        self,
        command: list[str],
        settings: Json | None = None,
        via: str | None = None,
        prints: str = "text",
    ) -> Json:
        flags, changes = self.spell(settings or {}, via)
        done = self.machine.run(*flags, *command, **changes)
        stdout: Any = done.stdout
        if prints == "JSON":
            stdout = json.loads(stdout or "null")
        elif prints == "JSON lines":
            stdout = [json.loads(line) for line in stdout.splitlines()]
        return {"exit_status": done.returncode, "stdout": stdout, "stderr": done.stderr}

    def ask_settings_in(self, settings_in: str) -> Json:
        return {"settings": settings_in_help(self.machine.run(settings_in).stdout)}

    def ask_setting(self, setting: str, values: list[str], beside: Json) -> Json:
        """Tries each value both ways. A refused value shows that the setting is read at all."""

        def is_accepted(value: str, via: str) -> bool:
            settings = {**beside, setting: value}
            return bool(self.ask_command(["run", "true"], settings, via)["exit_status"] != 2)

        return {
            f"accepted_as_{via}": [value for value in values if is_accepted(value, via)]
            for via in ("variable", "flag")
        }

    def ask_audit_log(self, audit_log: str) -> Json:
        path = Path(audit_log)
        if not path.exists():
            return {}
        mode = f"{stat.S_IMODE(path.stat().st_mode):04o}"
        return {"mode": mode, "runs": runs_in_log(path.read_bytes())}
