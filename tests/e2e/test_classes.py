"""The class of every operation of the installed CLI, judged by IAM's data and by the models."""

import iam_data
import pytest
from conftest import long_repeat, shares_iam_data
from suspects import HARMLESS, HIDDEN, suspects

from harness.client import success
from harness.shapes import Model, model_files

STAND_IN = "it changes nothing, and a sealed command gets a stand-in for its keys"
READS_THAT_IAM_CALLS_WRITES = {
    ("s3", "CreateSession"): STAND_IN,
    ("sts", "AssumeRole"): STAND_IN,
    ("sts", "AssumeRoleWithSAML"): STAND_IN,
    ("sts", "AssumeRoleWithWebIdentity"): STAND_IN,
    ("sts", "DecodeAuthorizationMessage"): "it only explains a denial",
}


@pytest.fixture(scope="module")
def judged(operations, actions):
    """The class of each operation that IAM's data names, and whether it only reads by that data."""
    known = {key: list(filter(iam_data.action, names)) for key, names in actions.items()}
    return {
        key: (operations[key]["access"], all(map(iam_data.only_reads, names)))
        for key, names in known.items()
        if names
    }


@shares_iam_data
def test_nothing_that_iam_calls_a_change_is_a_read(judged, operations):
    assert len(judged) > 0.9 * len(operations) > 15000
    wrong = {key for key, (access, reads) in judged.items() if access == "read" and not reads}
    assert sorted(wrong) == sorted(READS_THAT_IAM_CALLS_WRITES)


@shares_iam_data
def test_nearly_all_that_iam_calls_reading_is_a_read(judged):
    classes = [access for access, reads in judged.values() if reads]
    print(f"{classes.count('read')} of {len(classes)}; judged {len(judged)}")
    assert classes.count("read") >= 0.95 * len(classes)


@pytest.mark.skipif(not model_files(), reason="this CLI keeps its models elsewhere")
@long_repeat
def test_what_the_read_tool_passes_has_no_secret_that_it_does_not_hide(operations):
    shown = {}
    for service in model_files():
        model, hidden = Model(service), HIDDEN.get(service, "").split()
        for name, operation in model.operations.items():
            facts = operations[service, name]
            passes = facts["access"] == "read" or "hidden" in facts
            if not passes or "output" not in operation or facts.get("read_if") == "no_values":
                continue
            for path in suspects(model.data, operation["output"]["shape"]):
                if not any(f".{each}." in f".{path}." for each in hidden):
                    shown.setdefault(f"{service}.{path.split('.')[-1]}", name)
    excused = {name for names in HARMLESS.values() for name in names.split()}
    assert len(shown) > 50
    assert {name: where for name, where in shown.items() if name not in excused} == {}


@pytest.mark.parametrize(
    ("access", "names"),
    {
        "read": "ec2.DescribeInstances s3.GetObject dynamodb.Scan logs.StartQuery sts.AssumeRole",
        "secret": "secretsmanager.GetSecretValue secretsmanager.BatchGetSecretValue kms.Decrypt "
        "ecr.GetAuthorizationToken sso.GetRoleCredentials ec2.GetPasswordData "
        "cognito-idp.DescribeIdentityProvider lambda.GetFunction",
        "write": "iam.CreateAccessKey lambda.Invoke sqs.ReceiveMessage athena.StartQueryExecution "
        "dynamodb.ExecuteStatement rds-data.ExecuteStatement stepfunctions.GetActivityTask logs.StopQuery",
    }.items(),
)
def test_well_known_operations(operations, access, names):
    assert {operations[tuple(name.split("."))]["access"] for name in names.split()} == {access}


def test_help_and_search_show_the_class(server):
    def helped(service, command):
        return success(server.call("help", service=service, command=command)).get("access")

    assert helped("ec2", "describe-instances") == "read"
    assert helped("secretsmanager", "get-secret-value") == "secret"
    assert helped("s3api", "delete-bucket") == "write"
    assert helped("s3", "cp") is None
    matches = success(server.call("search", query="ec2 terminate-instances"))["matches"]
    assert matches[0]["access"] == "write"
