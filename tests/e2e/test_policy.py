"""`aws-mcp policy` allows the work that was done, and no more."""

import fnmatch
import json
import re
import shutil

import iam_data
import pytest
from conftest import first_is_quick, unique

from harness.client import Server
from harness.emulator import Emulator
from harness.front import response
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
        """aws ec2 run-instances --image-id ami-12c6146b \\
            --tag-specifications 'ResourceType=instance,Tags=[{Key=a,Value=b}]'
        aws ec2 describe-instances""",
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
    "an instance": f"arn:aws:ec2:{AT}:instance/i-0a1b",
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
            shutil.rmtree(machine.audit_log.with_name("journal"), ignore_errors=True)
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
        aws lambda get-function-configuration --function-name arn:aws:lambda:us-east-1:1:function:f:2
        aws sts get-caller-identity; aws ec2 describe-vpcs""",
    )
    arn = f"arn:aws:s3:::{bucket}"
    assert allowed(policy_of(machine)) == {
        "ec2:DescribeVpcs": ["*"],
        "lambda:GetFunctionConfiguration": ["arn:aws:lambda:us-east-1:1:function:f:2"],
        "s3:GetObject": [f"{arn}/old"],
        "s3:GetObjectTagging": [f"{arn}/old"],
        "s3:GetObjectVersion": [f"{arn}/old"],
        "s3:ListBucket": [arn],
        "s3:PutObject": [f"{arn}/a${{*}}b", f"{arn}/new"],
        "s3:PutObjectTagging": [f"{arn}/new"],
        "sts:GetCallerIdentity": ["*"],
    }
    assert "ec2:DescribeVpcs" in machine.run("policy").stderr
    assert machine.run("policy", "--profile", "other").returncode == 1


def test_many_objects_become_their_prefix_and_it_says_so(machine, share, bucket):
    objects = json.dumps({"Objects": [{"Key": f"tmp/{number}"} for number in range(21)]})
    share().pipeline(f"aws s3api delete-objects --bucket {bucket} --delete '{objects}'")
    assert allowed(policy_of(machine)) == {"s3:DeleteObject": [f"arn:aws:s3:::{bucket}/tmp/*"]}
    assert f"so it gets arn:aws:s3:::{bucket}/tmp/*" in machine.run("policy").stderr


def test_what_the_server_refused_is_not_allowed(machine, serve):
    serve("--read-only").script_failure("aws s3 ls; aws s3 mb s3://refused")
    assert list(allowed(policy_of(machine, "--denied"))) == ["s3:ListAllMyBuckets"]


def entry(title, access="write", **more):
    service, operation = title.split()
    return {"service": service, "operation": operation, "access": access, "count": 1, **more}


def store(machine, *entries):
    shared = {"v": 1, "time": "2026-01-31T09:30:00.000Z", "run": "1", "tool": "run"}
    start = {**shared, "event": "start", "argv": ["aws"], "profile": "default"}
    end = {**shared, "event": "end", "exit_code": 0, "operations": entries}
    machine.write(machine.audit_log, f"{json.dumps(start)}\n{json.dumps(end)}\n")


def objects(*keys):
    return [f"arn:aws:s3:::b/{key}" for key in keys]


def numbered(form, count):
    return [form.format(number) for number in range(count)]


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        (numbered("tmp/{}", 20), numbered("tmp/{}", 20)),
        (
            numbered("tmp/{}", 5000) + ["keep/a", "keep/b", "top"],
            ["tmp/*", "keep/a", "keep/b", "top"],
        ),
        (numbered("a/x/{}", 11) + numbered("b/y/{}", 11), ["a/x/*", "b/y/*"]),
        (numbered("logs/{}/file", 30) + ["logs.txt"], ["logs/*", "logs.txt"]),
        (numbered("{}", 21), ["*"]),
        (["a${*}", "ab", "a/b"], ["a${*}", "ab", "a/b"]),
    ],
)
def test_only_a_full_folder_becomes_a_pattern(machine, keys, expected):
    other = "arn:aws:s3:::other/a"
    store(machine, entry("s3 DeleteObjects", resources=[*objects(*keys), other]))
    assert allowed(policy_of(machine)) == {"s3:DeleteObject": sorted([*objects(*expected), other])}


def test_what_an_older_release_left_unlisted_may_be_anywhere_in_the_bucket(machine):
    store(machine, entry("s3 GetObject", "read", resources=objects("a/b"), unlisted_resources=9))
    assert allowed(policy_of(machine)) == {"s3:GetObject": objects("*")}


def test_dry_runs_and_writes_that_only_failed_are_left_out(machine):
    store(
        machine,
        entry("ec2 TerminateInstances", "read", error="DryRunOperation"),
        entry("ec2 StopInstances", "read", error="InvalidInstanceID.NotFound"),
        entry("ec2 RunInstances", "read", error="UnauthorizedOperation"),
        entry("ec2 DescribeVpcs", "read", error="DryRunOperation"),
        entry("s3 DeleteBucket", error="BucketNotEmpty"),
        entry("s3 PutObject", error="NoSuchBucket", resources=["arn:aws:s3:::typo/a"]),
        entry("s3 PutObject", resources=objects("a")),
        entry(
            "s3 DeleteObject", error="InternalError", may_have_worked=True, resources=objects("b")
        ),
        entry("s3 HeadObject", "read", error="404", resources=objects("c")),
    )
    assert allowed(policy_of(machine, "--denied")) == {
        "s3:PutObject": objects("a"),
        "s3:DeleteObject": objects("b"),
        "s3:GetObject": objects("c"),
    }
    assert "s3 DeleteBucket only failed" in machine.run("policy").stderr


def test_no_read_of_ec2_is_taken_for_a_dry_run(machine, operations, actions):
    reads = [
        key for key, facts in operations.items() if key[0] == "ec2" and facts["access"] == "read"
    ]
    store(machine, *(entry(" ".join(key), "read") for key in reads))
    assert allowed(policy_of(machine)).keys() == {name for key in reads for name in actions[key]}


def test_denied_adds_what_a_denial_names_and_no_other_error_does(machine):
    role = "arn:aws:iam::123456789012:role/worker"
    store(
        machine,
        entry("s3 ListBuckets", "read"),
        entry("ec2 RunInstances", error="UnauthorizedOperation", denied=[f"iam:PassRole {role}"]),
        entry(
            "s3 GetObject",
            "read",
            error="AccessDenied",
            resources=objects("a"),
            denied=["s3:X", "s3:*", "* *"],
        ),
        entry("ssm GetParameter", "read", error="ValidationException", denied=["iam:CreateUser *"]),
    )
    plain = {"s3:ListAllMyBuckets": ["*"], "ssm:GetParameter": ["*"]}
    assert allowed(policy_of(machine)) == plain
    assert allowed(policy_of(machine, "--denied")) == {
        **plain,
        "ec2:RunInstances": ["*"],
        "iam:PassRole": [role],
        "s3:GetObject": objects("a"),
        "s3:X": objects("a"),
    }


@pytest.mark.unsealed
def test_an_unsealed_run_reports_what_a_policy_needs(machine, share, front):
    key = "arn:aws:kms:us-east-1:123456789012:key/1"
    message = f"User: me is not authorized to perform: kms:Decrypt on resource: {key} because no"
    each_denied = "<Error><Key>a</Key><Code>AccessDenied</Code></Error>"
    replies = {
        "GetParameter": response(
            400, json.dumps({"__type": "AccessDeniedException", "message": message})
        ),
        "?delete": response(200, f"<DeleteResult>{each_denied}</DeleteResult>"),
        "DeleteTable": response(500, "{}"),
        "DeleteQueue": b"",
        "": response(200),
    }
    front.rule = lambda request: next(reply for text, reply in replies.items() if text in request)
    share().script(
        """export AWS_MAX_ATTEMPTS=1; aws ssm get-parameter --name p
        aws s3api delete-objects --bucket b --delete 'Objects=[{Key=a}]'
        aws dynamodb delete-table --table-name old; aws sqs delete-queue --queue-url http://q/1/work
        aws dynamodb batch-write-item --request-items '{"new": [{"DeleteRequest": {"Key": {}}}]}'
        aws dynamodb execute-statement --statement 'delete from t'
        aws s3api put-object --bucket b --key k --tagging a=b"""
    )
    failures = [
        (each["error"], each.get("may_have_worked"))
        for line in machine.logged("end")
        for each in line["operations"]
        if "error" in each
    ]
    assert failures == [
        ("AccessDeniedException", None),
        ("AccessDenied", None),
        ("500", True),
        ("NoAnswer", True),
    ]
    worked = {
        "dynamodb:BatchWriteItem": ["arn:aws:dynamodb:us-east-1:*:table/new"],
        "dynamodb:DeleteTable": ["arn:aws:dynamodb:us-east-1:*:table/old"],
        "dynamodb:PartiQLDelete": ["*"],
        "s3:PutObject": objects("k"),
        "s3:PutObjectTagging": objects("k"),
        "sqs:DeleteQueue": ["arn:aws:sqs:us-east-1:1:work"],
    }
    assert allowed(policy_of(machine)) == worked
    assert allowed(policy_of(machine, "--denied")) == {
        **worked,
        "kms:Decrypt": [key],
        "s3:DeleteObject": objects("a"),
        "ssm:GetParameter": ["arn:aws:ssm:us-east-1:*:parameter/p"],
    }


def store_buckets(machine, count):
    arns = numbered("arn:aws:s3:::bucket-with-a-long-name-{}/some/key", count)
    store(
        machine,
        entry("s3 PutObject", resources=arns),
        entry("s3 GetObject", "read", resources=arns[:9]),
    )


def grants(*policies):
    return {
        (action, arn)
        for policy in policies
        for each in policy["Statement"]
        for action in each["Action"]
        for arn in each["Resource"]
    }


def test_a_template_deploys_a_role_with_the_whole_policy_in_parts_that_fit(machine, emulator):
    store_buckets(machine, 300)
    assert "--cloudformation splits it" in machine.run("policy").stderr
    stacks, iam = emulator.client("cloudformation"), emulator.client("iam")
    name, template = unique("stack"), machine.run("policy", "--cloudformation").stdout
    stacks.create_stack(StackName=name, TemplateBody=template, Capabilities=["CAPABILITY_IAM"])
    (output,) = stacks.describe_stacks(StackName=name)["Stacks"][0]["Outputs"]
    role = iam.get_role(RoleName=output["OutputValue"].rpartition("/")[2])["Role"]
    assert "sts:AssumeRole" in str(role["AssumeRolePolicyDocument"])
    parts = [
        iam.get_policy_version(PolicyArn=each["PolicyArn"], VersionId="v1")["PolicyVersion"][
            "Document"
        ]
        for each in iam.list_attached_role_policies(RoleName=role["RoleName"])["AttachedPolicies"]
    ]
    lengths = sorted(len(json.dumps(part, separators=(",", ":"))) for part in parts)
    assert len(parts) == 3 and 6000 < lengths[1] <= lengths[2] <= 6144
    assert grants(*parts) == grants(policy_of(machine))


def test_a_template_splits_a_long_list_of_actions_and_looks_nothing_up(machine, actions):
    reads = [key for key in actions if key[0] == "ec2" and key[1].startswith(("Describe", "Get"))]
    key = entry("s3 PutObject", resources=objects("{{resolve:ssm:name}}"))
    store(machine, key, *(entry(" ".join(each), "read") for each in reads))
    _, *resources = policy_of(machine, "--cloudformation")["Resources"].values()
    parts = [each["Properties"]["PolicyDocument"] for each in resources]
    assert all(len(json.dumps(part, separators=(",", ":"))) <= 6144 for part in parts)
    assert len(parts) > 1 and grants(*parts) == {
        ("s3:PutObject", *objects("?{resolve:ssm:name}}")),
        *((name, "*") for each in reads for name in actions[each]),
    }


def test_a_policy_that_no_role_can_hold_gives_no_template(machine):
    store_buckets(machine, 1500)
    ended = machine.run("policy", "--cloudformation")
    assert (ended.returncode, ended.stdout) == (1, "") and "a role may have 10" in ended.stderr
    store(machine, entry("s3 PutObject", resources=objects("k" * 7000)))
    assert "one ARN is too long" in machine.run("policy", "--cloudformation").stderr
