"""Each reply that the gateway reads, built from the whole output shape of its model."""

import json

import pytest
from credential_sources import KEY_ID, MARK, ROLE, SECRET, TOKEN

from harness.front import response
from harness.shapes import Model, model_files

pytestmark = pytest.mark.skipif(not model_files(), reason="this CLI keeps its models elsewhere")

KEYS = {
    "Credentials.AccessKeyId": KEY_ID,
    "Credentials.SecretAccessKey": SECRET,
    "Credentials.SessionToken": TOKEN,
    "AssumedRoleUser.Arn": "arn:aws:sts::111122223333:assumed-role/r/s",
}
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
    server = share(sealed=True)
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
