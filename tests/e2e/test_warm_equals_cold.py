"""Warm, cold or with no plugin, a command must give the same stdout, stderr and exit status."""

import itertools
import json
import re

import pytest
from conftest import CAN_BE_WARM, cli_path, first_is_quick, without_plugin

from harness.client import Server
from harness.emulator import Emulator, make_certificate
from harness.machine import Machine

pytestmark = pytest.mark.skipif(not CAN_BE_WARM, reason="the CLI is never warm on macOS")

READS = [
    "sts get-caller-identity",
    "iam list-users",
    "iam get-user --user-name user0",
    "iam list-roles",
    "s3api list-buckets",
    "s3api list-objects-v2 --bucket data",
    "s3api head-object --bucket data --key ä",
    "ec2 describe-vpcs",
    "ec2 describe-instances",
    "ec2 describe-availability-zones",
    "ec2 describe-security-groups --filters Name=group-name,Values=def*",
    "lambda list-functions",
    "dynamodb scan --table-name table",
    "dynamodb describe-table --table-name table",
    "sqs list-queues",
    "sns list-topics",
    "ssm get-parameter --name /p",
    "logs describe-log-groups",
    "kms list-keys",
    "route53 list-hosted-zones",
    "cloudformation list-stacks",
    "configservice describe-config-rules",
]
FORMATS = ["json", "text", "table", "yaml", "yaml-stream"]
OTHERS = """
aws
aws --version
aws s3
aws ec2
aws ec3 x
aws ec2 describe-instance
aws ec2 describe-vpcs --no-such-flag
aws ec2 describe-vpcs --vpc-ids vpc-missing
aws ec2 describe-vpcs --filters oops
aws ec2 describe-vpcs --output xml
aws ec2 describe-vpcs --query '['
aws ec2 describe-vpcs --dry-run
aws ec2 describe-vpcs --region 'not a region'
aws ec2 describe-vpcs --vpc-i vpc-missing --reg eu-west-1
aws --region eu-west-1 --output text ec2 describe-availability-zones
aws ec2 run-instances --generate-cli-skeleton
aws ec2 run-instances --generate-cli-skeleton yaml-input
aws ec2 wait
aws ec2 wait vpc-available
aws ec2 wait instance-running
aws ec2 wait no-such-state
aws s3api wait bucket-exists --bucket data
aws s3api wait object-not-exists --bucket data --key none
aws dynamodb wait table-exists --table-name table
aws iam wait user-exists --user-name user1
aws s3api get-object --bucket data
aws s3api get-object --bucket data --key none out
aws s3api get-object --bucket data --key ä out && cat out
aws s3api get-object --bucket data --key ä /dev/stdout
aws s3api get-object --bucket data --key ä ~/refused
aws s3api list-objects-v2 --bucket data --page-size 2
aws s3api list-objects-v2 --bucket data --max-items 3
aws s3api list-objects-v2 --bucket data --max-keys 2
aws s3api list-objects-v2 --bucket data --page-size 2 --output text --query 'length(Contents)'
aws s3api list-objects-v2 --bucket data --no-paginate --max-items 1
aws iam list-users --max-items 1 --output yaml
aws iam list-users --query 'Users[].UserName' --color on --output table
aws iam get-user --user-name nobody
aws iam get-user --user-name nobody --cli-error-format json
aws iam get-user --user-name file://name
aws iam get-user --user-name file://missing
aws iam get-user --user-name file://<(printf user2)
aws iam get-user --user-name file:///dev/stdin < name
printf user2 | aws iam get-user --user-name file:///dev/stdin
aws iam get-user --cli-input-json '{"UserName": "user1"}'
aws iam get-user --cli-input-yaml 'UserName: user1'
aws iam get-user --cli-input-json '{'
aws iam get-user --user-name $'caf\\xe9'
aws iam get-user --user-name 日本
aws kms encrypt --key-id none --plaintext fileb://name
aws kms encrypt --key-id none --plaintext 'not base64!'
aws lambda invoke --function-name none out
aws dynamodb get-item --table-name table --key '{"id": {"S": "1"}}'
aws dynamodb get-item --table-name table --key id={S=1}
aws dynamodb scan --table-name table --limit many
aws ddb select table
aws s3 ls
aws s3 ls s3://data --recursive --human-readable --summarize
aws s3 ls s3://data/none
aws s3 ls s3://missing
aws s3 cp s3://data/ä -
aws s3 cp s3://data/none -
aws s3 cp s3://data/big - | sha256sum
aws s3 cp s3://data/big - | head -c 3; exit ${PIPESTATUS[0]}
aws s3 cp s3://data/big got --no-progress && cmp big got
aws s3 cp big s3://scratch/big --no-progress && aws s3 cp s3://scratch/big - | cmp - big
aws s3 cp - s3://scratch/stream < big && aws s3 cp s3://scratch/stream - | cmp - big
aws s3 cp s3://data/big s3://scratch/copy --no-progress
aws s3 cp big s3://scratch/crt --no-progress --profile crt; aws s3 cp s3://scratch/crt - | wc -c
rm -rf tree; aws s3 sync s3://data tree --exclude big --no-progress | sort; ls tree
aws s3 rm s3://data --recursive --dryrun
aws s3 cp missing s3://scratch/
aws s3 cp name name2
aws s3 mb s3://data
aws s3 presign s3://data/ä | cut -d'?' -f1
aws sts get-caller-identity > /dev/full
aws sts get-caller-identity >> appended; tail -3 appended
sleep 0 | (exec > >(true); sleep 0.2; aws iam list-users)
aws sts get-caller-identity --profile other
aws sts get-caller-identity --profile missing
aws sts get-caller-identity --profile role --query Arn
aws sts get-caller-identity --profile helped
aws sts get-caller-identity --profile broken
aws sts get-caller-identity --profile private-ca
aws sts get-caller-identity --endpoint-url $SECURE
aws sts get-caller-identity --endpoint-url $SECURE --ca-bundle ca.pem
aws sts get-caller-identity --endpoint-url $SECURE --no-verify-ssl 2>&1 | grep -c Insecure
aws sts get-caller-identity --no-sign-request
AWS_MAX_ATTEMPTS=1 aws sts get-caller-identity --endpoint-url http://127.0.0.1:9
AWS_PROFILE=other aws ec2 describe-availability-zones
AWS_PROFILE=missing aws s3 ls
AWS_DEFAULT_OUTPUT=text aws iam list-users
AWS_ACCESS_KEY_ID=mine AWS_SECRET_ACCESS_KEY=s aws configure list
aws configure list
aws configure list-profiles
aws configure get region --profile other
aws configure get nothing
aws configure export-credentials --format env
aws configure set region eu-west-1
aws logs tail group --since 100w
aws cloudformation deploy --template-file missing --stack-name s
aws eks get-token --cluster-name c --query kind
aws history list
aws sts help | head -20
""".strip().splitlines()
COMMANDS = [
    f"aws {read} --output {form}" for read, form in itertools.product(READS, FORMATS)
] + OTHERS
SAMPLE = COMMANDS[::47]
REST = [command for command in COMMANDS if command not in SAMPLE]
PARTS = {"sample": SAMPLE, **{f"rest-{part}": REST[part::3] for part in range(3)}}
# What the old and the version 1 builds are checked with, against the current one.
PORTABLE = [
    "aws iam list-users --query 'Users[].UserName' --output text",
    "aws s3 cp s3://data/big - | sha256sum",
    "aws s3 ls s3://data/none",
    "aws ec2 describe-availability-zones --query 'AvailabilityZones[0].ZoneName'",
    "aws s3api list-objects-v2 --bucket data --page-size 2 --query 'length(Contents)'",
    "aws iam get-user --user-name file://name --query User.UserName",
]


def fill(emulator, big):
    for n in range(3):
        emulator.client("iam").create_user(UserName=f"user{n}")
    s3 = emulator.client("s3")
    for name in ("data", "scratch"):
        s3.create_bucket(Bucket=name)
    for key in ("ä", "b", "c/d", "c/e", "big"):
        s3.put_object(Bucket="data", Key=key, Body=big if key == "big" else key.encode())
    emulator.client("ec2").run_instances(ImageId="ami-12345678", MinCount=1, MaxCount=1)
    dynamodb = emulator.client("dynamodb")
    dynamodb.create_table(
        TableName="table",
        KeySchema=[{"AttributeName": "id", "KeyType": "HASH"}],
        AttributeDefinitions=[{"AttributeName": "id", "AttributeType": "S"}],
        BillingMode="PAY_PER_REQUEST",
    )
    dynamodb.put_item(TableName="table", Item={"id": {"S": "1"}, "data": {"B": b"\xff"}})
    emulator.client("ssm").put_parameter(Name="/p", Value="é", Type="String")
    emulator.client("logs").create_log_group(logGroupName="group")
    return emulator.client("iam").create_role(RoleName="r", AssumeRolePolicyDocument="{}")["Role"][
        "Arn"
    ]


@pytest.fixture(scope="module")
def world(cache):
    with Emulator() as plain, Machine(plain.url, cache) as machine:
        big = machine.write("project/big", bytes(range(256)) * 80_000).read_bytes()
        role = fill(plain, big)
        machine.write("project/name", "user1")
        certificate, key = make_certificate(machine.write("pki/key.pem", "").parent)
        machine.write("project/ca.pem", certificate.read_text())
        keys = "aws_access_key_id = other\naws_secret_access_key = s\n"
        helped = json.dumps({"Version": 1, "AccessKeyId": "a", "SecretAccessKey": "b"})
        with Emulator(certificate, key) as secure:
            machine.write(
                ".aws/config",
                f"[default]\nregion = us-east-1\n[profile other]\nregion = eu-west-1\noutput = text\n{keys}"
                f"[profile role]\nrole_arn = {role}\nsource_profile = default\nrole_session_name = s\n"
                f"[profile helped]\nregion = us-east-1\ncredential_process = echo '{helped}'\n"
                "[profile broken]\ncredential_process = false\n"
                f"[profile crt]\nregion = us-east-1\n{keys}s3 =\n  preferred_transfer_client = crt\n"
                f"[profile private-ca]\n{keys}ca_bundle = {certificate}\n",
            )
            machine.prologue = f"SECURE={secure.url}\n"
            yield machine


def observe(server, command):
    if "private-ca" in command:
        command = f"AWS_ENDPOINT_URL=$SECURE {command}"
    script = f"{server.machine.prologue}( {command} ) > stdout 2> stderr; echo $?"
    status = server.script(script)["output"]
    stdout, stderr = (
        (server.machine.workspace / name).read_bytes() for name in ("stdout", "stderr")
    )
    # The frozen build's loader puts its process id in its messages.
    return status, stdout, re.sub(rb"PYI-\d+", b"PYI", stderr)


def test_there_are_enough_commands():
    assert len(set(COMMANDS)) >= 200


@pytest.mark.parametrize("commands", first_is_quick(PARTS))
@pytest.mark.parametrize("cli", first_is_quick(["current", "frozen"]))
def test_warm_equals_cold(world, cli, commands):
    with (
        Server(world, cli=cli_path(cli)) as warm,
        Server(world, cli=cli_path(cli), warm="off") as cold,
    ):
        warm.await_warm()
        differences = {}
        for command in commands:
            expected = observe(cold, command)
            if (got := observe(warm, command)) != expected:
                differences[command] = (expected, got)
            must_work = "private-ca" in command or command in COMMANDS[: -len(OTHERS)]
            assert expected[0] == "0\n" or not must_work, (command, expected)
        assert not differences
        assert warm.log().count("cold") == warm.log().count("not UTF-8")
        assert warm.log().count("is ready") == 1


@pytest.mark.full
def test_the_plugin_changes_nothing_that_a_command_gives(world):
    with Server(world) as warm, Server(world, **without_plugin(world)) as bare:
        warm.await_warm()
        differences = {}
        for command in OTHERS[::3]:
            if (got := observe(warm, command)) != (expected := observe(bare, command)):
                differences[command] = (expected, got)
        assert not differences
        assert "without the plugin" in bare.log()


@pytest.mark.full
@pytest.mark.parametrize("cli", ["debian", "v1"])
def test_older_builds_give_right_results(world, cli):
    endpoint = world.env["AWS_ENDPOINT_URL"]
    with Server(world) as current, Server(world, cli=cli_path(cli)) as older:
        if cli == "debian":
            older.await_warm()
        for command in PORTABLE:
            # Debian's build does not know the endpoint variable.
            command = command.replace("aws ", f"aws --endpoint-url {endpoint} ", 1)
            assert observe(older, command) == observe(current, command), command
        assert (
            "--filters"
            in older.call("help", service="ec2", command="describe-vpcs")["content"][0]["text"]
        )
        text = older.pipeline_failure(f"aws --endpoint-url {endpoint} ec2 describe-instance")
        assert "Nearest: describe-instances" in text and len(text) < 1000
