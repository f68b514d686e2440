"""`aws-mcp policy` allows the work that was done, and no more."""

import fnmatch
import functools
import json
import re

import botocore.session
import iam_data
import pytest
from conftest import first_is_quick

from harness import ROOT
from harness.client import Server
from harness.emulator import Emulator
from harness.machine import Machine

TRUST = json.dumps(
    {
        "Version": "2012-10-17",
        "Statement": [{"Effect": "Allow", "Principal": {"AWS": "*"}, "Action": "sts:AssumeRole"}],
    }
)
# Each cleans up, so that it can run twice. The second item is something that it does not do.
JOBS = {
    "a site": (
        """aws s3 mb s3://site; mkdir -p site; seq 3 > site/a; head -c 9000000 /dev/zero > site/big
        aws s3 sync site s3://site; aws s3 cp s3://site/a s3://site/b; aws s3 cp s3://site/b -
        aws s3 rb --force s3://site""",
        "s3api put-bucket-versioning --bucket site --versioning-configuration Status=Enabled",
    ),
    "a table": (
        """aws dynamodb create-table --table-name orders --billing-mode PAY_PER_REQUEST \\
            --key-schema AttributeName=id,KeyType=HASH --attribute-definitions AttributeName=id,AttributeType=S
        aws dynamodb put-item --table-name orders --item '{"id":{"S":"1"}}'
        aws dynamodb scan --table-name orders; aws dynamodb delete-table --table-name orders""",
        "dynamodb list-tables",
    ),
    "a queue": (
        """url=$(aws sqs create-queue --queue-name work --output text)
        aws sqs send-message --queue-url $url --message-body a
        aws sqs receive-message --queue-url $url; aws sqs delete-queue --queue-url $url""",
        "sqs list-queues",
    ),
    "a topic": (
        """arn=$(aws sns create-topic --name news --output text)
        aws sns publish --topic-arn $arn --message hello; aws sns delete-topic --topic-arn $arn""",
        "sns list-topics",
    ),
    "an instance": (
        """id=$(aws ec2 run-instances --image-id ami-12c6146b --query 'Instances[0].InstanceId' --output text)
        aws ec2 create-tags --resources $id --tags Key=a,Value=b; aws ec2 describe-instances""",
        "ec2 describe-vpcs",
    ),
    "a role": (
        f"""aws iam create-role --role-name worker --assume-role-policy-document '{TRUST}'
        aws iam list-roles; aws iam get-role --role-name worker; aws iam delete-role --role-name worker""",
        "iam create-user --user-name intruder",
    ),
    "parameters": (
        """aws ssm put-parameter --name /app/colour --type String --value red
        aws ssm get-parameter --name /app/colour; aws ssm delete-parameter --name /app/colour""",
        "ssm describe-parameters",
    ),
    "a secret": (
        """aws secretsmanager create-secret --name db --secret-string s
        aws secretsmanager get-secret-value --secret-id db
        aws secretsmanager delete-secret --secret-id db --force-delete-without-recovery""",
        "secretsmanager list-secrets",
    ),
    "logs": (
        """aws logs create-log-group --log-group-name app
        aws logs create-log-stream --log-group-name app --log-stream-name one
        aws logs tail app; aws logs delete-log-group --log-group-name app""",
        "logs describe-log-groups",
    ),
    "a stack": (
        """aws cloudformation create-stack --stack-name web --template-body '{"Resources":{}}'
        aws cloudformation wait stack-create-complete --stack-name web
        aws cloudformation delete-stack --stack-name web""",
        "cloudformation list-exports",
    ),
}
AT = "us-east-1:123456789012"
TRUE_ARNS = {
    "a table": f"arn:aws:dynamodb:{AT}:table/orders",
    "a queue": f"arn:aws:sqs:{AT}:work",
    "a topic": f"arn:aws:sns:{AT}:news",
    "a role": "arn:aws:iam::123456789012:role/worker",
    "parameters": f"arn:aws:ssm:{AT}:parameter/app/colour",
    "a secret": f"arn:aws:secretsmanager:{AT}:secret:db-AbC123",
    "logs": f"arn:aws:logs:{AT}:log-group:app:log-stream:one",
    "a stack": f"arn:aws:cloudformation:{AT}:stack/web/0a1b",
}


def for_the_emulator(policy, true_arn):
    """Outside S3 moto does not know a request's resource, and denies any ARN. So it is judged here."""
    if true_arn:
        narrow = [each for each in policy["Statement"] if each["Resource"] != ["*"]]
        assert narrow
        for statement in narrow:
            assert any(fnmatch.fnmatchcase(true_arn, arn) for arn in statement["Resource"])
            statement["Resource"] = ["*"]
    return policy


def policy_of(machine, *arguments):
    ended = machine.run("policy", *arguments)
    assert ended.returncode == 0, ended.stderr
    return json.loads(ended.stdout)


def allowed(policy):
    return {name: each["Resource"] for each in policy["Statement"] for name in each["Action"]}


@pytest.mark.parametrize("names", first_is_quick({"one": ["a site"], "the rest": list(JOBS)[1:]}))
def test_a_job_runs_again_under_its_policy(cache, names):
    with Emulator() as emulator, Machine(emulator.url, cache) as machine, Server(machine) as server:
        server.initialize()
        keys = {}
        for number, name in enumerate(names):
            server.script(f"set -e; {JOBS[name][0]}")
            policy = for_the_emulator(policy_of(machine), TRUE_ARNS.get(name))
            keys[name] = emulator.user_with_policy(f"user{number}", policy)
            machine.audit_log.write_text("")
        emulator.enforce_iam()
        for name in names:
            machine.write_keys(*keys[name])
            server.script(f"set -e; {JOBS[name][0]}")
            text = server.pipeline_failure(f"aws {JOBS[name][1]}")
            assert re.search("AccessDenied|Unauthorized|403", text), name
            assert (
                allowed(policy_of(machine)).keys() < allowed(policy_of(machine, "--denied")).keys()
            )


def test_every_action_that_it_can_print_exists(actions):
    printable = {name for names in actions.values() for name in names}
    assert sorted(name for name in printable if not iam_data.action(name)) == []
    assert sum(map(bool, actions.values())) > 0.95 * len(actions)


def test_actions_whose_names_differ_and_their_resources(machine, share, s3, bucket):
    s3.put_bucket_versioning(Bucket=bucket, VersioningConfiguration={"Status": "Enabled"})
    version = s3.put_object(Bucket=bucket, Key="old", Body=b"x")["VersionId"]
    machine.write("project/large", bytes(9 << 20))
    share().call(
        "script",
        script=f"""aws s3 ls {bucket}; aws s3 cp large 's3://{bucket}/a*b'
        aws s3api head-object --bucket {bucket} --key old --version-id {version}
        aws s3api copy-object --copy-source {bucket}/old --bucket {bucket} --key new
        aws lambda invoke --function-name arn:aws:lambda:us-east-1:123456789012:function:f out
        aws sts get-caller-identity; aws ec2 describe-vpcs""",
    )
    arn = f"arn:aws:s3:::{bucket}"
    assert allowed(policy_of(machine)) == {
        "ec2:DescribeVpcs": ["*"],
        "lambda:InvokeFunction": ["arn:aws:lambda:us-east-1:123456789012:function:f"],
        "s3:GetObject": [f"{arn}/old"],
        "s3:GetObjectVersion": [f"{arn}/old"],
        "s3:ListBucket": [arn],
        "s3:PutObject": [f"{arn}/a${{*}}b", f"{arn}/new"],
        "sts:GetCallerIdentity": ["*"],
    }
    assert "ec2:DescribeVpcs" in machine.run("policy").stderr
    assert machine.run("policy", "--profile", "other").returncode == 1


def test_many_objects_become_their_bucket_and_it_says_so(machine, bucket):
    objects = json.dumps({"Objects": [{"Key": f"tmp/{number}"} for number in range(60)]})
    machine.run("run", f"aws s3api delete-objects --bucket {bucket} --delete '{objects}'")
    assert allowed(policy_of(machine)) == {"s3:DeleteObject": [f"arn:aws:s3:::{bucket}/*"]}
    assert f"so it gets arn:aws:s3:::{bucket}/*" in machine.run("policy").stderr


def test_what_the_server_refused_is_not_allowed(machine, serve):
    serve("--read-only").script_failure("aws s3 ls; aws s3 mb s3://refused")
    assert list(allowed(policy_of(machine, "--denied"))) == ["s3:ListAllMyBuckets"]


def as_pattern(form):
    return re.sub(r"\$\{\w+\}", "*", form)


@functools.cache
def parameters_of(service):
    model = botocore.session.get_session().get_service_model(service)
    shapes = {name: model.operation_model(name).input_shape for name in model.operation_names}
    return {name: shape.members for name, shape in shapes.items() if shape}


def test_each_rule_gives_an_arn_that_its_action_takes(actions, ask):
    rules = re.findall(r'^    \{"([a-z]+)", "(\w+)"', (ROOT / "src/model/arns.c").read_text(), re.M)
    place = {"ask": "arns", "region": "us-east-1", "account": "1"}
    cases = [
        {**place, "service": service, "operation": operation, "parameters": {parameter: "name"}}
        for service, parameter in rules
        for operation, members in parameters_of(service).items()
        if parameter in members
    ]
    checked, wrong = 0, []
    for case, answer in zip(cases, ask(cases), strict=True):
        # The star at the end of an ARN can stand for the name of a log stream.
        samples = [re.sub(r":\*$", ":log-stream:s", arn) for arn in answer.get("resources", ())]
        for name in actions.get((case["service"], case["operation"]), ()) if samples else ():
            patterns = map(as_pattern, iam_data.resource_forms(name))
            checked += 1
            if not any(fnmatch.filter(samples, pattern) for pattern in patterns):
                wrong.append((name, samples[0]))
    assert not wrong and checked > 100
