"""Rules follow the account, and ALLOW, DENY and the answer `rest` go by the operation."""

import json

import pytest
from asking import answer_all, offered, shown_for, text_of
from by_hand import add_hand_made, message_for, send_by_hand, signed, stand_ins
from conftest import unique

from harness import WITH_BOTO3
from harness.client import answer, failure, success
from harness.front import response

DEV, PROD = "123456789012", "222222222222"
WITH_ROLE = """
read -r AWS_ACCESS_KEY_ID AWS_SECRET_ACCESS_KEY AWS_SESSION_TOKEN < <(
    aws sts assume-role --role-session-name me --role-arn arn:aws:iam::%s:role/other \\
        --query 'Credentials.[AccessKeyId,SecretAccessKey,SessionToken]' --output text)
export AWS_ACCESS_KEY_ID AWS_SECRET_ACCESS_KEY AWS_SESSION_TOKEN
"""
CHANGE = "aws sns create-topic --name t"


def add_roles(machine, **accounts):
    sections = [
        f"[profile {name}]\nrole_arn = arn:aws:iam::{account}:role/admin\n"
        "source_profile = default\nregion = us-east-1\n"
        for name, account in accounts.items()
    ]
    machine.write(".aws/config", "[default]\nregion = us-east-1\n" + "".join(sections))


def unasked(server, script):
    return server.result_without_question(server.start_call("script", script=script))


@pytest.mark.parametrize("rule", ["prod", PROD])
def test_a_role_in_a_guarded_account_is_guarded_whoever_assumes_it(
    machine, serve_warm, front, rule
):
    add_roles(machine, prod=PROD)
    server = serve_warm(confirm=rule, can_ask=True)
    assert f"- Account: {PROD}" in shown_for(server, WITH_ROLE % PROD + CHANGE)
    assert not front.count("CreateTopic")
    success(unasked(server, WITH_ROLE % "333333333333" + CHANGE))
    success(unasked(server, CHANGE))


@pytest.mark.slow
def test_a_role_keeps_the_rule_of_the_profile_that_assumed_it(machine, serve_warm, front):
    server = serve_warm(read_only="default")
    assert "READ_ONLY" in failure(unasked(server, WITH_ROLE % PROD + CHANGE))
    assert not front.count("CreateTopic")


@pytest.mark.slow
def test_a_guarded_profile_with_plain_keys_guards_the_roles_of_its_account(
    machine, serve_warm, front
):
    keys = (machine.home / ".aws/credentials").read_text()
    machine.write(".aws/credentials", keys + keys.replace("[default]", "[prod]"))
    server = serve_warm(read_only="prod", AWS_REGION="us-east-1")
    assert "READ_ONLY" in failure(unasked(server, WITH_ROLE % DEV + CHANGE))
    success(unasked(server, WITH_ROLE % PROD + CHANGE))


@pytest.mark.slow
def test_two_profiles_for_one_role_have_the_stricter_rule(machine, serve_warm, front):
    add_roles(machine, prod=PROD, alias=PROD, dev=DEV)
    server = serve_warm(read_only="prod")
    assert "READ_ONLY" in failure(unasked(server, f"{CHANGE} --profile alias"))
    success(unasked(server, f"{CHANGE} --profile dev"))
    access = {each["name"]: each["access"] for each in server.resource("profiles")["profiles"]}
    assert (access["alias"], access["dev"]) == ("read-only", "full")


@pytest.mark.slow
def test_an_account_id_holds_keys_whose_account_only_sts_knows(serve_warm, front):
    assert f"account {DEV}" in failure(unasked(serve_warm(read_only=DEV), CHANGE))
    success(unasked(serve_warm(read_only=PROD), CHANGE))
    front.rule = lambda request: response(403) if "GetCallerIdentity" in request else None
    assert "STS did not name it" in failure(unasked(serve_warm(read_only=PROD), CHANGE))
    assert front.count("CreateTopic") == 1


def test_a_role_in_the_account_of_a_hidden_profile_cannot_be_assumed(machine, serve_warm, front):
    add_roles(machine, prod=PROD)
    server = serve_warm(profiles="default")
    assume = "aws sts assume-role --role-session-name me --role-arn arn:aws:iam::%s:role/other"
    assert "AWS_MCP_PROFILES" in server.script_failure(assume % PROD)
    assert not front.count("AssumeRole")
    server.script(assume % DEV)


@pytest.mark.slow
def test_a_read_under_a_rule_for_its_profile_waits_for_no_other_request(serve_warm, front):
    serve_warm(read_only=True).read("aws sns list-topics")
    assert len(front.requests) == 1


def test_allow_needs_no_question_and_does_not_lift_read_only(share, put, bucket, stored):
    server = share(confirm=True, can_ask=True, allow="s3:Put*,logs:*")
    success(unasked(server, f"{put} a"))
    assert shown_for(server, f"aws s3 rm s3://{bucket}/a").startswith("Delete a")
    assert "READ_ONLY" in share(read_only=True, allow="s3:*").script_failure(f"{put} b")
    assert stored() == ["a"]


def test_deny_wins_over_all_else_for_any_program(machine, share, s3, front, bucket, stored):
    s3.put_object(Bucket=bucket, Key="a")
    rules = {"confirm": True, "allow": "s3:*", "deny": "s3:DeleteObject,sns:ListTopics"}
    server = share(can_ask=True, **rules, **WITH_BOTO3)
    program = f"import boto3; boto3.client('s3').delete_object(Bucket='{bucket}', Key='a')"
    for script in (
        f"aws s3 rm s3://{bucket}/a",
        f"aws s3api delete-objects --bucket {bucket} --delete 'Objects=[{{Key=a}}]'",
        f'python3 -c "{program}"',
        "aws sns list-topics",
    ):
        assert "AWS_MCP_DENY" in failure(unasked(server, script))
    assert "AWS_MCP_DENY" in server.read_failure("aws sns list-topics")
    assert stored() == ["a"] and not front.count("ListTopics")
    assert machine.logged("end")[0]["operations"][0]["decision"] == "refused"


@pytest.mark.slow
def test_deny_holds_for_a_presigned_url_and_a_request_that_cannot_be_named(
    machine, serve_warm, front
):
    add_hand_made(machine)
    server = serve_warm(deny="s3:GetObject,sns:DeleteTopic")
    assert "AWS_MCP_DENY" in server.script_failure("aws s3 presign s3://b/k")
    text = signed(stand_ins(server), "sns", front.url, body="Action=ListTopics&Action=DeleteTopic")
    assert "AWS_MCP_DENY" in str(send_by_hand(server, [message_for(front), text]))
    assert not front.count("DeleteTopic")


@pytest.mark.parametrize(
    ("name", "pattern"),
    [
        ("deny", "s3:DeleteObjcet"),
        ("allow", "s3api:*"),
        ("deny", "DeleteBucket"),
        ("deny", "ec2:terminate*"),
    ],
)
@pytest.mark.slow
def test_a_pattern_that_matches_no_operation_stops_the_start(machine, name, pattern):
    done = machine.run(**{name: f"logs:*,{pattern}"})
    assert done.returncode == 1 and f'AWS_MCP_{name.upper()} has "{pattern}"' in done.stderr


@pytest.mark.slow
def test_a_pattern_that_could_not_be_checked_stops_commands_until_a_restart(machine, serve):
    config = machine.home / ".aws/config"
    whole = config.read_text()
    config.write_text("[default\n")
    server = serve(deny="s3:DeleteObjcet")
    assert "has to mend" in server.pipeline_failure("aws s3 ls")
    config.write_text(whole)
    assert "has to restart" in server.pipeline_failure("aws s3 ls")
    assert "has to restart" in server.read_failure("aws s3 ls")


def test_deny_implies_the_seal(serve):
    assert "AWS_MCP_DENY" in serve(sealed=False, deny="s3:*").pipeline_failure("aws s3 ls")


def test_rest_covers_other_changes_but_no_delete_secret_or_permission(share, put, bucket, stored):
    server, name = share(confirm=True, can_ask=True), unique()
    statement = {"Effect": "Allow", "Principal": "*", "Action": "sqs:*"}
    attributes = json.dumps({"Policy": json.dumps({"Statement": [statement]})})
    script = f"""set -e; {put} a; {put} b; aws sns create-topic --name {name} --region eu-west-1
        aws s3 rm s3://{bucket}/a
        aws secretsmanager create-secret --name {name} --secret-string s
        aws secretsmanager get-secret-value --secret-id {name}
        aws iam create-user --user-name {name}
        aws sqs create-queue --queue-name {name} --attributes '{attributes}'
        {put} public --acl public-read; {put} c"""
    call = server.start_call("script", script=script)
    result, texts = answer_all(
        server, call, lambda text: "rest" if text.startswith("Write a") else "once"
    )
    success(result)
    assert [" ".join(text.split()[:2]) for text in texts] == [
        *("Write a", "Delete a", "Let the", "Create user", "Create queue", "Write public")
    ]
    assert shown_for(server, f"{put} in-the-next-call")


@pytest.mark.slow
def test_rest_stays_in_its_account(machine, serve_warm, front):
    add_roles(machine, prod=PROD)
    server = serve_warm(confirm=True, can_ask=True)
    call = server.start_call("script", script=f"{CHANGE}; {CHANGE}2; {CHANGE} --profile prod")
    assert (
        f"every other change in account {DEV}" in offered(question := server.question(call))["rest"]
    )
    server.send(answer(question, "rest"))
    assert (
        f"- Account: {PROD}" in text_of(server.question(call)) and front.count("CreateTopic") == 2
    )


def test_each_secret_is_asked_about(share, emulator):
    server, names = share(confirm=True, can_ask=True), [unique(), unique()]
    for name in names:
        emulator.client("secretsmanager").create_secret(Name=name, SecretString=f"hush-{name}")
    script = "".join(f"aws secretsmanager get-secret-value --secret-id {name}\n" for name in names)
    result, texts = answer_all(server, server.start_call("script", script=script), lambda _: "same")
    assert "hush" not in failure(result) and len(texts) == 1


def test_neither_same_nor_rest_covers_a_change_that_gives_a_secret(share, emulator, put):
    server, cognito, user = (
        share(confirm=True, can_ask=True),
        emulator.client("cognito-idp"),
        unique(),
    )
    emulator.client("iam").create_user(UserName=user)
    pool = cognito.create_user_pool(PoolName="p")["UserPool"]["Id"]
    client = cognito.create_user_pool_client(UserPoolId=pool, ClientName="c", GenerateSecret=True)
    update = f"--user-pool-id {pool} --client-id {client['UserPoolClient']['ClientId']}"
    for command in (
        f"iam create-access-key --user-name {user}",
        f"cognito-idp update-user-pool-client {update}",
    ):
        call = server.start_call("script", script=f"{put} a; aws {command}")
        server.send(answer(server.question(call), "rest"))
        question = server.question(call)
        assert list(offered(question)) == ["no", "once"] and "can hold a secret" in text_of(
            question
        )
        server.send(answer(question, "no"))
        failure(server.result(call))


@pytest.mark.slow
def test_a_no_keeps_an_upload_that_is_under_way_from_completing(share, bucket, stored):
    script = f"""python3 - <<'END'
import boto3
s3, where = boto3.client("s3"), dict(Bucket="{bucket}", Key="k")
where["UploadId"] = s3.create_multipart_upload(**where)["UploadId"]
parts = [dict(ETag=s3.upload_part(**where, PartNumber=1)["ETag"], PartNumber=1)]
try:
    boto3.client("sns").create_topic(Name="t")
finally:
    s3.complete_multipart_upload(**where, MultipartUpload=dict(Parts=parts))
END"""
    server = share(confirm=True, can_ask=True, **WITH_BOTO3)
    for word, keys in (("no", []), ("once", ["k"])):
        call = server.start_call("script", script=script)
        _, texts = answer_all(
            server, call, lambda text, word=word: word if "topic" in text else "once"
        )
        assert len(texts) == 2 and stored() == keys


@pytest.mark.slow
def test_hiding_a_profile_does_not_weaken_its_rule(machine, serve_warm, front):
    keys = (machine.home / ".aws/credentials").read_text()
    machine.write(".aws/credentials", keys + keys.replace("[default]", "[prod]"))
    server = serve_warm(read_only="prod", profiles="default")
    assert "READ_ONLY" in failure(unasked(server, WITH_ROLE % PROD + CHANGE))
