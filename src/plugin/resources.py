"""The ARNs of what a request acts on, for the audit log and so for `aws-mcp policy`.

A rule is here only where its ARN is all that the operation's IAM action needs, since a policy with
too few resources would deny the work. tests/e2e/test_policy.py holds the rules to IAM's own data.
"""

from __future__ import annotations

import fnmatch
import re
from typing import Any, NamedTuple
from urllib.parse import unquote

MAX_ARNS = 50
VERSION_MARK = "?versionId"
PARTITIONS = {"cn-": "aws-cn", "us-gov-": "aws-us-gov", "eusc-": "aws-eusc"}
# Characters that a policy would read as a wildcard or a variable.
SPECIAL = re.compile(r"[*?$]")


class Rule(NamedTuple):
    parameter: str
    operations: str  # patterns
    forms: str  # what follows the partition, with {name} and {at} for the region and the account


RULES = {
    "cloudformation": [
        Rule(
            "StackName",
            "*Stack DescribeStackEvents ListStackResources GetTemplate",
            "cloudformation:{at}:stack/{name}/*",
        )
    ],
    "dynamodb": [
        Rule("TableName", "*Item *Table Query Scan *TimeToLive", "dynamodb:{at}:table/{name}"),
    ],
    "ec2": [
        Rule(
            "InstanceIds",
            "StartInstances StopInstances RebootInstances TerminateInstances",
            "ec2:{at}:instance/{name}",
        )
    ],
    "ecr": [
        Rule(
            "repositoryName",
            "*Image *Images *Repository *RepositoryPolicy *LifecyclePolicy",
            "ecr:{at}:repository/{name}",
        )
    ],
    "iam": [
        Rule(
            "RoleName",
            "GetRole* DeleteRole* *RolePolicy *RolePolicies *agRole",
            "iam::{account}:role/{name} iam::{account}:role/*/{name}",
        ),
        Rule(
            "UserName",
            "*User *UserPolicy *UserPolicies *AccessKey ListAccessKeys",
            "iam::{account}:user/{name} iam::{account}:user/*/{name}",
        ),
    ],
    "kinesis": [
        Rule(
            "StreamName",
            "*Stream PutRecord* ListShards DescribeStreamSummary",
            "kinesis:{at}:stream/{name}",
        )
    ],
    "lambda": [
        Rule(
            "FunctionName",
            "Invoke *Function *FunctionCode *FunctionConfiguration *Alias ListAliases *Permission GetPolicy",
            "lambda:{at}:function:{name} lambda:{at}:function:{name}:*",
        )
    ],
    "logs": [
        Rule(
            "logGroupName",
            "*LogGroup *LogStream *LogEvents DescribeLogStreams *RetentionPolicy StartQuery",
            "logs:{at}:log-group:{name} logs:{at}:log-group:{name}:*",
        )
    ],
    "secretsmanager": [
        Rule("SecretId", "*", "secretsmanager:{at}:secret:{name}-??????"),
        Rule("Name", "CreateSecret", "secretsmanager:{at}:secret:{name}-??????"),
    ],
    "sns": [
        Rule(
            "TopicArn",
            "Publish* DeleteTopic *TopicAttributes Subscribe ListSubscriptionsByTopic",
            "",
        ),
        Rule("Name", "CreateTopic", "sns:{at}:{name}"),
    ],
    "sqs": [Rule("QueueUrl", "*", "sqs:{at}:{name}"), Rule("QueueName", "*", "sqs:{at}:{name}")],
    "ssm": [
        Rule("Name", "*Parameter GetParameterHistory", "ssm:{at}:parameter/{name}"),
        Rule("Names", "*Parameters", "ssm:{at}:parameter/{name}"),
    ],
    "stepfunctions": [Rule("stateMachineArn", "StartExecution *StateMachine ListExecutions", "")],
    "sts": [Rule("RoleArn", "AssumeRole", "")],
}
# They have a bucket and perhaps a key, but IAM asks about something else.
S3_UNKNOWN = ("CreateSession", "RenameObject", "WriteGetObjectResponse")


def literal(name: Any) -> str:
    return SPECIAL.sub(r"${\g<0>}", str(name))


def of_object(start: str, bucket: Any, facts: dict[str, Any]) -> str:
    return (
        f"{start}{bucket}/{literal(facts['Key'])}{VERSION_MARK if facts.get('VersionId') else ''}"
    )


def of_s3(start: str, operation: str, parameters: dict[str, Any]) -> dict[str, list[str]]:
    bucket, source = str(parameters.get("Bucket", "")), parameters.get("CopySource")
    # Access points, their aliases and directory buckets have ARNs of other forms.
    if not bucket or operation in S3_UNKNOWN or re.search(":|--x-s3$|-s3alias$", bucket):
        return {}
    objects = parameters.get("Delete", {}).get("Objects") or [parameters]
    found = {"resources": [of_object(start, bucket, each) for each in objects if "Key" in each]}
    if len(found["resources"]) > MAX_ARNS:
        has_versions = any(each.get("VersionId") for each in objects)
        found["resources"] = [
            f"{start}{bucket}/*{mark}" for mark in ("", VERSION_MARK)[: 1 + has_versions]
        ]
    if isinstance(source, str):
        path, _, version = source.partition(VERSION_MARK)
        name, _, key = unquote(path).lstrip("/").partition("/")
        source = {"Bucket": name, "Key": key, "VersionId": version}
    if isinstance(source, dict) and ":" not in source["Bucket"]:
        found["sources"] = [of_object(start, source["Bucket"], source)]
    return {**found, "resources": found["resources"] or [start + bucket]}


def arns_for(rule: Rule, value: str, partition: str, region: str, account: str) -> list[str]:
    if value.startswith("arn:"):
        # A secret's ARN may be given without the six characters that end it.
        return [literal(value), *([f"{literal(value)}-??????"] if "?" in rule.forms else [])]
    if rule.parameter == "QueueUrl":
        account, value = ["*", *value.rstrip("/").split("/")][-2:]
        account = account if account.isdigit() else "*"
    # After a colon comes a version or a label, and before it may come an account.
    if ":" in value:
        return []
    name = literal(value.lstrip("/") if "parameter/" in rule.forms else value)
    return [
        f"arn:{partition}:{form.format(name=name, account=account, at=f'{region}:{account}')}"
        for form in rule.forms.split()
    ]


def of_call(facts: dict[str, Any], parameters: dict[str, Any]) -> dict[str, list[str]]:
    """`facts` are those of the request's report. Gives "resources" and for a copy "sources"."""
    service, operation, region = facts["service"], facts["operation"], facts["region"]
    partition = next((name for at, name in PARTITIONS.items() if region.startswith(at)), "aws")
    if service == "s3":
        return of_s3(f"arn:{partition}:s3:::", operation, parameters)
    for rule in RULES.get(service, ()):
        given = parameters.get(rule.parameter)
        if not given or not any(
            fnmatch.fnmatchcase(operation, each) for each in rule.operations.split()
        ):
            continue
        values = given if isinstance(given, list) else [given]
        found = [
            arns_for(rule, str(each), partition, region, facts["account"] or "*") for each in values
        ]
        arns = [arn for each in found for arn in each]
        if service == "dynamodb" and parameters.get("IndexName"):
            arns = [f"{arn}/index/{literal(parameters['IndexName'])}" for arn in arns]
        return {"resources": arns} if all(found) and len(arns) <= MAX_ARNS else {}
    return {}
