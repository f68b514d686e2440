"""However the CLI starts, sealed or not, a command does what it does in a terminal.

The reference is the real `aws`, with no server: its stdout, stderr and status. The endpoint
speaks TLS, and checks every signature.
"""

import contextlib
import itertools
import json
import random
import re

import pytest
from conftest import CAN_FORK, cli_path, first_is_quick, observe, without_pids

from harness.client import Server
from harness.emulator import Emulator
from harness.front import Front
from harness.machine import Machine
from harness.terminal import Terminal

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
aws sts get-caller-identity --profile untrusting
aws sts get-caller-identity --profile untrusting --ca-bundle ca.pem
aws sts get-caller-identity --no-verify-ssl 2>&1 | grep -c Insecure
aws sts get-caller-identity --profile keyless
aws sts get-caller-identity --profile orphan
aws s3 ls --profile signed-out
aws s3 cp name s3://scratch/ --profile signed-out
aws s3 cp name 's3://scratch/a b/../ä+%//&=?#' --metadata 'k=two  spaces' --no-progress
aws s3api put-object --bucket scratch --key empty --query ETag
aws sts get-caller-identity --no-sign-request
AWS_MAX_ATTEMPTS=1 aws sts get-caller-identity --endpoint-url http://127.0.0.1:9
AWS_PROFILE=other aws ec2 describe-availability-zones
AWS_PROFILE=missing aws s3 ls
AWS_PROFILE=$NOT_SET aws s3 ls
AWS_REGION=$NOT_SET aws ec2 describe-vpcs --query 'length(Vpcs)'
aws ec2 describe-vpcs --profile nowhere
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
# docs/sealed.md lists these differences. Each has a test of its own in test_sealed.py.
DIFFERENT_WHEN_SEALED = (
    "--profile broken",
    "--profile untrusting",
    "--no-verify-ssl",
    "127.0.0.1:9",
    "aws configure list$",
    "export-credentials",
    "aws configure set",
    "aws history list",
    "AWS_REGION=.NOT_SET",
)
# A terminal would let these write to the home folder, so the ways are only held to each other.
REFUSED_BY_THE_SANDBOX = (
    "aws s3api get-object --bucket data --key ä ~/refused",
    "aws configure set region eu-west-1",
)
# An argument that is not UTF-8 stops the frozen build's loader. The plugin takes the arguments past
# it, so the command fails as in every other build.
LOADER_FAILURE = b"Failed to set sys.argv"
NOT_UTF8 = (
    b"\naws: [ERROR]: 'utf-8' codec can't encode character '\\udce9' in position 3: "
    b"surrogates not allowed\n"
)
FEW = [
    "aws dynamodb get-item --table-name table --key id={S=1}",
    "aws s3 ls s3://data --recursive --human-readable --summarize",
    "aws iam get-user --user-name nobody",
]
SAMPLE = [command for command in COMMANDS[::47] + OTHERS[::12] if command not in FEW]
REST = [command for command in COMMANDS if command not in FEW + SAMPLE]
PARTS = [
    pytest.param(FEW, id="few"),
    pytest.param(SAMPLE, id="sample", marks=pytest.mark.slow),
    *(pytest.param(REST[part::4], id=f"rest-{part}", marks=pytest.mark.full) for part in range(4)),
]
# The builds share their formatters, so the frozen one has each read in only one format.
FURTHER_FORMATS = {
    f"aws {read} --output {form}"
    for read, own_form in zip(READS, itertools.cycle(FORMATS), strict=False)
    for form in FORMATS
    if form != own_form
}
ZONE = "aws ec2 describe-availability-zones --query AvailabilityZones[0].RegionName"
CHANGERS = [
    f"{ZONE} --profile other",
    "AWS_REGION=ap-south-1 AWS_DEFAULT_OUTPUT=yaml aws ec2 describe-vpcs --query 'Vpcs[0].State'",
    "AWS_PROFILE=role aws sts get-caller-identity --query Arn",
    "aws iam get-user --generate-cli-skeleton output --cli-read-timeout 9 --color off",
    "aws s3 ls s3://data --region eu-north-1 --profile helped --page-size 1",
    "aws dynamodb scan --table-name table --cli-binary-format raw-in-base64-out --no-paginate",
    "aws sts get-caller-identity --no-sign-request",
    'aws s3api list-objects-v2 --cli-input-json \'{"Bucket": "data"}\' --max-items 1',
]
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
    with (
        Emulator() as emulator,
        Machine(cache=cache) as machine,
        Front(emulator.port, machine.root / "pki") as front,
    ):
        big = machine.write("project/big", bytes(range(256)) * 80_000).read_bytes()
        role = fill(emulator, big)
        machine.write("project/name", "user1")
        machine.write("project/ca.pem", front.authority.ca_file.read_text())
        front.keys.update(other=("s", None), a=("b", None))
        keys = "aws_access_key_id = other\naws_secret_access_key = s\n"
        helped = json.dumps({"Version": 1, "AccessKeyId": "a", "SecretAccessKey": "b"})
        trusting = {
            "default": "",
            "other": f"output = text\n{keys}",
            "role": f"role_arn = {role}\nsource_profile = default\nrole_session_name = me\n",
            "helped": f"credential_process = echo '{helped}'\n",
            "broken": "credential_process = false\n",
            "crt": f"{keys}s3 =\n  preferred_transfer_client = crt\n",
            "keyless": "",
            "orphan": f"role_arn = {role}\nsource_profile = gone\n",
            "signed-out": "sso_start_url = https://start.test\nsso_region = us-east-1\n"
            "sso_account_id = 123456789012\nsso_role_name = r\n",
        }
        machine.write(
            ".aws/config",
            "".join(
                f"[profile {name}]\nregion = {'eu-west-1' if name == 'other' else 'us-east-1'}\n"
                f"ca_bundle = {front.authority.ca_file}\n{settings}"
                for name, settings in trusting.items()
            )
            + f"[profile untrusting]\nregion = us-east-1\nmax_attempts = 1\n{keys}"
            + f"[profile nowhere]\nca_bundle = {front.authority.ca_file}\n{keys}",
        )
        machine.env["AWS_ENDPOINT_URL"] = front.url
        machine.front = front
        yield machine


def test_there_are_enough_commands():
    assert len(set(COMMANDS)) >= 200


def expected_of(command, terminal, confined):
    if command in REFUSED_BY_THE_SANDBOX:
        expected = observe(confined, command)
        assert expected[0] != "0\n" and re.search(b"Permission denied|not permitted", expected[2])
        return expected
    status, stdout, stderr = observe(terminal, command)
    return status, stdout, NOT_UTF8 if LOADER_FAILURE in stderr else stderr


@pytest.mark.parametrize("commands", PARTS)
@pytest.mark.parametrize("cli", first_is_quick(["current", "frozen"]))
def test_every_way_of_running_gives_the_terminals_result(world, cli, commands):
    commands = [each for each in commands if cli == "current" or each not in FURTHER_FORMATS]
    with contextlib.ExitStack() as stack:

        def serve(**changes):
            return stack.enter_context(Server(world, **{"cli": cli_path(cli), **changes}))

        terminal = Terminal(world, cli_path(cli))
        unsealed = serve(warm="off", sealed=False)
        forked = {"forked": serve(), "forked, with keys": serve(sealed=False)} if CAN_FORK else {}
        spare = serve(warm="spare")
        warm = [*forked.values(), spare]
        cold = [("cold", serve(warm="off")), ("cold, with keys", unsealed)]
        for server in warm:
            server.await_warm()
        differences = {}
        for index, command in enumerate(commands):
            expected = expected_of(command, terminal, unsealed)
            assert expected[0] == "0\n" or command in OTHERS, (command, expected)
            differs = any(re.search(pattern, command) for pattern in DIFFERENT_WHEN_SEALED)
            # A process of its own costs most, so the cold ways and the frozen spare take turns.
            ways = [*forked.items(), *cold[index % 4 : index % 4 + 1]]
            if cli == "current" or index % 3 == 2:
                spare.await_spare()
                ways.append(("spare", spare))
            for way, server in ways:
                if ("with keys" in way or not differs) and (
                    got := observe(server, command)
                ) != expected:
                    differences[way, command] = (expected, got)
        assert not differences
        assert world.front.requests and not world.front.rejected
        for server in warm:
            assert server.log().count("cold") == server.log().count("not UTF-8")
            assert "gateway cannot" not in server.log()
        for way, server in forked.items():  # without the seal the read tool has its own
            assert server.log().count("is ready") <= 1 + ("with keys" in way)
        assert "commands start" not in spare.log() and "declined" not in spare.log()


def observe_in_one_script(server, commands):
    """As observe() for each, but they follow one another in one call."""
    lines = (
        f"( {command} ) > seen/{n}.out 2> seen/{n}.err; echo $?"
        for n, command in enumerate(commands)
    )
    statuses = server.script("rm -rf seen; mkdir seen\n" + "\n".join(lines), timeout=900)["output"]
    seen = server.machine.workspace / "seen"
    return [
        (status, (seen / f"{n}.out").read_bytes(), without_pids((seen / f"{n}.err").read_bytes()))
        for n, status in enumerate(statuses.splitlines(keepends=True))
    ]


@pytest.mark.parametrize("commands", first_is_quick({part.id: part.values[0] for part in PARTS}))
@pytest.mark.parametrize("cli", first_is_quick(["current", "frozen"]))
def test_one_worker_gives_the_terminals_results_in_any_order(world, cli, commands):
    """Every second command changes the profile, the region or another variable."""
    left_out = (*DIFFERENT_WHEN_SEALED, *map(re.escape, REFUSED_BY_THE_SANDBOX), "caf", "appended")
    commands = [each for each in commands if not re.search("|".join(left_out), each)]
    commands = [each for each in commands if cli == "current" or each not in FURTHER_FORMATS]
    changers = CHANGERS[: len(commands)]
    terminal = Terminal(world, cli_path(cli))
    expected = {command: observe(terminal, command) for command in commands + changers}
    chance = random.Random(1)
    for warm in ("auto", "spare"):
        order = [
            each
            for command in chance.sample(commands * 2, len(commands) * 2)
            for each in (command, chance.choice(changers))
        ]
        with Server(world, cli=cli_path(cli), warm=warm) as server:
            server.await_warm()
            got = observe_in_one_script(server, order)
            differences = [
                (order[max(n - 2, 0) : n + 1], expected[command], got[n])
                for n, command in enumerate(order)
                if got[n] != expected[command]
            ]
            assert not differences
            assert server.log().count("an idle worker takes") > len(order) / 3
    assert not world.front.rejected


@pytest.mark.full
@pytest.mark.parametrize("cli", ["debian", "v1"])
@pytest.mark.parametrize("sealed", [False, True])
def test_older_builds_give_right_results(world, cli, sealed):
    endpoint = world.env["AWS_ENDPOINT_URL"]
    with Server(world) as current, Server(world, cli=cli_path(cli), sealed=sealed) as older:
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
