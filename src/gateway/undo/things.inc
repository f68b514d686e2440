/* As things.h describes them. tests/e2e/test_undo_rows.py holds each name to the CLI's models, takes
 * each operation through a round trip, and writes the list in docs/undo.md from these rows. */

#define GONE THING_GONE

/* A resource's tags. `to` and `from` are the requests that add and remove one. */
#define TAGS(service, name, what, key, read, part, to, from, ...)                                  \
    {service, name, "tag {Key} of " what, key " Key", {{read, NULL, part}}, "Value", to, from,     \
     {__VA_ARGS__}, .match = "Key"}
#define AS_LIST " Tags.Key=Key Tags.Value=Value"
#define AS_MAP " Tags.{Key}=Value"
#define ADDS(operation, list) {operation, .each = (list)}
#define REMOVES(operation, list) {operation, GONE, "Key=" list, list}
#define WITH_THE_RESOURCE(operation, names, each) {operation, GONE, names, each, .takes_all = true}

#define SETTING(name, what, noun, state, remove, ...)                                              \
    {"s3", name, what " of bucket {Bucket}", "Bucket", {{"Get" noun}}, state, "Put" noun, remove,  \
     {{"Put" noun}, {remove, GONE}}, __VA_ARGS__}

{"s3", "bucket", "bucket {Bucket}", "Bucket", {{"HeadBucket"}}, "LocationConstraint=BucketRegion",
 "CreateBucket CreateBucketConfiguration.LocationConstraint=LocationConstraint", "DeleteBucket",
 {{"CreateBucket", ""}, {"DeleteBucket", GONE, .only_in_undo = true}}, .usual = "LocationConstraint",
 .holdings = {{"ListObjectVersions", "MaxKeys=1", "Versions DeleteMarkers"}, {"GetBucketPolicy", NULL, "Policy"},
              {"GetBucketTagging", NULL, "TagSet"}, {"GetBucketCors", NULL, "CORSRules"},
              {"GetBucketLifecycleConfiguration", NULL, "Rules"}, {"GetBucketWebsite", NULL, "IndexDocument RedirectAllRequestsTo"},
              {"GetBucketNotificationConfiguration", NULL, "TopicConfigurations QueueConfigurations LambdaFunctionConfigurations"},
              {"ListMultipartUploads", "MaxUploads=1", "Uploads"}},
 .code.tidy = quirks_tidy_bucket},
SETTING("policy", "the policy", "BucketPolicy", "Policy", "DeleteBucketPolicy"),
SETTING("cors", "the CORS rules", "BucketCors", "CORSConfiguration.CORSRules=CORSRules", "DeleteBucketCors"),
SETTING("website", "the website", "BucketWebsite", "WebsiteConfiguration=.", "DeleteBucketWebsite"),
SETTING("public-access", "the block on public access", "PublicAccessBlock", "PublicAccessBlockConfiguration", "DeletePublicAccessBlock"),
SETTING("ownership", "the ownership controls", "BucketOwnershipControls", "OwnershipControls", "DeleteBucketOwnershipControls"),
SETTING("logging", "the logging", "BucketLogging", "BucketLoggingStatus=.", NULL),
SETTING("notifications", "the notifications", "BucketNotificationConfiguration", "NotificationConfiguration=.", NULL, .usual = "Id Name",
        .code.tidy = quirks_tidy_notifications),
SETTING("replication", "the replication", "BucketReplication", "ReplicationConfiguration", "DeleteBucketReplication",
        .usual = "ID Priority DeleteMarkerReplication", .caveat = "objects that were written meanwhile are not replicated again"),
SETTING("lifecycle", "the lifecycle rules", "BucketLifecycleConfiguration",
        "LifecycleConfiguration.Rules=Rules TransitionDefaultMinimumObjectSize", "DeleteBucketLifecycle",
        .usual = "ID TransitionDefaultMinimumObjectSize", .removal_caveat = "objects that a rule has expired stay gone",
        .caveat = "objects that a rule has expired stay gone, and the earlier rules expire objects again"),
SETTING("versioning", "the versioning", "BucketVersioning", "VersioningConfiguration.Status=Status", NULL, .usual = "MFADelete",
        .caveat = "a bucket that never had versioning gets it suspended", .code.tidy = quirks_tidy_versioning),
{"s3", "tags", "the tags of bucket {Bucket}", "Bucket", {{"GetBucketTagging"}}, "Tagging.TagSet=TagSet", "PutBucketTagging", "DeleteBucketTagging",
 {{"PutBucketTagging"}, {"DeleteBucketTagging", GONE},
  {"CreateBucket", "Tagging.TagSet=CreateBucketConfiguration.Tags", .when = "CreateBucketConfiguration.Tags"}}},
{"s3", "encryption", "the encryption of bucket {Bucket}", "Bucket", {{"GetBucketEncryption"}}, "ServerSideEncryptionConfiguration",
 "PutBucketEncryption", "DeleteBucketEncryption", {{"PutBucketEncryption"}, {"DeleteBucketEncryption", THING_READ}},
 .usual = "BlockedEncryptionTypes"},
{"s3", "acl", "the ACL of bucket {Bucket}", "Bucket", {{"GetBucketAcl"}}, "AccessControlPolicy=.", "PutBucketAcl", NULL,
 {{"PutBucketAcl", THING_READ}}},
{"s3", "object", "s3://{Bucket}/{Key}", "Bucket Key", {{"HeadObject"}},
 "ETag VersionId Like Listed IsVersioned Body CacheControl ContentDisposition ContentEncoding ContentLanguage ContentType Expires Metadata "
 "ServerSideEncryption SSEKMSKeyId StorageClass WebsiteRedirectLocation Tagging", NULL, "DeleteObject VersionId=",
 {{"PutObject CompleteMultipartUpload", "ETag=reply.ETag VersionId=reply.VersionId"},
  {"CopyObject", "ETag=reply.CopyObjectResult.ETag VersionId=reply.VersionId"},
  {"DeleteObject", GONE, .when = "!VersionId"}, {"DeleteObject", THING_READ, .when = "VersionId"},
  {"DeleteObjects", GONE, .each = "Delete.Objects"}},
 .compares = "ETag VersionId", .versions = "VersionId", .is_data = "",
 .data = "Body C* Expires Metadata S* Website* Tagging", .caveat = "one that is written again has no ACL of its own, and one that is moved back has its copy's metadata, and may get the bucket's default encryption",
 .code = {.read = objects_read, .settle = objects_settle, .put = objects_put}},
{"s3", "object-tags", "the tags of s3://{Bucket}/{Key}", "Bucket Key VersionId?", {{"GetObjectTagging"}}, "Tagging.TagSet=TagSet",
 "PutObjectTagging", "DeleteObjectTagging", {{"PutObjectTagging"}, {"DeleteObjectTagging", GONE}}, .gone = "!TagSet.Key"},
{"s3", "object-acl", "the ACL of s3://{Bucket}/{Key}", "Bucket Key VersionId?", {{"GetObjectAcl"}, {"HeadObject"}},
 "AccessControlPolicy.Owner=Owner AccessControlPolicy.Grants=Grants ETag", "PutObjectAcl", NULL,
 {{"PutObjectAcl", THING_READ}}},

TAGS("ssm", "tag", "{ResourceId}", "ResourceType ResourceId", "ListTagsForResource", "TagList", "AddTagsToResource" AS_LIST,
     "RemoveTagsFromResource TagKeys=Key", ADDS("AddTagsToResource", "Tags"), REMOVES("RemoveTagsFromResource", "TagKeys"),
     WITH_THE_RESOURCE("DeleteParameter", "ResourceType='Parameter ResourceId=Name", NULL),
     WITH_THE_RESOURCE("DeleteParameters", "ResourceType='Parameter ResourceId=Names", "Names")),
{"ssm", "parameter", "parameter {Name}", "Name", {{"GetParameterHistory"}},
 "Type Value Secret Version LastModifiedDate Description KeyId AllowedPattern Tier DataType Policies", NULL, "DeleteParameter",
 {{"PutParameter", "Value Version=reply.Version", .when = "Value"},
  {"PutParameter", THING_READ, .when = "Secret"}, {"DeleteParameter", GONE}, {"DeleteParameters", GONE, "Name=Names", "Names"}},
 .compares = "Value Version LastModifiedDate", .versions = "Version LastModifiedDate", .data = "Secret", .is_data = "Type=SecureString",
 .caveat = "it gets a new version, and a deleted one has lost its history and labels",
 .code = {quirks_tidy_parameter, quirks_read_parameter, .settle = quirks_settle_parameter, .put = quirks_put_parameter}},

{"secretsmanager", "secret", "secret {SecretId}", "SecretId", {{"DescribeSecret"}}, "Current Description", "RestoreSecret", "DeleteSecret",
 {{"CreateSecret", "Description Current=reply.VersionId", "SecretId=reply.ARN", .is_new = true}, {"RestoreSecret", THING_READ},
  {"DeleteSecret", GONE, .when = "!ForceDeleteWithoutRecovery"}},
 .gone = "DeletedDate", .removal_caveat = "it is deleted with a recovery window, so its name stays taken for 30 days",
 .code.tidy = quirks_tidy_secret},
{"secretsmanager", "erased-secret", "erased secret {SecretId}", "SecretId", {{"DescribeSecret"}},
 "ARN DeletedDate Name Description KmsKeyId Tags SecretString SecretBinary", "CreateSecret", NULL,
 {{"DeleteSecret", GONE, .when = "ForceDeleteWithoutRecovery"}}, .compares = "ARN", .versions = "ARN", .data = "Secret*", .is_data = "",
 .caveat = "it gets a new ARN, and has only its last value", .code.read = quirks_read_whole_secret},
/* Secrets Manager keeps the earlier versions, so no value is read or saved. */
{"secretsmanager", "value", "the value of secret {SecretId}", "SecretId", {{"DescribeSecret"}}, "Current",
 "UpdateSecretVersionStage VersionStage='AWSCURRENT MoveToVersionId=Current RemoveFromVersionId=now.Current", NULL,
 {{"PutSecretValue", "Current=reply.VersionId", .when = "!VersionStages"},
  {"PutSecretValue", "Current=reply.VersionId", .when = "VersionStages=*AWSCURRENT*"},
  {"UpdateSecret", "Current=reply.VersionId", .when = "SecretString"}, {"UpdateSecret", "Current=reply.VersionId", .when = "SecretBinary"},
  {"UpdateSecretVersionStage", "Current=MoveToVersionId", .when = "VersionStage=AWSCURRENT"}},
 .gone = "!Current", .caveat = "the value that is undone stays, as the version AWSPREVIOUS",
 .code.tidy = quirks_tidy_secret},
{"secretsmanager", "settings", "the settings of secret {SecretId}", "SecretId", {{"DescribeSecret"}}, "Description KmsKeyId", "UpdateSecret", NULL,
 {{"UpdateSecret", .when = "Description"}, {"UpdateSecret", .when = "!Description KmsKeyId"}}, .by_member = "Secret* ClientRequestToken"},
{"secretsmanager", "policy", "the policy of secret {SecretId}", "SecretId", {{"GetResourcePolicy"}}, "ResourcePolicy", "PutResourcePolicy",
 "DeleteResourcePolicy", {{"PutResourcePolicy"}, {"DeleteResourcePolicy", GONE}}, .gone = "!ResourcePolicy"},
TAGS("secretsmanager", "tag", "secret {SecretId}", "SecretId", "DescribeSecret", "Tags", "TagResource" AS_LIST, "UntagResource TagKeys=Key",
     ADDS("TagResource", "Tags"), REMOVES("UntagResource", "TagKeys")),

#define PRINCIPAL(Kind, kind)                                                                      \
    {"iam", kind "-policy", "policy {PolicyName} of " kind " {" Kind "Name}", Kind "Name PolicyName", {{"Get" Kind "Policy"}}, \
     "PolicyDocument", "Put" Kind "Policy", "Delete" Kind "Policy", {{"Put" Kind "Policy"}, {"Delete" Kind "Policy", GONE}}, \
     .code.tidy = quirks_tidy_documents},                                                          \
    {"iam", kind "-attachment", "the attachment of {PolicyArn} to " kind " {" Kind "Name}", Kind "Name PolicyArn", \
     {{"ListAttached" Kind "Policies", NULL, "AttachedPolicies"}}, "", "Attach" Kind "Policy", "Detach" Kind "Policy", \
     {{"Attach" Kind "Policy"}, {"Detach" Kind "Policy", GONE}}, .match = "PolicyArn"}
#define BOUNDARY " PermissionsBoundary=PermissionsBoundary.PermissionsBoundaryArn"
#define ANOTHER_PRINCIPAL "one that is made again is another principal, which other policies no longer trust"
PRINCIPAL("Role", "role"),
PRINCIPAL("User", "user"),
PRINCIPAL("Group", "group"),
{"iam", "role", "role {RoleName}", "RoleName", {{"GetRole", NULL, "Role"}},
 "Path AssumeRolePolicyDocument Description MaxSessionDuration Tags" BOUNDARY, "CreateRole", "DeleteRole",
 {{"CreateRole", .is_new = true}, {"DeleteRole", GONE}}, .usual = "Path=/ MaxSessionDuration=3600",
 .caveat = ANOTHER_PRINCIPAL, .code.tidy = quirks_tidy_documents},
{"iam", "user", "user {UserName}", "UserName", {{"GetUser", NULL, "User"}}, "Path Tags" BOUNDARY, "CreateUser", "DeleteUser",
 {{"CreateUser", .is_new = true}, {"DeleteUser", GONE}}, .usual = "Path=/", .caveat = ANOTHER_PRINCIPAL},
{"iam", "group", "group {GroupName}", "GroupName", {{"GetGroup", "MaxItems=1", "Group"}}, "Path", "CreateGroup", "DeleteGroup",
 {{"CreateGroup", .is_new = true}, {"DeleteGroup", GONE}}, .usual = "Path=/"},
{"iam", "trust", "the trust policy of role {RoleName}", "RoleName", {{"GetRole", NULL, "Role"}}, "PolicyDocument=AssumeRolePolicyDocument",
 "UpdateAssumeRolePolicy", NULL, {{"UpdateAssumeRolePolicy"}}, .code.tidy = quirks_tidy_documents},
{"iam", "membership", "the membership of {UserName} in group {GroupName}", "UserName GroupName", {{"ListGroupsForUser", NULL, "Groups"}}, "",
 "AddUserToGroup", "RemoveUserFromGroup", {{"AddUserToGroup"}, {"RemoveUserFromGroup", GONE}}, .match = "GroupName"},
{"iam", "policy", "policy {PolicyArn}", "PolicyArn", {{"GetPolicy", NULL, "Policy"}, {"GetPolicyVersion", "VersionId=DefaultVersionId", "PolicyVersion"}},
 "PolicyName Path Description Tags PolicyDocument=Document", "CreatePolicy", "DeletePolicy",
 {{"CreatePolicy", NULL, "PolicyArn=reply.Policy.Arn", .is_new = true}, {"DeletePolicy", GONE}}, .usual = "Path=/",
 .code.tidy = quirks_tidy_documents},
{"iam", "policy-version", "version {VersionId} of policy {PolicyArn}", "PolicyArn VersionId", {{"GetPolicyVersion", NULL, "PolicyVersion"}},
 "PolicyDocument=Document", NULL, "DeletePolicyVersion",
 {{"CreatePolicyVersion", NULL, "VersionId=reply.PolicyVersion.VersionId", .is_new = true}}, .code.tidy = quirks_tidy_documents},
{"iam", "default-version", "the default version of policy {PolicyArn}", "PolicyArn", {{"GetPolicy", NULL, "Policy"}}, "VersionId=DefaultVersionId",
 "SetDefaultPolicyVersion", NULL,
 {{"SetDefaultPolicyVersion"}, {"CreatePolicyVersion", "VersionId=reply.PolicyVersion.VersionId", .when = "SetAsDefault"}}},
TAGS("iam", "role-tag", "role {RoleName}", "RoleName", "ListRoleTags", "Tags", "TagRole" AS_LIST, "UntagRole TagKeys=Key",
     ADDS("TagRole", "Tags"), REMOVES("UntagRole", "TagKeys")),
TAGS("iam", "user-tag", "user {UserName}", "UserName", "ListUserTags", "Tags", "TagUser" AS_LIST, "UntagUser TagKeys=Key",
     ADDS("TagUser", "Tags"), REMOVES("UntagUser", "TagKeys")),

#define OF_A_RULE "GroupId IsEgress IpProtocol FromPort ToPort CidrIpv4 CidrIpv6 PrefixListId PeerGroupId"
#define RULE(name, Way, way)                                                                       \
    {"ec2", name, "the rule for {IpProtocol} " way " {Peer} in security group {GroupId}",          \
     "GroupId IsEgress IpProtocol FromPort? ToPort? CidrIpv4? CidrIpv6? PrefixListId? PeerGroupId?", \
     {{"DescribeSecurityGroupRules", "Filters.Name='group-id Filters.Values=GroupId", "SecurityGroupRules"}}, \
     "SecurityGroupRuleId Description Tags PeerAccount=ReferencedGroupInfo.UserId", NULL,          \
     "RevokeSecurityGroup" Way " SecurityGroupRuleIds=SecurityGroupRuleId IpProtocol= FromPort= ToPort=", \
     {{"AuthorizeSecurityGroup" Way, "@SecurityGroupRules", .each = "reply.SecurityGroupRules", .is_new = true}, \
      {"RevokeSecurityGroup" Way, GONE}},                                                          \
     .match = OF_A_RULE, .usual = "SecurityGroupRuleId PeerAccount", .caveat = "a rule that is added again has a new id", \
     .code = {firewall_tidy, .list = firewall_list, .put = firewall_put}}
RULE("ingress-rule", "Ingress", "from"),
RULE("egress-rule", "Egress", "to"),
{"ec2", "security-group", "security group {GroupId}", "GroupId", {{"DescribeSecurityGroups", "GroupIds=GroupId", "SecurityGroups"}},
 "GroupName Description VpcId Tags IpPermissions IpPermissionsEgress", NULL, "DeleteSecurityGroup GroupName=",
 {{"CreateSecurityGroup", "GroupName Description Tags=TagSpecifications.Tags", "GroupId=reply.GroupId", .is_new = true}},
 .usual = "VpcId IpProtocol=-1 CidrIp=0.0.0.0/0 CidrIpv6=::/0", .holdings = {{"DescribeSecurityGroups", "GroupIds=GroupId", "SecurityGroups.IpPermissions"}}},
{"ec2", "route", "a route in {RouteTableId}", "RouteTableId DestinationCidrBlock? DestinationIpv6CidrBlock? DestinationPrefixListId?",
 {{"DescribeRouteTables", "RouteTableIds=RouteTableId", "RouteTables.Routes"}},
 "GatewayId NatGatewayId NetworkInterfaceId TransitGatewayId VpcPeeringConnectionId EgressOnlyInternetGatewayId LocalGatewayId CarrierGatewayId CoreNetworkArn "
 "LocalTarget VpcEndpointId",
 "ReplaceRoute", "DeleteRoute",
 {{"CreateRoute ReplaceRoute", .when = "!InstanceId"}, {"CreateRoute ReplaceRoute", THING_READ, .when = "InstanceId"},
  {"DeleteRoute", GONE}},
 .create = "CreateRoute", .match = "DestinationCidrBlock DestinationIpv6CidrBlock DestinationPrefixListId", .code.tidy = quirks_tidy_route},
#define A_STOP "a stop empties its instance stores, and gives up a public address that is not elastic"
{"ec2", "running", "whether instance {InstanceId} runs", "InstanceId", {{"DescribeInstances", "InstanceIds=all.InstanceId", "Reservations.Instances"}}, "",
 "StartInstances InstanceIds=InstanceId", "StopInstances InstanceIds=InstanceId",
 {{"StartInstances", NULL, "InstanceId=InstanceIds", "InstanceIds"}, {"StopInstances", GONE, "InstanceId=InstanceIds", "InstanceIds"}},
 .match = "InstanceId", .gone = "State.Name=[st]*", .caveat = A_STOP, .removal_caveat = A_STOP},
{"ec2", "tag", "tag {Key} of {ResourceId}", "ResourceId Key", {{"DescribeTags", "Filters.Name='resource-id Filters.Values=all.ResourceId", "Tags"}}, "Value",
 "CreateTags Resources=ResourceId" AS_LIST, "DeleteTags Resources=ResourceId Tags.Key=Key",
 {{"CreateTags", NULL, "ResourceId=Resources", "Resources Tags"}, {"DeleteTags", GONE, "ResourceId=Resources", "Resources Tags"},
  {"DeleteTags", GONE, "ResourceId=Resources", "Resources", "!Tags", .takes_all = true}}, .match = "ResourceId Key", .code.settle = quirks_settle_tag},

#define RESOLVERS "resolvers keep the other answer until its TTL is over"
{"route53", "record", "the {Type} record {Name}", "HostedZoneId Name Type SetIdentifier?",
 {{"ListResourceRecordSets", "StartRecordName=Name StartRecordType=Type StartRecordIdentifier=SetIdentifier MaxItems='10", "ResourceRecordSets"}}, ".",
 "ChangeResourceRecordSets ChangeBatch.Changes.Action='UPSERT ChangeBatch.Changes.ResourceRecordSet=.",
 "ChangeResourceRecordSets ChangeBatch.Changes.Action='DELETE ChangeBatch.Changes.ResourceRecordSet=.",
#define OF_A_RECORD "Name=ResourceRecordSet.Name Type=ResourceRecordSet.Type SetIdentifier=ResourceRecordSet.SetIdentifier", "ChangeBatch.Changes"
 /* What a batch deletes is put back last, since it may not stand beside what took its place. */
 {{"ChangeResourceRecordSets", GONE, OF_A_RECORD, "Action=DELETE"}, {"ChangeResourceRecordSets", "@ResourceRecordSet", OF_A_RECORD, "!Action=DELETE"}},
 .match = "Name Type SetIdentifier", .caveat = RESOLVERS, .removal_caveat = RESOLVERS, .code.tidy = quirks_tidy_record},

{"lambda", "configuration", "the configuration of function {FunctionName}", "FunctionName", {{"GetFunctionConfiguration"}}, "* -RevisionId",
 "UpdateFunctionConfiguration", NULL, {{"UpdateFunctionConfiguration", "@reply"}}, .by_member = "RevisionId", .code.tidy = quirks_tidy_function},
{"lambda", "alias", "alias {Name} of function {FunctionName}", "FunctionName Name", {{"GetAlias"}}, "FunctionVersion Description RoutingConfig",
 "UpdateAlias", "DeleteAlias", {{"CreateAlias", "@reply", .is_new = true}, {"UpdateAlias", "@reply"}, {"DeleteAlias", GONE}},
 .create = "CreateAlias", .by_member = "RevisionId", .caveat = "an alias that is made again has lost its permissions"},
{"lambda", "concurrency", "the reserved concurrency of function {FunctionName}", "FunctionName", {{"GetFunctionConcurrency"}}, "ReservedConcurrentExecutions",
 "PutFunctionConcurrency", "DeleteFunctionConcurrency", {{"PutFunctionConcurrency"}, {"DeleteFunctionConcurrency", GONE}},
 .gone = "!ReservedConcurrentExecutions"},
{"lambda", "function", "function {FunctionName}", "FunctionName", {{"GetFunctionConfiguration"}},
 "CodeSha256 Runtime Role Handler Description Timeout MemorySize Environment Layers Subnets=VpcConfig.SubnetIds Groups=VpcConfig.SecurityGroupIds "
 "DeadLetterConfig KMSKeyArn TracingConfig EphemeralStorage FileSystemConfigs ImageConfig", NULL, "DeleteFunction",
 {{"CreateFunction", "@reply", .when = "!Publish", .is_new = true}},
 .holdings = {{"ListAliases", NULL, "Aliases"}, {"GetPolicy", NULL, "Policy"}, {"ListVersionsByFunction", NULL, "Versions.1"},
              {"GetFunctionUrlConfig", NULL, "FunctionUrl"}, {"ListEventSourceMappings", NULL, "EventSourceMappings"}},
 .code.tidy = quirks_tidy_function},
TAGS("lambda", "tag", "{Resource}", "Resource", "ListTags", "Tags.*", "TagResource" AS_MAP, "UntagResource TagKeys=Key",
     ADDS("TagResource", "Tags"), REMOVES("UntagResource", "TagKeys")),

{"ecs", "service", "the size and task definition of service {service}", "cluster? service", {{"DescribeServices", "services=service", "services"}},
 "desiredCount taskDefinition", "UpdateService", NULL, {{"UpdateService", "@reply.service"}}, .gone = "status=INACTIVE",
 .by_member = "forceNewDeployment", .caveat = "tasks that were stopped are replaced by new ones"},
{"ecs", "task-definition", "task definition {taskDefinition}", "taskDefinition", {{"DescribeTaskDefinition", NULL, "taskDefinition"}}, "", NULL,
 "DeregisterTaskDefinition", {{"RegisterTaskDefinition", NULL, "taskDefinition=reply.taskDefinition.taskDefinitionArn", .is_new = true}},
 .gone = "!status=ACTIVE", .removal_caveat = "the revision stays, as an inactive one"},
{"ecs", "tag", "tag {key} of {resourceArn}", "resourceArn key", {{"ListTagsForResource", NULL, "tags"}}, "value",
 "TagResource tags.key=key tags.value=value", "UntagResource tagKeys=key",
 {ADDS("TagResource", "tags"), {"UntagResource", GONE, "key=tagKeys", "tagKeys"}}, .match = "key"},
{"autoscaling", "size", "the size of group {AutoScalingGroupName}", "AutoScalingGroupName",
 {{"DescribeAutoScalingGroups", "AutoScalingGroupNames=AutoScalingGroupName", "AutoScalingGroups"}},
 "MinSize MaxSize DesiredCapacity DefaultCooldown HealthCheckType HealthCheckGracePeriod", "UpdateAutoScalingGroup", NULL,
 {{"UpdateAutoScalingGroup SetDesiredCapacity"}}, .by_member = "HonorCooldown",
 .caveat = "instances that were terminated are replaced by new ones", .code.settle = quirks_settle_group_size},
{"application-autoscaling", "target", "the bounds of {ResourceId}", "ServiceNamespace ResourceId ScalableDimension",
 {{"DescribeScalableTargets", "ResourceIds=ResourceId", "ScalableTargets"}}, "MinCapacity MaxCapacity", "RegisterScalableTarget", "DeregisterScalableTarget",
 {{"RegisterScalableTarget"}, {"DeregisterScalableTarget", GONE, .only_in_undo = true}}, .by_member = "",
 .caveat = "a capacity that the other bounds have moved stays where it is",
 .holdings = {{"DescribeScalingPolicies", NULL, "ScalingPolicies"}, {"DescribeScheduledActions", NULL, "ScheduledActions"}}},

{"dynamodb", "item", "item {Key} in table {TableName}", "TableName Key", {{"GetItem", "ConsistentRead=true"}}, "Digest Item", "PutItem", "DeleteItem",
 {{"PutItem BatchWriteItem TransactWriteItems", .when = "Item"}, {"DeleteItem", GONE},
  {"BatchWriteItem TransactWriteItems", GONE, .when = "IsDelete"}, {"UpdateItem TransactWriteItems", THING_READ, .when = "!Item !IsDelete"}},
 .gone = "!Item", .compares = "Digest", .data = "Item", .is_data = "", .code = {items_tidy, .list = items_list}},
{"dynamodb", "table", "table {TableName}", "TableName", {{"DescribeTable", NULL, "Table"}}, "KeySchema AttributeDefinitions DeletionProtectionEnabled",
 NULL, "DeleteTable", {{"CreateTable", .is_new = true}}, .gone = "TableStatus=DELETING",
 .holdings = {{"Scan", "Limit=1 ConsistentRead=true Select='COUNT", "Count LastEvaluatedKey"}}},
TAGS("dynamodb", "tag", "{ResourceArn}", "ResourceArn", "ListTagsOfResource", "Tags", "TagResource" AS_LIST, "UntagResource TagKeys=Key",
     ADDS("TagResource", "Tags"), REMOVES("UntagResource", "TagKeys")),

{"sqs", "queue", "queue {QueueName}", "QueueName", {{"GetQueueUrl"}, {"GetQueueAttributes", "AttributeNames='All"}}, "QueueUrl Attributes",
 "CreateQueue", "DeleteQueue", {{"CreateQueue", "Attributes"}, {"DeleteQueue", GONE, .only_in_undo = true}},
 .usual = "DelaySeconds=0 MaximumMessageSize=262144 MaximumMessageSize=1048576 MessageRetentionPeriod=345600 ReceiveMessageWaitTimeSeconds=0 "
          "VisibilityTimeout=30 SqsManagedSseEnabled *=false DeduplicationScope=queue FifoThroughputLimit=perQueue KmsDataKeyReusePeriodSeconds=300 QueueUrl",
 .holdings = {{"GetQueueAttributes", "AttributeNames='All",
               "Attributes.ApproximateNumberOfMessages Attributes.ApproximateNumberOfMessagesNotVisible Attributes.ApproximateNumberOfMessagesDelayed"}},
 .code.tidy = quirks_tidy_queue},
#define ATTRIBUTE(name, which, ...)                                                                \
    {"sqs", name, "{Key} of queue {QueueUrl}", "QueueUrl Key", {{"GetQueueAttributes", "AttributeNames='All", "Attributes.*"}}, "Value", \
     "SetQueueAttributes Attributes.{Key}=Value", "SetQueueAttributes Attributes.{Key}='",          \
     {{"SetQueueAttributes", .each = "Attributes", .when = which " Value=?*"}, {"SetQueueAttributes", GONE, .each = "Attributes", .when = which " !Value=?*"}}, \
     .match = "Key", .gone = "!Value=?*", __VA_ARGS__}
ATTRIBUTE("attribute", "!Key=MessageRetentionPeriod !Key=KmsMasterKeyId !Key=SqsManagedSseEnabled"),
ATTRIBUTE("retention", "Key=MessageRetentionPeriod", .caveat = "for the retention, putting back a shorter one expires the messages that are older"),
TAGS("sqs", "tag", "queue {QueueUrl}", "QueueUrl", "ListQueueTags", "Tags.*", "TagQueue" AS_MAP, "UntagQueue TagKeys=Key",
     ADDS("TagQueue", "Tags"), REMOVES("UntagQueue", "TagKeys")),
{"sns", "topic", "topic {TopicArn}", "TopicArn", {{"GetTopicAttributes"}},
 "Name Attributes.DisplayName=Attributes.DisplayName Attributes.KmsMasterKeyId=Attributes.KmsMasterKeyId Attributes.FifoTopic=Attributes.FifoTopic "
 "Attributes.Policy=OwnPolicy Attributes.DeliveryPolicy=Attributes.DeliveryPolicy",
 "CreateTopic", "DeleteTopic",
 {{"CreateTopic", "@", "TopicArn='arn:{partition}:sns:{region}:{account}:{Name}"}, {"DeleteTopic", GONE, .only_in_undo = true}},
 .holdings = {{"ListSubscriptionsByTopic", NULL, "Subscriptions"}}, .code.tidy = quirks_tidy_topic},
{"sns", "attribute", "{Key} of topic {TopicArn}", "TopicArn Key", {{"GetTopicAttributes", NULL, "Attributes.*"}}, "Value",
 "SetTopicAttributes AttributeName=Key AttributeValue=Value", "SetTopicAttributes AttributeName=Key AttributeValue='",
 {{"SetTopicAttributes", "@", "Key=AttributeName Value=AttributeValue"}}, .match = "Key", .gone = "!Value=?*"},
TAGS("sns", "tag", "{ResourceArn}", "ResourceArn", "ListTagsForResource", "Tags", "TagResource" AS_LIST, "UntagResource TagKeys=Key",
     ADDS("TagResource", "Tags"), REMOVES("UntagResource", "TagKeys")),

TAGS("cloudwatch", "tag", "{ResourceARN}", "ResourceARN", "ListTagsForResource", "Tags", "TagResource" AS_LIST, "UntagResource TagKeys=Key",
     ADDS("TagResource", "Tags"), REMOVES("UntagResource", "TagKeys"),
     WITH_THE_RESOURCE("DeleteAlarms", "ResourceARN='arn:{partition}:cloudwatch:{region}:{account}:alarm:{AlarmNames}", "AlarmNames")),
#define ALARM(name, Kind)                                                                          \
    {"cloudwatch", name, "alarm {AlarmName}", "AlarmName",                                         \
     {{"DescribeAlarms", "AlarmNames=all.AlarmName AlarmTypes=[\"MetricAlarm\",\"CompositeAlarm\"]", Kind "Alarms"}}, "* -Tags", \
     "Put" Kind "Alarm", "DeleteAlarms AlarmNames=AlarmName",                                      \
     {{"Put" Kind "Alarm", "@", "ActionsEnabled=true", .when = "!ActionsEnabled=false"}, {"DeleteAlarms", GONE, "AlarmName=AlarmNames", "AlarmNames"}, \
      {"Put" Kind "Alarm", "@", .when = "ActionsEnabled=false"},                                   \
      {"EnableAlarmActions", "+ActionsEnabled=true", "AlarmName=AlarmNames", "AlarmNames"},        \
      {"DisableAlarmActions", "+ActionsEnabled=false", "AlarmName=AlarmNames", "AlarmNames"}},     \
     .match = "AlarmName", .usual = "TreatMissingData=missing ReturnData=true", .code.tidy = quirks_tidy_alarm}
ALARM("metric-alarm", "Metric"),
ALARM("composite-alarm", "Composite"),
{"cloudwatch", "log-alarm", "alarm {AlarmName}", "AlarmName", {{"DescribeAlarms", "AlarmNames=all.AlarmName AlarmTypes='LogAlarm", "LogAlarms"}}, "", NULL, NULL,
 {{"DeleteAlarms EnableAlarmActions DisableAlarmActions", GONE, "AlarmName=AlarmNames", "AlarmNames"}}, .match = "AlarmName"},
#define LOG_GROUP {{"DescribeLogGroups", "logGroupNamePrefix=logGroupName limit=1", "logGroups"}}
{"logs", "group", "log group {logGroupName}", "logGroupName", LOG_GROUP, "kmsKeyId logGroupClass retentionInDays", "CreateLogGroup", "DeleteLogGroup",
 {{"CreateLogGroup", .is_new = true}, {"DeleteLogGroup", GONE, .only_in_undo = true}}, .match = "logGroupName", .usual = "logGroupClass=STANDARD",
 .holdings = {{"DescribeLogStreams", "limit=1", "logStreams"}, {"DescribeSubscriptionFilters", NULL, "subscriptionFilters"},
              {"DescribeMetricFilters", NULL, "metricFilters"}}},
{"logs", "retention", "the retention of log group {logGroupName}", "logGroupName", LOG_GROUP, "retentionInDays", "PutRetentionPolicy",
 "DeleteRetentionPolicy", {{"PutRetentionPolicy"}, {"DeleteRetentionPolicy", GONE}}, .match = "logGroupName", .gone = "!retentionInDays",
 .caveat = "logs that have expired stay gone, and the earlier retention expires logs again", .removal_caveat = "logs that have expired stay gone"},
TAGS("logs", "tag", "{resourceArn}", "resourceArn", "ListTagsForResource", "tags.*", "TagResource tags.{Key}=Value", "UntagResource tagKeys=Key",
     ADDS("TagResource", "tags"), REMOVES("UntagResource", "tagKeys")),
{"events", "tag", "tag {Key} of {ResourceARN}", "ResourceARN Key", {{"ListTagsForResource", NULL, "Tags"}}, "Value", "TagResource" AS_LIST,
 "UntagResource TagKeys=Key", {ADDS("TagResource", "Tags"), REMOVES("UntagResource", "TagKeys"), WITH_THE_RESOURCE("DeleteRule", NULL, NULL)},
 .match = "Key", .code.tidy = quirks_tidy_rule},
{"events", "rule", "rule {Name}", "Name EventBusName?", {{"DescribeRule"}}, "* -Tags", "PutRule", "DeleteRule",
 {{"PutRule"}, {"DeleteRule", GONE}, {"EnableRule", "+State='ENABLED"}, {"DisableRule", "+State='DISABLED"}}, .usual = "State=ENABLED",
 .code.tidy = quirks_tidy_rule},
{"events", "target", "target {Id} of rule {Rule}", "Rule EventBusName? Id", {{"ListTargetsByRule", NULL, "Targets"}}, ".", "PutTargets Targets=.",
 "RemoveTargets Ids=Id", {{"PutTargets", "@Targets", .each = "Targets"}, {"RemoveTargets", GONE, "Id=Ids", "Ids"}}, .match = "Id"},
TAGS("rds", "tag", "{ResourceName}", "ResourceName", "ListTagsForResource", "TagList", "AddTagsToResource" AS_LIST, "RemoveTagsFromResource TagKeys=Key",
     ADDS("AddTagsToResource", "Tags"), REMOVES("RemoveTagsFromResource", "TagKeys")),
