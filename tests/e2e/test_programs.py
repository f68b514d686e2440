"""OpenTofu, the CDK and the SDK for JavaScript, as their makers ship them, under AWS's host names."""

import os
import re
import signal
import textwrap

import credential_sources as sources
import psutil
import pytest
from asking import answer_all
from conftest import first_is_quick, linux_only, needs_program, root_only, unique
from credential_sources import KEY_ID, MARK
from test_proxy import chunk, event
from test_python import CONFINING, add_profiles
from test_python_identity import OWN_KEYS
from test_sealed import holds_mark

from harness import WITH_PROGRAMS, terraform
from harness.client import answer, failure, success
from harness.front import response

pytestmark = pytest.mark.slow


@pytest.fixture
def start(serve, front):
    return lambda **changes: serve(**{**WITH_PROGRAMS, **front.settings_as_aws(), **changes})


def operations_in(machine):
    """Each operation that the log has, with its decision."""
    return {
        (each["service"], each["operation"], each.get("decision"))
        for line in machine.logged("end")
        for each in line["operations"]
    }


def told_by(request):
    """The operation, where a request says it outright."""
    query = request.target.partition("?")[2].encode()
    told = re.search(rb"(?:^|&)(?:Action|x-id)=(\w+)", query + b"&" + request.body[:4000])
    return request.headers.get("x-amz-target", "").rpartition(".")[2] or (told and told[1].decode())


def check_names(machine, front):
    names = {operation for _, operation, _ in operations_in(machine)}
    assert "unknown" not in names and set(filter(None, map(told_by, front.of_commands()))) <= names
    assert not front.rejected


@needs_program("tofu")
@pytest.mark.parametrize("mechanism", first_is_quick(CONFINING))
def test_opentofu_applies_plans_and_is_held_at_destroy(
    machine, start, front, s3, bucket, mechanism
):
    name, variables = unique(), sources.use(sources.credentials_file, machine, front)
    machine.write("project/main.tf", terraform.configuration(name, bucket))
    machine.write(".terraformrc", "disable_checkpoint = true\n")
    server = start(**variables, **mechanism)
    script = f"set -e; {terraform.INIT}; tofu validate; TF_LOG=trace TF_LOG_PATH=trace.log"
    applied = server.script(f"{script} tofu apply -no-color -auto-approve")
    assert "20 added" in applied["output"] and not applied.get("stderr") and not applied.get("note")
    changed = {
        each["service"]
        for line in machine.logged("end")
        for each in line["operations"]
        if each["access"] == "write"
    }
    assert changed == terraform.SERVICES
    assert s3.get_object(Bucket=name, Key="a file/1+é")["Body"].read() == b"number 1"

    planned = server.read("tofu plan -no-color -detailed-exitcode")
    assert "No changes." in planned["output"] and not planned.get("note")
    assert {each.key_id for each in front.requests} == {KEY_ID}
    check_names(machine, front)
    assert {
        ("s3", "GetBucketLifecycleConfiguration", None),
        ("s3control", "ListTagsForResource", None),
    } <= operations_in(machine)

    state = s3.get_object(Bucket=bucket, Key="state")["Body"].read()
    files = [
        file
        for file in machine.workspace.rglob("*")
        if file.is_file() and file.stat().st_size < 1 << 28
    ]
    kept = [state, *(file.read_bytes() for file in files), machine.audit_log.read_bytes()]
    assert name.encode() in state and machine.workspace / "trace.log" in files
    assert not any(MARK.encode() in each for each in kept) and MARK not in str([applied, planned])

    shown = machine.run("undo", "--dry-run", **variables, **front.settings_as_aws()).stdout
    assert "Terraform made changes here, and its own state" in shown and "tflock" not in shown
    assert "Terraform's own state is left as it is" in shown and f"- bucket {name}\n" in shown

    careful = start(**variables, **mechanism, confirm=True, can_ask=True)
    front.reset()
    call = careful.start_call("script", script="tofu destroy -no-color -auto-approve -lock=false")
    question = careful.question(call)
    assert "Delete" in question["params"]["message"]
    assert not any(
        each.method == "DELETE" or "Delete" in str(told_by(each)) for each in front.requests
    )
    careful.send(answer(question, "no"))
    assert "the user said no" in failure(careful.result(call))
    assert not any(
        each.method == "DELETE" or "Delete" in str(told_by(each)) for each in front.requests
    )
    assert s3.list_objects_v2(Bucket=name)["KeyCount"] == 3


@needs_program("tofu")
def test_opentofu_takes_one_question_and_one_for_each_change_of_permission(machine, start, bucket):
    machine.write("project/main.tf", terraform.configuration(unique(), bucket))
    machine.write(".terraformrc", "disable_checkpoint = true\n")
    server = start(confirm=True, can_ask=True)
    call = server.start_call(
        "script", script=f"{terraform.INIT} && tofu apply -no-color -auto-approve"
    )
    result, texts = answer_all(
        server, call, lambda text: "rest" if "Write state" in text else "once"
    )
    assert "20 added" in success(result)["output"]
    first, *permissions, _ = (re.search("- Operation: (.*)", text)[1] for text in texts)
    assert first == "s3 PutObject"
    assert sorted(permissions) == ["ec2 RevokeSecurityGroupEgress"] * 4 + ["iam CreateRole"] * 3
    # The lock on its state is an object, so giving it up is a delete.
    assert texts[-1].startswith("Delete state.tflock")


@linux_only
@root_only
@needs_program("tofu")
def test_a_provider_that_crashes_has_no_secret_in_its_memory_or_its_crash_log(
    machine, start, front
):
    def inspect(request):
        own = psutil.Process(server.pid).cmdline()  # keepers are copies of the server
        jailed = {
            process.name(): process for process in server.descendants() if process.cmdline() != own
        }
        seen.update({name: holds_mark(process) for name, process in jailed.items()})
        next(process for name, process in jailed.items() if "provider" in name).send_signal(
            signal.SIGQUIT
        )
        return b""

    seen = {}
    machine.write("project/main.tf", terraform.PROVIDER + 'data "aws_vpcs" "all" {}\n')
    server = start(**sources.use(sources.variables, machine, front))
    front.rule = lambda request: inspect(request) if "DescribeVpcs" in request else None
    text = server.script_failure(
        f"{terraform.INIT}; TF_LOG=trace tofu plan -no-color > crash.log 2>&1"
    )
    crash_log = (machine.workspace / "crash.log").read_text()
    assert len(seen) >= 3 and not any(seen.values()) and front.requests[0].key_id == KEY_ID
    assert "goroutine" in crash_log and MARK not in crash_log + text


@needs_program("tofu")
@pytest.mark.full
def test_a_provider_uses_the_profile_and_the_role_that_it_names(machine, start, front, role):
    add_profiles(machine, front, "dev")
    provider = f'provider "aws" {{\nprofile = "dev"\nregion = "eu-west-3"\nassume_role {{ role_arn = "{role}" }}\n}}\n'
    caller = 'data "aws_caller_identity" "me" {}\noutput "arn" { value = data.aws_caller_identity.me.arn }\n'
    machine.write("project/main.tf", terraform.PROVIDER + provider + caller)
    server = start(AWS_ENDPOINT_URL=front.plain_url)  # Go sends this past any proxy
    assert ":assumed-role/" in server.script(f"{terraform.INIT}; tofu plan -no-color")["output"]
    assert front.requests[0].key_id == "key-dev" and not front.rejected


CDK_APP = """
const cdk = require("aws-cdk-lib");
const stack = new cdk.Stack(new cdk.App(), "NAME");
new cdk.aws_sqs.Queue(stack, "Orders", { queueName: "NAME" });
new cdk.aws_s3_assets.Asset(stack, "File", { path: "cdk.json" });
"""


@pytest.mark.parametrize("mechanism", first_is_quick(CONFINING))
def test_the_cdk_bootstraps_and_deploys_through_its_roles(
    machine, start, front, emulator, mechanism
):
    def as_aws_says(request):
        """The emulator has another error for a change set that is gone."""
        reply = front.ask_emulator(request)
        is_gone = b"Action=DescribeChangeSet" in request.body and b"does not exist" in reply
        error = "<ErrorResponse><Error><Code>ChangeSetNotFound</Code></Error></ErrorResponse>"
        return response(404, error) if is_gone else reply

    name, variables = unique(), sources.use(sources.credentials_file, machine, front)
    machine.write("project/cdk.json", '{"app": "node app.js"}')
    machine.write("project/app.js", CDK_APP.replace("NAME", name))
    machine.write(".cdk/cache/notices.json", "{}")
    # The emulator finds a change set by its name alone, whichever stack it is of.
    deploy = f"cdk deploy --require-approval never --change-set-name {name}"
    result = start(**variables, **mechanism).script(f"set -e; cdk bootstrap; {deploy}")
    assert f":stack/{name}/" in result["output"] and not result.get("note")
    assert emulator.client("sqs").get_queue_url(QueueName=name)
    check_names(machine, front)
    assert {("sts", "AssumeRole", None), ("s3", "PutObject", None)} <= operations_in(machine)
    assert len({each.key_id for each in front.requests}) > 2 and MARK not in str(result)

    machine.write(
        "project/app.js",
        re.sub(r"new cdk.aws_sqs.*", 'new cdk.aws_sns.Topic(stack, "News");', CDK_APP).replace(
            "NAME", name
        ),
    )
    front.rule = as_aws_says
    careful = start(**variables, **mechanism, confirm=True, can_ask=True)
    call = careful.start_call("script", script=deploy)
    result, texts = answer_all(
        careful, call, lambda text: "no" if text.startswith("Deploy") else "once"
    )
    assert re.search(r"DELETED:\s+Orders.*added:\s+News", texts[-1], re.S), (result, texts[-1])
    assert emulator.client("sqs").get_queue_url(QueueName=name)


def in_node(machine, code):
    lines = 'const { S3, GetObjectCommand, PutObjectCommand } = require("@aws-sdk/client-s3");\n'
    machine.write("project/job.js", f"{lines}(async () => {{{textwrap.dedent(code)}}})();")
    return "node job.js"


@pytest.mark.parametrize("mechanism", first_is_quick(CONFINING))
def test_the_sdk_for_javascript_works(machine, start, front, s3, bucket, mechanism):
    add_profiles(machine, front, "dev")
    content = machine.write("project/big", os.urandom(11 << 20)).read_bytes()
    code = """
        const { Upload } = require("@aws-sdk/lib-storage");
        const { getSignedUrl } = require("@aws-sdk/s3-request-presigner");
        const [fs, Bucket, client] = [require("fs"), process.argv[2], new S3()];
        await client.putObject({ Bucket, Key: "with a trailer", Body: fs.createReadStream("big") });
        await new Upload({ client, params: { Bucket, Key: "parts", Body: fs.createReadStream("big") } }).done();
        await new S3({ profile: "dev", region: "us-east-1" }).putObject({ Bucket, Key: "é +", Body: "small" });
        const { Body } = await client.getObject({ Bucket, Key: "with a trailer" });
        console.log(fs.readFileSync("big").equals(await Body.transformToByteArray()));
        const url = await getSignedUrl(client, new GetObjectCommand({ Bucket, Key: "é +" }));
        console.log(await (await fetch(url)).text());
        const upload = new PutObjectCommand({ Bucket, Key: "by URL", Metadata: { by: "node" } });
        console.log((await fetch(await getSignedUrl(client, upload), { method: "PUT", body: "" })).status);
        console.log(require("child_process").execSync("aws --version").toString().slice(0, 7));
    """
    result = start(**mechanism).script(f"{in_node(machine, code)} {bucket}")
    assert result["output"].split() == ["true", "small", "200", "aws-cli"]
    assert not result.get("stderr")
    # The emulator's checksum of an object in parts is wrong, and only a range has none.
    assert s3.get_object(Bucket=bucket, Key="parts", Range="bytes=1-")["Body"].read() == content[1:]
    assert "TRAILER" in front.of_commands()[0].headers["x-amz-content-sha256"]
    assert {each.key_id for each in front.requests} == {"dummy", "key-dev"}
    check_names(machine, front)
    assert machine.logged("start")[0]["argv"] == ["node", "job.js"]


def test_javascript_acts_as_aws_does_whatever_the_script_exports(machine, start, front, role):
    front.keys["in-variables"] = ("its-secret", None)
    machine.write("project/own/.aws/credentials", OWN_KEYS)
    machine.write("project/own/.aws/config", "[default]\nregion = us-east-1\n")
    node = in_node(machine, "await new S3().listBuckets();")
    script = f"""
        set -e; both() {{ {node}; aws s3api list-buckets >/dev/null; }}
        both
        (unset AWS_PROFILE; both)
        read AWS_ACCESS_KEY_ID AWS_SECRET_ACCESS_KEY AWS_SESSION_TOKEN < <(
          aws sts assume-role --role-arn {role} --role-session-name job --output text \\
            --query 'Credentials.[AccessKeyId,SecretAccessKey,SessionToken]')
        export AWS_ACCESS_KEY_ID AWS_SECRET_ACCESS_KEY AWS_SESSION_TOKEN
        both
    """
    server = start(AWS_ACCESS_KEY_ID="in-variables", AWS_SECRET_ACCESS_KEY="its-secret")
    assert not server.script(script).get("stderr")
    assert "did not issue" in server.script_failure(f"HOME=$PWD/own {node}")
    keys = [each.key_id for each in front.requests]
    assert keys[:5] == ["in-variables"] * 5 and keys[5:] == [keys[6]] * 2 and keys[6] != keys[0]


def test_javascripts_http2_clients_work_and_see_a_refusal_once(machine, start, front):
    records = b'{"Records": [], "ContinuationSequenceNumber": "7", "MillisBehindLatest": 0}'
    events = chunk(event("initial-response", b"{}")) + chunk(
        event("SubscribeToShardEvent", records)
    )
    streamed = b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n" + events + chunk(b"")
    front.rule = lambda request: streamed if "SubscribeToShard" in request else None
    code = """
        const kinesis = new (require("@aws-sdk/client-kinesis").Kinesis)();
        console.log(Array.isArray((await kinesis.listStreams()).StreamNames));
        const ConsumerARN = "arn:aws:kinesis:us-east-1:123456789012:stream/s/consumer/c:1";
        const where = { ConsumerARN, ShardId: "s", StartingPosition: { Type: "LATEST" } };
        for await (const each of (await kinesis.subscribeToShard(where)).EventStream)
          console.log(each.SubscribeToShardEvent.ContinuationSequenceNumber);
    """
    server = start()
    assert server.script(in_node(machine, code))["output"] == "true\n7\n"
    code = """
        const kinesis = new (require("@aws-sdk/client-kinesis").Kinesis)();
        for (const refused of [
          () => new S3().deleteBucket({ Bucket: "mine" }),
          () => kinesis.deleteStream({ StreamName: "s" }),
        ])
          await refused().catch((error) => console.log(error.name, error.$metadata.attempts));
    """
    text = server.read_failure(in_node(machine, code))
    assert text.endswith("AwsMcpRefused 1\nAwsMcpRefused 1"), text
    check_names(machine, front)
