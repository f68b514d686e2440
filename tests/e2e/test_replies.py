"""Each reply that the gateway reads, built from the whole output shape of its model."""

import json
import re

import pytest
from credential_sources import KEY_ID, MARK, ROLE, SECRET, TOKEN
from suspects import HIDDEN

from harness.client import answer, success
from harness.front import response
from harness.shapes import Model, model_files

pytestmark = pytest.mark.skipif(not model_files(), reason="this CLI keeps its models elsewhere")

KEYS = {
    "Credentials.AccessKeyId": KEY_ID,
    "Credentials.SecretAccessKey": SECRET,
    "Credentials.SessionToken": TOKEN,
    "AssumedRoleUser.Arn": "arn:aws:sts::111122223333:assumed-role/r/s",
}
SECRET_TEXT = "hunter2|aHVudGVyMg=="  # also as a blob
AS_ROLE = f"--role-arn {ROLE} --role-session-name me"
ISSUERS = {
    ("sts", "AssumeRole"): f"sts assume-role {AS_ROLE}",
    ("sts", "AssumeRoleWithSAML"): f"sts assume-role-with-saml --role-arn {ROLE} "
    f"--principal-arn {ROLE} --saml-assertion text",
    ("sts", "AssumeRoleWithWebIdentity"): f"sts assume-role-with-web-identity {AS_ROLE} "
    "--web-identity-token text",
    ("sts", "AssumeRoot"): f"sts assume-root --target-principal 111122223333 "
    f"--task-policy-arn arn={ROLE}",
    ("sts", "GetDelegatedAccessToken"): "sts get-delegated-access-token --trade-in-token text",
    ("sts", "GetFederationToken"): "sts get-federation-token --name me",
    ("sts", "GetSessionToken"): "sts get-session-token",
    ("s3", "CreateSession"): "s3api create-session --bucket b",
}


def test_every_reply_with_keys_gives_stand_ins_and_keeps_its_other_members(
    share, front, operations
):
    assert ISSUERS.keys() == {key for key, facts in operations.items() if "issues_keys" in facts}
    server = share()
    for (service, name), command in ISSUERS.items():
        model = Model(service)
        reply = response(200, model.reply(name, lambda path: KEYS.get(path, "text")))
        front.rule = lambda _, reply=reply: reply
        output = server.output(f"aws {command}")
        shown = json.loads(output)
        members = model.shapes[model.operations[name]["output"]["shape"]]["members"]
        assert shown.keys() == {key for key in members if "location" not in members[key]}
        assert shown["Credentials"]["AccessKeyId"] == KEY_ID and MARK not in output
        assert shown["Credentials"]["SecretAccessKey"].startswith("aws-mcp-stand-in-")


def test_every_reply_with_hidden_members_loses_them_and_nothing_else(ask, operations):
    questions, wanted = [], []
    for service in sorted(HIDDEN):
        model, paths = Model(service), HIDDEN[service].split()

        def marked(path, paths=paths):
            return "hunter2" if any(f".{each}." in f".{path}." for each in paths) else "plain"

        for name, operation in model.operations.items():
            facts = operations[service, name]
            passes = "hidden" in facts or (facts["access"] == "read" and "output" in operation)
            reply = model.reply(name, marked) if passes else ""
            if "hidden" in facts or re.search(SECRET_TEXT, reply):
                questions.append({"reply": reply, "hidden": facts.get("hidden", [])})
                wanted.append((service, name, model.is_xml))
    assert sum(bool(each["hidden"]) for each in questions) > 300
    for question, got, (*key, is_xml) in zip(questions, ask(questions), wanted, strict=True):
        assert got and not re.search(SECRET_TEXT, got), key
        expected = re.sub(SECRET_TEXT, "aws-mcp-hidden-value", question["reply"])
        # In XML an element is found by its own name alone, which may hide a little more.
        assert is_xml or json.loads(got) == json.loads(expected), key


@pytest.mark.parametrize(
    ("service", "operation", "command", "path"),
    [
        ("amplify", "ListWebhooks", "list-webhooks --app-id a", "webhookUrl"),
        ("gameliftstreams", "ListStreamUrls", "list-stream-urls", "StreamUrl"),
        (
            "quicksight",
            "DescribeAssetBundleExportJob",
            "describe-asset-bundle-export-job --aws-account-id 123456789012 --asset-bundle-export-job-id j",
            "DownloadUrl",
        ),
        ("ec2", "DescribeVpnConnections", "describe-vpn-connections", "PreSharedKey"),
        ("cloudfront", "GetDistribution", "get-distribution --id d", "HeaderValue"),
    ],
)
def test_the_cli_reads_such_a_reply(server, front, service, operation, command, path):
    reply = Model(service).reply(
        operation, lambda at: MARK if at.endswith(f".{path}") or at == path else "text"
    )
    front.rule = lambda _: response(200, reply)
    command = f"aws {service} {command} --no-paginate"
    result = server.read(command)
    assert MARK not in str(result) and path.lower() in result["note"].lower()
    assert MARK in server.output(command)


def test_the_reply_that_starts_an_upload_gives_its_parts_the_same_yes(machine, share, front):
    started = Model("s3").reply("CreateMultipartUpload", lambda path: f"{path}+/=")
    front.rule = lambda request: response(
        200, started if "?uploads" in request else "<R/>", ETag="e"
    )
    machine.write("project/large", bytes(9 << 20))
    server = share(confirm=True, can_ask=True)
    call = server.start_call("pipeline", command="aws s3 cp large s3://b/k")
    server.send(answer(server.question(call)))
    success(server.result_without_question(call))
    assert front.count("uploadId=UploadId%2B%2F%3D") == 3


def error_replies(model, name):
    """In each form that the service's protocol has for the error's code."""
    code = model.shapes[name].get("error", {}).get("code", name)
    members = model.body(name, lambda _: "text")
    if model.is_xml:
        yield code, model.xml("ErrorResponse", {"Error": {**members, "Code": code}}), {}
    else:
        yield name, json.dumps({**members, "__type": f"com.amazonaws.x#{name}"}), {}
        yield name, json.dumps(members), {"x-amzn-ErrorType": f"{name}:http://internal.test/"}


def test_every_error_has_its_code_read(ask):
    questions, codes = [], []
    for service in model_files():
        model = Model(service)
        for name, shape in model.shapes.items():
            for code, body, headers in error_replies(model, name) if shape.get("exception") else ():
                questions.append({"error": response(400, body, **headers).decode()})
                codes.append(code)
    assert len(codes) > 5000
    assert [pair for pair in zip(codes, ask(questions), strict=True) if pair[0] != pair[1]] == []
