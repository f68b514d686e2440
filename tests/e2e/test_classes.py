"""The class of every operation of the installed CLI, judged by IAM's data and by the models."""

import json
import re

import iam_data
import pytest

from harness import CLIS
from harness.client import success

STAND_IN = "it changes nothing, and a sealed command gets a stand-in for its keys"
READS_THAT_IAM_CALLS_WRITES = {
    ("s3", "CreateSession"): STAND_IN,
    ("sts", "AssumeRole"): STAND_IN,
    ("sts", "AssumeRoleWithSAML"): STAND_IN,
    ("sts", "AssumeRoleWithWebIdentity"): STAND_IN,
    ("sts", "DecodeAuthorizationMessage"): "it only explains a denial",
}
SECRET_MEMBER = re.compile(
    "(secret(access)?(key|string|binary|value|token)?|password|passphrase|privatekey|plaintext"
    "|credentials?|(api|shared|stream|auth|signing)key|keymaterial|connectionstring"
    "|(auth|authorization|access|refresh|session|bearer|identity|security|jwt|oauth|api)token"
    "|(embed|login|signin)ur[il]|auth(orization)?code)(s|data)?$",
    re.IGNORECASE,
)
# Reads whose model has a member that sounds like a secret.
HARMLESS = {
    "it is the name, ARN or path of something": """apigateway.authorizerCredentials
        apigateway.credentials appmesh.privateKey bedrock-agent.connectionString
        codebuild.credential ec2.SqlServerCredentials fsx.DomainJoinServiceAccountSecret
        iot.secretKey kendra.Credentials mediaconvert.CertificateSecret
        mediapackage.CdnIdentifierSecret mediapackage-vod.CdnIdentifierSecret
        securityhub.Credential workspaces.ConnectionString""",
    "the reply shares its shape with a request, and AWS masks it or leaves it out": """
        appstream.AccountPassword datasync.Password dms.Password dms.SslClientKeyPassword
        dms.SaslPassword dms.AsmPassword dms.AuthPassword docdb.MasterUserPassword ec2.ClientSecret
        elbv2.ClientSecret emr.KdcAdminPassword emr.CrossRealmTrustPrincipalPassword
        emr.ADDomainJoinPassword fsx.FsxAdminPassword neptune.MasterUserPassword
        rds.MasterUserPassword redshift.MasterUserPassword""",
    "it is a finding's text, which is whatever its provider wrote": """
        securityhub.MasterUserPassword securityhub.PreSharedKey""",
    "it is a URL that the caller supplied": "ec2.ImportManifestUrl ssm.TargetLocationsURL",
    "it opens nothing": """cognito-sync.SyncSessionToken ivs-realtime.publicKeyMaterial
        quicksight.PlainText secretsmanager.RandomPassword taxsettings.taxDocumentAccessToken""",
}


@pytest.fixture(scope="module")
def models():
    files = (
        CLIS["current"]
        .parents[1]
        .glob("lib/*/site-packages/awscli/botocore/data/*/*/service-2.json")
    )
    found = {file.parents[1].name: file for file in sorted(files)}
    if not found:
        pytest.skip("this build of the CLI keeps its models elsewhere")
    return found


@pytest.fixture(scope="module")
def judged(operations, actions):
    """The class of each operation that IAM's data names, and whether it only reads by that data."""
    known = {key: list(filter(iam_data.action, names)) for key, names in actions.items()}
    return {
        key: (operations[key]["access"], all(map(iam_data.only_reads, names)))
        for key, names in known.items()
        if names
    }


def test_nothing_that_iam_calls_a_change_is_a_read(judged, operations):
    assert len(judged) > 0.9 * len(operations) > 15000
    wrong = {key for key, (access, reads) in judged.items() if access == "read" and not reads}
    assert sorted(wrong) == sorted(READS_THAT_IAM_CALLS_WRITES)


def test_nearly_all_that_iam_calls_reading_is_a_read(judged):
    classes = [access for access, reads in judged.values() if reads]
    print(f"{classes.count('read')} of {len(classes)}; judged {len(judged)}")
    assert classes.count("read") >= 0.95 * len(classes)


def secret_members(shapes, name, seen):
    if name in seen:
        return
    seen.add(name)
    shape = shapes[name]
    inner = [("", shape[key]) for key in ("member", "value") if key in shape]
    for member, reference in [*shape.get("members", {}).items(), *inner]:
        target = shapes[reference["shape"]]
        if target["type"] in ("string", "blob") and "enum" not in target:
            says = f"{member} {reference.get('documentation', '')}"
            if SECRET_MEMBER.search(member) or re.search("(?i)pre-?signed", says):
                yield member
        yield from secret_members(shapes, reference["shape"], seen)


def test_no_read_returns_a_key_or_a_stored_secret(operations, models):
    suspects = {}
    for service, file in models.items():
        model = json.loads(file.read_text())
        for name, operation in model["operations"].items():
            facts = operations.get((service, name), {})
            is_guarded = "issues_keys" in facts or "secret_if" in facts
            if facts.get("access") == "read" and "output" in operation and not is_guarded:
                members = secret_members(model["shapes"], operation["output"]["shape"], set())
                for member in members:
                    suspects.setdefault(f"{service}.{member}", []).append(name)
    excused = {name for names in HARMLESS.values() for name in names.split()}
    assert len(suspects) > 10
    assert {name: where for name, where in suspects.items() if name not in excused} == {}


@pytest.mark.parametrize(
    ("access", "names"),
    {
        "read": "ec2.DescribeInstances s3.GetObject dynamodb.Scan logs.StartQuery sts.AssumeRole",
        "secret": "secretsmanager.GetSecretValue secretsmanager.BatchGetSecretValue kms.Decrypt "
        "ecr.GetAuthorizationToken sso.GetRoleCredentials ec2.GetPasswordData "
        "cognito-idp.DescribeIdentityProvider lambda.GetFunction",
        "write": "iam.CreateAccessKey lambda.Invoke sqs.ReceiveMessage athena.StartQueryExecution "
        "dynamodb.ExecuteStatement rds-data.ExecuteStatement stepfunctions.GetActivityTask",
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
