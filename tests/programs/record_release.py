"""Records what a release answers, for tests/e2e/test_release_promise.py to hold later builds to.

    BUILD_DIR=<the release's build> PYTHONPATH=tests python -m programs.record_release NAME

This writes tests/e2e/releases/NAME/, and removes the earlier release's probes.json. The questions
are stored with the answers, so editing the probes below changes only the next recording.

A probe names the settings that it needs, even where they are the default. What rests on a default
or a fallback has a small group of its own and writes no audit log, so that an announced break
(see tests/e2e/releases/breaks.py) leaves everything else compared.
"""

import json
import re
import sys
from typing import Any

from harness.cli_files import files_of
from harness.client import STATELESS_META, Json, Server, greeting, request, tool_call
from harness.emulator import Emulator
from harness.machine import Machine
from harness.replay import RELEASES, STATELESS, local_names, replay, settings_in_help

HANDSHAKE_REVISIONS = ["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"]
LINE_WIDTH = 140
TEXT = "<string>"
UNPROMISED = "<leave this field out of the pattern>"
BACKEND = {"$one_of": ["landlock", "bubblewrap", "seatbelt"]}
# Texts under these names are prose, or differ from run to run, so only their type is kept.
FREE_TEXTS = {"description", "title", "instructions", "note", "message", "text", "version"}
FREE_TEXTS |= {"detail", "cold_because", "output_file", "run", "mcp-session-id"}
FREE_TEXTS |= {"call", "job", "started", "progress", "outline"}
FREE_TEXTS |= {"taskId", "statusMessage", "createdAt", "lastUpdatedAt"}
PROMISED_HEADERS = {
    "content-type",
    "mcp-session-id",
    "www-authenticate",
    "access-control-allow-origin",
}
REFUSED = "refused by aws-mcp, not by IAM"
UNSEALED = {"sealed": "false"}
UNLOGGED = {"audit_log": "off"}
TOKEN = {"token": "dummy-token"}

KEYS = "aws_access_key_id = dummy\naws_secret_access_key = dummy\n"
FILES = {
    ".aws/config": "[default]\nregion = us-east-1\n[profile other]\nregion = eu-west-1\n",
    ".aws/credentials": "".join(
        f"[{name}]\n{KEYS}" for name in ("default", "other", "no-region", "hidden")
    ),
    "notes/a": "a note\n",
    "drafts/a": "a draft\n",
    "token": "from-a-file\n",
    "wrapper/bin/aws": '#!/bin/sh\nAWS_EXECUTION_ENV=wrapped exec "$REAL_CLI" "$@"\n',
    # A CLI that cannot load the server's plugin.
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


def read(*lines: str, **fields: Any) -> Json:
    return tool("read", {"script": "\n".join(lines)}, **fields)


def refused(name: str, line: str, *facts: str) -> Json:
    argument = "command" if name == "pipeline" else "script"
    return failing_tool(name, {argument: line}, REFUSED, *facts)


def resource(path: str, **fields: Any) -> Json:
    return method("resources/read", {"uri": f"aws://config/{path}"}, contents=[{"text": fields}])


def command(
    arguments: list[str],
    settings: Json | None = None,
    via: str | None = None,
    prints: str | None = None,
    **loosen: Any,
) -> Json:
    ask = {"command": arguments, "settings": settings, "via": via, "prints": prints}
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
ACCOUNT = "aws sts get-caller-identity --query Account --output text"
VERSION = ["run", "aws --version"]
ELSEWHERE = f"{ACCOUNT} --endpoint-url http://$OTHER_HOST"
SHOWS_THE_KEY = (
    "aws configure export-credentials | jq -c '[.AccessKeyId, .SecretAccessKey == \"dummy\"]'"
)


def session(name: str, settings: Json, *probes: Json, via: str = "variable") -> Json:
    group = {"name": name, "server": settings, "via": via, "revisions": ["2025-11-25"]}
    return {**group, "probes": [INITIALIZE, *probes]}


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
        pipeline(
            "jq -n '{Items: [range(9000) | {Id: .}], NextToken: 1}'",
            output=TEXT,
            total_bytes="<integer>",
            outline=mentions(".Items", "9000", "Id", "NextToken"),
        ),
        # It fits once it has lost its indentation.
        pipeline("jq -n '[range(2500) | [[1]]]'", output=mentions("[[[1]],[[1]],")),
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


def read_probes() -> list[Json]:
    return [
        read("aws sts get-caller-identity --query '{Ids: [Account]}'"),
        refused("read", "aws s3api create-bucket --bucket release-promise-read"),
        refused("read", "aws secretsmanager get-secret-value --secret-id release-promise"),
        refused("read", ELSEWHERE, "AWS_MCP_ENDPOINTS"),
        read('echo shared > "$TMPDIR/a"', "touch a 2>/dev/null || echo closed"),
        read('cat "$TMPDIR/a"'),
    ]


def job_probes() -> list[Json]:
    waits = "echo early; until [ -e go ]; do sleep 0.02; done; echo late"
    job, task = {"job": "$JOB"}, {"taskId": "$JOB"}

    def as_task(text: str) -> Json:
        call = {"name": "aws_cli_script", "arguments": {"script": text}, "task": {}}
        return method("tools/call", call)

    return [
        tool("pipeline", {"command": "echo quick", "background": True}),
        tool("script", {"script": waits, "background": True}),
        tool("job", {**job, "wait": 0}),
        tool("job", {}),
        pipeline("touch go"),
        tool("job", job),
        pipeline("cat $OUTPUT_FILE"),
        failing_tool("job", {"job": "0" * 32}),
        as_task("echo hi"),
        method("tasks/result", task),
        method("tasks/get", task, statusMessage=UNPROMISED),
        method("tasks/list", tasks=includes({"taskId": TEXT, "status": "completed"})),
        as_task("sleep 30"),
        method("tasks/cancel", task, statusMessage=UNPROMISED),
        as_task("sleep 30"),
        tool("job", {**job, "cancel": True}, note=UNPROMISED, failed_commands=UNPROMISED),
    ]


def confirmation_group() -> Json:
    """It has to be the first to write the audit log, since it reads all of that."""
    bucket = "release-promise-asked"

    def answering(action: str, verb: str, stateless: bool | None = None) -> Json:
        line = f"aws s3api {verb}-bucket --bucket {bucket} --output off"
        call = {"name": "aws_cli_pipeline", "arguments": {"command": line}}
        facts = mentions(f"{verb.title()}Bucket", "123456789012", "default", "us-east-1", bucket)
        form = {"properties": {"answer": {"title": UNPROMISED, "description": UNPROMISED}}}
        return probe(
            {"answering": action, "call": call, "stateless": stateless},
            questions=[{"params": {"message": facts, "requestedSchema": form}}],
        )

    def log(*flags: str, runs: int) -> Json:
        return command(
            ["log", "--json", *flags], prints="JSON lines", stdout=[{"time": TEXT}] * runs
        )

    group = session(
        "confirm",
        {"confirm": "true", "warm": "auto"},
        answering("accept", "create"),
        answering("decline", "delete"),
        pipeline(f"aws s3api list-objects-v2 --bucket {bucket} --query Contents"),
        answering("accept", "delete", stateless=True),
        failing_tool("pipeline", {"command": f"aws s3 ls {bucket}"}, "NoSuchBucket"),
        log("--since", "2h", runs=5),
        log("--changes", runs=3),
        log("--failed", runs=2),
        command(["log"], stdout=mentions("create-bucket", bucket)),
        command(["log", "--since", "nonsense"]),
        command(["policy", "--since", "7d", "--profile", "default", "--denied"], prints="JSON"),
        command(["policy", "--profile", "other"]),
    )
    group["probes"][0] = method("initialize", greeting("$REVISION", can_ask=True))
    return group


def seal_groups() -> list[Json]:
    change = "aws s3api create-bucket --bucket release-promise-refused"
    rules = {"profiles": "default,oth*,no-region", "read_only": "oth*", "confirm": "default,other"}
    python = "\n".join(
        [
            "$BOTO3_PYTHON - <<'EOF'",
            "import boto3",
            "print(boto3.client('sts').get_caller_identity()['Account'])",
            "try:",
            "    boto3.client('sqs').delete_queue(QueueUrl='release-promise')",
            "except Exception as error:",
            "    print(type(error).__name__)",
            "EOF",
        ]
    )
    with_boto3 = {"read_paths": "$BOTO3_FOLDER", "pass_env": "AWS_EC2_METADATA_DISABLED"}
    return [
        session("sealed", {"sealed": "true"}, sandbox_resource(sealed=True), via="flag"),
        session(
            "rules for profiles",
            {**rules, "endpoints": "$OTHER_HOST", "warm": "auto", **with_boto3},
            sandbox_resource(sealed=True),
            resource("profiles"),
            pipeline(SHOWS_THE_KEY),
            pipeline(ELSEWHERE),
            refused("pipeline", f"AWS_ACCESS_KEY_ID=own AWS_SECRET_ACCESS_KEY=own {ACCOUNT}"),
            read(python),
            pipeline(f"{ACCOUNT} --profile other"),
            refused("pipeline", f"{change} --profile other", "AWS_MCP_READ_ONLY"),
            # This client cannot ask.
            refused("pipeline", change, "AWS_MCP_CONFIRM"),
            failing_tool("pipeline", {"command": f"{ACCOUNT} --profile hidden"}, "hidden"),
            command(["--read-only", "run", "cat ~/.aws/config"], {"tool_access": "credentials"}),
            command(["--read-only=typo", "run", "true"]),
            command(["--confirm=", "run", "true"]),
            command(["--sealed", "--tool-access=network", "run", "true"]),
            via="flag",
        ),
        session(
            "unsealed",
            {**UNSEALED, "warm": "spare", **with_boto3},
            sandbox_resource(sealed=False),
            pipeline(SHOWS_THE_KEY),
            script(python),
            command(["run", ACCOUNT], {**UNSEALED, **UNLOGGED, "gateway": "off"}, "flag"),
        ),
    ]


def default_groups() -> list[Json]:
    """Each has all that rests on one default or fallback."""
    zone = (
        "aws ec2 describe-availability-zones --profile no-region --output text"
        " --query AvailabilityZones[0].RegionName"
    )
    stand_in = {"cli": "~/stand-in/bin/aws", **UNSEALED, **UNLOGGED}
    return [
        session(
            "unsealed by default",
            UNLOGGED,
            sandbox_resource(sealed=False),
            command(["run", "true"], {"tool_access": "network"}),
            command(["run", "true"], {"sandbox": "disabled"}),
        ),
        session("fallback region", UNLOGGED, pipeline(zone)),
        {"name": "CLI without the plugin", "probes": [command(["run", "aws a"], stand_in)]},
        {
            "name": "HTTP without a token",
            "server": {"transport": "streamable-http", "port": 0},
            "probes": [http_status("POST /mcp", PING)],
        },
    ]


def config_probes() -> list[Json]:
    def as_json(client: str, servers: str, *flags: str) -> Json:
        entry = {"args": includes("--sealed", *flags)}
        return command(
            ["config", client, *flags],
            {"AWS_PROFILE": "other"},
            prints="JSON",
            stdout={servers: {"aws": entry}},
        )

    line = mentions("claude mcp add --scope user aws", "-- $PROGRAM", "--sealed", "--confirm=oth*")
    table = mentions("[mcp_servers.aws]", 'command = "$PROGRAM"', "tool_timeout_sec = 310")
    return [
        command(["config", "claude-code", "--confirm=oth*"], stdout=line),
        command(["config", "codex"], stdout=table),
        as_json("claude-desktop", "mcpServers"),
        as_json("cursor", "mcpServers", "--read-only"),
        as_json("gemini", "mcpServers"),
        as_json("vscode", "servers"),
        command(["config", "nothing"]),
    ]


def catalog_probes() -> list[Json]:
    match = {"command": TEXT, "summary": TEXT}
    best = includes({**match, "command": "aws s3api list-buckets", "access": "read"})
    assume = {"service": "sts", "command": "assume-role"}
    return [
        tool("help", {"service": "sts"}, help_text=mentions("get-caller-identity")),
        tool("help", assume, help_text=mentions("--role-arn", "--role-session-name")),
        tool("help", {**assume, "parameter": "role-arn"}, help_text=mentions("--role-arn")),
        tool("help", {"service": "s3api", "command": "delete-bucket"}, help_text=TEXT),
        tool("help", {"service": "kms", "command": "decrypt"}, help_text=TEXT),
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
        "sealed": "<boolean>",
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
    listen = {"transport": "streamable-http", "port": 0, **TOKEN}
    anonymous = {"Authorization": None}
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
            "server": {**listen, "transport": "sse"},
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
            "server": listen,
            "probes": [
                http_status("POST /mcp", PING, anonymous),
                http_status("POST /mcp", PING, {"Authorization": "Bearer dummy-token"}),
                http_status("GET /healthz", None, anonymous),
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
    grants |= UNSEALED
    wrapper = {
        "cli": "~/wrapper/bin/aws",
        "read_paths": "$CLI_FOLDER",
        "audit_log": f"~/{via}.jsonl",
    }
    with_keys = {"tool_access": "credentials", **UNSEALED}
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
                command(["run", "cat ~/notes/a"], {"sandbox": " Disabled ", **UNSEALED}, via),
                command(keys, with_keys, via),
                command(keys, {**with_keys, "sandbox_credentials": "env"}, via),
                command([], {"transport": "sse", "port": 0, "host": "0.0.0.0"}, via),
                command(VERSION, wrapper, via, stdout=mentions("wrapped")),
                probe({"audit_log": f"$HOME/{via}.jsonl"}),
            ],
        },
    ]


def setting_probes(settings: Json) -> list[Json]:
    """Tries every choice and both bounds that the release's --help gives."""
    probes = [probe({"settings_in": "--help"})]
    # Unconfined, since no machine has every backend.
    usual = {"sandbox": "disabled", **UNSEALED, **TOKEN}
    for name, schema in settings["properties"].items():
        bounds = [str(schema[bound]) for bound in ("minimum", "maximum") if bound in schema]
        if values := schema.get("enum", bounds):
            beside = usual
            if name == "sealed":
                values, beside = [*values, "1", "0", "yes", "no", "on", "off"], {}
            ask = {"setting": name, "values": [*values, "nonsense"], "beside": beside}
            probes.append(probe(ask))
    return probes


def command_probes() -> list[Json]:
    jail = {"readable": includes("/usr"), "writable": includes("$HOME/project")}
    report = {
        "cli": {"path": TEXT, "warm_kind": "<string|null>", "warm_kind_because": "<string|null>"},
        "sandbox": {
            "backend": BACKEND,
            "landlock_abi": "<integer|null>",
            "limits": "<array>",
            "sealed": "<boolean>",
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
        command(VERSION, {"audit_log": "stderr"}, stdout=TEXT, stderr=mentions('"argv"')),
        command(["doctor", "--json"], UNSEALED, prints="JSON", stdout=report),
        command(
            ["doctor", "--json"], {"cli": "/no/such/aws", **UNSEALED}, prints="JSON", stdout=fault
        ),
        command(["doctor"], {"cli": "/no/such/aws"}, stdout=TEXT),
    ]


def audit_probe() -> Json:
    # Which commands the server runs for its own purposes is not promised.
    own_run = each(
        first_of_its_call=UNPROMISED,
        start={"argv": "<array>"},
        end={"exit_code": "<integer>", "operations": UNPROMISED},
    )
    ask = {"audit_log": "$HOME/.local/state/aws-mcp/audit.jsonl"}
    return probe(ask, runs={"resources/read": own_run, "doctor": own_run})


def plan(machine: Machine) -> Json:
    with Server(machine, warm="off") as server:
        server.initialize()
        prompts = server.ask("prompts/list")["result"]["prompts"]
    settings = settings_in_help(machine.run("--help").stdout)
    features = [
        *pipeline_probes(),
        *script_probes(),
        *read_probes(),
        *job_probes(),
        *catalog_probes(),
        *resource_probes(),
        *prompt_probes(prompts),
    ]
    groups = [
        confirmation_group(),
        {"name": "settings", "probes": setting_probes(settings)},
        {"name": "command line", "probes": command_probes()},
        *protocol_groups(),
        {"name": "config", "probes": config_probes()},
        session("features", {"warm": "auto"}, *features),
        *seal_groups(),
        *default_groups(),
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
        case "duration_ms" | "pollInterval", int():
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
    misfits = []
    for exchange in replay(recording, machine):
        group, _, made, answer = exchange
        # A probe that is asked in several revisions gets its pattern from the first.
        if "loosen" in made:
            made["expect"] = overlay(generalize(answer), made.pop("loosen"))
        misfits += [f"{group}: {made['ask']}: {each}" for each in exchange.differences()]
    if misfits:
        sys.exit("\n".join(["The release does not fit these probes:", *misfits]))
    return layout(recording) + "\n"


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    folder = RELEASES / sys.argv[1]
    if folder.exists():
        sys.exit(f"{folder} exists. A release is recorded once.")
    with Emulator() as emulator, Machine(emulator.url) as machine:
        machine.fill_cache(files_of("current"))
        text = record(machine)
        names = local_names(machine)
        log = machine.audit_log.read_text().replace(names["$OTHER_HOST"], "localhost:4566")
        for local in (str(machine.root), "aws-mcp-scratch-", *names.values()):
            if local in text + log:
                sys.exit(f"The recording would hold {local}. Loosen the probe that gave it.")
        for earlier in RELEASES.glob("*/probes.json"):
            earlier.unlink()
        folder.mkdir(parents=True)
        (folder / "probes.json").write_text(text)
        (folder / "audit.jsonl").write_text(log)


if __name__ == "__main__":
    main()
