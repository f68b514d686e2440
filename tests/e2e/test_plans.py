"""A rehearsal changes nothing, and one yes to its plan lets exactly its changes pass."""

import re

import pytest
from asking import answer_all, offered, text_of
from conftest import first_is_quick, linux_only, unique

from harness import WITH_BOTO3
from harness.client import answer, failure, success


@pytest.fixture
def asking(share):
    return share(confirm=True, can_ask=True)


def rehearse(server, script):
    return success(
        server.result_without_question(server.start_call("read", script=script, rehearse=True))
    )


def carry_out(server, script, plan, later="no"):
    """Says yes to the plan. Returns the result and the text of each question."""
    call = server.start_call("script", script=script, plan=plan)
    return answer_all(server, call, lambda text: "once" if text.startswith("Carry out") else later)


def changes_at(front):
    return [
        each
        for each in front.requests
        if each.method not in ("GET", "HEAD")
        and not re.search(
            r"(Action=|\.)(Get|List|Describe)",
            f"{each.headers.get('x-amz-target')} {each.body[:100]}",
        )
    ]


def test_the_instructions_lead_to_a_rehearsal(server):
    assert re.search("several changes.*rehearse.*changes nothing", server.greeting["instructions"])


@pytest.mark.parametrize(
    ("files", "stale"), [(3, 2), pytest.param(500, 40, marks=pytest.mark.slow)]
)
def test_a_sync_takes_one_question_with_its_counts_and_deletes(
    machine, asking, front, s3, bucket, stored, files, stale
):
    for number in range(files):
        machine.write(f"project/site/new/{number}.html", str(number))
    old = sorted(f"old/{number}" for number in range(stale))
    for key in old:
        s3.put_object(Bucket=bucket, Key=key)
    script = f"aws s3 sync --quiet --delete site s3://{bucket}"
    rehearsal = rehearse(asking, script)
    assert not changes_at(front) and stored() == old
    assert "NOTHING WAS CHANGED" in rehearsal["note"]
    assert rehearsal["changes"].splitlines() == [
        f"{stale} deletes, {files} other changes:",
        f"- Delete {stale} objects in {bucket}",
        f"- Put {files} objects in {bucket}",
    ]
    result, (text,) = carry_out(asking, script, rehearsal["plan"])
    success(result)
    assert text.startswith(f"Carry out a plan of {stale} deletes, {files} other changes?")
    assert all(f'"{key}"' in text for key in old) and f'{files} in "new/"' in text
    assert len(stored()) == files and len(changes_at(front)) == files + stale


@pytest.mark.parametrize("count", [3, pytest.param(30, marks=pytest.mark.slow)])
def test_a_clean_up_takes_one_question_that_names_each_volume(asking, emulator, count):
    ec2, batch = emulator.client("ec2"), unique()
    for number in range(count):
        tags = [{"Key": "Name", "Value": f"scratch-{number}"}, {"Key": "batch", "Value": batch}]
        ec2.create_volume(
            AvailabilityZone="us-east-1a",
            Size=100 + number,
            TagSpecifications=[{"ResourceType": "volume", "Tags": tags}],
        )
    find = f"aws ec2 describe-volumes --filters Name=tag:batch,Values={batch} --query Volumes[].VolumeId --output text"
    script = f"for id in $({find}); do aws ec2 delete-volume --volume-id $id; done"
    result, (text,) = carry_out(asking, script, rehearse(asking, script)["plan"])
    success(result)
    assert f"Delete {count} volumes:" in text and "Its data is gone for good" in text
    for number in range(count):
        assert re.search(rf'vol-\w+ = {{"Size": {100 + number},.*"scratch-{number}"', text)
    assert not asking.output(find)


def test_a_rotation_takes_one_question(asking, emulator):
    name, iam, secrets = unique(), emulator.client("iam"), emulator.client("secretsmanager")
    iam.create_user(UserName=name)
    iam.create_login_profile(UserName=name, Password="old")
    secrets.create_secret(Name=name, SecretString="old")
    script = f"""set -e; new=new-$RANDOM$RANDOM
        aws iam update-login-profile --user-name {name} --password $new
        aws secretsmanager put-secret-value --secret-id {name} --secret-string $new"""
    result, (text,) = carry_out(asking, script, rehearse(asking, script)["plan"])
    success(result)
    assert "Update login profile" in text and "Set a new value for secret" in text
    assert "new-" not in text and secrets.get_secret_value(SecretId=name)["SecretString"] != "old"


OFF_PLAN = {
    "another key": "{put} b",
    "once more": "{put} a; {put} a",
    "another parameter": "{put} a --acl public-read",
    "another region": "{put} a --region eu-west-1",
    "another operation": "aws s3api delete-object --bucket {bucket} --key a",
}


@pytest.mark.parametrize("name", OFF_PLAN)
def test_a_request_that_was_not_in_the_plan_does_not_pass_on_it(asking, front, put, bucket, name):
    plan = rehearse(asking, f"{put} a")["plan"]
    result, texts = carry_out(asking, OFF_PLAN[name].format(put=put, bucket=bucket), plan)
    assert "the user said no" in failure(result) and len(texts) == 2
    assert len(changes_at(front)) == (name == "once more")


def test_where_no_rule_asks_the_plan_is_asked_about_and_the_rest_refused(share, put, stored):
    server = share(can_ask=True)
    result, texts = carry_out(server, f"{put} a; {put} b", rehearse(server, f"{put} a")["plan"])
    assert "s3 PutObject is not in the plan" in failure(result)
    assert len(texts) == 1 and stored() == ["a"]


def test_a_variable_that_the_question_hides_is_still_held_to_the_plan(asking, front):
    script = "aws lambda update-function-configuration --function-name f --environment Variables={URL=%s}"
    result, texts = carry_out(asking, script % "other", rehearse(asking, script % "one")["plan"])
    failure(result)
    assert len(texts) == 2 and not changes_at(front)


@pytest.mark.parametrize(
    "script",
    [
        """dynamodb update-item --table-name t --key '{"token":{"S":"%s"}}' """,
        """dynamodb batch-write-item --request-items '{"user-tokens":[{"PutRequest":{"Item":{"id":{"S":"%s"}}}}]}' """,
        "rds-data execute-statement --resource-arn arn:aws:rds --secret-arn arn:aws:sec"
        """ --sql "DELETE FROM t WHERE token='%s'" """,
    ],
    ids=["a key", "a table", "a statement"],
)
def test_a_target_with_a_secrets_name_is_held_to_the_plan(asking, front, script):
    plan = rehearse(asking, f"aws {script % 'old45678901234567'}")["plan"]
    _, texts = carry_out(asking, f"aws {script % 'new45678901234567'}", plan)
    assert len(texts) == 2 and not changes_at(front)
    assert ("old456" in texts[0].partition("Asked by")[0]) == script.startswith("dynamodb")


@pytest.mark.slow
def test_a_plan_says_which_objects_it_overwrites_and_which_it_did_not_compare(
    machine, asking, s3, bucket
):
    for number in range(100, 160):
        machine.write(f"project/site/{number}", "new")
    for key in ("100", "101"):
        s3.put_object(Bucket=bucket, Key=key, Body=b"older")
    script = f"aws s3 cp --quiet --recursive site s3://{bucket}"
    _, (text,) = carry_out(asking, script, rehearse(asking, script)["plan"])
    assert re.search(
        r'Put 2 objects in \S+ The object that is there now is overwritten:\n\n.*\n +"10[01]"', text
    )
    assert "Only the first 50 of s3 PutObject were compared" in text


def test_a_plan_keeps_what_each_step_says_of_undoing(asking):
    script = "aws ec2 stop-instances --instance-ids i-1; aws sqs purge-queue --queue-url q"
    call = asking.start_call("script", script=script, plan=rehearse(asking, script)["plan"])
    _, (text,) = answer_all(asking, call, lambda _: "no")
    assert "instance stores" in text and "messages are gone for good" in text


def test_a_no_to_the_plan_sends_nothing(asking, put, stored):
    script = f"{put} a; {put} b"
    call = asking.start_call("script", script=script, plan=rehearse(asking, script)["plan"])
    question = asking.question(call)
    assert list(offered(question)) == ["no", "once"] and "2 changes" in text_of(question)
    asking.send(answer(question, "rest"))
    assert "the plan needs the user's yes" in failure(asking.result_without_question(call))
    assert not stored()


def test_a_plan_is_good_once_and_only_on_its_server(machine, asking, share, put, stored):
    script = f"echo ran >> runs; {put} a"
    plan = rehearse(asking, f"{put} a")["plan"]
    assert "no such plan" in share().script_failure(script, plan=plan)
    success(carry_out(asking, script, plan)[0])
    for stale in (plan, plan[:-1], "0" * 32):
        assert "no such plan" in asking.script_failure(script, plan=stale)
    assert (machine.workspace / "runs").read_text() == "ran\n"


@linux_only
def test_a_plan_lasts_an_hour(clock, asking, put, stored):
    plans = [rehearse(asking, f"{put} {key}")["plan"] for key in "ab"]
    clock.advance(3500)
    result, (text,) = carry_out(asking, f"{put} a", plans[0])
    assert "read in the rehearsal, 58 minutes ago" in text
    clock.advance(101)
    assert "no such plan" in asking.script_failure(f"{put} b", plan=plans[1])
    assert stored() == ["a"]


def test_a_step_that_depends_on_a_made_up_reply_is_pointed_out(asking):
    script = """id=$(aws ec2 create-vpc --cidr-block 10.9.0.0/16 --query Vpc.VpcId --output text)
        aws ec2 create-tags --resources $id --tags Key=a,Value=b; aws ec2 describe-vpcs >/dev/null"""
    rehearsal = rehearse(asking, script)
    assert (
        "ec2 CreateTags seems to have its Resources from a reply that was made up"
        in rehearsal["note"]
    )
    assert "saw AWS without that change: ec2 DescribeVpcs" in rehearsal["note"]
    result, texts = carry_out(asking, script, rehearsal["plan"], later="once")
    success(result)
    assert "may not cover the real ec2 CreateTags" in texts[0]
    assert len(texts) == 2 and texts[1].startswith("Set tags on vpc-")


EACH_PROTOCOL = """set -e
aws sns create-topic --name t
aws ec2 create-key-pair --key-name k
aws dynamodb delete-table --table-name table
aws lambda delete-function --function-name f
aws route53 delete-hosted-zone --id Z
aws cloudwatch delete-alarms --alarm-names a
aws s3 mb s3://rehearsed
aws s3 cp --quiet large s3://rehearsed/large
python3 -c "import boto3; boto3.client('s3').upload_file('large', 'rehearsed', 'other')"
python3 -c "import boto3; boto3.client('cloudwatch').delete_alarms(AlarmNames=['b'])"
"""


@pytest.mark.slow
def test_each_protocol_and_sdk_takes_the_made_up_reply(machine, share, front):
    machine.write("project/large", bytes(9 << 20))
    rehearsal = rehearse(share(**WITH_BOTO3), EACH_PROTOCOL)
    assert not rehearsal["failed_commands"] and not changes_at(front)
    assert rehearsal["changes"].startswith("5 deletes, 1 secret, 4 other changes:")
    assert "rehearsed" in machine.run("log").stdout and not machine.run("log", "--changes").stdout


@pytest.mark.slow
def test_an_upload_and_a_copy_in_parts_pass_on_their_plan(machine, asking, s3, bucket, stored):
    machine.write("project/large", bytes(9 << 20))
    s3.put_object(Bucket=bucket, Key="source", Body=bytes(17 << 20))
    script = f"set -e; aws s3 cp large s3://{bucket}/up; aws s3 cp s3://{bucket}/source s3://{bucket}/copy"
    result, (text,) = carry_out(asking, script, rehearse(asking, script)["plan"])
    success(result)
    assert f"{bucket}/source" in text and stored() == ["copy", "source", "up"]


def test_a_rehearsal_gives_no_secret_and_writes_no_file(machine, asking, emulator, bucket):
    name = unique()
    emulator.client("secretsmanager").create_secret(Name=name, SecretString="hush")
    for script, reason in (
        (f"aws secretsmanager get-secret-value --secret-id {name}", "returns a secret"),
        (f"aws s3 presign s3://{bucket}/k", "would be presigned"),
        ("echo x > file", "Permission denied|Read-only|not permitted"),
    ):
        result = str(asking.call("read", script=script, rehearse=True))
        assert "hush" not in result and "Signature" not in result
        assert re.search(f"{reason}|1 secret", result), result
    assert not (machine.workspace / "file").exists()


@pytest.mark.parametrize(
    "rule", first_is_quick({"read-only": {"read_only": True}, "deny": {"deny": "s3:PutObject"}})
)
def test_a_plan_lifts_no_other_rule(share, put, stored, rule):
    server = share(can_ask=True, **rule)
    text = server.read_failure(f"{put} a", rehearse=True)
    assert "changes: None." in text
    result, texts = carry_out(server, f"{put} a", re.search(r"plan: (\w+)", text)[1])
    assert "AWS_MCP_" in failure(result) and not texts and not stored()


@pytest.mark.slow
def test_an_unsealed_server_rehearses_but_offers_no_plan(share, put, stored):
    rehearsal = rehearse(share(sealed=False), f"{put} a")
    assert "plan" not in rehearsal and "1 change" in rehearsal["changes"] and not stored()
