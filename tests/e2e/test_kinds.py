"""The answer `rest` leaves out deletes and changes of permission. These are held to IAM's data."""

import iam_data
import pytest
from conftest import shares_iam_data

pytestmark = shares_iam_data


@pytest.fixture(scope="module")
def plain_changes(ask, operations):
    """The operations that `rest` covers, where their parameters say nothing worse."""
    changes = [
        key
        for key, facts in operations.items()
        if facts["access"] == "write" and "gives_secret" not in facts
    ]
    kinds = ask(
        [
            {"ask": "kind", "service": service, "operation": name, "parameters": {}}
            for service, name in changes
        ]
    )
    return [key for key, kind in zip(changes, kinds, strict=True) if kind == "change"]


def test_no_plain_change_manages_permissions(plain_changes, actions):
    managing = {
        f"{service}:{name}"
        for service, name in plain_changes
        for action in actions[service, name]
        if (iam_data.action(action) or {}).get("accessLevel", "").startswith("Permissions")
    }
    # A policy is one of their attributes, so their parameters decide.
    assert managing == {"sns:SetTopicAttributes", "sqs:SetQueueAttributes"}
    assert len(plain_changes) > 4000


def test_no_plain_change_needs_an_action_that_deletes(plain_changes, actions):
    deleting = {
        f"{service}:{name}"
        for service, name in plain_changes
        for action in actions[service, name]
        if action.partition(":")[2].startswith(("Delete", "DELETE", "Terminate", "Purge"))
    }
    assert not deleting


def test_no_plain_change_is_one_that_gives_a_credential(plain_changes, operations):
    giving = """cognito-idp:CreateUserPoolClient cognito-idp:UpdateUserPoolClient ec2:CreateKeyPair
        ec2:CreateVpnConnection ec2:ModifyVpnTunnelOptions eks:RegisterCluster ssm:CreateActivation
        iam:CreateVirtualMFADevice iot:CreateProvisioningClaim sso-oidc:RegisterClient
        lightsail:CreateContainerServiceRegistryLogin sso-oidc:CreateTokenWithIAM"""
    keys = {tuple(name.split(":")) for name in giving.split()}
    assert keys <= operations.keys()
    assert not sorted(keys & set(plain_changes))
    assert {("rds", "ModifyDBInstance"), ("lambda", "CreateFunction")} <= set(plain_changes)


BY_PARAMETERS = [
    (
        "dynamodb",
        "BatchWriteItem",
        {"RequestItems": {"t": [{"PutRequest": {"Item": {}}}]}},
        "change",
    ),
    (
        "dynamodb",
        "BatchWriteItem",
        {"RequestItems": {"t": [{"DeleteRequest": {"Key": 1}}]}},
        "delete",
    ),
    ("dynamodb", "TransactWriteItems", {"TransactItems": [{"Delete": {"Key": 1}}]}, "delete"),
    ("dynamodb", "ExecuteStatement", {"Statement": "DELETE FROM t"}, "delete"),
    ("dynamodb", "UpdateTable", {"GlobalSecondaryIndexUpdates": [{"Delete": {"I": 1}}]}, "delete"),
    ("route53", "ChangeResourceRecordSets", {"Changes": [{"Action": "CREATE"}]}, "change"),
    ("route53", "ChangeResourceRecordSets", {"Changes": [{"Action": "DELETE"}]}, "delete"),
    ("athena", "StartQueryExecution", {"QueryString": "Drop table t"}, "delete"),
    ("redshift-data", "ExecuteStatement", {"Sql": "grant all on t to public"}, "permission"),
    ("sns", "SetTopicAttributes", {"AttributeName": "Policy"}, "permission"),
    ("sqs", "CreateQueue", {"Attributes": {"P": ' {"\\u0053tatement":[]}'}}, "permission"),
    ("rds", "ModifyDBInstance", {"PubliclyAccessible": True}, "permission"),
    ("rds", "ModifyDBInstance", {"BackupRetentionPeriod": 0}, "delete"),
    ("cloudformation", "CreateStack", {}, "permission"),
    ("iam", "CreateAccessKey", {}, "secret"),
    ("s3", "PutObject", {"ACL": "private"}, "change"),
    ("s3", "PutObject", {"GrantRead": "uri=all"}, "permission"),
    ("ssm", "SendCommand", {}, "may-delete"),
    ("cloudformation", "ExecuteChangeSet", {}, "may-delete"),
]


def test_the_parameters_can_make_a_change_a_delete_or_a_permission(ask):
    questions = [
        {"ask": "kind", "service": service, "operation": name, "parameters": parameters}
        for service, name, parameters, _ in BY_PARAMETERS
    ]
    for case, kind in zip(BY_PARAMETERS, ask(questions), strict=True):
        assert kind == case[3], case
