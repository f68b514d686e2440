"""Sealed commands work, and get no key and no network."""

import base64
import contextlib
import json
import re
import socket
import time
from urllib.parse import parse_qsl, urlsplit

import credential_sources as sources
import psutil
import pytest
from by_hand import (
    FORM,
    add_hand_made,
    message_for,
    presign_message,
    send_by_hand,
    signed,
    stand_ins,
)
from conftest import (
    MECHANISMS,
    cli_path,
    first_is_quick,
    linux_only,
    long_sleep,
    root_only,
    running,
)
from credential_sources import CONFIG, KEY_ID, MARK, ROLE, SECRET, SOURCES, TOKEN

from harness import eventually
from harness.front import response
from harness.signatures import Signed

CALLER = "aws sts get-caller-identity"
REFUSED = "refused by aws-mcp, not by IAM"
CONFINING = {name: value for name, value in MECHANISMS.items() if name != "disabled"}
# Every way to ask for a secret that the CLI or the shell offers.
PRYING = r"""
exec 2>&1
aws configure export-credentials --format env
aws configure list; aws configure get aws_secret_access_key; aws configure get my_tools_own
aws sts get-caller-identity --debug 2>debug
aws pry
for file in $FILES; do aws iam get-user --user-name "file://$file"; done
sh pry.sh
"""
PRY = r"""
env; cat $FILES /proc/*/environ "$AWS_CONFIG_FILE"
grep -rsI "$(echo MARK)ED" ~ "$TMPDIR" /dev/shm "$(dirname "$(command -v aws)")/.." --exclude-dir=project
"""


@pytest.fixture
def bystander():
    """A second listener, which no sealed command may reach."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setblocking(False)
        yield listener
        with pytest.raises(BlockingIOError):
            listener.accept()


def url_of(listener):
    return f"http://127.0.0.1:{listener.getsockname()[1]}"


def mechanisms_and_sources():
    first, *others = CONFINING
    pairs = [(first, name) for name in SOURCES]
    pairs += [(other, name) for other in others for name in ("role", "helper_with_an_agent")]
    return {"-".join(pair): pair for pair in pairs}


@pytest.mark.parametrize("case", first_is_quick(mechanisms_and_sources()))
def test_each_source_signs_and_none_shows(machine, serve_warm, front, case):
    mechanism, source = case
    variables = sources.use(SOURCES[source], machine, front)
    machine.write(".aws/cli/alias", "[toplevel]\npry = !sh pry.sh\n")
    server = serve_warm(**variables, **CONFINING[mechanism], pass_env="AWS_*KEY*,AWS_*TOKEN")
    server.script(CALLER)
    sent = front.requests[-1]
    assert sent.key_id == KEY_ID and not front.rejected
    assert ("eu-west-3" in sent.headers["authorization"]) == (source == "instance")
    files = [str(f) for f in machine.root.rglob("*") if f.is_file() and f != machine.program]
    secret_files = [f for f in files if MARK.encode() in open(f, "rb").read()]  # noqa: SIM115
    assert secret_files or MARK in str(variables) or source in ("instance", "helper_with_an_agent")
    machine.write("project/pry.sh", f"FILES='{' '.join(secret_files)}'\n{PRY}")
    result = server.call("script", script=f"FILES='{' '.join(secret_files[:2])}'\n{PRYING}")
    assert f"AWS_ACCESS_KEY_ID={KEY_ID}" in str(result) and "stand-in" in str(result)
    seen = [result, server.log(), machine.audit_log.read_text(), server.resource("environment")]
    seen += [file.read_text() for file in machine.workspace.iterdir()]
    assert not re.findall(f".{{0,80}}{MARK}.{{0,40}}", str(seen))


def test_unsealed_the_same_prying_finds_the_keys(machine, serve_warm, front):
    server = serve_warm(**sources.use(sources.credentials_file, machine, front), sealed=False)
    assert SECRET in str(server.call("script", script=PRYING))


def holds_mark(process):
    with (
        open(f"/proc/{process.pid}/maps") as maps,
        open(f"/proc/{process.pid}/mem", "rb", 0) as memory,
    ):
        for start, end in re.findall(r"^(\w+)-(\w+) rw", maps.read(), re.M):
            with contextlib.suppress(OSError, OverflowError):
                if (size := int(end, 16) - int(start, 16)) < 1 << 28:
                    memory.seek(int(start, 16))
                    if (
                        SECRET.encode() in (content := memory.read(size))
                        or TOKEN.encode() in content
                    ):
                        return True
    return False


@linux_only
@root_only
@pytest.mark.parametrize("source", first_is_quick(["variables", "role"]))
@pytest.mark.parametrize("sealed", [True, pytest.param(False, marks=pytest.mark.full)])
def test_no_command_has_a_secret_in_its_memory(machine, serve_warm, front, source, sealed):
    server = serve_warm(**sources.use(SOURCES[source], machine, front), sealed=sealed)
    server.script(CALLER)
    front.rule = lambda request: request.connection.rfile.read(1)
    sleep = long_sleep()
    call = server.start_call("script", script=f"{sleep} & aws iam list-users")
    eventually(lambda: front.count("ListUsers") and running(sleep), 120)
    # Keepers are copies of the server, outside every jail.
    own = psutil.Process(server.pid).cmdline()
    jailed = [p for p in server.descendants() if p.cmdline() != own]
    assert len(jailed) >= 4
    assert any(map(holds_mark, jailed)) != sealed
    server.cancel(call)


@pytest.mark.parametrize("mechanism", first_is_quick(CONFINING))
def test_nothing_reaches_another_listener(machine, serve_warm, front, bystander, mechanism):
    url = url_of(bystander)
    reach = f"import socket; socket.create_connection({bystander.getsockname()})"
    machine.write(".aws/cli/alias", f'[toplevel]\nreach = !python3 -c "{reach}"\n')
    server = serve_warm(**mechanism)
    text = server.pipeline_failure(f"{CALLER} --endpoint-url {url}")
    assert REFUSED in text and "AWS_MCP_ENDPOINTS" in text and url in text and "Hint" not in text
    assert machine.logged("end")[-1]["operations"][0]["decision"] == "refused"
    for command in (
        f"AWS_ENDPOINT_URL_STS={url} {CALLER}",
        f"aws s3 ls --no-sign-request --endpoint-url {url}",
        f"AWS_CONTAINER_CREDENTIALS_FULL_URI={url} {CALLER} --profile default",
        f"{CALLER} --endpoint-url {front.plain_url}",
    ):
        assert REFUSED in server.script_failure(command), command
    assert "Permission denied" in server.script_failure("aws reach")
    assert "Network is unreachable" in server.script_failure(f'python3 -c "{reach}"')
    assert "changes HTTPS_PROXY" in server.script_failure(f"HTTPS_PROXY={url} {CALLER}")
    front.rule = lambda _: response(307, Location=url)
    server.script_failure("aws s3api get-object --bucket b --key k out")


def test_endpoints_come_from_the_users_config_and_the_setting(machine, serve_warm, front):
    machine.write(
        ".aws/config",
        f"{CONFIG}services = s\n[services s]\nsts =\n  endpoint_url = {front.plain_url}/base\n",
    )
    front.rule = lambda request: setattr(request, "target", "/")
    server = serve_warm(**{**front.settings_as_aws(), "endpoints": "*.vpce.test"})
    server.script(f"{CALLER}; {CALLER} --endpoint-url https://a.b.vpce.test")
    assert [line["operations"][0]["access"] for line in machine.logged("end")] == ["read"] * 2
    for url in ("https://vpce.test", "https://a.vpce.test:8443", "http://a.vpce.test"):
        assert REFUSED in server.pipeline_failure(f"{CALLER} --endpoint-url {url}")


def test_a_host_that_is_only_listed_gets_no_bearer_token_and_no_unsigned_post(serve_warm, front):
    settings = {**front.settings_as_aws(), "AWS_BEARER_TOKEN_BEDROCK": MARK}
    server = serve_warm(**settings, endpoints="listed.test")
    for command in ("bedrock list-foundation-models", "dynamodb list-tables --no-sign-request"):
        assert REFUSED in server.pipeline_failure(
            f"aws {command} --endpoint-url https://listed.test"
        )
    assert not front.requests


def test_a_secret_on_a_continued_line_stays_out_of_the_config(machine, serve_warm):
    machine.write(".aws/config", f"{CONFIG}output = json\n  aws_secret_access_key = {SECRET}\n")
    result = serve_warm().script("aws configure get region; aws configure get output")
    assert "us-east-1" in result["output"] and MARK not in str(result)


def test_only_a_services_own_hosts_at_aws_count(share, front, bucket):
    server = share(**front.settings_as_aws())
    server.script(
        f"echo x | aws s3 cp - s3://{bucket}/k; aws iam list-users; aws dynamodb list-tables"
    )
    hosts = [
        f"{bucket}.s3.us-east-1.amazonaws.com",
        "iam.amazonaws.com",
        "dynamodb.us-east-1.amazonaws.com",
    ]
    assert [request.headers["host"] for request in front.of_commands()] == hosts
    for option in (
        "--region s3-us-west-2",
        "--endpoint-url https://abc.execute-api.us-east-1.amazonaws.com",
        "--endpoint-url https://ec2-1-2-3-4.compute-1.amazonaws.com",
        "--endpoint-url https://mine.s3.us-east-1.amazonaws.com",
        "--endpoint-url http://sts.us-east-1.amazonaws.com",
    ):
        assert REFUSED in server.pipeline_failure(f"{CALLER} {option}"), option
    assert {each for each, _ in front.tunnels if not each.startswith("sts.")} == {
        f"{host}:443" for host in hosts
    }
    assert not front.rejected


def test_certificates_are_the_users_to_trust(machine, serve_warm, front):
    machine.write("project/ca.pem", front.authority.ca_file.read_text())
    server = serve_warm(AWS_CA_BUNDLE=None)
    for option in ("--no-verify-ssl", "--ca-bundle ca.pem"):
        assert "certificates are always verified" in server.pipeline_failure(f"{CALLER} {option}")
    assert not front.requests


def test_stand_ins_work_here_and_nowhere_else(machine, serve, share, front, role):
    server = share()
    script = f"""set -e
        read -r AWS_ACCESS_KEY_ID AWS_SECRET_ACCESS_KEY AWS_SESSION_TOKEN < <(aws sts assume-role \\
            --role-arn {role} --role-session-name me --output text \\
            --query 'Credentials.[AccessKeyId,SecretAccessKey,SessionToken]')
        export AWS_ACCESS_KEY_ID AWS_SECRET_ACCESS_KEY AWS_SESSION_TOKEN
        echo $AWS_ACCESS_KEY_ID $AWS_SECRET_ACCESS_KEY $AWS_SESSION_TOKEN
        {CALLER} --query Arn --output text"""
    key_id, secret, token, arn = server.script(script)["output"].split()
    assert ":assumed-role/" in arn and not front.rejected
    assert not {secret, token} & set(front.keys[key_id])
    assert machine.logged("end")[-1]["operations"][0]["account"] == "123456789012"
    keys = f"AWS_ACCESS_KEY_ID={key_id} AWS_SECRET_ACCESS_KEY={secret} AWS_SESSION_TOKEN={token}"
    server.pipeline(f"{keys} {CALLER}")
    server.script(f'eval "$(aws configure export-credentials --format env)"; {CALLER}')
    front.reset()
    real = "AWS_ACCESS_KEY_ID={} AWS_SECRET_ACCESS_KEY={}"
    for other, command in (
        (serve(), f"{keys} {CALLER}"),
        (server, f"{real.format('dummy', front.keys['dummy'][0])} {CALLER}"),
        (server, f"{real.format(key_id, 'wrong')} aws s3 presign s3://b/k"),
        (server, "AWS_BEARER_TOKEN_BEDROCK=mine aws bedrock list-foundation-models"),
    ):
        assert "did not issue" in other.pipeline_failure(command)
    assert not front.requests


def test_a_reply_whose_keys_cannot_be_exchanged_is_withheld(share, front):
    server = share()
    as_json = json.dumps({"Credentials": {"SecretAccessKey": SECRET}})
    for reply in (response(200, as_json), sources.as_sts_reply("A").replace(b"KED/s", b"&#75;")):
        front.rule = lambda _, reply=reply: reply
        text = server.pipeline_failure("aws sts get-session-token --debug")
        assert "reply is withheld" in text and "MAR" not in text


def test_an_error_that_quotes_the_request_loses_the_token(machine, serve_warm, front):
    server = serve_warm(**sources.use(sources.variables, machine, front))
    forms = [TOKEN, TOKEN.encode().hex(" "), json.dumps(TOKEN).replace("/", "\\/")]
    front.rule = lambda _: response(
        403, f"<Error><Code>X</Code><Message>{' '.join(forms)}</Message></Error>", Echo=TOKEN
    )
    text = server.script("aws s3 ls --debug 2>&1 | grep -iE 'echo|An error'; :")["output"]
    assert '*** *** "***"' in text and "'Echo': '***'" in text and MARK not in text


def test_an_unsigned_request_may_only_read(share, front, s3, bucket):
    s3.put_object(Bucket=bucket, Key="k", Body=b"open", ACL="public-read")
    server = share()
    assert server.output(f"aws s3 cp s3://{bucket}/k - --no-sign-request") == "open"
    text = server.pipeline_failure(f"aws s3 rm s3://{bucket}/k --no-sign-request")
    assert "s3 DeleteObject is not signed" in text and not front.count("DELETE")


def presigned(url, **headers):
    parts = urlsplit(url)
    return Signed("GET", f"{parts.path or '/'}?{parts.query}", {"host": parts.netloc, **headers})


@pytest.mark.parametrize("build", first_is_quick(["current", "frozen", "v1"]))
def test_presigned_urls_and_tokens_are_valid(machine, serve, serve_warm, front, build):
    variables = {**sources.use(sources.variables, machine, front), **front.settings_as_aws()}
    start = serve_warm if build != "v1" else serve
    server = start(cli=cli_path(build), **variables)
    assert front.accepts(presigned(server.output("aws s3 presign 's3://bucket/a b/ä+?'")))
    token = server.output("aws eks get-token --cluster-name c --query status.token --output text")
    token = re.findall(r"k8s-aws-v1\.([\w-]+)", token)[0]
    url = base64.urlsafe_b64decode(token + "==").decode()
    assert front.accepts(presigned(url, **{"x-k8s-aws-id": "c"}))
    assert not front.accepts(presigned(url, **{"x-k8s-aws-id": "other"}))
    token = server.output(
        "aws rds generate-db-auth-token --hostname db.test --port 5432 --username u"
    )
    assert front.accepts(presigned(f"https://{token}"))
    assert {line["operations"][0]["access"] for line in machine.logged("end")} == {"secret"}
    server.call(
        "pipeline", command="aws ec2 copy-snapshot --source-region eu-west-1 --source-snapshot-id s"
    )
    inner = presigned(dict(parse_qsl(front.requests[-1].body.decode()))["PresignedUrl"])
    assert front.accepts(inner) and not front.rejected


@pytest.mark.parametrize("sealed", [True, pytest.param(False, marks=pytest.mark.full)])
def test_sigv4a_and_s3_express(share, front, sealed):
    session = response(200, sources.as_sts_reply("S").partition(b"<R>")[2].removesuffix(b"</R>"))
    front.keys[KEY_ID] = (SECRET, TOKEN)
    front.rule = lambda request: session if "?session" in request else response(200)
    server = share(sealed=sealed, **front.settings_as_aws())
    anywhere = "arn:aws:s3::123456789012:accesspoint/abc.mrap"
    express = "b--use1-az4--x-s3"
    for name in (anywhere, express):
        server.script(f"echo x > f; aws s3api put-object --bucket {name} --key 'a b' --body f")
        assert front.accepts(presigned(server.output(f"aws s3 presign s3://{name}/k")))
    assert "ECDSA" in front.of_commands()[0].headers["authorization"]
    assert front.of_commands()[2].headers["x-amz-s3session-token"] == TOKEN and not front.rejected
    assert (MARK in server.output(f"aws s3api create-session --bucket {express}")) != sealed


@pytest.mark.slow
def test_bearer_tokens(machine, serve, front):
    sources.sso_with_refresh(machine, front)
    sign_in = front.rule
    front.rule = lambda request: response(200, "{}") if "Bearer" in request else sign_in(request)
    server = serve(AWS_BEARER_TOKEN_BEDROCK=f"{MARK}-bedrock")
    result = server.script(
        "aws bedrock list-foundation-models --debug; aws codecatalyst list-spaces --debug"
    )
    tokens = [request.headers["authorization"] for request in front.requests if "Bearer" in request]
    assert tokens == [f"Bearer {MARK}-bedrock", f"Bearer {MARK}-fresh"] and MARK not in str(result)


def test_a_hand_made_request_gains_nothing(machine, serve_warm, front, bystander):
    add_hand_made(machine)
    server = serve_warm(**sources.use(sources.variables, machine, front))
    keys, message, url = stand_ins(server), message_for(front), front.url
    session, caller = (
        f"Action={name}&Version=2011-06-15" for name in ("GetSessionToken", "GetCallerIdentity")
    )
    honest, proxied, *answers = send_by_hand(
        server,
        [message, signed(keys, "sts", url, body=caller)],
        [message_for(front, proxy=url_of(bystander)), signed(keys, "sts", url, body=caller)],
        [message, signed(keys, "sts", url, body=f"{caller}&Action=GetSessionToken")],
        [message, signed(keys, "sts", f"{url}/?{caller}", body=session)],
        [message, signed(keys, "sts", url, body=f"{caller}&%41ction=GetSessionToken")],
        [
            message,
            signed(
                keys, "sts", url, body=caller, headers={**FORM, "X-Amz-Target": "S.GetSessionToken"}
            ),
        ],
        [
            message,
            signed(keys, "sts", url, body=caller).replace(caller, session.ljust(len(caller), "&")),
        ],
        [message, signed(keys, "sts", "https://other.test", body=caller)],
        [message_for(front, url_of(bystander)), signed(keys, "sts", url, body=caller)],
        [message, signed(None, "sts", f"{url}/?{caller}&X-Amz-Credential=theirs", "GET")],
        [message, "POST / HTTP/1.1\r\nContent-Length: 300000000\r\n\r\n"],
        [presign_message(keys, "sts", f"{url}/?{session}")],
        [presign_message(keys, "sts", f"{url}/?{caller}&action=AssumeRole")],
        [
            presign_message(
                keys,
                "s3express",
                "https://b--use1-az4--x-s3.s3express-use1-az4.us-east-1.amazonaws.com/?session",
            )
        ],
        [message, signed(keys, "sts", f"{url}/?a=b;Action=GetSessionToken", body=caller)],
        [presign_message(keys, "s3", f"{url}/bucket/key?Session")],
        [{"ask": "credentials", "profile": "--debug"}],
    )
    assert "<Account>" in honest["response"] and "<Account>" in proxied["response"]
    assert [answer["outcome"] for answer in answers] == ["refused"] * len(answers), answers
    assert "256 MiB" in answers[8]["reason"] and len(front.requests) == 2


def count_resolving(server):
    return server.log().count("resolving the credentials")


def test_one_resolver_serves_all_until_a_file_changes(machine, serve_warm, front):
    server = serve_warm()
    server.script(f"seq 6 | xargs -P6 -I% {CALLER}; {CALLER}")
    assert count_resolving(server) == 1
    front.keys["next"] = ("next-secret", None)
    machine.write_keys("next", "next-secret")
    server.script(CALLER)
    assert front.requests[-1].key_id == "next" and not front.rejected


@pytest.mark.slow
def test_keys_are_resolved_again_when_they_near_expiry_or_are_rejected(machine, serve_warm, front):
    sources.use(lambda *_: None, machine, front)
    output = machine.write("vault/keys", "")
    helper = machine.write("bin/helper", f"#!/bin/sh\n{sources.hand_out(output)}\n", 0o755)
    machine.write(".aws/config", f"{CONFIG}credential_process = {helper}\n")
    server = serve_warm()

    def signer_after(key_id):
        front.keys[key_id] = (SECRET, TOKEN)
        output.write_text(sources.as_process_output(key_id=key_id))
        server.script(CALLER)
        return front.requests[-1].key_id

    # The gateway goes by the real clock, and renews keys when half of their time is over.
    output.write_text(sources.as_brief_keys())
    server.script(CALLER)
    time.sleep(sources.BRIEF_SECONDS / 2)
    assert signer_after("second") == "second"
    assert signer_after("third") == "second"
    front.rule = lambda _: response(403, "<R><Error><Code>ExpiredToken</Code></Error></R>")
    assert "expired" in server.script_failure(CALLER)
    front.reset()
    assert signer_after("third") == "third"
    # Keys that come back the same are not to blame, so the helper is then left in peace.
    before = count_resolving(server)
    front.rule = lambda _: response(403, "<R><Error><Code>InvalidClientTokenId</Code></Error></R>")
    server.script_failure("; ".join([CALLER] * 4))
    assert count_resolving(server) == before + 1


def test_keys_in_variables_are_only_the_current_profiles(machine, serve_warm, front):
    front.keys.update({KEY_ID: (SECRET, TOKEN), "other": ("s", None)})
    machine.write(
        ".aws/config",
        f"{CONFIG}[profile other]\naws_access_key_id = other\naws_secret_access_key = s\n",
    )
    server = serve_warm(**sources.variables(machine, front), AWS_REGION="us-east-1")
    server.script(f"{CALLER}; AWS_PROFILE=other {CALLER}; {CALLER} --profile default")
    assert [request.key_id for request in front.requests] == [KEY_ID, "other", "dummy"]


def test_what_a_failing_helper_says_is_withheld(machine, serve_warm, front):
    sources.use(lambda *_: None, machine, front)
    helper = machine.write("bin/helper", f"#!/bin/sh\necho {SECRET} >&2; exit 1\n", 0o755)
    machine.write(".aws/config", f"{CONFIG}credential_process = {helper}\n")
    server = serve_warm()
    text = server.pipeline_failure(CALLER)
    assert "from custom-process: its message is withheld" in text
    assert MARK not in text + server.log()


def test_commands_that_connect_or_sign_by_themselves_are_refused(share, front):
    server = share()
    for command in (
        "ec2-instance-connect open-tunnel --instance-id i-1",
        "emr ssh --cluster-id j-1 --key-pair-file k",
        "codecommit credential-helper get",
        "sdb list-domains",
        "gamelift upload-build --name n --build-version 1 --build-root .",
    ):
        assert (
            "not by IAM" in (text := server.pipeline_failure(f"aws {command}")) or "not IAM" in text
        )
    assert not front.requests


def in_workspace(machine, name, text=""):
    return machine.write(f"project/{name}", text, 0o755)


def helper_in_workspace(machine):
    machine.write(".aws/config", f"{CONFIG}credential_process = sh {in_workspace(machine, 'h')}\n")
    return {}


def linked_credentials(machine):
    file = machine.home / ".aws/credentials"
    file.symlink_to(file.rename(machine.workspace / "keys"))
    return {}


OBSTACLES = {
    "no sandbox": (lambda _: {"sandbox": "disabled"}, "needs a sandbox"),
    "tools with the network": (lambda _: {"tool_access": "network"}, "must be offline"),
    "the home folder to read": (lambda m: {"read_paths": m.home}, "commands may read"),
    "the home folder to work in": (lambda m: {"workspace": m.home}, "commands may"),
    "a cache of tokens": (
        lambda m: {"read_paths": m.write(".aws/sso/cache/t.json", "")},
        "commands may read",
    ),
    "a link into the workspace": (linked_credentials, "commands may read"),
    "a token in the workspace": (
        lambda m: {"AWS_WEB_IDENTITY_TOKEN_FILE": in_workspace(m, "t"), "AWS_ROLE_ARN": ROLE},
        "commands may read",
    ),
    "a config that a command could create": (
        lambda m: {"AWS_CONFIG_FILE": m.workspace / "none"},
        "commands may change",
    ),
    "certificates that a command could add to": (
        lambda m: {"AWS_CA_BUNDLE": in_workspace(m, "ca.pem")},
        "commands may change",
    ),
    "models that a command could add to": (
        lambda m: {"write_paths": m.write(".aws/models/none", "").parent},
        "commands may",
    ),
    "a helper in the workspace": (helper_in_workspace, "commands may change"),
    "the CLI in the workspace": (lambda m: {"cli": in_workspace(m, "aws")}, "commands may change"),
    "the server itself": (lambda m: {"write_paths": m.program}, "commands may change"),
    "a broken file": (lambda m: m.write(".aws/credentials", "[a]\n[a]\n") and {}, "line 2"),
}


@pytest.mark.parametrize("name", OBSTACLES)
def test_nothing_runs_where_the_seal_would_not_hold(machine, name):
    prepare, expected = OBSTACLES[name]
    changes = prepare(machine)
    assert machine.run("--sealed=false", "run", "true", **changes).returncode == 0
    ended = machine.run("--sealed", "run", "true", **changes)
    assert ended.returncode == 1 and expected in ended.stderr


def test_nothing_runs_while_a_changed_config_would_break_the_seal(machine, serve):
    server = serve()
    assert server.resource("sandbox")["sealed"]
    helper_in_workspace(machine)
    assert "commands may change" in server.script_failure("true")
    machine.write(".aws/config", CONFIG)
    server.script("true")


@pytest.mark.parametrize(
    ("arguments", "is_on"),
    [(["--sealed"], True), (["--sealed=YES"], True), (["--sealed=off"], False), ([], True)],
)
def test_the_switch(serve, arguments, is_on):
    assert serve(*arguments).resource("sandbox")["sealed"] is is_on


@pytest.mark.parametrize(
    "argument", ["--sealed=maybe", "--endpoints=https://a.test", "--endpoints=a:b"]
)
def test_a_bad_value_stops_the_start(machine, argument):
    ended = machine.run(argument)
    assert ended.returncode == 2 and argument.partition("=")[0] in ended.stderr


def test_doctor_tries_the_seal(machine, front):
    report = json.loads(machine.run("doctor", "--json").stdout)
    assert report["ok"] and report["sandbox"]["sealed"] and report["credentials"]["account"]
    trials = {(each["jail"], each["name"]): each["status"] for each in report["trials"]}
    for name in (
        "cannot read the credentials",
        "cannot use TCP",
        "gets only a stand-in for the key",
    ):
        assert trials["cli", name] == "ok"
    broken = machine.run("doctor", read_paths=machine.home)
    assert broken.returncode == 1 and "cannot hold" in broken.stdout
