"""The decoder, held to the CLI's botocore: serialise, decode, compare."""

import base64
import json
import re
import subprocess

import pytest

from harness import CLIS, ROOT

TIME_IN_A_HEADER, TIME = "Fri, 02 Jan 2026 03:04:05 GMT", "2026-01-02T03:04:05Z"
# An SDK makes these up, so that a request can be repeated or checked.
NO_EFFECT = re.compile("(?i)token|requestid|^operationid|^checksum|^contentmd5")
PROTOCOLS = {"query", "ec2", "json", "rest-json", "rest-xml", "smithy-rpc-v2-cbor"}
# The operations that do not come back as they went in, with the reason.
EVENTS = "its body is a stream of events, which the gateway refuses"
EXCEPTIONS = {
    ("bedrock-runtime", "InvokeModelWithBidirectionalStream"): EVENTS,
    ("connecthealth", "StartMedicalScribeListeningSession"): EVENTS,
    ("lexv2-runtime", "StartConversation"): EVENTS,
    ("polly", "StartSpeechSynthesisStream"): EVENTS,
    ("qbusiness", "Chat"): EVENTS,
    ("s3", "PutBucketNotification"): "Event and Events have one name on the wire; it is deprecated",
}


def made_up_cases(machine, *services):
    python, script = CLIS["current"].with_name("python"), ROOT / "tests/drivers/made_up_requests.py"
    if not python.exists():
        pytest.skip("this build of the CLI has no Python to borrow its botocore from")
    lines = subprocess.check_output([python, script, *services], env=machine.environment({}))
    return [json.loads(line) for line in lines.splitlines()]


def comparable(parameters):
    # With its keys sorted, and so that true is not 1.
    return json.dumps(parameters, sort_keys=True).replace(TIME_IN_A_HEADER, TIME)


def assert_each_comes_back(ask, cases):
    answers = ask([{"ask": "decode", **case} for case in cases])
    wrong = {
        (case["service"], case["operation"]): (case, answer)
        for case, answer in zip(cases, answers, strict=True)
        if not answer
        or not answer["is_whole"]
        or comparable(answer["parameters"]) != comparable(case["parameters"])
    }
    tried = {(case["service"], case["operation"]) for case in cases}
    assert wrong.keys() == EXCEPTIONS.keys() & tried
    assert {case["protocol"] for case in cases} == PROTOCOLS


def with_marks(value, name, names):
    """Each text becomes a mark of its own. `names` gets the member's name for each."""
    if isinstance(value, dict):
        return {key: with_marks(inner, key, names) for key, inner in value.items()}
    if isinstance(value, list):
        return [with_marks(item, name, names) for item in value]
    if isinstance(value, str):
        names[mark := f"mark-{len(names)}-"] = name
        return mark
    return value


def assert_each_value_is_shown_or_said_to_be_hidden(ask, cases):
    names = [{} for _ in cases]
    questions = [
        {
            "ask": "view",
            "service": case["service"],
            "operation": case["operation"],
            "parameters": with_marks(case["parameters"], "", each),
        }
        for case, each in zip(cases, names, strict=True)
    ]
    dropped = []
    for case, each, view in zip(cases, names, ask(questions), strict=True):
        shown = str([section for section in view["sections"] if section["title"] == "The request"])
        missing = [
            name for mark, name in each.items() if mark not in shown and not NO_EFFECT.search(name)
        ]
        if len(missing) > shown.count("(hidden)"):
            dropped.append((case["service"], case["operation"], missing))
    assert not dropped


def test_a_service_of_each_protocol_is_decoded(ask, machine):
    services = ("s3", "iam", "ec2", "dynamodb", "lambda", "cloudwatch", "route53", "sqs")
    assert_each_comes_back(ask, made_up_cases(machine, *services))


@pytest.mark.full
def test_every_operation_is_decoded_and_shown(ask, machine, operations):
    cases = made_up_cases(machine)
    assert {(case["service"], case["operation"]) for case in cases} == set(operations)
    assert_each_comes_back(ask, cases)
    changes = [
        case
        for case in cases
        if operations[case["service"], case["operation"]]["access"] == "write"
    ]
    assert_each_value_is_shown_or_said_to_be_hidden(ask, changes)


def test_what_the_encoder_writes_is_decoded_to_its_parameters(ask, machine):
    services = ("s3", "iam", "ec2", "dynamodb", "lambda", "rds", "route53", "apigateway")
    cases = [
        {**case, "ask": "encode"}
        for case in made_up_cases(machine, *services)
        if case["operation"] != "PutBucketNotification"
    ]
    written = [(case, answer) for case, answer in zip(cases, ask(cases), strict=True) if answer]
    for case, answer in written:
        assert answer["is_whole"], case
        given = {name: answer["parameters"].get(name) for name in case["parameters"]}
        assert comparable(given) == comparable(case["parameters"]), case
        assert all("Token" in name for name in answer["parameters"].keys() - given.keys()), case
    assert len(written) > 0.85 * len(cases) > 400


def decode(ask, service, operation, head, body=b""):
    body = base64.b64encode(body.encode() if isinstance(body, str) else body).decode()
    request = head.replace("\n", " HTTP/1.1\r\n", 1).replace("|", "\r\n") + "\r\n"
    question = {"service": service, "operation": operation, "request": request, "body": body}
    return ask([{"ask": "decode", **question}])[0]


JSON = ("dynamodb", "DeleteTable", "POST /\nX-Amz-Target: DynamoDB_20120810.DeleteTable|")
FORM = ("iam", "DeleteUser", "POST /\n")
XML = ("s3", "DeleteObjects", "POST /b?delete\n")
CBOR = ("cloudwatch", "DeleteAlarms", "POST /service/G/operation/DeleteAlarms\n")
KEYS = "<Delete><Object><Key>%s</Key></Object></Delete>"
NAMES = b"\x6aAlarmNames"
AMBIGUOUS = {
    "a key twice": (*JSON, '{"TableName":"scratch","TableName":"prod"}'),
    "a key twice, once with an escape": (*JSON, '{"TableName":"a","\\u0054ableName":"b"}'),
    "more after the JSON": (*JSON, '{"TableName":"a"}{"TableName":"b"}'),
    "a NUL in JSON": (*JSON, '{"TableName":"scratch\\u0000prod"}'),
    "a list for a name": (*JSON, '{"TableName":["a"]}'),
    "JSON that is too deep": (*JSON, '{"a":' + "[" * 150 + "]" * 150 + "}"),
    "too many values": (*JSON, '{"a":[' + "1," * 500_001 + "1]}"),
    "a compressed body": (*JSON[:2], JSON[2] + "Content-Encoding: gzip|", '{"TableName":"a"}'),
    "a field twice": (*FORM, "UserName=a&UserName=b"),
    "a field in the query and the body": (*FORM[:2], "POST /?UserName=a\n", "UserName=b"),
    "a semicolon": (*FORM, "UserName=a;UserName=b"),
    "a NUL in a form": (*FORM, "UserName=a%00b"),
    "no UTF-8": (*FORM, "UserName=%FF"),
    "another version": (*FORM, "Version=2009-01-01&UserName=a"),
    "a comment": (*XML, KEYS % "tmp<!-- -->/a"),
    "CDATA": (*XML, KEYS % "<![CDATA[a]]>"),
    "an entity": (*XML, '<!DOCTYPE d [<!ENTITY e "prod">]>' + KEYS % "&e;"),
    "another encoding": (*XML, '<?xml version="1.0" encoding="latin1"?>' + KEYS % "a"),
    "an element twice": (*XML, KEYS % "a</Key><Key>b"),
    "an element in a text": (*XML, KEYS % "tmp/<a/>b"),
    "XML that is too deep": (*XML, "<a>" * 150 + "</a>" * 150),
    "a header twice": ("s3", "DeleteObject", "DELETE /b/k\nx-amz-mfa: a|X-Amz-Mfa: b|"),
    "a parameter twice": ("s3", "DeleteObject", "DELETE /b/k?versionId=1&versionId=2\n"),
    "a raw plus in a path": ("s3", "DeleteObject", "DELETE /b/a+b\n"),
    "a key twice in CBOR": (*CBOR, b"\xa2" + (NAMES + b"\x80") * 2),
    "a size in CBOR that is not there": (*CBOR, b"\xa1" + NAMES + b"\x9b" + b"\xff" * 8),
    "a tag in CBOR": (*CBOR, b"\xa1" + NAMES + b"\xd8\x18\x80"),
}


@pytest.mark.parametrize("name", AMBIGUOUS)
def test_what_could_be_read_in_two_ways_is_not_decoded(ask, name):
    answer = decode(ask, *AMBIGUOUS[name])
    assert answer["parameters"] is None and answer["problem"] and not answer["is_whole"]


def test_a_field_that_the_model_lacks_is_kept_and_marked(ask):
    for request, parameters in (
        ((*JSON, '{"TableName":"a","tablename":"b"}'), {"TableName": "a", "?tablename": "b"}),
        ((*FORM, "UserName=a&Force.1=x"), {"UserName": "a", "?Force.1": "x"}),
        (
            ("ec2", "StopInstances", "POST /\n", "InstanceId.1=a&InstanceId.3=b"),
            {"InstanceIds": ["a"], "?InstanceId.3": "b"},
        ),
        ((*XML, "<Delete><All>1</All></Delete>"), {"Bucket": "b", "Delete": {"?All": "1"}}),
        (
            ("s3", "DeleteObject", "DELETE /b/k?deep=1\nX-Amz-Force: 2|"),
            {"Bucket": "b", "Key": "k", "?deep": "1", "?x-amz-force": "2"},
        ),
    ):
        assert decode(ask, *request) == {
            "parameters": parameters,
            "is_whole": False,
            "problem": None,
        }


def test_cbor_of_no_stated_length_is_decoded(ask):
    answer = decode(ask, *CBOR, b"\xbf" + NAMES + b"\x9f\x7f\x61a\x61b\xff\xff\xff")
    assert answer["parameters"] == {"AlarmNames": ["ab"]}
