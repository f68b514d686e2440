"""The ARNs and further actions that a request's parameters give, and the table behind them."""

import fnmatch
import itertools
import re

import iam_data
import pytest
from conftest import shares_iam_data

from harness.shapes import Model, model_files
from programs.arn_table.rows import rows_of
from programs.arn_table.sources import services

pytestmark = shares_iam_data

AT = "us-east-1:1"
ROLE = "arn:aws:iam::2:role/worker"
TABLE = "arn:aws:dynamodb:eu-west-1:2:table/t"
LISTENER = "arn:aws:elasticloadbalancing:us-east-1:1:listener/app/web/1/2"
SECRET = "arn:aws:secretsmanager:us-east-1:1:secret:my-secret"
# An operation, its parameters, and its resources without arn:aws:.
RESOURCES = [
    ("ec2 DeleteVolume", {"VolumeId": "vol-1"}, f"ec2:{AT}:volume/vol-1"),
    ("ec2 DeleteVolume", {"VolumeId": "a*?$"}, f"ec2:{AT}:volume/a${{*}}${{?}}${{$}}"),
    ("ec2 DeleteSubnet", {"SubnetId": "s"}, "ec2:us-east-1:*:subnet/s"),
    ("ec2 CreateSnapshot", {"VolumeId": "v"}, f"ec2:{AT}:volume/v ec2:us-east-1::snapshot/*"),
    (
        "ec2 StopInstances",
        {"InstanceIds": ["a", "b", "a"]},
        f"ec2:{AT}:instance/a ec2:{AT}:instance/b",
    ),
    (
        "ec2 StopInstances",
        {"InstanceIds": ["a", 7]},
        f"ec2:{AT}:instance/a ec2:us-east-1:*:instance/*",
    ),
    ("dynamodb Query", {"TableName": TABLE, "IndexName": "i"}, f"{TABLE} {TABLE}/index/i"),
    ("ecr ListImages", {"repositoryName": "r"}, f"ecr:{AT}:repository/r"),
    (
        "ecr ListImages",
        {"repositoryName": "r", "registryId": "*:x"},
        "ecr:us-east-1:*:repository/r",
    ),
    ("kms ReplicateKey", {"KeyId": "k", "ReplicaRegion": "eu-west-1"}, "kms:*:1:key/k"),
    (
        "ec2 CreateTags",
        {"Resources": ["i-1", "ami-1"]},
        f"ec2:{AT}:instance/i-1 ec2:us-east-1::image/ami-1",
    ),
    ("apigatewayv2 ImportApi", {"Body": "{}"}, "apigateway:us-east-1::/apis"),
    ("sts AssumeRole", {"RoleArn": ROLE}, ROLE),
    ("elbv2 DeleteListener", {"ListenerArn": LISTENER}, LISTENER),
    ("dynamodb TagResource", {"ResourceArn": TABLE}, TABLE),
    ("secretsmanager DeleteSecret", {"SecretId": SECRET}, f"{SECRET} {SECRET}-??????"),
    ("securityhub DisableSecurityHub", {}, f"securityhub:{AT}:hub/default"),
    ("s3 GetObject", {"Bucket": "b--x-s3", "Key": "k"}, f"s3express:{AT}:bucket/b--x-s3/k"),
    # Where the request does not say which resource it is, there are none.
    ("ec2 DeleteVolume", {}, ""),
    ("ec2 DeleteVolume", {"VolumeId": "v" * 5000}, ""),
    ("ec2 DeleteVolume", None, ""),
    ("ec2 DeleteSecurityGroup", {"GroupName": "web"}, ""),
    ("ec2 ReplaceRouteTableAssociation", {"RouteTableId": "r", "AssociationId": "a"}, ""),
    ("ec2 CreateTags", {"Resources": ["i-1", "new-1"]}, ""),
    ("kms Encrypt", {"KeyId": "alias/app"}, ""),
    ("kms Encrypt", {"KeyId": "arn:aws:kms:us-east-1:1:alias/app"}, ""),
    ("lambda Invoke", {"FunctionName": "2:function:f"}, ""),
    ("organizations DeleteOrganizationalUnit", {"OrganizationalUnitId": "ou-1"}, ""),
    ("ssm AddTagsToResource", {"ResourceId": "name"}, ""),
    ("s3 GetObject", {"Bucket": "point-s3alias", "Key": "k"}, ""),
    ("ec2 Volume", {"VolumeId": "v"}, ""),
    ("unknown unknown", {"Name": "n"}, ""),
]
NEEDS = [
    ("sqs CreateQueue", {"QueueName": "q"}, []),
    ("sqs CreateQueue", {"QueueName": "q", "tags": {"a": "b"}}, ["sqs:TagQueue"]),
    ("iam CreateRole", {"RoleName": "r", "Tags": []}, []),
    ("iam CreateRole", {"RoleName": "r", "Tags": [{"Key": "a"}]}, ["iam:TagRole"]),
    (
        "events PutTargets",
        {"Rule": "r", "Targets": [{}, {"RoleArn": ROLE}]},
        [f"iam:PassRole {ROLE}"],
    ),
    ("lambda CreateFunction", {"Role": TABLE}, []),
    (
        "s3 PutObject",
        {"GrantRead": "id=1", "ObjectLockMode": "GOVERNANCE"},
        ["s3:PutObjectAcl", "s3:PutObjectRetention"],
    ),
    ("s3 DeleteObject", {"BypassGovernanceRetention": False}, []),
    ("s3 DeleteObject", {"BypassGovernanceRetention": True}, ["s3:BypassGovernanceRetention"]),
    ("s3 CopyObject", {"CopySource": "b/k", "TaggingDirective": "REPLACE"}, []),
    (
        "dynamodb BatchExecuteStatement",
        {"Statements": [{"Statement": " select 1"}]},
        ["dynamodb:PartiQLSelect"],
    ),
    (
        "apigateway CreateRestApi",
        {"tags": {"a": "b"}},
        ["apigateway:PUT arn:aws:apigateway:us-east-1::/tags/*"],
    ),
]
# What follows "is not authorized to perform", and the item that it gives.
DENIALS = [
    (f": iam:PassRole on resource: {ROLE} because no policy allows it", f"iam:PassRole {ROLE}"),
    (f': iam:PassRole on resource: {ROLE}"}}', f"iam:PassRole {ROLE}"),
    (f": iam:PassRole on resource: {ROLE}.</Message>", f"iam:PassRole {ROLE}"),
    (
        ": s3:GetObject on resource: &quot;arn:aws:s3:::b/*&quot; with",
        "s3:GetObject arn:aws:s3:::b/${*}",
    ),
    (
        ": ec2:RunInstances on resource: arn:aws:ec2:r:1:volume/* because",
        "ec2:RunInstances arn:aws:ec2:r:1:volume/*",
    ),
    (": iam:ListUsers because no policy allows it", "iam:ListUsers *"),
    (": iam:GetRole on resource: role worker because", "iam:GetRole"),
    (': s3:GetObject on resource: "arn:aws:s3:::b/a b" because', "s3:GetObject"),
    (": s3:GetObject on resource: arn:aws:s3:::b/${aws:username}", "s3:GetObject"),
    (": a:B on it, not authorized to perform: iam:CreateUser", "a:B"),
    (": iam:* on resource: *", None),
    (": iam:Get* on resource: *", None),
    (" this operation.", None),
    ("", None),
]


def question(title, parameters):
    service, operation = title.split()
    place = {"region": "us-east-1", "account": "1"}
    return {
        "ask": "arns",
        "service": service,
        "operation": operation,
        "parameters": parameters,
        **place,
    }


def test_resources(ask):
    answers = ask([question(title, parameters) for title, parameters, _ in RESOURCES])
    for (title, _, expected), answer in zip(RESOURCES, answers, strict=True):
        arns = [f"arn:aws:{arn.removeprefix('arn:aws:')}" for arn in expected.split()]
        assert answer.get("resources", []) == arns, title


def test_further_actions(ask):
    answers = ask([question(title, parameters) for title, parameters, _ in NEEDS])
    assert [answer.get("needs", []) for answer in answers] == [needs for *_, needs in NEEDS]


def test_every_key_of_a_large_delete_is_named(ask):
    objects = [{"Key": str(number)} for number in range(1000)]
    (answer,) = ask([question("s3 DeleteObjects", {"Bucket": "b", "Delete": {"Objects": objects}})])
    assert answer["resources"] == [f"arn:aws:s3:::b/{number}" for number in range(1000)]


def test_the_action_that_an_error_names(ask):
    answers = ask(
        [{"ask": "denied", "body": f"Me is not authorized to perform{end}"} for end, _ in DENIALS]
    )
    assert answers == [item and [item] for _, item in DENIALS]


def test_the_action_of_api_gateway_is_the_http_method(actions):
    if not model_files():
        pytest.skip("this build of the CLI keeps its models elsewhere")
    for service in ("apigateway", "apigatewayv2"):
        for name, facts in Model(service).operations.items():
            own = f"apigateway:{name.replace('PutRoutingRule', 'UpdateRoutingRule')}"
            method = f"apigateway:{facts['http']['method']}"
            assert actions[service, name] == [own if iam_data.action(own) else method]


@pytest.fixture(scope="module")
def table(ask, actions):
    """The templates of each operation that has any, as the program finds them."""
    questions = [{"ask": "templates", "service": key[0], "operation": key[1]} for key in actions]
    return {key: set(found) for key, found in zip(actions, ask(questions), strict=True) if found}


def test_the_templates_of_an_operation_leave_out_no_type_that_its_action_takes(table, actions):
    missing, checked = [], 0
    for key, templates in table.items():
        if key[0].startswith("apigateway"):  # its resource is the request's path
            continue
        patterns = [
            re.sub(r"\{.*?\}|%", "*", f"arn:aws{each}") for each in templates if each[0] == ":"
        ]
        for name in actions[key] if patterns else ():
            for form in ", ".join(iam_data.resource_forms(name)).split(", "):
                sample = re.sub(
                    r"\$\{.*?\}", "x-123456", form.replace("${Partition}", "aws").strip()
                )
                checked += 1
                if not any(fnmatch.fnmatchcase(sample, pattern) for pattern in patterns):
                    missing.append((key, form))
    assert not missing and checked > 10000


def test_any_value_in_any_place_gives_only_arns_that_iam_accepts(ask, table):
    values = itertools.cycle(
        ["name", ["A", "b"], ROLE, "a:b", "", 7, {"a": [{}]}, "/", "{x}", "name"]
    )
    questions = [
        question(
            " ".join(key),
            {
                name: next(values)
                for name in re.findall(r"[{,=?][+!@~]*(\w+)", " ".join(sorted(found)))
            },
        )
        for key, found in table.items()
    ]
    arns = [arn for answer in ask(questions) for arn in answer.get("resources", ())]
    well_formed = re.compile(r"arn:aws:[-a-z0-9]+:[-a-z0-9*]*:(\d*|\*|aws|contextProvider):.+")
    assert len(arns) > 5000 and not [arn for arn in arns if not well_formed.fullmatch(arn)]


def test_every_further_action_exists(table):
    needs = {
        re.split("[?>]", each[1:])[0]
        for found in table.values()
        for each in found
        if each[0] == "+"
    }
    assert len(needs) > 100 and all(map(iam_data.action, needs))


@pytest.mark.slow
def test_the_table_is_what_its_sources_give(table, actions):
    """If it fails, run tests/programs/arn_table. A newer CLI may change a few operations."""
    if not model_files():
        pytest.skip("this build of the CLI keeps its models elsewhere")
    derived = {}
    for service in services():
        known = {name: actions.get((service.name, name), []) for name in service.operations}
        for template, names in rows_of(service, known).items():
            for name in names:
                derived.setdefault((service.name, name), set()).add(template)
    changed = [key for key in table if table[key] != derived.get(key)]
    assert len(changed) < 0.01 * len(table), changed
    assert len(table) > 0.9 * len(derived)
