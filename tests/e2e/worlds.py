"""Small accounts in the emulator for the tests of undo.

Each world makes its things, and gives the changes that it can take and a function for its whole
state. That function reads with boto3, and knows nothing of the server's rows.
"""

import contextlib
import io
import json
import shlex
import zipfile
from collections.abc import Callable
from typing import NamedTuple

from botocore import xform_name
from botocore.exceptions import ClientError
from conftest import unique

ACCOUNT = "123456789012"
# What differs each time that a thing is written, or that the emulator makes up at each read.
VOLATILE = ("ResponseMetadata", "Date", "Timestamp", "Time", "LastModified", "RevisionId", "At")


class Change(NamedTuple):
    service: str
    operation: str
    parameters: dict
    can_redo: bool = True  # whether its undo can be undone


class World(NamedTuple):
    changes: list[Change]
    state: Callable[[], object]


def steady(value, *more):
    if isinstance(value, dict):
        kept = {k: steady(v, *more) for k, v in value.items() if not k.endswith(VOLATILE + more)}
        return {key: each for key, each in kept.items() if each not in ([], {}, "", None)}
    if isinstance(value, list):
        return sorted(
            (steady(each, *more) for each in value),
            key=lambda each: json.dumps(each, sort_keys=True),
        )
    return value


def found(read, **inputs):
    with contextlib.suppress(ClientError):
        return read(**inputs)
    return None


def changes_of(service, rows, /, **shared):
    return [Change(service, name, {**shared, **given}, *rest) for name, given, *rest in rows]


def policy(action, **more):
    statement = {"Effect": "Allow", "Action": action, "Resource": "*", **more}
    return json.dumps({"Version": "2012-10-17", "Statement": [statement]})


def tags(**pairs):
    return [{"Key": key, "Value": value} for key, value in pairs.items()]


def trust(service):
    statement = {"Effect": "Allow", "Action": "sts:AssumeRole", "Principal": {"Service": service}}
    return json.dumps({"Version": "2012-10-17", "Statement": [statement]})


def bucket_settings(emulator):
    s3, name, new = emulator.client("s3"), unique("settings"), unique("new")
    s3.create_bucket(Bucket=name)
    s3.put_object(Bucket=name, Key="a", Tagging="k=v")
    s3.create_bucket(Bucket=(logs := unique("logs")))
    delivery = {"Type": "Group", "URI": "http://acs.amazonaws.com/groups/s3/LogDelivery"}
    grants = [{"Grantee": delivery, "Permission": each} for each in ("WRITE", "READ_ACP")]
    s3.put_bucket_acl(
        Bucket=logs,
        AccessControlPolicy={"Grants": grants, "Owner": s3.get_bucket_acl(Bucket=logs)["Owner"]},
    )

    def settings(n):
        rule = {
            "ID": f"r{n}",
            "Status": "Enabled",
            "Filter": {"Prefix": "a&<b>/"},
            "Expiration": {"Days": n},
        }
        queue = {
            "Id": "q",
            "QueueArn": f"arn:aws:sqs:us-east-1:{ACCOUNT}:q{n}",
            "Events": ["s3:ObjectCreated:*"],
        }
        copy = {
            "ID": "c",
            "Status": "Enabled",
            "Priority": n,
            "Filter": {"Prefix": ""},
            "Destination": {"Bucket": f"arn:aws:s3:::b{n}"},
            "DeleteMarkerReplication": {"Status": "Disabled"},
        }
        cipher = {"SSEAlgorithm": "aws:kms", "KMSMasterKeyID": f"key{n}"}
        return [
            (
                "PutBucketVersioning",
                {"VersioningConfiguration": {"Status": ["", "Enabled", "Suspended"][n]}},
            ),
            ("PutBucketPolicy", {"Policy": policy(f"s3:Get{n}*", Principal="*")}),
            (
                "PutBucketCors",
                {
                    "CORSConfiguration": {
                        "CORSRules": [
                            {"AllowedMethods": ["GET"], "AllowedOrigins": [f"https://{n}.test"]}
                        ]
                    }
                },
            ),
            (
                "PutBucketWebsite",
                {"WebsiteConfiguration": {"IndexDocument": {"Suffix": f"{n}.html"}}},
            ),
            (
                "PutPublicAccessBlock",
                {
                    "PublicAccessBlockConfiguration": {
                        "BlockPublicAcls": False,
                        "IgnorePublicAcls": n == 1,
                    }
                },
            ),
            (
                "PutBucketOwnershipControls",
                {
                    "OwnershipControls": {
                        "Rules": [
                            {"ObjectOwnership": ["", "ObjectWriter", "BucketOwnerPreferred"][n]}
                        ]
                    }
                },
            ),
            (
                "PutBucketLogging",
                {
                    "BucketLoggingStatus": {
                        "LoggingEnabled": {"TargetBucket": logs, "TargetPrefix": f"log{n}/"}
                    }
                },
            ),
            (
                "PutBucketNotificationConfiguration",
                {"NotificationConfiguration": {"QueueConfigurations": [queue]}},
            ),
            (
                "PutBucketReplication",
                {
                    "ReplicationConfiguration": {
                        "Role": f"arn:aws:iam::{ACCOUNT}:role/r",
                        "Rules": [copy],
                    }
                },
            ),
            ("PutBucketLifecycleConfiguration", {"LifecycleConfiguration": {"Rules": [rule]}}),
            ("PutBucketTagging", {"Tagging": {"TagSet": tags(team=f"é{n}", cost="1")}}),
            (
                "PutBucketEncryption",
                {
                    "ServerSideEncryptionConfiguration": {
                        "Rules": [{"ApplyServerSideEncryptionByDefault": cipher}]
                    }
                },
            ),
        ]

    for operation, parameters in settings(1):
        s3._make_api_call(operation, {"Bucket": name, **parameters})
    deletes = [
        "BucketPolicy",
        "BucketCors",
        "BucketWebsite",
        "PublicAccessBlock",
        "BucketOwnershipControls",
        "BucketReplication",
        "BucketLifecycle",
        "BucketTagging",
        "BucketEncryption",
    ]
    changes = changes_of(
        "s3",
        [
            *settings(2),
            *((f"Delete{noun}", {}) for noun in deletes),
            ("PutBucketAcl", {"ACL": "public-read"}),
            (
                "PutObjectAcl",
                {"Key": "a", "ACL": "public-read"},
                False,
            ),  # the emulator ignores an ACL in a body
            ("PutObjectTagging", {"Key": "a", "Tagging": {"TagSet": tags(other="1")}}),
            ("DeleteObjectTagging", {"Key": "a"}),
            ("CreateBucket", {"Bucket": new}),
        ],
        Bucket=name,
    )

    def state():
        reads = [operation.replace("Put", "Get") for operation, _ in settings(1)] + ["GetBucketAcl"]
        of_bucket = [
            found(s3._make_api_call, operation_name=read, api_params={"Bucket": name})
            for read in reads
        ]
        of_object = [
            read(Bucket=name, Key="a") for read in (s3.get_object_acl, s3.get_object_tagging)
        ]
        return steady([*of_bucket, *of_object, bool(found(s3.head_bucket, Bucket=new))])

    return World(changes, state)


def objects(emulator, has_versions):
    s3, name = emulator.client("s3"), unique("objects")
    s3.create_bucket(Bucket=name)
    if has_versions:
        s3.put_bucket_versioning(Bucket=name, VersioningConfiguration={"Status": "Enabled"})
    odd = "a b+ü/%2F&.txt"
    for key in ("one", "empty", odd):
        body = b"" if key == "empty" else bytes(range(256)) + key.encode()
        s3.put_object(
            Bucket=name,
            Key=key,
            Body=body,
            ContentType="text/x",
            Metadata={"by": "me"},
            Tagging="t=a%20b",
        )
    upload = {
        "Key": "one",
        "UploadId": s3.create_multipart_upload(Bucket=name, Key="one")["UploadId"],
    }
    part = {
        "PartNumber": 1,
        "ETag": s3.upload_part(Bucket=name, **upload, PartNumber=1, Body=b"p")["ETag"],
    }
    changes = changes_of(
        "s3",
        [
            ("CompleteMultipartUpload", {**upload, "MultipartUpload": {"Parts": [part]}}),
            ("PutObject", {"Key": "new", "ContentType": "text/new"}),
            ("PutObject", {"Key": odd}),
            ("PutObject", {"Key": "empty", "ContentType": "text/other"}),
            ("CopyObject", {"Key": "one", "CopySource": f"{name}/empty"}),
            ("CopyObject", {"Key": "copy", "CopySource": f"{name}/one"}),
            ("DeleteObject", {"Key": odd}),
            (
                "DeleteObjects",
                {"Delete": {"Objects": [{"Key": "one"}, {"Key": "empty"}, {"Key": "none"}]}},
            ),
        ],
        Bucket=name,
    )

    def state():
        keys = [each["Key"] for each in s3.list_objects_v2(Bucket=name).get("Contents", [])]
        got = {key: s3.get_object(Bucket=name, Key=key) for key in keys}
        return {
            key: (
                each["Body"].read(),
                each.get("ContentType"),
                each["Metadata"],
                s3.get_object_tagging(Bucket=name, Key=key)["TagSet"],
            )
            for key, each in got.items()
        }

    return World(changes, state)


def parameters(emulator):
    ssm, at = emulator.client("ssm"), f"/{unique()}"
    ssm.put_parameter(
        Name=f"{at}/plain",
        Type="String",
        Value='one\n"two"',
        Description="kept",
        Tags=tags(a="1", b="2"),
    )
    ssm.put_parameter(Name=f"{at}/secure", Type="SecureString", Value="hush", KeyId="alias/own")
    tagged = {"ResourceType": "Parameter", "ResourceId": f"{at}/plain"}
    changes = changes_of(
        "ssm",
        [
            ("PutParameter", {"Name": f"{at}/plain", "Value": "other", "Overwrite": True}),
            (
                "PutParameter",
                {
                    "Name": f"{at}/plain",
                    "Value": "third",
                    "Type": "String",
                    "Description": "new",
                    "Overwrite": True,
                },
            ),
            (
                "PutParameter",
                {
                    "Name": f"{at}/secure",
                    "Value": "loud",
                    "Type": "SecureString",
                    "Overwrite": True,
                },
            ),
            ("PutParameter", {"Name": f"{at}/new", "Value": "1", "Type": "String"}),
            ("PutParameter", {"Name": f"{at}/new-secure", "Value": "1", "Type": "SecureString"}),
            ("DeleteParameter", {"Name": f"{at}/plain"}),
            ("DeleteParameters", {"Names": [f"{at}/plain", f"{at}/secure"]}),
            ("AddTagsToResource", {**tagged, "Tags": tags(a="9", c="3")}),
            ("RemoveTagsFromResource", {**tagged, "TagKeys": ["b"]}),
        ],
    )

    def state():
        names = [each["Name"] for each in ssm.get_parameters_by_path(Path=at)["Parameters"]]
        latest = [
            ssm.get_parameter_history(Name=name, WithDecryption=True)["Parameters"][-1]
            for name in names
        ]
        return steady([*latest, found(ssm.list_tags_for_resource, **tagged)], "Version")

    return World(changes, state)


def secrets(emulator):
    client, name, closed = emulator.client("secretsmanager"), unique(), unique()
    first = client.create_secret(
        Name=name, SecretString="first", Description="d", Tags=tags(a="1")
    )["VersionId"]
    second = client.put_secret_value(SecretId=name, SecretString="second")["VersionId"]
    client.put_resource_policy(
        SecretId=name, ResourcePolicy=policy("secretsmanager:Get*", Principal="*")
    )
    client.create_secret(Name=closed, SecretString="x")
    client.delete_secret(SecretId=closed)
    erased = unique()
    client.create_secret(Name=erased, SecretString="precious", Description="kept")
    changes = changes_of(
        "secretsmanager",
        [
            (
                "UpdateSecretVersionStage",
                {
                    "VersionStage": "AWSCURRENT",
                    "MoveToVersionId": first,
                    "RemoveFromVersionId": second,
                },
            ),
            ("PutSecretValue", {"SecretString": "third"}),
            ("UpdateSecret", {"SecretString": "fourth", "Description": "other"}),
            ("PutResourcePolicy", {"ResourcePolicy": policy("secretsmanager:*", Principal="*")}),
            ("DeleteResourcePolicy", {}),
            ("TagResource", {"Tags": tags(a="2", b="1")}),
            ("UntagResource", {"TagKeys": ["a"]}),
            ("DeleteSecret", {}),
            ("RestoreSecret", {"SecretId": closed}),
            ("DeleteSecret", {"SecretId": erased, "ForceDeleteWithoutRecovery": True}),
        ],
        SecretId=name,
    ) + changes_of(
        "secretsmanager", [("CreateSecret", {"Name": (new := unique()), "SecretString": "s"})]
    )

    def state():
        values = {
            each: found(client.get_secret_value, SecretId=each, VersionStage="AWSCURRENT")
            for each in (name, closed, erased, new)
        }
        return steady(
            {
                each: [
                    value["SecretString"],
                    *map(client.describe_secret(SecretId=each).get, ("Description", "Tags")),
                    client.get_resource_policy(SecretId=each).get("ResourcePolicy"),
                ]
                for each, value in values.items()
                if value
            }
        )

    return World(changes, state)


def identities(emulator):
    iam, name = emulator.client("iam"), unique()
    spare, new = f"{name}-spare", f"{name}-new"
    managed = [
        iam.create_policy(
            PolicyName=f"{name}{n}", PolicyDocument=policy("s3:Get*"), Description="d"
        )["Policy"]["Arn"]
        for n in range(3)
    ]
    iam.create_policy_version(PolicyArn=managed[0], PolicyDocument=policy("s3:List*"))
    rows = []
    for kind in ("Role", "User", "Group"):
        more = {
            "Role": {"AssumeRolePolicyDocument": trust("ec2.amazonaws.com"), "Description": "d"}
        }.get(kind, {})
        more |= {} if kind == "Group" else {"Tags": tags(a="1")}
        who = {f"{kind}Name": name}
        for each in (name, spare):
            iam._make_api_call(f"Create{kind}", {f"{kind}Name": each, "Path": "/team/", **more})
        iam._make_api_call(
            f"Put{kind}Policy",
            {
                **who,
                "PolicyName": "p",
                "PolicyDocument": policy("sqs:*", Sid="A", Resource="arn:aws:sqs:*:*:a+b%20c"),
            },
        )
        iam._make_api_call(f"Attach{kind}Policy", {**who, "PolicyArn": managed[0]})
        rows += [
            (f"Put{kind}Policy", {**who, "PolicyName": "p", "PolicyDocument": policy("*")}),
            (f"Put{kind}Policy", {**who, "PolicyName": "q", "PolicyDocument": policy(["sns:*"])}),
            (f"Delete{kind}Policy", {**who, "PolicyName": "p"}),
            (f"Attach{kind}Policy", {**who, "PolicyArn": managed[1]}),
            (f"Detach{kind}Policy", {**who, "PolicyArn": managed[0]}),
            (f"Create{kind}", {f"{kind}Name": new, **more}),
            (f"Delete{kind}", {f"{kind}Name": spare}),
        ]
        if kind != "Group":
            rows += [
                (f"Tag{kind}", {**who, "Tags": tags(a="2", b="")}),
                (f"Untag{kind}", {**who, "TagKeys": ["a"]}),
            ]
    iam.create_group(GroupName=f"{name}-other")
    iam.add_user_to_group(GroupName=name, UserName=name)
    rows += [
        (
            "UpdateAssumeRolePolicy",
            {"RoleName": name, "PolicyDocument": trust("lambda.amazonaws.com")},
        ),
        ("AddUserToGroup", {"GroupName": f"{name}-other", "UserName": name}),
        ("RemoveUserFromGroup", {"GroupName": name, "UserName": name}),
        ("CreatePolicy", {"PolicyName": new, "PolicyDocument": policy("ec2:*")}),
        ("DeletePolicy", {"PolicyArn": managed[2]}),
        (
            "CreatePolicyVersion",
            {"PolicyArn": managed[1], "PolicyDocument": policy("*"), "SetAsDefault": True},
            False,
        ),
        ("SetDefaultPolicyVersion", {"PolicyArn": managed[0], "VersionId": "v2"}),
    ]

    def state():
        everything = iam.get_account_authorization_details(
            Filter=["User", "Role", "Group", "LocalManagedPolicy"]
        )
        ours = [
            each
            for key in ("UserDetailList", "GroupDetailList", "RoleDetailList", "Policies")
            for each in everything[key]
            if name in each["Arn"]
        ]
        # The emulator counts a policy that is attached twice as two attachments.
        return steady(ours, "RoleId", "UserId", "GroupId", "PolicyId", "AttachmentCount")

    return World(changes_of("iam", rows), state)


def network(emulator):
    ec2, name = emulator.client("ec2"), unique()
    vpc = ec2.create_vpc(CidrBlock="10.0.0.0/16")["Vpc"]["VpcId"]
    group, peer = (
        ec2.create_security_group(GroupName=name + each, Description="d", VpcId=vpc)["GroupId"]
        for each in "ab"
    )

    def rule(port, **peers):
        return {"IpProtocol": "tcp", "FromPort": port, "ToPort": port, **peers}

    office = rule(
        22, IpRanges=[{"CidrIp": "10.1.0.0/16", "Description": "office"}, {"CidrIp": "10.2.0.0/16"}]
    )
    friends = rule(80, UserIdGroupPairs=[{"GroupId": peer}])
    ec2.authorize_security_group_ingress(GroupId=group, IpPermissions=[office, friends])
    ec2.authorize_security_group_egress(
        GroupId=group, IpPermissions=[rule(443, IpRanges=[{"CidrIp": "10.3.0.0/16"}])]
    )
    table = ec2.create_route_table(VpcId=vpc)["RouteTable"]["RouteTableId"]
    gateways = [
        ec2.create_internet_gateway()["InternetGateway"]["InternetGatewayId"] for _ in range(2)
    ]
    ec2.create_route(RouteTableId=table, DestinationCidrBlock="0.0.0.0/0", GatewayId=gateways[0])
    running, stopped, other = (
        each["InstanceId"]
        for each in ec2.run_instances(ImageId="ami-12c6146b", MinCount=3, MaxCount=3)["Instances"]
    )
    ec2.stop_instances(InstanceIds=[stopped])
    ec2.create_tags(Resources=[running, vpc], Tags=tags(Name="web", env="prod"))
    route = {"RouteTableId": table, "DestinationCidrBlock": "0.0.0.0/0"}
    changes = changes_of(
        "ec2",
        [
            (
                "AuthorizeSecurityGroupIngress",
                {
                    "GroupId": group,
                    "IpPermissions": [
                        rule(
                            3389,
                            IpRanges=[{"CidrIp": "0.0.0.0/0"}],
                            Ipv6Ranges=[{"CidrIpv6": "::/0"}],
                        )
                    ],
                },
            ),
            (
                "AuthorizeSecurityGroupEgress",
                {
                    "GroupId": group,
                    "IpPermissions": [rule(25, IpRanges=[{"CidrIp": "10.9.0.0/16"}])],
                },
            ),
            (
                "RevokeSecurityGroupIngress",
                {
                    "GroupId": group,
                    "IpPermissions": [rule(22, IpRanges=[{"CidrIp": "10.1.0.0/16"}]), friends],
                },
            ),
            (
                "RevokeSecurityGroupEgress",
                {
                    "GroupId": group,
                    "IpPermissions": [{"IpProtocol": "-1", "IpRanges": [{"CidrIp": "0.0.0.0/0"}]}],
                },
            ),
            ("CreateSecurityGroup", {"GroupName": name, "Description": "new", "VpcId": vpc}, False),
            (
                "CreateRoute",
                {**route, "DestinationCidrBlock": "10.8.0.0/16", "GatewayId": gateways[1]},
            ),
            ("ReplaceRoute", {**route, "GatewayId": gateways[1]}),
            ("DeleteRoute", route),
            ("StopInstances", {"InstanceIds": [running, stopped, other]}),
            ("StartInstances", {"InstanceIds": [running, stopped]}),
            ("CreateTags", {"Resources": [running, other], "Tags": tags(env="dev", owner="me")}),
            (
                "DeleteTags",
                {
                    "Resources": [running],
                    "Tags": [{"Key": "env"}, {"Key": "Name", "Value": "another"}],
                },
            ),
        ],
    )

    def state():
        groups = ec2.describe_security_groups(Filters=[{"Name": "vpc-id", "Values": [vpc]}])[
            "SecurityGroups"
        ]
        rules = ec2.describe_security_group_rules(
            Filters=[{"Name": "group-id", "Values": [group]}]
        )["SecurityGroupRules"]
        instances = ec2.describe_instances(InstanceIds=[running, stopped, other])["Reservations"][
            0
        ]["Instances"]
        return steady(
            {
                "groups": [each["GroupName"] for each in groups],
                "rules": rules,
                "routes": ec2.describe_route_tables(RouteTableIds=[table])["RouteTables"][0][
                    "Routes"
                ],
                "instances": {
                    each["InstanceId"]: [each["State"], each.get("Tags", [])] for each in instances
                },
            },
            "RuleId",
            "RuleArn",
        )

    return World(changes, state)


def records(emulator):
    route53, domain = emulator.client("route53"), f"{unique()}.test"
    zone = route53.create_hosted_zone(Name=domain, CallerReference=domain)["HostedZone"][
        "Id"
    ].split("/")[-1]

    def batch(*changes):
        made = [
            {
                "Action": action,
                "ResourceRecordSet": {
                    "Name": f"{name}.{domain}",
                    "Type": kind,
                    "TTL": 60,
                    "ResourceRecords": [{"Value": value}],
                    **(more[0] if more else {}),
                },
            }
            for action, name, kind, value, *more in changes
        ]
        return "ChangeResourceRecordSets", {"HostedZoneId": zone, "ChangeBatch": {"Changes": made}}

    blue, green = ({"SetIdentifier": each, "Weight": 1} for each in ("blue", "green"))
    old = [
        ("www", "A", "10.0.0.1"),
        ("www", "TXT", '"a&b"'),
        ("api", "A", "10.0.0.2", blue),
        ("api", "A", "10.0.0.3", green),
    ]
    route53._make_api_call(*batch(*(("CREATE", *each) for each in old)))
    rows = [
        batch(("UPSERT", "www", "A", "10.6.6.6")),
        batch(("UPSERT", "api", "A", "10.6.6.6", green), ("CREATE", "new", "A", "10.0.0.9")),
        batch(("DELETE", *old[0]), ("DELETE", *old[1]), ("CREATE", "www", "CNAME", "other.test")),
    ]
    return World(
        changes_of("route53", rows),
        lambda: steady(route53.list_resource_record_sets(HostedZoneId=zone)),
    )


def functions(emulator):
    client, name = emulator.client("lambda"), unique()
    role = emulator.client("iam").create_role(
        RoleName=name, AssumeRolePolicyDocument=trust("lambda.amazonaws.com")
    )["Role"]["Arn"]
    with zipfile.ZipFile(code := io.BytesIO(), "w") as archive:
        archive.writestr("f.py", "")
    s3 = emulator.client("s3")
    s3.create_bucket(Bucket=name)
    s3.put_object(Bucket=name, Key="code", Body=code.getvalue())
    made = {
        "Runtime": "python3.12",
        "Role": role,
        "Handler": "f.run",
        "Code": {"S3Bucket": name, "S3Key": "code"},
    }
    arn = client.create_function(
        FunctionName=name,
        Environment={"Variables": {"A": "1", "B": "2"}},
        Tags={"a": "1"},
        Publish=True,
        **made,
    )["FunctionArn"].removesuffix(":1")
    client.create_alias(FunctionName=name, Name="live", FunctionVersion="1", Description="d")
    client.put_function_concurrency(FunctionName=name, ReservedConcurrentExecutions=5)
    changes = changes_of(
        "lambda",
        [
            ("UpdateFunctionConfiguration", {"Environment": {"Variables": {"C": "3"}}}),
            ("UpdateFunctionConfiguration", {"Timeout": 60, "MemorySize": 512}),
            ("CreateAlias", {"Name": "next", "FunctionVersion": "1"}),
            ("UpdateAlias", {"Name": "live", "FunctionVersion": "$LATEST"}),
            ("DeleteAlias", {"Name": "live"}),
            ("PutFunctionConcurrency", {"ReservedConcurrentExecutions": 1}),
            ("DeleteFunctionConcurrency", {}),
            ("CreateFunction", {"FunctionName": f"{name}-new", **made}, False),
        ],
        FunctionName=name,
    ) + changes_of(
        "lambda",
        [("TagResource", {"Tags": {"a": "2", "b.c": "1"}}), ("UntagResource", {"TagKeys": ["a"]})],
        Resource=arn,
    )

    def state():
        reads = (
            client.get_function_configuration,
            client.list_aliases,
            client.get_function_concurrency,
        )
        return steady(
            [
                *(read(FunctionName=name) for read in reads),
                client.list_tags(Resource=arn),
                bool(found(client.get_function, FunctionName=f"{name}-new")),
            ]
        )

    return World(changes, state)


def fleets(emulator):
    ecs, groups, scaling = map(emulator.client, ("ecs", "autoscaling", "application-autoscaling"))
    name = unique()
    ecs.create_cluster(clusterName=name)
    task = {
        "family": name,
        "containerDefinitions": [{"name": "app", "image": "app:1", "memory": 64}],
    }
    for _ in range(2):
        ecs.register_task_definition(**task)
    service = ecs.create_service(
        cluster=name,
        serviceName=name,
        taskDefinition=f"{name}:1",
        desiredCount=2,
        tags=[{"key": "a", "value": "1"}],
    )["service"]["serviceArn"]
    groups.create_launch_configuration(
        LaunchConfigurationName=name, ImageId="ami-12c6146b", InstanceType="t3.micro"
    )
    groups.create_auto_scaling_group(
        AutoScalingGroupName=name,
        LaunchConfigurationName=name,
        MinSize=0,
        MaxSize=3,
        DesiredCapacity=1,
        AvailabilityZones=["us-east-1a"],
    )
    target = {
        "ServiceNamespace": "ecs",
        "ResourceId": f"service/{name}/{name}",
        "ScalableDimension": "ecs:service:DesiredCount",
    }
    scaling.register_scalable_target(**target, MinCapacity=1, MaxCapacity=4)
    changes = [
        *changes_of(
            "ecs",
            [
                ("UpdateService", {"desiredCount": 0}),
                ("UpdateService", {"taskDefinition": f"{name}:2"}),
            ],
            cluster=name,
            service=name,
        ),
        Change("ecs", "RegisterTaskDefinition", task, False),
        *changes_of(
            "ecs",
            [
                ("TagResource", {"tags": [{"key": "b", "value": "2"}]}),
                ("UntagResource", {"tagKeys": ["a"]}),
            ],
            resourceArn=service,
        ),
        *changes_of(
            "autoscaling",
            [
                ("SetDesiredCapacity", {"DesiredCapacity": 2}),
                ("UpdateAutoScalingGroup", {"MinSize": 2, "MaxSize": 5}),
            ],
            AutoScalingGroupName=name,
        ),
        Change(
            "application-autoscaling",
            "RegisterScalableTarget",
            {**target, "MinCapacity": 0, "MaxCapacity": 9},
        ),
    ]

    def state():
        now = ecs.describe_services(cluster=name, services=[name])["services"][0]
        group = groups.describe_auto_scaling_groups(AutoScalingGroupNames=[name])[
            "AutoScalingGroups"
        ][0]
        revisions = ecs.list_task_definitions(familyPrefix=name)["taskDefinitionArns"]
        return steady(
            {
                "service": [
                    now["desiredCount"],
                    now["taskDefinition"].split("/")[-1],
                    ecs.list_tags_for_resource(resourceArn=service),
                ],
                "revisions": [
                    each
                    for each in revisions
                    if ecs.describe_task_definition(taskDefinition=each)["taskDefinition"]["status"]
                    == "ACTIVE"
                ],
                "group": {key: group[key] for key in ("MinSize", "MaxSize", "DesiredCapacity")},
                "target": scaling.describe_scalable_targets(
                    ServiceNamespace="ecs", ResourceIds=[target["ResourceId"]]
                ),
            }
        )

    return World(changes, state)


TABLE = {
    "KeySchema": [{"AttributeName": "id", "KeyType": "HASH"}],
    "AttributeDefinitions": [{"AttributeName": "id", "AttributeType": "S"}],
    "BillingMode": "PAY_PER_REQUEST",
}


def items(emulator):
    client, name = emulator.client("dynamodb"), unique()
    arn = client.create_table(TableName=name, Tags=tags(a="1"), **TABLE)["TableDescription"][
        "TableArn"
    ]

    def key(id_):
        return {"id": {"S": id_}}

    def item(id_, n):
        return {
            **key(id_),
            "n": {"N": n},
            "set": {"SS": ["b", "a"]},
            "map": {"M": {"none": {"NULL": True}, "list": {"L": [{"BOOL": False}]}}},
        }

    for id_ in "ab":
        client.put_item(TableName=name, Item=item(id_, "1"))
    table = {"TableName": name}
    update = {
        **table,
        "Key": key("a"),
        "UpdateExpression": "ADD n :one",
        "ExpressionAttributeValues": {":one": {"N": "1"}},
    }
    changes = changes_of(
        "dynamodb",
        [
            ("PutItem", {**table, "Item": item("a", "2.50")}),
            ("PutItem", {**table, "Item": item("new", "3")}),
            ("UpdateItem", update),
            ("DeleteItem", {**table, "Key": key("b")}),
            (
                "BatchWriteItem",
                {
                    "RequestItems": {
                        name: [
                            {"PutRequest": {"Item": item("a", "7")}},
                            {"PutRequest": {"Item": item("c", "7")}},
                            {"DeleteRequest": {"Key": key("b")}},
                        ]
                    }
                },
            ),
            (
                "TransactWriteItems",
                {
                    "TransactItems": [
                        {"Update": update},
                        {"Put": {**table, "Item": item("d", "8")}},
                        {"Delete": {**table, "Key": key("b")}},
                    ]
                },
            ),
            ("CreateTable", {"TableName": f"{name}-new", **TABLE}, False),
            ("TagResource", {"ResourceArn": arn, "Tags": tags(b="2")}),
            ("UntagResource", {"ResourceArn": arn, "TagKeys": ["a"]}),
        ],
    )
    return World(
        changes,
        lambda: steady(
            [
                client.scan(**table)["Items"],
                client.list_tags_of_resource(ResourceArn=arn),
                bool(found(client.describe_table, TableName=f"{name}-new")),
            ]
        ),
    )


def messaging(emulator):
    sqs, sns, name = emulator.client("sqs"), emulator.client("sns"), unique()
    queue = sqs.create_queue(
        QueueName=name, Attributes={"VisibilityTimeout": "45"}, tags={"a": "1"}
    )["QueueUrl"]
    topic = sns.create_topic(Name=name, Attributes={"DisplayName": "old"}, Tags=tags(a="1"))[
        "TopicArn"
    ]
    changes = [
        *changes_of(
            "sqs",
            [
                (
                    "SetQueueAttributes",
                    {
                        "Attributes": {
                            "VisibilityTimeout": "5",
                            "Policy": policy("sqs:*", Principal="*"),
                        }
                    },
                ),
                ("TagQueue", {"Tags": {"a": "2", "b": "3"}}),
                ("UntagQueue", {"TagKeys": ["a"]}),
            ],
            QueueUrl=queue,
        ),
        Change(
            "sqs", "CreateQueue", {"QueueName": f"{name}-new", "Attributes": {"DelaySeconds": "9"}}
        ),
        Change(
            "sns",
            "SetTopicAttributes",
            {"TopicArn": topic, "AttributeName": "DisplayName", "AttributeValue": "new"},
        ),
        Change("sns", "CreateTopic", {"Name": f"{name}-new"}),
        *changes_of(
            "sns",
            [("TagResource", {"Tags": tags(b="2")}), ("UntagResource", {"TagKeys": ["a"]})],
            ResourceArn=topic,
        ),
    ]

    def state():
        queues = sqs.list_queues(QueueNamePrefix=name)["QueueUrls"]
        return steady(
            [
                *(
                    sqs.get_queue_attributes(QueueUrl=each, AttributeNames=["All"])
                    for each in queues
                ),
                sqs.list_queue_tags(QueueUrl=queue),
                *(
                    found(sns.get_topic_attributes, TopicArn=each)
                    for each in (topic, f"{topic}-new")
                ),
                sns.list_tags_for_resource(ResourceArn=topic),
            ]
        )

    return World(changes, state)


def monitoring(emulator):
    watch, logs, events = map(emulator.client, ("cloudwatch", "logs", "events"))
    name = unique()
    new, off = f"{name}-new", f"{name}-off"
    alarm = {
        "AlarmName": name,
        "Namespace": "n",
        "MetricName": "m",
        "Statistic": "Sum",
        "Period": 60,
        "EvaluationPeriods": 1,
        "Threshold": 0.1,
        "ComparisonOperator": "GreaterThanThreshold",
    }
    watch.put_metric_alarm(
        **alarm,
        Dimensions=[{"Name": "a", "Value": "b"}],
        AlarmActions=["arn:aws:sns:us-east-1:1:t"],
        ActionsEnabled=True,
        Tags=tags(a="1"),
    )
    watch.put_composite_alarm(AlarmName=off, AlarmRule="TRUE", ActionsEnabled=False)
    alarm_arn = watch.describe_alarms(AlarmNames=[name])["MetricAlarms"][0]["AlarmArn"]
    logs.create_log_group(logGroupName=name, tags={"a": "1"})
    logs.put_retention_policy(logGroupName=name, retentionInDays=90)
    group_arn = logs.describe_log_groups(logGroupNamePrefix=name)["logGroups"][0][
        "arn"
    ].removesuffix(":*")
    rule_arn = events.put_rule(
        Name=name, ScheduleExpression="rate(1 hour)", Description="d", Tags=tags(a="1")
    )["RuleArn"]
    events.put_rule(Name=off, EventPattern='{"source": ["a"]}', State="DISABLED", Tags=tags(z="1"))
    target = {"Id": "t", "Arn": f"arn:aws:lambda:us-east-1:{ACCOUNT}:function:f", "Input": "{}"}
    events.put_targets(Rule=name, Targets=[target])
    retag = [("TagResource", {"Tags": tags(b="2")}), ("UntagResource", {"TagKeys": ["a"]})]
    changes = [
        *changes_of(
            "cloudwatch",
            [
                ("PutMetricAlarm", {**alarm, "Threshold": 99}),
                ("PutMetricAlarm", {**alarm, "AlarmName": new}),
                ("PutCompositeAlarm", {"AlarmName": off, "AlarmRule": "FALSE"}),
                ("DisableAlarmActions", {"AlarmNames": [name]}),
                ("EnableAlarmActions", {"AlarmNames": [off]}),
                ("DeleteAlarms", {"AlarmNames": [name]}),
                ("DeleteAlarms", {"AlarmNames": [off]}),
            ],
        ),
        *changes_of("cloudwatch", retag, ResourceARN=alarm_arn),
        *changes_of(
            "logs",
            [
                ("PutRetentionPolicy", {"retentionInDays": 1}),
                ("DeleteRetentionPolicy", {}),
                ("CreateLogGroup", {"logGroupName": new}),
            ],
            logGroupName=name,
        ),
        *changes_of(
            "logs",
            [("TagResource", {"tags": {"b": "2"}}), ("UntagResource", {"tagKeys": ["a"]})],
            resourceArn=group_arn,
        ),
        *changes_of(
            "events",
            [
                ("PutRule", {"Name": name, "ScheduleExpression": "rate(1 minute)"}),
                (
                    "PutRule",
                    {"Name": new, "EventPattern": '{"source": ["b"]}', "EventBusName": "default"},
                ),
                ("DeleteRule", {"Name": off}),
                ("DisableRule", {"Name": name}),
                ("EnableRule", {"Name": off}),
                (
                    "PutTargets",
                    {"Rule": name, "Targets": [{**target, "Input": "[]"}, {**target, "Id": "u"}]},
                ),
                ("RemoveTargets", {"Rule": name, "Ids": ["t"]}),
            ],
        ),
        *changes_of("events", retag, ResourceARN=rule_arn),
    ]

    def state():
        rules = events.list_rules(NamePrefix=name)["Rules"]
        return steady(
            [
                watch.describe_alarms(AlarmNamePrefix=name),
                watch.list_tags_for_resource(ResourceARN=alarm_arn),
                logs.describe_log_groups(logGroupNamePrefix=name),
                logs.list_tags_for_resource(resourceArn=group_arn),
                *([each, events.list_tags_for_resource(ResourceARN=each["Arn"])] for each in rules),
                events.list_targets_by_rule(Rule=name),
            ]
        )

    return World(changes, state)


def databases(emulator):
    rds = emulator.client("rds")
    group = {
        "DBParameterGroupName": unique(),
        "DBParameterGroupFamily": "mysql8.0",
        "Description": "d",
    }
    arn = rds.create_db_parameter_group(**group, Tags=tags(a="1"))["DBParameterGroup"][
        "DBParameterGroupArn"
    ]
    rows = [
        ("AddTagsToResource", {"Tags": tags(a="2", b="1")}),
        ("RemoveTagsFromResource", {"TagKeys": ["a"]}),
    ]
    return World(
        changes_of("rds", rows, ResourceName=arn),
        lambda: steady(rds.list_tags_for_resource(ResourceName=arn)),
    )


WORLDS = {
    "bucket settings": bucket_settings,
    "objects": lambda emulator: objects(emulator, False),
    "versioned objects": lambda emulator: objects(emulator, True),
    **{
        each.__name__: each
        for each in (
            parameters,
            secrets,
            identities,
            network,
            records,
            functions,
            fleets,
            items,
            messaging,
            monitoring,
            databases,
        )
    },
}


def command_for(change):
    """For the CLI, whose names for a few services differ."""
    service = {"s3": "s3api"}.get(change.service, change.service)
    return f"aws {service} {xform_name(change.operation, '-')} --cli-input-json {shlex.quote(json.dumps(change.parameters))}"
