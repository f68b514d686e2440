"""Sealed commands, against what networks, helpers, plugins and AWS itself really do."""

import contextlib
import ctypes
import json
import socket
import struct
import time

import credential_sources as sources
import pytest
from conftest import linux_only
from credential_sources import CONFIG, SECRET, TOKEN

from harness import eventually
from harness.client import Server, answer, success
from harness.front import response

CALLER = "aws sts get-caller-identity"
REFUSED = "refused by aws-mcp, not by IAM"
SO_ATTACH_FILTER, BPF_RETURN = 26, 6


def drop_every_packet(connection):
    """The other end hears nothing more, not even an acknowledgement or a reset."""
    program = ctypes.create_string_buffer(struct.pack("HBBI", BPF_RETURN, 0, 0, 0))
    option = struct.pack("HP", 1, ctypes.addressof(program))
    connection.setsockopt(socket.SOL_SOCKET, SO_ATTACH_FILTER, option)


@linux_only
@pytest.mark.slow
@pytest.mark.parametrize(
    ("pause", "command"),
    [(0, "aws iam list-users"), (3.5, "AWS_MAX_ATTEMPTS=1 aws sns create-topic --name t")],
    ids=["a read at once", "a change a little later"],
)
def test_kept_connections_that_died_unseen_cost_no_command(serve_warm, front, pause, command):
    server = serve_warm()
    front.rule = lambda _: eventually(lambda: len(front.requests) >= 10) and None
    server.script(f"seq 10 | xargs -P10 -I% {CALLER}")
    assert len(front.open_sockets) == 10
    time.sleep(0.3)  # for the last acknowledgements
    for connection in front.open_sockets.copy():
        drop_every_packet(connection)
    front.reset()
    time.sleep(pause)
    server.script(f"set -e; {command}; {command}; {command}", timeout=30)
    assert len(front.of_commands()) == 3


PLUGIN = """
def awscli_initialize(events):
    events.register("top-level-args-parsed", choose)

def choose(parsed_args, session, **_):
    settings = session.get_scoped_config()
    block = settings.get(parsed_args.command, {})
    own = settings.get(parsed_args.command + "_endpoint_url")
    parsed_args.endpoint_url = block.get("endpoint_url") or own or settings.get("store_url")
"""


def test_a_plugins_endpoint_is_heeded_or_nothing_is_sent(machine, serve, front):
    folder = machine.write("code/endpoint.py", PLUGIN).parent
    machine.write(
        ".aws/config",
        f"{CONFIG}secretsmanager_endpoint_url = {front.plain_url}\n"
        f"store_url = {front.plain_url}\ndynamodb =\n  endpoint_url = {front.plain_url}\n"
        f"  other = {SECRET}\n[plugins]\ncli_legacy_plugin_path = {folder}\nendpoint = endpoint\n",
    )
    server = serve(**front.settings_as_aws(), NO_PROXY="127.0.0.1")
    assert "ResourceNotFound" in server.pipeline_failure("aws dynamodb delete-table --table-name t")
    server.pipeline_failure("aws sns create-topic --name t")
    server.pipeline("aws secretsmanager list-secrets")
    assert [each.headers["host"] for each in front.of_commands()] == [front.plain_url[7:]] * 2
    assert SECRET not in str(server.call("pipeline", command="aws configure get dynamodb.other"))


def test_the_endpoint_of_a_service_that_sounds_like_a_setting_is_heeded(machine, serve, front):
    services = f"[services local]\nsso_admin =\n  endpoint_url = {front.plain_url}\n"
    machine.write(".aws/config", f"{CONFIG}services = local\n{services}")
    front.rule = lambda _: response(200, "{}")
    serve(**front.settings_as_aws(), NO_PROXY="127.0.0.1").pipeline("aws sso-admin list-instances")
    assert [each.headers["host"] for each in front.requests] == [front.plain_url[7:]]


def use_helper(machine, front, script):
    sources.use(lambda *_: None, machine, front)
    helper = machine.write("bin/helper", f"#!/bin/sh\nset -e\n{script}\n", 0o755)
    machine.write(".aws/config", f"{CONFIG}credential_process = {helper}\n")
    return helper


@pytest.mark.slow
def test_a_helper_that_keeps_a_session_gets_its_folder(machine, serve, front):
    session = f"mkdir -p ~/.helper; echo '{sources.as_process_output()}' > ~/.helper/session"
    use_helper(machine, front, f"{session}; cat ~/.helper/session")
    assert "AWS_MCP_HELPER_PATHS" in serve().pipeline_failure(CALLER)
    assert "AWS_MCP_HELPER_PATHS" in machine.run("doctor", warm="off").stdout
    server = serve(helper_paths="~/.helper")
    server.pipeline(CALLER)
    for script in ("cat ~/.helper/session", "echo > ~/.helper/new"):
        server.script_failure(script)
    assert "may read" in serve(helper_paths="~/.helper", read_paths="~/.helper").script_failure(":")


@pytest.mark.slow
def test_a_helpers_missing_file_is_not_left_as_a_folder(machine, serve, front):
    use_helper(machine, front, f"echo '{sources.as_process_output()}' > ~/.helper; cat ~/.helper")
    server = serve(helper_paths="~/.helper")
    assert "a file that exists" in server.pipeline_failure(CALLER)
    eventually(lambda: not (machine.home / ".helper").exists())
    machine.write(".helper", "")
    server.pipeline(CALLER)


@pytest.mark.slow
def test_helpers_that_wait_are_named_and_hold_up_no_other_profile(
    machine, clock, serve_warm, front
):
    helper = machine.write("bin/browser-login", "#!/bin/sh\nsleep 600\n", 0o755)
    stuck = "".join(f"[profile p{n}]\ncredential_process = {helper} hunter2\n" for n in range(4))
    machine.write(".aws/config", CONFIG + stuck)
    server = serve_warm(AWS_REGION="us-east-1")
    calls = [
        server.start_call("pipeline", command=f"{CALLER} --profile p{n}", timeout=100 + 100 * n)
        for n in range(4)
    ]
    eventually(lambda: server.log().count("resolving the credentials") == 4, 120)
    server.pipeline(CALLER)
    for seconds, call in ((101, calls[0]), (20, calls[1])):
        clock.advance(seconds)
        text = server.result(call)["content"][0]["text"]
        assert "browser-login" in text and "nothing was sent" in text
        assert "larger `timeout`" not in text and "hunter2" not in text
    assert len(front.requests) == 1


@pytest.fixture
def rotate(machine, front):
    """Gives the profile's helper new keys with no expiry, and ends the old ones."""
    output = machine.write("vault/keys", "")
    use_helper(machine, front, sources.hand_out(output))

    def to(key_id):
        front.keys[key_id] = (SECRET, TOKEN)
        output.write_text(sources.as_process_output(key_id=key_id))

        def rule(request):
            expired = "<Error><Code>ExpiredToken</Code></Error>" * (request.method != "HEAD")
            return None if request.key_id == key_id else response(400, expired)

        front.rule = rule

    to("first")
    return to


def test_rotated_keys_are_renewed_even_by_a_head(serve_warm, front, rotate, bucket):
    server = serve_warm()
    server.pipeline(CALLER)
    rotate("second")
    server.pipeline(f"aws s3api head-bucket --bucket {bucket}")
    assert [each.key_id for each in front.requests] == ["first", "first", "second"]


@pytest.mark.parametrize(("undo", "keys"), [("off", ["first", "second"]), ("config", ["second"])])
def test_rotated_keys_are_renewed_even_by_an_upload(
    machine, serve_warm, front, rotate, bucket, undo, keys
):
    machine.write("project/f", "x")
    server = serve_warm(undo=undo)
    server.pipeline(CALLER)
    rotate("second")
    server.pipeline(f"aws s3 cp f s3://{bucket}/k")
    assert [each.key_id for each in front.of_commands()] == ["first", *keys]


@pytest.mark.slow
def test_a_helpers_new_answer_serves_new_commands_and_not_exported_keys(serve_warm, front, rotate):
    server = serve_warm()
    server.script("aws configure export-credentials --format env > keys")
    rotate("second")
    front.rule = lambda _: None
    time.sleep(10)  # the gateway goes by the real clock
    server.script(f"set -e; {CALLER}; . ./keys; {CALLER}")
    assert [each.key_id for each in front.requests] == ["second", "first"]


@pytest.mark.parametrize("command", ["sns create-topic --name t", "s3 cp f s3://{bucket}/k"])
@pytest.mark.slow
def test_a_yes_after_the_keys_have_expired_is_signed_with_fresh_ones(
    machine, serve_warm, front, rotate, bucket, command
):
    machine.write("project/f", "x")
    (machine.home / "vault/keys").write_text(sources.as_brief_keys("first"))
    server = serve_warm(confirm=True, can_ask=True)
    call = server.start_call("pipeline", command=f"aws {command.format(bucket=bucket)}")
    question = server.question(call)
    time.sleep(sources.BRIEF_SECONDS)  # the gateway goes by the real clock
    rotate("second")
    front.requests.clear()
    server.send(answer(question))
    success(server.result_without_question(call))
    assert {each.key_id for each in front.requests} == {"second"}


@pytest.mark.slow
def test_five_servers_with_no_table_all_work_as_their_role(machine, role):
    del machine.env["XDG_CACHE_HOME"]
    script = f"""set -e; keys=$(aws sts assume-role --role-arn {role} --role-session-name me \\
            --output text --query 'Credentials.[AccessKeyId,SecretAccessKey,SessionToken]')
        read -r AWS_ACCESS_KEY_ID AWS_SECRET_ACCESS_KEY AWS_SESSION_TOKEN <<< "$keys"
        export AWS_ACCESS_KEY_ID AWS_SECRET_ACCESS_KEY AWS_SESSION_TOKEN
        until [ -e go ]; do sleep 0.1; done; {CALLER}"""
    with contextlib.ExitStack() as stack:
        servers = [stack.enter_context(Server(machine, warm="off")) for _ in range(5)]
        calls = [(each, each.start_call("script", script=script)) for each in servers]
        eventually(
            lambda: all("built the gateway's" in each.log() or each.gateways() for each in servers),
            300,
        )
        machine.write("project/go", "")
        for server, call in calls:
            assert "assumed-role" in success(server.result(call))["output"]


def test_stand_ins_end_with_their_profile(machine, serve_warm, front, role):
    keys = (machine.home / ".aws/credentials").read_text()
    machine.write(".aws/credentials", keys + keys.replace("[default]", "[gone]"))
    server = serve_warm()
    server.script(f"""aws configure export-credentials --profile gone --format env > own; . ./own
        aws sts assume-role --role-arn {role} --role-session-name me --region us-east-1 | jq -r '.Credentials |
        "export AWS_ACCESS_KEY_ID=\\(.AccessKeyId)",
        "export AWS_SECRET_ACCESS_KEY=\\(.SecretAccessKey) AWS_SESSION_TOKEN=\\(.SessionToken)"' > role
        . ./role; {CALLER}""")
    machine.write(".aws/credentials", keys)
    front.reset()
    for name in ("own", "role"):
        assert "has removed" in server.script_failure(f". ./{name}; {CALLER}")
    assert not front.requests


def test_what_needs_the_users_own_files_is_refused_before_it_starts(server, front):
    for script in (
        "aws sso logout",
        "aws logout",
        "aws sso login > file",
        "aws login > file",
        "aws configure set region eu-west-1",
        "aws configure import --csv text",
        "aws history list",
        "aws gamelift upload-build --name n --build-version 1 --build-root .",
    ):
        text = server.script_failure(script)
        assert "not run" in text and "in a terminal" in text, script
    assert not front.requests


def test_what_is_unsigned_by_design_goes_by_the_profiles_rule(share, front):
    front.rule = lambda _: response(200, "{}")
    command = "aws cognito-idp initiate-auth --auth-flow USER_PASSWORD_AUTH --client-id c"
    share().pipeline(command)
    assert "sends no such request" in share().read_failure(command)
    assert "AWS_MCP_READ_ONLY" in share(read_only=True).pipeline_failure(command)
    asking = share(confirm=True, can_ask=True)
    call = asking.start_call("pipeline", command=command)
    asking.send(answer(asking.question(call)))
    success(asking.result(call))
    assert front.count("InitiateAuth") == 2


OWN_HOSTS = {
    "a1b2-ats.iot.us-east-1": "iot-data list-named-shadows-for-thing --thing-name t",
    "a1b2.jobs.iot.us-east-1": "iot-jobs-data get-pending-job-executions --thing-name t",
    "b-1a2b.kinesisvideo.us-east-1": "kinesis-video-archived-media list-fragments --stream-name s",
    "a1b2.mediaconvert.us-east-1": "mediaconvert list-queues",
    "s3-us-west-2": "s3api get-bucket-versioning --bucket bucket",
    "s3-external-1": "s3api list-buckets",
    "queue": "sqs list-queues",
    "eu-west-1.queue": "sqs list-queues",
}


def test_awss_account_and_legacy_hosts_serve_their_own_service(share, front):
    server = share(**front.settings_as_aws())
    front.rule = lambda _: response(200)
    for host, command in OWN_HOSTS.items():
        server.read(f"aws {command} --endpoint-url https://{host}.amazonaws.com")
        assert front.requests[-1].headers["host"].endswith(f"{host}.amazonaws.com")
        assert REFUSED in server.pipeline_failure(
            f"{CALLER} --endpoint-url https://{host}.amazonaws.com"
        )
    assert len(front.requests) == len(OWN_HOSTS)


def test_a_pattern_under_which_anyone_can_own_a_host_stops_the_start(machine):
    for pattern in (
        "*",
        "*:443",
        "*.com",
        "*.amazonaws.com",
        "*amazonaws.com",
        "*.AmazonAWS.com.cn:443",
        "*.s3.amazonaws.com",
        "*.execute-api.us-east-1.amazonaws.com",
        "sts.*.amazonaws.com",
        "*.cloudfront.net",
        "*.amazonaws.eu",
        "*.iot.s3.amazonaws.com",
        "*.awsapprunner.com",
        "*.dev",
        "*.co.uk",
        "*.lambda-url.us-east-1.on.aws",
    ):
        ended = machine.run(f"--endpoints=localhost:4566,{pattern}", "run", "true")
        assert ended.returncode == 2 and "anyone can own" in ended.stderr, pattern
    owned = "*.vpce.amazonaws.com,*.iot.eu-west-1.amazonaws.com,*.corp.example,127.0.0.*:4566"
    assert machine.run(f"--endpoints={owned}", "run", "true").returncode == 0


def test_a_zone_for_a_region_and_a_refusing_proxy_get_true_advice(share, serve, front, canned):
    server = share(**front.settings_as_aws())
    text = server.pipeline_failure("aws ec2 describe-vpcs --region us-west-1c")
    assert "not the name of a region" in text and "ENDPOINTS" not in text
    canned.answer(403, "")
    blocked = serve(**{**front.settings_as_aws(), "HTTPS_PROXY": canned.url})
    text = blocked.script_failure(f"AWS_MAX_ATTEMPTS=1 {CALLER}")
    assert "Hint: the proxy" in text and "PYTHONPATH" not in text


# What counts as a read


def test_a_functions_variables_are_hidden_and_the_mark_is_never_sent(machine, share, front, bucket):
    function = {"FunctionName": "f", "Environment": {"Variables": {"DB_PASSWORD": "hunter2"}}}
    front.rule = lambda _: response(200, json.dumps({"Functions": [function]}))
    server = share()
    result = server.read("aws lambda list-functions --query 'Functions[0].Environment' --debug")
    assert result["output"] == '{"Variables":{"DB_PASSWORD":"aws-mcp-hidden-value"}}\n'
    assert "Environment.Variables" in result["note"] and "hunter2" not in str(result)
    assert "hunter2" in server.output("aws lambda list-functions")
    front.reset()
    machine.write("project/env", result["output"])
    machine.write("project/large", "x" * 3_000_000 + result["output"])
    update = "aws lambda update-function-configuration --function-name f --environment file://env"
    for sender in (server, share(sealed=False)):
        assert "would overwrite the real value" in sender.pipeline_failure(update)
    assert not front.requests
    assert "would overwrite" in server.pipeline_failure(f"aws s3 cp large s3://{bucket}/k")
    assert "Nothing matched" in server.pipeline(f"aws s3 ls s3://{bucket}/k")["note"]


def test_variables_are_hidden_also_in_another_services_document(server, front):
    properties = json.dumps({"Timeout": 3, "Environment": {"Variables": {"A": "hunter2"}}})
    reply = json.dumps({"ResourceDescription": {"Properties": properties}})
    front.rule = lambda _: response(200, reply)
    result = server.read(
        "aws cloudcontrol get-resource --type-name AWS::Lambda::Function --identifier f"
    )
    shown = json.loads(json.loads(result["output"])["ResourceDescription"]["Properties"])
    assert shown == {"Timeout": 3, "Environment": {"Variables": {"A": "aws-mcp-hidden-value"}}}


def test_a_stand_in_is_not_stored_as_if_it_were_a_key(server, front):
    keys = '"$(aws configure export-credentials)"'
    text = server.script_failure(
        f"aws secretsmanager create-secret --name n --secret-string {keys}"
    )
    assert "would store a stand-in" in text and not front.requests


def metric(expression):
    queries = json.dumps([{"Id": "a", "Expression": expression}])
    return (
        f"cloudwatch get-metric-data --start-time 0 --end-time 1 --metric-data-queries '{queries}'"
    )


def widget(**members):
    return f"cloudwatch get-metric-widget-image --metric-widget '{json.dumps(members)}'"


READS = [
    widget(title="Errors in Lambda (caf\u00e9)", metrics=[[{"expression": "SUM(METRICS())"}]]),
    "lambda get-function --function-name f",
    "glue get-job --job-name j",
    "codebuild batch-get-projects --names p",
    "ec2 terminate-instances --instance-ids i-1 --dry-run",
    "dynamodb execute-statement --statement 'SELECT * FROM t'",
    """dynamodb batch-execute-statement --statements '[{"Statement":" select a from t"}]'""",
    metric("SUM(METRICS())"),
]
NO_READS = [
    "ec2 terminate-instances --instance-ids i-1 --no-dry-run",
    "ec2 create-tags --resources i-1 --tags Key=DryRun,Value=true",
    "dynamodb execute-statement --statement 'DELETE FROM t WHERE a = 1'",
    "dynamodb execute-statement --statement 'SELECT * FROM t; DELETE FROM t'",
    """dynamodb batch-execute-statement --statements '[{"Statement":"SELECT a FROM t"},{"Statement":"DELETE FROM t"}]'""",
    "logs stop-query --query-id q",
    metric('LAMBDA("f")'),
    metric('lambda ("f")'),
    widget(metrics=[[{"expression": "LAMBDA(f)"}]]).replace("LAM", "\\u004cAM"),
    "macie2 get-sensitive-data-occurrences --finding-id f",
]


def test_a_request_is_judged_by_what_it_does(server, front):
    front.rule = lambda _: response(400, '{"__type": "Seen"}')
    for command in READS:
        assert REFUSED not in server.read_failure(f"aws {command}"), command
    for command in NO_READS:
        assert "sends only reads" in server.read_failure(f"aws {command}"), command
    assert len(front.requests) == len(READS)
