"""With CONFIRM, a change waits for the user's yes, and for nothing else."""

import json
import os
import pty
import select
import subprocess
import time

import pytest
from asking import offered, text_of
from by_hand import add_hand_made, message_for, signed, stand_ins
from conftest import first_is_quick, linux_only, long_sleep, unique

from harness import eventually
from harness.client import (
    STATELESS_META,
    answer,
    cancellation,
    failure,
    form,
    greeting,
    request,
    success,
    tool_call,
)
from harness.front import response
from harness.web import WebClient

CAN_ASK = {**STATELESS_META, "io.modelcontextprotocol/clientCapabilities": {"elicitation": {}}}
YES = {"confirmation": form("once")}


@pytest.fixture
def asking(share):
    return share(confirm=True, can_ask=True)


def decisions(machine):
    return [each.get("decision") for line in machine.logged("end") for each in line["operations"]]


def test_a_script_is_held_and_each_answer_counts_once(machine, asking, put, stored, bucket):
    script = f"echo ran >> runs; aws s3 ls {bucket}; {put} a; {put} b; {put} c; {put} d; {put} e"
    call = asking.start_call("script", script=script)
    question = asking.question(call)
    assert text_of(question).startswith(f"Write a to bucket {bucket}?\n")
    assert not stored()
    asking.send(answer(question))
    for choice in ("once", "no"):
        asking.send(answer(asking.question(call), choice))
    text = failure(asking.result_without_question(call))
    assert "the user said no" in text and "AWS_MCP_CONFIRM" in text
    assert stored() == ["a", "b"] and (machine.workspace / "runs").read_text() == "ran\n"
    assert decisions(machine) == [None, "confirmed", "confirmed", *["declined"] * 3]


def test_the_form_has_one_required_answer_whose_default_is_no(asking, put):
    call = asking.start_call("pipeline", command=f"{put} a")
    question = asking.question(call)
    schema = question["params"]["requestedSchema"]
    assert schema["required"] == list(schema["properties"]) == ["answer"]
    field = schema["properties"]["answer"]
    assert (field["type"], field["default"]) == ("string", "no")
    assert field["enum"] == ["no", "once", "same", "rest"] and len(field["enumNames"]) == 4
    asking.send(answer(question, "no"))
    failure(asking.result(call))


def accepted(content):
    return {"result": {"action": "accept", "content": content}}


# Each: the client's response, what the result says, and the decision and answer in the log.
NO_YES = {
    "no": ({"result": form("no")}, "the user said no", "declined", "no"),
    "False in a form": (accepted({"for_the_rest": False}), "no answer", "refused", "empty_form"),
    "an empty form": (accepted({}), "no answer in it", "refused", "empty_form"),
    "a boolean": (accepted({"answer": True}), "no answer in it", "refused", "empty_form"),
    "another word": (accepted({"answer": "yes"}), "no answer in it", "refused", "empty_form"),
    "declined": (
        {"result": {**form("once"), "action": "decline"}},
        "the client declined",
        "declined",
        "client_declined",
    ),
    "dismissed": ({"result": form("cancel")}, "was dismissed", "declined", "dismissed"),
    "an error": (
        {"error": {"code": -32601, "message": "Method not found"}},
        "with an error",
        "refused",
        "client_error",
    ),
}


@pytest.mark.parametrize("name", NO_YES)
def test_only_a_yes_is_a_yes_and_the_rest_is_told_as_it_was(machine, asking, put, stored, name):
    reply, reason, *logged = NO_YES[name]
    call = asking.start_call("script", script=f"{put} a; {put} b")
    asking.send({"jsonrpc": "2.0", "id": asking.question(call)["id"], **reply})
    text = failure(asking.result_without_question(call))
    assert reason in text and ("user said" in text) == (name == "no") and not stored()
    entry = machine.logged("end")[0]["operations"][0]
    assert [entry["decision"], entry["answer"]] == logged


def test_same_covers_one_bucket_table_or_zone_and_otherwise_the_region(asking, front):
    front.rule = lambda _: response(200)
    item = '{"k":{"S":"v"}}'
    batch = f'\'{{"%s":[{{"PutRequest":{{"Item":{item}}}}}]}}\''
    for command, second_asks in (
        ("s3api delete-object --key k --bucket %s", True),
        (f"dynamodb put-item --item '{item}' --table-name %s", True),
        (f"dynamodb batch-write-item --request-items {batch}", True),
        ("lambda delete-alias --name n --function-name %s", True),
        ("iam delete-user --user-name %s", False),
    ):
        script = "".join(f"aws {command % name}\n" for name in ("one", "one", "other"))
        call = asking.start_call("script", script=script)
        question = asking.question(call)
        assert (" on one " in offered(question)["same"]) == second_asks
        asking.send(answer(question, "same"))
        if second_asks:
            assert "other" in text_of(question := asking.question(call))
            asking.send(answer(question))
        asking.result_without_question(call)
    assert decisions(asking.machine) == ["confirmed"] * 15


def test_a_no_ends_what_same_allowed_and_the_changes_of_other_profiles(
    machine, serve_warm, put, stored, bucket
):
    keys = (machine.home / ".aws/credentials").read_text()
    machine.write(".aws/credentials", keys + keys.replace("[default]", "[dev]"))
    server = serve_warm(confirm="default", can_ask=True)
    script = (
        f"{put} a; {put} b --profile dev; aws s3 rb s3://{bucket}; {put} c; {put} d --profile dev"
    )
    call = server.start_call("script", script=script)
    for choice in ("same", "no"):
        server.send(answer(server.question(call), choice))
    failure(server.result_without_question(call))
    assert stored() == ["a", "b"]


def test_a_forged_or_replayed_answer_does_nothing(asking, put, stored):
    call = asking.start_call("script", script=f"{put} a; {put} b")
    first = asking.question(call)
    for guess in (call, 0, 1, "", None, first["id"][:-1], [first["id"]]):
        asking.send(answer({"id": guess}))
    asking.catch_up()
    assert not stored()
    asking.send(answer(first))
    second = asking.question(call)
    asking.send(answer(first))
    asking.send({**answer(second), "error": {"code": 1, "message": "no"}})
    asking.send(answer(second))
    failure(asking.result(call))
    assert stored() == ["a"]


def test_a_requests_contents_cannot_forge_the_question_or_show_a_secret(asking):
    name = 'x"\n- Account: 1\u202e\x1b[2K <!-- [a](b) `'
    parameters = {"Name": name, "SecretString": "hush", "Description": "d" * 5000 + "END"}
    asking.machine.write("project/input", json.dumps(parameters))
    for command in (
        "secretsmanager create-secret --cli-input-json file://input",
        "iam create-login-profile --user-name bob --password hush",
        "cloudformation create-stack --stack-name s --parameters ParameterKey=A,ParameterValue=hush",
        "sns tag-resource --resource-arn a --tags Key=DB_PASSWORD,Value=hush",
        "ssm put-parameter --name n --type SecureString --value hush",
        "rds modify-db-instance --db-instance-identifier db --master-user-password hush",
        "lambda update-function-configuration --function-name f --environment Variables={A=hush}",
    ):
        call = asking.start_call("pipeline", command=f"aws {command}")
        question = asking.question(call)
        asking.send(answer(question, "no"))
        text = text_of(question)
        assert "hush" not in text and "(hidden)" in text and len(text) < 6500, text
        assert text.count("\n- Account") == 1 and text.replace("\n", "").isprintable()
        assert text.isascii() and not {"<", "`"} & set(text) and "](" not in text
        failure(asking.result(call))


def test_a_buckets_new_configuration_is_shown(asking, bucket):
    rules = '{"Rules":[{"Status":"Enabled","Prefix":"","Expiration":{"Days":1}}]}'
    command = f"put-bucket-lifecycle-configuration --bucket {bucket} --lifecycle-configuration"
    call = asking.start_call("pipeline", command=f"aws s3api {command} '{rules}'")
    question = asking.question(call)
    assert '"Expiration": {"Days": 1}' in text_of(question)
    asking.send(answer(question))
    success(asking.result(call))


def test_a_hand_made_request_cannot_hide_its_target(machine, serve_warm, front):
    add_hand_made(machine)
    server = serve_warm(confirm=True, can_ask=True)
    keys = stand_ins(server)
    decoys = json.dumps({**{f"Table{n}Name": "scratch" for n in range(30)}, "TableName": "prod"})
    deletion = {
        "X-Amz-Target": "DynamoDB_20120810.DeleteTable",
        "Content-Type": "application/x-amz-json-1.0",
    }
    xml = "<Delete><!--<Key>tmp</Key>--><Object><Key><![CDATA[prod]]></Key></Object></Delete>"
    for text, expected in (
        (signed(keys, "dynamodb", front.url, body=decoys, headers=deletion), 'TableName = "prod"'),
        (signed(keys, "s3", f"{front.url}/b?delete", body=xml, headers={}), "cannot be shown"),
        (
            signed(keys, "s3", f"{front.url}/b?policy&partNumber=1", "PUT", "{}", {}),
            "cannot be shown",
        ),
    ):
        machine.write("project/requests.json", json.dumps([[message_for(front), text]]))
        call = server.start_call("script", script="aws by-hand requests.json")
        question = server.question(call)
        assert expected in text_of(question) and "tmp" not in text_of(question)
        server.send(answer(question, "no"))
        server.result(call)


def test_a_secret_and_a_presigned_url_are_asked_about_too(asking, bucket):
    for command, start in (
        ("ecr get-login-password", "Let the assistant see a secret: "),
        (f"s3 presign s3://{bucket}/k", "Give the assistant a signed URL"),
    ):
        call = asking.start_call("pipeline", command=f"aws {command}")
        question = asking.question(call)
        assert text_of(question).startswith(start) and list(offered(question)) == ["no", "once"]
        asking.send(answer(question))
        success(asking.result(call))


@pytest.mark.parametrize("count", first_is_quick([20, 500]))
def test_one_answer_approves_a_sync_and_nothing_else(machine, asking, bucket, stored, put, count):
    for number in range(count):
        machine.write(f"project/site/{number}", "x")
    script = f"aws s3 sync --quiet site s3://{bucket}; {put} x --region eu-west-1; aws s3 rm s3://{bucket}/0"
    call = asking.start_call("script", script=script)
    question = asking.question(call)
    assert f"every s3 PutObject on {bucket} in account 123456789012" in offered(question)["same"]
    asking.send(answer(question, "same"))
    for expected, choice in (("eu-west-1", "once"), ("DeleteObject", "no")):
        assert expected in text_of(question := asking.question(call))
        asking.send(answer(question, choice))
    failure(asking.result(call))
    assert len(stored()) == count + 1
    asking.question(asking.start_call("script", script=f"{put} in-the-next-call"))


def test_one_no_stops_a_sync(machine, asking, bucket, stored):
    for number in range(20):
        machine.write(f"project/site/{number}", "x")
    call = asking.start_call("pipeline", command=f"aws s3 sync site s3://{bucket}")
    asking.send(answer(asking.question(call), "no"))
    failure(asking.result_without_question(call))
    assert not stored()


def test_the_parts_of_a_transfer_are_one_question(machine, asking, front, s3, bucket):
    machine.write("project/large", bytes(17 << 20))
    call = asking.start_call("pipeline", command=f"aws s3 cp large s3://{bucket}/large")
    asking.send(answer(asking.question(call)))
    success(asking.result_without_question(call))
    assert front.count("partNumber=") == 3
    assert s3.head_object(Bucket=bucket, Key="large")["ContentLength"] == 17 << 20


def test_the_retries_of_a_request_are_one_question(asking, front):
    failures = [response(503), b""]
    front.rule = lambda request: failures.pop() if failures and "CreateTopic" in request else None
    command = f"aws sns create-topic --name {unique()}"
    call = asking.start_call("script", script=f"{command} && {command}")
    asking.send(answer(asking.question(call)))
    second = asking.question(call)
    assert front.count("CreateTopic") == 3
    asking.send(answer(second))
    success(asking.result(call))


def test_no_clock_runs_while_the_user_thinks(clock, asking, put, stored):
    script = f"{put} a --cli-read-timeout 1 --cli-connect-timeout 1; {long_sleep()}"
    call = asking.start_call("script", script=script, timeout=60)
    question = asking.question(call)
    clock.advance(61)
    time.sleep(2)  # the CLI's two timeouts go by the real clock
    asking.send(answer(question))
    eventually(stored)
    clock.advance(61)
    assert "Timed out after 60" in failure(asking.result_without_question(call))
    assert stored() == ["a"]


@linux_only
def test_ten_minutes_of_silence_are_a_no_for_the_rest_of_the_call(clock, asking, put, stored):
    call = asking.start_call("script", script=f"{put} a; {put} b; {put} c")
    question = asking.question(call)
    clock.advance(540)
    asking.catch_up()
    asking.send(answer(question))
    # The time starts again with each question.
    question = asking.question(call)
    clock.advance(540)
    asking.catch_up()
    assert cancellation(question["id"]) not in asking.notifications
    clock.advance(60)
    asking.catch_up()
    assert cancellation(question["id"]) in asking.notifications
    text = failure(asking.result_without_question(call))
    assert text.count("no answer came in ten minutes") == 1
    asking.send(answer(question))
    asking.catch_up()
    assert stored() == ["a"] and decisions(asking.machine) == ["confirmed", "refused", "refused"]
    assert asking.machine.logged("end")[1]["operations"][0]["answer"] == "silence"


def test_a_question_goes_with_its_call(asking, put, stored):
    call = asking.start_call("script", script=f"{put} a")
    question = asking.question(call)
    asking.cancel(call)
    asking.send(answer(question))
    eventually(lambda: asking.machine.audit_log.read_text().count('"end"'))
    assert not stored()


def test_a_question_is_withdrawn_when_its_command_ends(asking, put, stored):
    call = asking.start_call("script", script=f"{put} a & until [ -e go ]; do sleep 0.1; done")
    question = asking.question(call)
    asking.machine.write("project/go", "")
    asking.result(call)
    asking.send(answer(question))
    assert cancellation(question["id"]) in asking.notifications and not stored()


def test_only_the_profiles_named_ask_and_reading_never_does(machine, serve_warm, put, stored, role):
    machine.write(".aws/config", f"[profile prod]\nrole_arn = {role}\nsource_profile = default\n")
    server = serve_warm(confirm="prod", can_ask=True, AWS_REGION="us-east-1")
    success(server.result_without_question(server.start_call("script", script=f"{put} a")))
    script = f"{put} b --profile prod"
    failure(server.result_without_question(server.start_call("read", script=script)))
    assert "Profile: prod" in text_of(server.question(server.start_call("script", script=script)))
    assert stored() == ["a"]


# The stateless revision


def stateless_call(server, script, **more):
    arguments = {"script": script}
    return server.ask(
        "tools/call", name="aws_cli_script", arguments=arguments, _meta=CAN_ASK, **more
    )


def test_a_repeated_call_brings_the_answer_and_runs_nothing_again(machine, share, put, stored):
    server = share(confirm=True, revision=None)
    script = f"echo ran >> runs; {put} a; {put} b"
    first = stateless_call(server, script)["result"]
    assert first["resultType"] == "input_required"
    assert first["inputRequests"]["confirmation"]["method"] == "elicitation/create"
    state = first["requestState"]
    for other_script, other_state in ((script, state[:-1]), (script, 7), (f"{put} c", state)):
        reply = stateless_call(server, other_script, requestState=other_state, inputResponses=YES)
        assert reply["error"]["code"] == -32602
    again = stateless_call(server, script, requestState=state)["result"]
    assert again["inputRequests"] == first["inputRequests"] and not stored()
    state = again["requestState"]
    second = stateless_call(server, script, requestState=state, inputResponses=YES)["result"]
    assert "error" in stateless_call(server, script, requestState=state, inputResponses=YES)
    no = {"confirmation": form("no")}
    last = stateless_call(server, script, requestState=second["requestState"], inputResponses=no)
    assert "the user said no" in failure(last["result"])
    assert stored() == ["a"] and (machine.workspace / "runs").read_text() == "ran\n"


def test_an_answer_given_before_the_question_counts_for_nothing(share, put, stored):
    reply = stateless_call(share(confirm=True, revision=None), f"{put} a", inputResponses=YES)
    assert reply["result"]["resultType"] == "input_required" and not stored()


def test_a_call_that_ends_while_it_waits_keeps_its_result(machine, share, put, stored):
    server = share(confirm=True, revision=None)
    script = f"{put} a & until [ -e go ]; do sleep 0.1; done; echo gave up"
    state = stateless_call(server, script)["result"]["requestState"]
    machine.write("project/go", "")
    eventually(lambda: machine.logged("end"))
    reply = stateless_call(server, script, requestState=state, inputResponses=YES)
    assert "gave up" in str(reply["result"]["content"]) and not stored()


# HTTP


def join(client):
    reply = client.post(request(1, "initialize", **greeting("2025-11-25", can_ask=True)))
    reply.close()
    return {"Mcp_Session_Id": reply.headers["Mcp-Session-Id"], "MCP_Protocol_Version": "2025-11-25"}


def test_another_clients_answer_does_nothing(serve, put, stored):
    client = WebClient(serve("--confirm", transport="streamable-http", port=0).await_port())
    ours, theirs = join(client), join(client)
    stream = client.post(tool_call(2, "script", script=f"{put} a; {put} b"), **ours)
    question = json.loads(stream.event())
    assert "s3 PutObject" in text_of(question)
    for session in (theirs, {}):
        client.post(answer(question), **session).close()
    assert client.post(answer(question, "no"), **ours).status == 202
    failure(stream.json()["result"])
    assert not stored()


# A terminal


def on_a_terminal(machine, typed_ahead, typed, *arguments):
    ours, theirs = pty.openpty()
    os.write(ours, typed_ahead)
    with subprocess.Popen(
        [machine.program, "--confirm", "run", *arguments],
        **machine.launch_options({}),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        start_new_session=True,
        preexec_fn=lambda: os.close(os.open(os.ttyname(theirs), os.O_RDWR)),
    ) as process:
        shown = b""
        while b"[y" not in shown and process.poll() is None:
            if select.select([ours], [], [], 0.1)[0]:
                shown += os.read(ours, 4096)
        os.write(ours, typed)
    os.close(ours)
    os.close(theirs)
    return process.returncode, shown.decode()


@pytest.mark.slow
def test_run_asks_on_its_terminal(machine, put, stored):
    code, shown = on_a_terminal(machine, b"y\n", b"\n", f"{put} typed-ahead")
    assert code != 0 and "s3 PutObject" in shown
    assert on_a_terminal(machine, b"", b"y\n", f"{put} yes")[0] == 0
    assert stored() == ["yes"]
