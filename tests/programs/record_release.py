"""Records what a release answers, for tests/e2e/test_release_promise.py to hold later builds to.

    BUILD_DIR=<the release's build> PYTHONPATH=tests python -m programs.record_release NAME

This writes tests/e2e/releases/NAME/. The questions are stored there with the answers, so editing
the probes below changes only the recordings that are still to be made.
"""

import json
import re
import shutil
import sys
from typing import Any

from harness.client import STATELESS_META, Json, Server, request, tool_call
from harness.emulator import Emulator
from harness.machine import Machine
from harness.patterns import differences
from harness.replay import RELEASES, STATELESS, replay, settings_in_help

HANDSHAKE_REVISIONS = ["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"]
LINE_WIDTH = 140
TEXT = "<string>"
UNPROMISED = "<leave this field out of the pattern>"
BACKEND = {"$one_of": ["landlock", "bubblewrap", "seatbelt"]}
# Texts under these names are prose, or differ from run to run, so only their type is kept.
FREE_TEXTS = {"description", "title", "instructions", "note", "message", "text", "version"}
FREE_TEXTS |= {"detail", "cold_because", "output_file", "run", "mcp-session-id"}
PROMISED_HEADERS = {
    "content-type",
    "mcp-session-id",
    "www-authenticate",
    "access-control-allow-origin",
}

KEYS = "aws_access_key_id = dummy\naws_secret_access_key = dummy\n"
FILES = {
    ".aws/config": "[default]\nregion = us-east-1\n[profile other]\nregion = eu-west-1\n",
    ".aws/credentials": f"[default]\n{KEYS}[other]\n{KEYS}[no-region]\n{KEYS}",
    "notes/a": "a note\n",
    "drafts/a": "a draft\n",
    "token": "from-a-file\n",
    # Stands in where any CLI will do, since the real one is slow to start.
    "stand-in/bin/aws": '#!/bin/sh\necho "stand-in $*"\n',
}


def mentions(*parts: str) -> Json:
    return {"$mentions": list(parts)}


def includes(*patterns: Any) -> Json:
    return {"$includes": list(patterns)}


def each(**fields: Any) -> Json:
    return {"$each": fields}


def probe(ask: Json, **loosen: Any) -> Json:
    """The pattern will be the release's answer, with the fields in `loosen` put over it."""
    given = {name: value for name, value in ask.items() if value is not None}
    return {"ask": given, "loosen": loosen}


def method(name: str, params: Json | None = None, **loosen: Any) -> Json:
    return probe({"method": name, "params": params}, **loosen)


def tool(name: str, arguments: Json, **fields: Any) -> Json:
    return probe({"tool": f"aws_cli_{name}", "arguments": arguments}, structuredContent=fields)


def failing_tool(name: str, arguments: Json, *facts: str) -> Json:
    content = [{"type": "text", "text": mentions(*facts) if facts else TEXT}]
    return probe({"tool": f"aws_cli_{name}", "arguments": arguments}, content=content)


def pipeline(line: str, **fields: Any) -> Json:
    return tool("pipeline", {"command": line}, **fields)


def script(*lines: str, **fields: Any) -> Json:
    return tool("script", {"script": "\n".join(lines)}, **fields)


def resource(path: str, **fields: Any) -> Json:
    return method("resources/read", {"uri": f"aws://config/{path}"}, contents=[{"text": fields}])


def command(
    arguments: list[str], settings: Json | None = None, via: str | None = None, **loosen: Any
) -> Json:
    ask = {"command": arguments, "settings": settings, "via": via}
    return probe(ask, **{"stderr": UNPROMISED, **loosen})


def http(line: str, body: Any = None, headers: Json | None = None, /, **loosen: Any) -> Json:
    return probe({"http": line, "headers": headers, "body": body}, **loosen)


def http_status(line: str, body: Any = None, headers: Json | None = None) -> Json:
    return http(line, body, headers, body=UNPROMISED, headers={"content-type": UNPROMISED})


GREETING = {
    "protocolVersion": "$REVISION",
    "capabilities": {},
    "clientInfo": {"name": "test", "version": "1"},
}
INITIALIZE = method("initialize", GREETING)
PING = request(1, "ping")
ECHO = tool_call(1, "pipeline", command="echo hi")


def protocol_probes(**loosen: Any) -> list[Json]:
    """What every revision is asked."""
    probes = [
        *(method(f"{name}/list") for name in ("tools", "prompts", "resources")),
        method("resources/templates/list"),
        resource("environment"),
        method("ping"),
        pipeline("echo hi"),
        script("echo $((6 * 7))"),
        failing_tool("pipeline", {"command": "false"}),
        method("nothing"),
        method("tools/call", {"name": "nothing"}),
        method("resources/read", {"uri": "aws://nothing"}),
        method("prompts/get", {"name": "nothing"}),
        method("prompts/get", {"name": "security_audit"}),
        method("prompts/get", {"name": "security_audit", "arguments": {"service": "s3"}}),
        probe({"line": "{"}),
        probe({"line": json.dumps({"id": 7, "method": "ping"})}),
    ]
    for made in probes:
        made["loosen"].update(loosen)
    return probes


def protocol_groups() -> list[Json]:
    future = {"_meta": {"io.modelcontextprotocol/protocolVersion": "2099-01-01"}}
    versions = includes(*HANDSHAKE_REVISIONS, STATELESS)
    return [
        {
            "name": "stdio",
            "server": {},
            "revisions": HANDSHAKE_REVISIONS,
            "probes": [INITIALIZE, *protocol_probes()],
        },
        {
            "name": "stdio",
            "server": {},
            "revisions": [STATELESS],
            "probes": [
                method("server/discover", supportedVersions=versions, ttlMs="<integer>"),
                method("tools/list", future, error={"data": {"supported": versions}}),
                *protocol_probes(ttlMs="<integer>"),
            ],
        },
        {
            "name": "batches",
            "server": {},
            "revisions": ["2025-03-26"],
            "probes": [INITIALIZE, probe({"line": json.dumps([PING])})],
        },
    ]


def prompt_probes(prompts: list[Json]) -> list[Json]:
    """A prompt's wording is free, but it must use each argument, or else its default."""
    probes = []
    for prompt in prompts:
        arguments = prompt.get("arguments", [])
        everything = {one["name"]: f"my-{one['name']}" for one in arguments}
        required = {one["name"]: everything[one["name"]] for one in arguments if one["required"]}
        defaults = [
            re.findall(r"\(default: (.*)\)$", one["description"])[0]
            for one in arguments
            if not one["required"]
        ]
        for given, implied in [(everything, [])] + [(required, defaults)] * bool(defaults):
            text = mentions(*given.values(), *implied)
            params = {"name": prompt["name"], "arguments": given}
            probes.append(method("prompts/get", params, messages=[{"content": {"text": text}}]))
    return probes


def completion(argument: str, typed: str, wanted: str) -> Json:
    params = {
        "ref": {"type": "ref/prompt", "name": "resource_inventory"},
        "argument": {"name": argument, "value": typed},
    }
    found = {"values": includes(wanted), "total": "<integer>"}
    return method("completion/complete", params, completion=found)


def pipeline_probes() -> list[Json]:
    slow = {"name": "aws_cli_pipeline", "arguments": {"command": "sleep 3"}}
    return [
        pipeline("aws sts get-caller-identity | jq -r .Account"),
        pipeline("AWS_PROFILE=other aws configure get region"),
        pipeline(
            "aws ec2 describe-availability-zones --profile no-region --output text"
            " --query AvailabilityZones[0].RegionName"
        ),
        failing_tool(
            "pipeline", {"command": "aws s3 ls s3://missing | cat"}, "NoSuchBucket", "254"
        ),
        pipeline("""printf '%s\\n' 'a b' "c d" e\\ f * {g,h} ~ # a comment"""),
        pipeline("```sh\n$ echo a \\\n  b\n```"),
        pipeline("NAME=value printenv NAME"),
        *(
            pipeline(f"sh -c 'echo oops >&2' {end}")
            for end in ("", "2>&1", "2>/dev/null", "|& cat")
        ),
        pipeline("yes | head -1"),
        pipeline("echo a | grep b"),
        pipeline("pwd"),
        # Either side of the default limit on output.
        pipeline("printf %50000s x", output=TEXT),
        pipeline("printf %50001s x", output=TEXT),
        pipeline("grep -o x $OUTPUT_FILE"),
        pipeline("printf '\\000\\377'", output=TEXT),
        tool("pipeline", {"command": "true", "timeout": "30"}),
        tool("pipeline", {"command": "true", "timeout": None}),
        tool("pipeline", {"command": "true", "timeout": 86400}),
        failing_tool(
            "pipeline", {"command": "sh -c 'seq 71 72; sleep 30'", "timeout": 1}, "71\n72"
        ),
        failing_tool("pipeline", {"command": "cat ~/.aws/credentials"}),
        failing_tool("pipeline", {"timeout": 1}, "command"),
        method("tools/call", {**slow, "_meta": {"progressToken": "p"}}),
    ]


def script_probes() -> list[Json]:
    return [
        script(
            "set -e",
            "aws s3 mb s3://release-promise >/dev/null",
            "echo stored | aws s3 cp - s3://release-promise/a",
            'echo "$(aws s3 cp s3://release-promise/a -)" > kept',
            "aws s3api delete-object --bucket release-promise --key a >/dev/null",
            "aws s3 rb s3://release-promise >/dev/null",
        ),
        script("cat kept", "false", "echo oops >&2"),
        script("export AWS_PROFILE=other", "aws configure get region"),
        script(
            "aws iam create-login-profile --user-name nobody --password hunter2",
            "echo $?",
            stderr=mentions("NoSuchEntity"),
        ),
        failing_tool("script", {"script": "seq 71 72; seq 81 82 >&2; exit 93"}, "71", "81", "93"),
    ]


def catalog_probes() -> list[Json]:
    match = {"command": TEXT, "summary": TEXT}
    best = includes({**match, "command": "aws s3api list-buckets"})
    assume = {"service": "sts", "command": "assume-role"}
    return [
        tool("help", {"service": "sts"}, help_text=mentions("get-caller-identity")),
        tool("help", assume, help_text=mentions("--role-arn", "--role-session-name")),
        tool("help", {**assume, "parameter": "role-arn"}, help_text=mentions("--role-arn")),
        failing_tool("help", {"service": "nothing"}),
        tool("search", {"query": "list buckets", "limit": 100}, matches=best),
        tool("search", {"query": "list buckets"}, matches=[match] * 8),
        tool("search", {"query": "list buckets", "limit": 1}, matches=[match]),
        completion("service", "s3", "s3api"),
        completion("region", "eu-w", "eu-west-1"),
    ]


def sandbox_resource(**fields: Any) -> Json:
    usual = {
        "backend": BACKEND,
        "readable": includes("/usr"),
        "writable": includes("$HOME/project"),
    }
    return resource("sandbox", **{**usual, **fields})


def resource_probes() -> list[Json]:
    current = {"name": "us-east-1", "description": TEXT, "is_current": True}
    zone = {
        "name": "eu-west-1a",
        "state": "available",
        "zone_id": TEXT,
        "zone_type": "availability-zone",
    }
    return [
        resource("profiles"),
        resource("regions", regions=includes(current)),
        resource(
            "regions/eu-west-1",
            name=TEXT,
            note=UNPROMISED,
            availability_zones=includes(zone),
            services=includes({"id": "ec2", "name": TEXT}),
        ),
        # Other tests share the emulator, and may have named the account.
        resource("account", account_alias="<string|null>", organization_id="<string|null>"),
        sandbox_resource(),
    ]


def http_groups() -> list[Json]:
    listen = {"transport": "streamable-http", "port": 0}
    version = {"MCP-Protocol-Version": "$REVISION"}
    stateless = {**version, "Mcp-Method": "tools/call", "Mcp-Name": "aws_cli_pipeline"}
    stateless_echo = request(1, "tools/call", **ECHO["params"], _meta=STATELESS_META)
    initialize = request(1, "initialize", **GREETING)
    return [
        {
            "name": "streamable HTTP",
            "server": listen,
            "revisions": HANDSHAKE_REVISIONS,
            "probes": [
                http("POST /mcp", initialize),
                http_status("POST /mcp", {"jsonrpc": "2.0", "method": "notifications/initialized"}),
                http("POST /mcp", ECHO, version),
                http("POST /mcp", ECHO, {**version, "Accept": "application/json"}),
                http("POST /mcp", request(1, "nothing"), version),
                http("POST /mcp", "{", version),
            ],
        },
        {
            "name": "streamable HTTP",
            "server": listen,
            "revisions": [STATELESS],
            "probes": [
                http("POST /mcp", stateless_echo, stateless),
                http("POST /mcp", stateless_echo, {**stateless, "Mcp-Name": "other"}),
                http("GET /healthz"),
                http_status("GET /mcp"),
                http_status("DELETE /mcp"),
                http_status("GET /nothing"),
                http_status("POST /mcp", PING, {"MCP-Protocol-Version": "1999-01-01"}),
                http_status("POST /mcp", PING, {"Content-Type": "text/plain"}),
                http_status("POST /mcp", PING, {"Host": "other.example"}),
                http_status("POST /mcp", PING, {"Origin": "https://other.example"}),
            ],
        },
        {
            "name": "SSE",
            "server": {"transport": "sse", "port": 0},
            "revisions": ["2024-11-05"],
            "probes": [
                http("GET /sse", event={"data": mentions("/messages/?session_id=")}),
                http_status("POST $ENDPOINT", initialize),
                http_status("POST $ENDPOINT", ECHO),
                http_status("POST /messages/?session_id=unknown", PING),
                http_status("POST /sse", PING),
                http("GET /healthz"),
            ],
        },
        {
            "name": "a token",
            "server": {**listen, "token": "dummy-token"},
            "probes": [
                http_status("POST /mcp", PING),
                http_status("POST /mcp", PING, {"Authorization": "Bearer dummy-token"}),
                http_status("GET /healthz"),
            ],
        },
    ]


def setting_groups(via: str) -> list[Json]:
    """Shows the effect of the settings, given as variables or as flags."""
    bearer = {"Authorization": "Bearer from-a-file"}
    origin = {"Origin": "https://app.example.com"}
    web = {
        "transport": "streamable-http",
        "port": 0,
        "token_file": "~/token",
        "allowed_hosts": "a.example.com,b.example.com",
        "allowed_origins": origin["Origin"],
    }
    grants = {"read_paths": "~/notes", "write_paths": "~/drafts", "tool_access": "network"}
    stand_in = {"cli": "~/stand-in/bin/aws"}
    keys = ["run", "head -1 ~/.aws/credentials"]
    return [
        {
            "name": f"HTTP settings by {via}",
            "server": web,
            "via": via,
            "probes": [
                http_status("POST /mcp", PING),
                http_status("POST /mcp", PING, {**bearer, "Host": "b.example.com"}),
                http_status("POST /mcp", PING, {**bearer, **origin}),
                http_status("OPTIONS /mcp", None, origin),
            ],
        },
        {
            "name": f"other settings by {via}",
            "server": {**grants, "max_output": 20, "pass_env": "A,MY_*", "MY_NAME": "passed"},
            "via": via,
            "revisions": ["2025-11-25"],
            "probes": [
                INITIALIZE,
                sandbox_resource(
                    readable=includes("$HOME/notes"), writable=includes("$HOME/drafts")
                ),
                pipeline("cat ~/notes/a"),
                pipeline("touch ~/drafts/b"),
                pipeline("printenv MY_NAME"),
                pipeline("seq 100"),
                command(["run", "pwd"], {"workspace": "~/drafts"}, via),
                command(["run", "cat ~/notes/a"], {"sandbox": " Disabled "}, via),
                command(keys, {"tool_access": "credentials"}, via),
                command(keys, {"tool_access": "credentials", "sandbox_credentials": "env"}, via),
                command([], {"transport": "sse", "port": 0, "host": "0.0.0.0"}, via),
                command(["run", "aws a"], {**stand_in, "audit_log": "off"}, via),
                command(
                    ["run", "aws b"],
                    {**stand_in, "audit_log": "stderr"},
                    via,
                    stderr=mentions('"argv"'),
                ),
                command(["run", "aws c"], {**stand_in, "audit_log": f"~/{via}.jsonl"}, via),
                probe({"audit_log": f"$HOME/{via}.jsonl"}),
            ],
        },
    ]


def setting_probes(settings: Json) -> list[Json]:
    """Tries every choice and both bounds that the release's --help gives."""
    probes = [probe({"settings_in": "--help"})]
    for name, schema in settings["properties"].items():
        bounds = [str(schema[bound]) for bound in ("minimum", "maximum") if bound in schema]
        if values := schema.get("enum", bounds):
            probes.append(probe({"setting": name, "values": [*values, "nonsense"]}))
    return probes


def command_probes() -> list[Json]:
    jail = {"readable": includes("/usr"), "writable": includes("$HOME/project")}
    report = {
        "cli": {"path": TEXT},
        "sandbox": {
            "backend": BACKEND,
            "landlock_abi": "<integer|null>",
            "limits": "<array>",
            "jails": {"tool": jail, "cli": jail},
        },
        "trials": each(
            jail={"$one_of": ["tool", "cli"]},
            name=TEXT,
            status={"$one_of": ["ok", "skipped", "warning", "failed"]},
            detail=TEXT,
        ),
        "problems": "<array>",
    }
    fault: Json = dict.fromkeys([*report, "credentials", "audit_log", "version"], UNPROMISED)
    fault["problems"] = includes({"status": "failed", "text": TEXT})
    return [
        command(["--version"], stdout=mentions("aws-mcp ")),
        command(["-h"], stdout=TEXT),
        command(["--nothing"]),
        command(["run"]),
        command(["run", "aws s3 ls s3://missing"], stderr=mentions("NoSuchBucket")),
        command(["run", "sh -c 'echo out; echo oops >&2; exit 3' | cat"], stderr=mentions("oops")),
        command(["run", "no-such-program"]),
        command(["run", "echo 'unclosed"]),
        command(["run", "seq 20"], {"max_output": 5}),
        command(["run", "sleep 30", "--timeout=1"]),
        command(["--workspace", "~/drafts", "run", "pwd"], {"workspace": "~/notes", "timeout": ""}),
        command(["doctor", "--json"], stdout=report),
        command(["doctor", "--json"], {"cli": "/no/such/aws"}, stdout=fault),
        command(["doctor"], {"cli": "/no/such/aws"}, stdout=TEXT),
    ]


def audit_probe() -> Json:
    # Which commands the server runs for its own purposes is not promised, and nor is the number of
    # runs that the region fallback takes.
    own_run = each(start={"argv": "<array>"}, end={"exit_code": "<integer>"})
    ask = {"audit_log": "$HOME/.local/state/aws-mcp/audit.jsonl", "leaving_out": "no-region"}
    return probe(ask, runs={"resources/read": own_run, "doctor": own_run})


def plan(machine: Machine) -> Json:
    with Server(machine, warm="off") as server:
        server.initialize()
        prompts = server.ask("prompts/list")["result"]["prompts"]
    settings = settings_in_help(machine.run("--help").stdout)
    features = [
        INITIALIZE,
        *pipeline_probes(),
        *script_probes(),
        *catalog_probes(),
        *resource_probes(),
        *prompt_probes(prompts),
    ]
    groups = [
        {"name": "settings", "probes": setting_probes(settings)},
        {"name": "command line", "probes": command_probes()},
        *protocol_groups(),
        {
            "name": "features",
            "server": {"warm": "auto"},
            "revisions": ["2025-11-25"],
            "probes": features,
        },
        *http_groups(),
        *setting_groups("variable"),
        *setting_groups("flag"),
        {"name": "audit log", "probes": [audit_probe()]},
    ]
    # Through JSON, so that a probe that several groups share becomes one for each.
    return {"files": FILES, "groups": json.loads(json.dumps(groups))}


def without_descriptions(schema: Json) -> Json:
    bare = {keyword: value for keyword, value in schema.items() if keyword != "description"}
    if "properties" in bare:
        bare["properties"] = {
            name: without_descriptions(field) for name, field in bare["properties"].items()
        }
    return bare


def generalize(value: Any, name: str = "") -> Any:
    """Turns an answer into a pattern, by the rules that hold for every probe."""
    match name, value:
        case "inputSchema" | "arguments" | "settings", dict():
            return {"$accepts": without_descriptions(value)}
        case "required", list():
            return includes(*value)
        case "headers", dict():
            value = {header: value[header] for header in sorted(value.keys() & PROMISED_HEADERS)}
        case "duration_ms", int():
            return "<integer>"
        case "backend", str():
            return BACKEND
        case _, str() if name in FREE_TEXTS:
            return TEXT
        case _, {"jsonrpc": _, "id": None}:
            # Some revisions forbid a null id, so a later build may leave it out.
            value = {field: item for field, item in value.items() if field != "id"}
    if isinstance(value, dict):
        return {field: generalize(item, field) for field, item in value.items()}
    if isinstance(value, list):
        return [generalize(item) for item in value]
    return value


def overlay(pattern: Any, loosen: Any) -> Any:
    """Puts a probe's own patterns in place of the fields that they name."""
    match pattern, loosen:
        case _, dict() if not loosen:
            return pattern
        case [dict() as first, *_], {"$each": fields}:
            return {"$each": overlay(first, fields)}
        case dict(), dict() if not any(name.startswith("$") for name in loosen):
            return {
                name: overlay(item, loosen[name]) if name in loosen else item
                for name, item in pattern.items()
                if loosen.get(name) != UNPROMISED
            }
        case list(), list():
            return [overlay(*pair) for pair in zip(pattern, loosen, strict=True)]
    return loosen


def layout(value: Any, indent: str = "", label: str = "") -> str:
    """Writes JSON with each value on one line if it fits there."""
    line = f"{indent}{label}{json.dumps(value)}"
    if len(line) <= LINE_WIDTH or not isinstance(value, dict | list):
        return line
    if isinstance(value, dict):
        opening, closing = "{", "}"
        items = [
            layout(item, f"{indent} ", f"{json.dumps(name)}: ") for name, item in value.items()
        ]
    else:
        opening, closing = "[", "]"
        items = [layout(item, f"{indent} ") for item in value]
    return "\n".join([f"{indent}{label}{opening}", ",\n".join(items), f"{indent}{closing}"])


def record(machine: Machine) -> str:
    recording = plan(machine)
    for group, made, answer in replay(recording, machine):
        # A probe that is asked in several revisions gets its pattern from the first.
        if "loosen" in made:
            made["expect"] = overlay(generalize(answer), made.pop("loosen"))
        for difference in differences(made["expect"], answer):
            sys.exit(f"The release does not fit a probe. {group}: {made['ask']}: {difference}")
    return layout(recording) + "\n"


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    folder = RELEASES / sys.argv[1]
    if folder.exists():
        sys.exit(f"{folder} exists. A release is recorded once.")
    with Emulator() as emulator, Machine(emulator.url) as machine:
        text = record(machine)
        for local in (str(machine.root), emulator.url, "aws-mcp-scratch-"):
            if local in text + machine.audit_log.read_text():
                sys.exit(f"The recording would hold {local}. Loosen the probe that gave it.")
        folder.mkdir(parents=True)
        (folder / "probes.json").write_text(text)
        shutil.copyfile(machine.audit_log, folder / "audit.jsonl")


if __name__ == "__main__":
    main()
