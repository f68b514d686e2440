"""What the general rules cannot find. These lists are model-labelled."""

import fnmatch

# Here DBInstanceIdentifier and the like hold what the ARN calls a name.
IDENTIFIERS_ARE_NAMES = ("rds", "redshift")
# A request about a resource is also checked against its parents, which its ARN does not give.
CHECKS_PARENTS = ("glue",)
# A role's ARN in their requests is not handed to the service.
PASS_NO_ROLE = ("iam", "sts")

# They also act on a resource that the request does not name, of the same type as one that it does.
HAVE_UNNAMED_RESOURCES = {
    "ec2": "Replace*Association",
    "elasticache": "*Global*",
    "rds": "*Global*",
}

# Further words for what a place identifies, by the action's prefix and the place.
NOUNS = {
    "ec2:KeyPairName": "key",
    "ec2:SecurityGroupId": "group",
    "events:RuleName": "rule",
    "rds:ClusterParameterGroupName": "dbclusterparametergroup",
    "rds:ClusterSnapshotName": "dbclustersnapshot",
    "rds:DbClusterInstanceName": "dbcluster",
    "rds:SnapshotName": "dbsnapshot",
    "rds:SubnetGroupName": "dbsubnetgroup",
    "rds:ParameterGroupName": "dbparametergroup",
    "elasticache:CacheClusterId": "cachecluster",
}

# Parameters that fill a place though their names or documentation leave a doubt, and where they do.
FILLERS = {
    "cloudformation:StackName": {"StackName": "*"},  # a stack's id is its ARN
    "dynamodb:TableName": {"RequestItems.*": "Batch*", "TransactItems.Get.TableName": "Transact*"},
    "kms:KeyId": {"KeyId": "*"},  # an alias widens the place
    "secretsmanager:SecretId": {"SecretId": "*", "Name": "CreateSecret"},
    "sqs:QueueName": {"QueueUrl": "*"},
    "ssm:DocumentName": {"Name": "*Document*"},
    "ssm:InstanceId": {"Target": "StartSession"},
    "ssm:ParameterNameWithoutLeadingSlash": {"Name": "*Parameter*", "Names": "*Parameters"},
}

# The forms that requests are checked against, where IAM's list gives only a part of them.
FORMS = {
    "lambda:function": "function:${FunctionName} function:${FunctionName}:*",
    "logs:log-group": "log-group:${LogGroupName} log-group:${LogGroupName}:*",
    "secretsmanager:Secret": "secret:${SecretId}-??????",
}

# The types of resource that AWS or another account may own, though a request gives only an id or a
# name. Most are shared through RAM.
OF_OTHER_OWNERS = {
    "cleanrooms": "*",
    "cloudformation": "type*",
    "dataexchange": "*",
    "datazone": "*",
    "ec2": "subnet vpc security-group* prefix-list transit-gateway* ipam* capacity-* dedicated-host "
    "placement-group local-gateway* coip-pool traffic-mirror-target vpc-endpoint* vpc-peering-* "
    "verified-access-* fpga-image image snapshot outpost*",
    "elasticbeanstalk": "platform solutionstack",
    "identitystore": "*",
    "networkmanager": "*",
    "odb": "*",
    "omics": "workflow*",
    "organizations": "*",
    "outposts": "*",
    "route53profiles": "*",
    "route53resolver": "*",
    "sagemaker": "hub*",
    "servicediscovery": "*",
    "catalog": "*",
    "ssm": "document automation-definition patchbaseline opsitem",
    "vpc-lattice": "*",
    "wellarchitected": "*",
}

TABLE = ":dynamodb:%:%:table/"
TRANSACTED = {
    "ConditionCheck": "ConditionCheckItem",
    "Delete": "DeleteItem",
    "Put": "PutItem",
    "Update": "UpdateItem",
}
GRANTS = "ACL,GrantFullControl,GrantRead,GrantReadACP,GrantWriteACP"

# Templates by service and operations. Those of ARNs replace the derived ones, and those of further
# actions join them.
TEMPLATES = {
    "apigateway": {
        "CreateApiKey CreateDomainName CreateRestApi CreateStage CreateUsagePlan CreateVpcLink "
        "GenerateClientCertificate": "+apigateway:PUT?tags>:apigateway:%::/tags/*"
    },
    "apigatewayv2": {
        "CreateApi CreateDomainName CreateStage CreateVpcLink": (
            "+apigateway:POST?Tags>:apigateway:%::/tags/*"
        )
    },
    "dynamodb": {
        "TransactWriteItems": " ".join(
            [
                TABLE
                + "{"
                + ",".join(f"TransactItems.{key}.TableName" for key in TRANSACTED)
                + "}",
                *(
                    f"+dynamodb:{action}>{TABLE}{{TransactItems.{key}.TableName}}"
                    for key, action in TRANSACTED.items()
                ),
            ]
        )
    },
    "iam": {
        "AddRoleToInstanceProfile": "+iam:PassRole>:iam::%:role/{RoleName} "
        "+iam:PassRole>:iam::%:role/*/{RoleName}"
    },
    "s3": {
        "PutObject CopyObject CreateMultipartUpload": f"+s3:PutObjectAcl?{GRANTS} "
        "+s3:PutObjectRetention?ObjectLockMode,ObjectLockRetainUntilDate "
        "+s3:PutObjectLegalHold?ObjectLockLegalHoldStatus +s3:PutObjectTagging?Tagging",
        "PutObject CopyObject CompleteMultipartUpload DeleteObject": "+s3:GetObject?IfMatch",
        "DeleteObject DeleteObjects PutObjectRetention": (
            "+s3:BypassGovernanceRetention?BypassGovernanceRetention"
        ),
        "CreateBucket": f"+s3:PutBucketAcl?{GRANTS},GrantWrite "
        "+s3:PutBucketObjectLockConfiguration?ObjectLockEnabledForBucket "
        "+s3:PutBucketVersioning?ObjectLockEnabledForBucket "
        "+s3:PutBucketOwnershipControls?ObjectOwnership "
        "+s3:TagResource?CreateBucketConfiguration.Tags",
    },
    "sts": {
        "AssumeRole": "+sts:TagSession?Tags +sts:SetSourceIdentity?SourceIdentity",
    },
}


def matches(name: str, patterns: str) -> bool:
    return any(fnmatch.fnmatchcase(name, pattern) for pattern in patterns.split())


def fillers(prefix: str, place: str, operation: str) -> list[str]:
    listed = FILLERS.get(f"{prefix}:{place}", {})
    return [path for path, pattern in listed.items() if matches(operation, pattern)]


def may_be_anothers(service: str, type_name: str) -> bool:
    return matches(type_name, OF_OTHER_OWNERS.get(service, ""))
