"""Undo as a person meets it: what it shows, what it leaves alone, and under which rules it acts."""

import json
import pprint
import random
import sqlite3
from contextlib import closing

import pytest
from asking import answer_all, final_result, open_questions
from conftest import unique
from worlds import TABLE, WORLDS, command_for, found, policy, tags

from harness import WITH_BOTO3, eventually
from harness.client import failure, success
from harness.front import response

DENIED = response(400, '{"__type": "AccessDeniedException"}')


@pytest.fixture
def ssm(emulator):
    return emulator.client("ssm")


@pytest.fixture
def name(ssm):
    """A parameter whose value is "old-value"."""
    ssm.put_parameter(Name=(made := unique()), Type="String", Value="old-value")
    return made


@pytest.fixture
def value(ssm, name):
    return lambda of=name: (
        (found(ssm.get_parameter, Name=of) or {}).get("Parameter", {}).get("Value")
    )


def set_to(name, value):
    return f"aws ssm put-parameter --overwrite --type String --name {name} --value {value}"


def undo(server, call):
    return success(server.call("undo", call=call))


def left_by_undo(server, call):
    return failure(server.call("undo", call=call))


def history(server, **arguments):
    return success(server.call("history", **arguments))


def body_of(s3, bucket, key):
    return s3.get_object(Bucket=bucket, Key=key)["Body"].read()


def test_a_result_has_its_call_only_if_it_changed_something(server, name, value):
    assert "call" not in server.pipeline(f"aws ssm get-parameter --name {name}")
    assert "call" not in server.script(f"aws ssm delete-parameter --name {name}-none; true")
    call = server.script_failure(f"{set_to(name, 'new')}; false").rpartition("call: ")[2]
    assert history(server)["calls"][0] | {"time": 0} == {
        "call": call,
        "time": 0,
        "tool": "aws_cli_script",
        "command": set_to(name, "***"),
        "changes": {"ssm PutParameter in 123456789012, us-east-1": 1},
        "undo": "It can be undone.",
        "can_undo": True,
    }
    (detail,) = history(server, call=call)["details"]
    assert detail["undo"] == [f"can put back parameter {name}"] and detail["outcome"] == "changed"
    assert f"Put back (1):\n- parameter {name}\n" in undo(server, call[:8])["output"]
    assert value() == "old-value"
    assert [each["undo"] for each in history(server, since="1h")["calls"]] == [
        "It can be undone.",
        "It has been undone.",
    ]
    assert "call" not in undo(server, call)
    for tool, arguments in (
        ("undo", {"call": "f" * 32}),
        ("undo", {"call": ""}),
        ("history", {"since": "soon"}),
    ):
        failure(server.call(tool, **arguments))


def test_calls_are_undone_newest_first_though_each_undo_makes_a_version(server, name, value):
    calls = [server.script(f"{set_to(name, n)}; {set_to(name, n * 2)}")["call"] for n in "ab"]
    assert "changed again since" in left_by_undo(server, calls[0]) and value() == "bb"
    for call, expected in zip(reversed(calls), ("aa", "old-value"), strict=True):
        undo(server, call)
        assert value() == expected


def test_what_was_changed_since_or_has_no_way_back_is_named(server, ssm, s3, bucket, name, value):
    s3.put_bucket_policy(Bucket=bucket, Policy=policy("s3:Get*", Principal="*"))
    ours = policy("s3:*", Principal="*")
    call = server.script(
        f"""{set_to(name, "new")}; aws ec2 allocate-address
        aws s3api put-bucket-policy --bucket {bucket} --policy '{ours}'"""
    )["call"]
    theirs = policy("s3:*", Principal="*", Condition={"Bool": {"aws:SecureTransport": False}})
    s3.put_bucket_policy(Bucket=bucket, Policy=theirs)
    text = left_by_undo(server, call)
    assert f"the policy of bucket {bucket}, because it has been changed again since" in text
    assert "ec2 AllocateAddress, because no way back is known" in text
    assert value() == "old-value" and s3.get_bucket_policy(Bucket=bucket)["Policy"] == theirs


def test_a_policy_that_aws_writes_in_its_own_way_is_no_later_change(server, s3, bucket):
    statement = {
        "Effect": "Allow",
        "Action": ["s3:B", "s3:A"],
        "Resource": ["*"],
        "Principal": {"AWS": "111122223333"},
    }
    call = server.pipeline(
        f"aws s3api put-bucket-policy --bucket {bucket} --policy '{json.dumps({'Statement': statement})}'"
    )["call"]
    statement = {
        "Sid": "",
        "Effect": "Allow",
        "Principal": {"AWS": "arn:aws:iam::111122223333:root"},
        "Action": ["s3:A", "s3:B"],
        "Resource": "*",
    }
    s3.put_bucket_policy(
        Bucket=bucket, Policy=json.dumps({"Version": "2008-10-17", "Statement": [statement]})
    )
    undo(server, call)
    assert not found(s3.get_bucket_policy, Bucket=bucket)


def test_a_change_of_another_member_since_stays(server, emulator):
    world = WORLDS["functions"](emulator)
    client, function = emulator.client("lambda"), world.changes[0].parameters["FunctionName"]
    call = server.pipeline(command_for(world.changes[0]))["call"]
    client.update_function_configuration(FunctionName=function, Timeout=77)
    undo(server, call)
    now = client.get_function_configuration(FunctionName=function)
    assert (now["Timeout"], now["Environment"]["Variables"]) == (77, {"A": "1", "B": "2"})


def test_nothing_is_deleted_that_has_come_to_hold_anything(server, emulator, s3):
    sqs, dynamodb, logs, sns = map(emulator.client, ("sqs", "dynamodb", "logs", "sns"))
    name = unique()
    call = server.script(
        f"""aws s3 mb s3://{name}; aws s3 mb s3://{name}-set; aws sqs create-queue --queue-name {name}
        aws dynamodb create-table --cli-input-json '{json.dumps({"TableName": name, **TABLE})}'
        aws logs create-log-group --log-group-name {name}; aws sns create-topic --name {name}
        aws s3api put-object --bucket {name} --key ours; aws s3api put-object --bucket {name} --key theirs"""
    )["call"]
    queue = sqs.get_queue_url(QueueName=name)["QueueUrl"]
    s3.put_object(Bucket=name, Key="theirs", Body=b"later")
    s3.put_bucket_tagging(Bucket=f"{name}-set", Tagging={"TagSet": tags(owner="them")})
    sqs.send_message(QueueUrl=queue, MessageBody="later")
    dynamodb.put_item(TableName=name, Item={"id": {"S": "later"}})
    logs.create_log_stream(logGroupName=name, logStreamName="later")
    sns.subscribe(
        TopicArn=f"arn:aws:sns:us-east-1:123456789012:{name}", Protocol="email", Endpoint="a@b.test"
    )
    text = left_by_undo(server, call)
    assert "NOT put back (7)" in text and f"Put back (1):\n- s3://{name}/ours\n" in text
    assert (
        body_of(s3, name, "theirs") == b"later" and sqs.receive_message(QueueUrl=queue)["Messages"]
    )
    assert dynamodb.scan(TableName=name)["Count"] == 1


def test_creating_what_was_there_already_is_not_undone_by_deleting_it(server, emulator, s3, bucket):
    sqs, sns, name = emulator.client("sqs"), emulator.client("sns"), unique()
    sqs.create_queue(QueueName=name)
    topic = sns.create_topic(Name=name)["TopicArn"]
    script = f"aws s3 mb s3://{bucket}; aws sqs create-queue --queue-name {name}; aws sns create-topic --name {name}"
    assert "Already as before (3)" in undo(server, server.script(script)["call"])["output"]
    assert (
        s3.head_bucket(Bucket=bucket)
        and sqs.get_queue_url(QueueName=name)
        and sns.get_topic_attributes(TopicArn=topic)
    )


def test_a_move_is_undone_from_its_copy_with_no_data_saved(server, s3, bucket, stored):
    s3.put_object(Bucket=bucket, Key="a b", Body=b"only")
    call = server.pipeline(f"aws s3 mv 's3://{bucket}/a b' s3://{bucket}/moved")["call"]
    assert history(server)["calls"][0]["undo"] == "It can be undone."
    undo(server, call)
    assert stored() == ["a b"] and body_of(s3, bucket, "a b") == b"only"


@pytest.mark.parametrize(
    "calls",
    [
        ["aws s3 cp s3://B/data - | gzip > z; aws s3 cp z s3://B/backup; aws s3 rm s3://B/data"],
        [
            "aws dynamodb scan --table-name B > z; aws s3 cp z s3://B/backup; aws dynamodb delete-table --table-name B"
        ],
        ["aws s3 cp s3://B/data s3://B/backup", "aws s3 rm s3://B/data"],
    ],
    ids=["by a download", "of a table", "over two calls"],
)
def test_the_only_copy_of_what_was_deleted_stays(server, emulator, s3, bucket, stored, calls):
    s3.put_object(Bucket=bucket, Key="data", Body=b"only")
    emulator.client("dynamodb").create_table(TableName=bucket, **TABLE)
    first, *_ = [server.script(each.replace("B", bucket))["call"] for each in calls]
    assert "may be the only copy" in left_by_undo(server, first) and "backup" in stored()


@pytest.mark.parametrize("has_versions", [False, True])
def test_a_sync_needs_few_reads_and_is_undone_as_far_as_the_bucket_allows(
    machine, server, front, s3, bucket, stored, has_versions
):
    s3.put_object(Bucket=bucket, Key="site/59", Body=b"older than the versioning")
    if has_versions:
        s3.put_bucket_versioning(Bucket=bucket, VersioningConfiguration={"Status": "Enabled"})
    old = ["site/40", "site/59", "site/stale"]
    for key in old[::2]:
        s3.put_object(Bucket=bucket, Key=key, Body=b"old")
    for number in range(10, 60):
        machine.write(f"project/site/{number}", "new content")
    call = server.pipeline(f"aws s3 sync --delete site s3://{bucket}/site")["call"]
    assert front.count("HEAD ") < 10 and front.count("list-type=2") == 2
    if has_versions:
        undo(server, call)
        assert stored() == old and [body_of(s3, bucket, key)[:3] for key in old] == [b"old"] * 3
    else:
        text = left_by_undo(server, call)
        assert "NOT put back (3)" in text and "AWS_MCP_UNDO=data" in text and stored() == old[:2]


@pytest.mark.slow
def test_an_upload_in_parts_and_a_large_object_come_back(machine, share, s3, bucket):
    old = random.Random(1).randbytes(3 << 20)
    s3.put_object(Bucket=bucket, Key="big", Body=old)
    s3.put_object(Bucket=bucket, Key="huge", Body=bytes((64 << 20) + 1))
    machine.write("project/new", bytes(9 << 20))
    server = share(undo="data")
    call = server.script(f"aws s3 cp new s3://{bucket}/big; aws s3 rm s3://{bucket}/huge")["call"]
    text = left_by_undo(server, call)
    assert (
        "NOT put back (1)" in text
        and "over the limit of 64 MiB" in text
        and body_of(s3, bucket, "big") == old
    )


def test_data_is_stored_only_if_asked_and_saved_values_stay_in_the_journal(
    machine, share, emulator, ssm, s3, bucket, name
):
    dynamodb = emulator.client("dynamodb")
    dynamodb.create_table(TableName=bucket, **TABLE)
    secret = emulator.client("secretsmanager").create_secret(
        Name=bucket, SecretString="hush-secret"
    )["ARN"]
    for setting in ("config", "data"):
        ssm.put_parameter(Name=bucket, Type="SecureString", Value="hush-parameter", Overwrite=True)
        ssm.put_parameter(Name=name, Value="old-value", Overwrite=True)
        dynamodb.put_item(TableName=bucket, Item={"id": {"S": "k"}, "v": {"S": "hush-item"}})
        s3.put_object(Bucket=bucket, Key="k", Body=b"hush-object!")
        server = share(undo=setting, can_ask=True)
        call = server.script(
            f"""aws ssm put-parameter --name {bucket} --value loud-parameter --overwrite; {set_to(name, "new")}
            aws dynamodb put-item --table-name {bucket} --item '{{"id": {{"S": "k"}}, "v": {{"S": "loud-item"}}}}'
            aws secretsmanager put-secret-value --secret-id {secret} --secret-string loud-secret
            aws s3 rm s3://{bucket}/k"""
        )["call"]
        assert "sandbox refused" in server.script_failure(f"cat {machine.journal} > leak")
        on_disk = b"".join(file.read_bytes() for file in machine.journal.parent.iterdir())
        saved = [each in on_disk for each in (b"hush-parameter", b"hush-item", b"aHVzaC1vYmplY3Qh")]
        assert (
            saved == [setting == "data"] * 3
            and b"loud-" not in on_disk
            and b"hush-secret" not in on_disk
        )
        assert b"old-value" in on_disk and not (machine.workspace / "leak").read_bytes()
        results = [history(server), history(server, call=call)]
        result, (question,) = answer_all(
            server, server.start_call("undo", call=call), lambda _: "once"
        )
        assert result["isError"] == (setting == "config") and "old-value" in question
        assert "hush-secret" not in question and "hush-parameter" not in question
        public = json.dumps([result, results]) + machine.audit_log.read_text() + server.log()
        assert "hush" not in public and "old-value" not in public
    assert {file.stat().st_mode & 0o777 for file in machine.journal.parent.iterdir()} == {0o600}


def test_a_change_whose_earlier_state_cannot_be_read_goes_ahead_and_is_marked(
    server, front, name, value
):
    front.rule = lambda request: DENIED if "GetParameter" in request else None
    call = server.pipeline(set_to(name, "new"))["call"]
    front.rule = lambda _: None
    assert value() == "new" and history(server)["calls"][0]["undo"] == "It cannot be undone."
    assert "could not be read, since GetParameterHistory gave AccessDenied" in left_by_undo(
        server, call
    )


def test_with_undo_off_a_change_is_recorded_and_nothing_is_read(share, front, name):
    server = share(undo="off")
    call = server.pipeline(set_to(name, "new"))["call"]
    assert len(front.requests) == 1 and "AWS_MCP_UNDO is off" in left_by_undo(server, call)


def test_a_change_with_a_row_costs_one_read(server, front, name, bucket):
    server.pipeline(set_to(name, "first"))
    for command in (
        set_to(name, "new"),
        f"aws s3api put-bucket-policy --bucket {bucket} --policy '{policy('*')}'",
    ):
        front.reset()
        server.pipeline(command)
        assert len(front.requests) == 2


def test_the_person_sees_all_of_it_first_and_a_no_sends_nothing(share, ssm, name, value):
    server, new = share(can_ask=True), unique()
    call = server.script(
        f"""{set_to(name, "new-value")}; aws s3 mb s3://{new}; aws s3api put-object --bucket {new} --key a
        aws ec2 allocate-address"""
    )["call"]
    result, (text,) = answer_all(server, server.start_call("undo", call=call), lambda _: "no")
    assert "the user said no" in failure(result) and value() == "new-value"
    for part in (
        f"Undo call {call[:8]} with 2 deletes, 1 other change?",
        '"old-value"',
        f"Delete bucket {new}",
        "Not put back: ec2 AllocateAddress",
    ):
        assert part in text

    def change_meanwhile(_):
        ssm.put_parameter(Name=name, Value="theirs", Overwrite=True)
        return "once"

    result, _ = answer_all(server, server.start_call("undo", call=call), change_meanwhile)
    assert "Put back (2)" in failure(result) and value() == "theirs"


def test_a_question_about_a_change_says_whether_undo_can_put_it_back(share, ssm, name):
    ssm.put_parameter(Name=(secure := unique()), Type="SecureString", Value="hush")
    server = share(confirm=True, can_ask=True)
    for parameter, expected in (
        (name, "Undo can put this back"),
        (secure, "This cannot be undone"),
    ):
        call = server.start_call("pipeline", command=f"aws ssm delete-parameter --name {parameter}")
        assert expected in answer_all(server, call, lambda _: "no")[1][0]


def test_undo_is_held_to_the_rules(machine, server, share, serve, name, value):
    call = server.pipeline(set_to(name, "new"))["call"]
    assert "AWS_MCP_READ_ONLY" in left_by_undo(serve("--read-only"), call)
    assert "AWS_MCP_DENY" in left_by_undo(serve(deny="ssm:Put*"), call)
    asking = share(confirm=True)
    waiting = undo(asking, call)
    assert waiting["status"] == "waiting" and value() == "new"
    machine.run("approve", open_questions(machine)[0]["id"], "--answer", "once")
    assert success(final_result(asking, waiting["job"]))["call"] and value() == "old-value"


def test_a_hidden_profiles_calls_are_neither_shown_nor_undone(machine, serve, name, value):
    machine.write(
        ".aws/config",
        "[default]\nregion = us-east-1\n[profile prod]\nregion = us-east-1\naws_access_key_id = a\naws_secret_access_key = b\n",
    )
    unlimited, server = serve(), serve(profiles="default")
    call = unlimited.pipeline(f"{set_to(name, 'new')} --profile prod")["call"]
    assert history(server) == {"calls": []} and "no such call" in left_by_undo(server, call)
    mixed = unlimited.script(f"{set_to(name, 'new')} --profile prod; {set_to(unique(), 'x')}")
    text = left_by_undo(server, mixed["call"])
    assert "AWS_MCP_PROFILES" in text and name not in text
    assert value() == "new"


def test_undo_acts_as_the_role_that_made_the_change_and_in_no_other_account(
    machine, serve, front, name, value
):
    role, parameter = "arn:aws:iam::999988887777:role/deploy", unique()
    assume = f"""read -r AWS_ACCESS_KEY_ID AWS_SECRET_ACCESS_KEY AWS_SESSION_TOKEN < <(aws sts assume-role --role-arn {role} \\
        --role-session-name s1 --output text --query 'Credentials.[AccessKeyId,SecretAccessKey,SessionToken]')
        export AWS_ACCESS_KEY_ID AWS_SECRET_ACCESS_KEY AWS_SESSION_TOKEN"""
    server = serve(warm="auto")
    call = server.script(f"{assume}\n{set_to(parameter, 'x')}")["call"]
    assert "999988887777" in json.dumps(history(server, call=call))
    front.reset()
    assert f"Put back (1):\n- parameter {parameter}" in undo(server, call)["output"]
    (delete,) = (each for each in front.requests if "DeleteParameter" in each)
    assert delete.token and not front.rejected

    federate = assume.replace(
        "assume-role", "assume-role-with-web-identity --web-identity-token abcd"
    )
    call = server.script(f"{federate}\n{set_to(parameter, 'x')}")["call"]
    assert "keys came from AssumeRoleWithWebIdentity" in left_by_undo(server, call)

    call = server.pipeline(set_to(name, "new"))["call"]
    machine.write_keys("rotated", "another-secret")
    front.keys["rotated"] = ("another-secret", None)
    other = (
        "<R><GetCallerIdentityResult><Account>111111111111</Account></GetCallerIdentityResult></R>"
    )
    front.rule = lambda request: response(200, other) if "GetCallerIdentity" in request else None
    assert "now leads to account 111111111111" in left_by_undo(server, call) and value() == "new"


def test_the_command_shows_first_and_needs_a_yes(machine, server, name, value):
    assert "the journal has no change" in machine.run("undo").stderr
    server.pipeline(set_to(name, "new-value"))
    server.pipeline(f"aws ssm get-parameter --name {name}")
    assert machine.run("undo").returncode == machine.run("undo", "--yse").returncode == 2
    shown = machine.run("undo", "--dry-run")
    assert shown.returncode == 0 and '"old-value"' in shown.stdout and value() == "new-value"
    done = machine.run("undo", "--yes", confirm=True)
    assert done.returncode == 0 and f"- parameter {name}" in done.stdout and value() == "old-value"


@pytest.mark.parametrize("is_applied", [True, False], ids=["after AWS has acted", "before"])
def test_an_undo_that_is_killed_can_be_run_again(machine, serve, front, ssm, value, is_applied):
    names = [unique() for _ in range(3)]
    for each in names:
        ssm.put_parameter(Name=each, Type="String", Value="old-value")
    server = serve(warm="auto")
    call = server.script("; ".join(set_to(each, "new") for each in names))["call"]

    def kill_at_the_second(request):
        if "PutParameter" not in request or names[1] not in request:
            return None
        if is_applied:
            front.ask_emulator(request)
        server.process.kill()
        return b""

    front.rule = kill_at_the_second
    server.start_call("undo", call=call)
    server.process.wait()
    front.rule = lambda _: None
    assert list(map(value, names)) == ["new", "old-value" if is_applied else "new", "old-value"]
    done = machine.run("undo", "--yes")
    assert done.returncode == 0, done.stdout + done.stderr
    assert list(map(value, names)) == ["old-value"] * 3


def test_a_throttled_step_is_tried_again(server, front, name, value):
    call = server.pipeline(set_to(name, "new"))["call"]
    replies = {
        each: [response(400, '{"__type": "ThrottlingException"}')]
        for each in ("GetParameter", "PutParameter")
    }
    front.rule = lambda request: next(
        (left.pop() for each, left in replies.items() if each in request and left), None
    )
    undo(server, call)
    assert value() == "old-value" and not any(replies.values())


def test_a_stack_is_said_to_have_its_own_state(server):
    script = f"""aws cloudformation create-stack --stack-name {unique()} --template-body '{{"Resources": {{}}}}'"""
    text = left_by_undo(server, server.script(script)["call"])
    assert (
        "deploy the earlier template" in text
        and "A stack made changes here, and its own state" in text
    )


def test_what_was_saved_expires_and_is_overwritten(machine, server, name):
    old, older = (server.pipeline(set_to(name, each))["call"] for each in ("middle", "new"))
    with closing(sqlite3.connect(machine.journal)) as db, db:
        for call, days in ((old, 8), (older, 91)):
            time = f"strftime('%Y-%m-%dT%H:%M:%fZ', 'now', '-{days} days')"
            db.execute(f"UPDATE runs SET time = {time} WHERE call = ?", [call])
        db.execute("UPDATE changes SET time = (SELECT time FROM runs WHERE number = run)")
        db.execute("UPDATE things SET time = (SELECT time FROM changes WHERE id = change)")
    assert "has expired" in machine.run("undo", old, "--yes").stdout
    assert [each["call"] for each in history(server)["calls"]] == [old]
    eventually(
        lambda: (
            not any(b"old-value" in file.read_bytes() for file in machine.journal.parent.iterdir())
        )
    )


def test_the_oldest_saved_states_go_beyond_a_gibibyte(machine, server, name):
    server.pipeline(set_to(name, "first"))
    with closing(sqlite3.connect(machine.journal)) as db, db:
        db.executescript(
            "UPDATE things SET size = 1 << 30; UPDATE totals SET saved_bytes = 1 << 30"
        )
    server.pipeline_failure(f"aws ssm put-parameter --name {name} --value exists --type String")
    assert history(server)["calls"][0]["can_undo"]
    server.pipeline(set_to(name, "second"))
    assert [each["can_undo"] for each in history(server)["calls"]] == [True, False]


def as_lines(state):
    return pprint.pformat(state).splitlines()


BY_BOTO3 = """python3 -I - <<'EOF'
import boto3, botocore.exceptions, functools, json
client = functools.cache(boto3.client)
for service, operation, parameters, _ in json.load(open("changes.json")):
    try:
        client(service)._make_api_call(operation, parameters)
    except botocore.exceptions.ClientError:
        pass
EOF"""


@pytest.mark.slow
@pytest.mark.parametrize(
    "seed", [*range(4), *(pytest.param(n, marks=pytest.mark.full) for n in range(4, 40))]
)
def test_random_changes_over_several_calls_are_all_undone(machine, share, emulator, seed):
    """Many of the changes fail, as when one follows the deletion of its thing."""
    chance = random.Random(seed)
    names = chance.sample(sorted(WORLDS), 3)
    worlds = [WORLDS[name](emulator) for name in names]
    repeatable = [
        each for world in worlds for each in world.changes if "UploadId" not in each.parameters
    ]
    server, calls = share(undo="data", **WITH_BOTO3), []
    for is_by_sdk in chance.sample([True, False], 2):
        changes = chance.choices(repeatable, k=12)
        machine.write("project/changes.json", json.dumps(changes))
        before = [world.state() for world in worlds]
        script = BY_BOTO3 if is_by_sdk else "\n".join([*map(command_for, changes), "true"])
        calls.append((server.script(script)["call"], before, [each.operation for each in changes]))
    for call, before, operations in reversed(calls):
        result = server.call("undo", call=call)
        print(*operations, result["content"][0]["text"])
        assert not result["isError"]
        assert as_lines([world.state() for world in worlds]) == as_lines(before)
