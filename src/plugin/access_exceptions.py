"""Where an operation's name gives the wrong class. Each table goes by botocore's service names."""

# They sound like reads, but start something, take something away, or store a result. So does
# whatever IAM counts as a write.
WRITES = {
    "appfabric": "BatchGetUserAccessTasks",
    "bcm-pricing-calculator": "ListTagsForResource",
    "billing": "GetResourcePolicy",
    "cognito-identity": "GetId",
    "cognito-idp": "GetUserAttributeVerificationCode",
    "ec2": "GetFlowLogsIntegrationTemplate",
    "finspace-data": "GetWorkingLocation",
    "glue": "DescribeConnectionType DescribeEntity ListConnectionTypes ListEntities",
    "iot-data": "GetConnection ListSubscriptions",
    "license-manager": "CheckInLicense",
    "quicksight": (
        "DescribeKnowledgeBasePermissions DescribeSpacePermissions DescribeTopicPermissions"
    ),
    "route53globalresolver": "ListTagsForResource",
    "socialmessaging": "GetWhatsAppMessageMedia",
    "ssm-sap": "GetResourcePermission",
    "stepfunctions": "GetActivityTask",
    "timestream-query": "Query",
}

# They return a key, a password, a token, or a URL that lets its holder in.
SECRETS = {
    "acm": "ExportCertificate",
    "amplify": "GetApp GetBranch ListApps ListBranches",
    "amplifybackend": "GetBackendAuth",
    "apigateway": "GetUsagePlanKey GetUsagePlanKeys",
    "appsync": "ListApiKeys",
    "athena": "GetSessionEndpoint",
    "bedrock-agentcore": (
        "GetResourceApiKey GetWorkloadAccessTokenForJWT GetWorkloadAccessTokenForUserId"
    ),
    "chime": "GetBot ListBots",
    "chime-sdk-meetings": "GetAttendee ListAttendees",
    "cloudhsmv2": "DescribeClusters",
    "codepipeline": "GetJobDetails GetThirdPartyJobDetails ListWebhooks",
    "cognito-identity": "GetCredentialsForIdentity GetOpenIdTokenForDeveloperIdentity",
    "cognito-idp": (
        "DescribeUserImportJob DescribeUserPoolClient ListUserImportJobs ListUserPoolClientSecrets"
    ),
    "connecthealth": "GetPatientInsightsJob",
    "connectparticipant": "GetAuthenticationUrl",
    "dataexchange": "GetAsset GetJob ListJobs ListRevisionAssets",
    "datazone": "GetConnection ListConnections",
    "directconnect": "DescribeRouterConfiguration DescribeVirtualInterfaces",
    "ds": "DescribeDirectories",
    "ec2": (
        "DescribeVpnConnections ExportVerifiedAccessInstanceClientConfiguration GetPasswordData "
        "GetVpnConnectionDeviceSampleConfiguration"
    ),
    "eks": "DescribeEksAnywhereSubscription ListEksAnywhereSubscriptions",
    "eks-auth": "AssumeRoleForPodIdentity",
    "emr": "GetSessionEndpoint",
    "emr-serverless": "GetDashboardForJobRun GetSessionEndpoint",
    "evs": "GetDepotUrl",
    "finspace": "GetKxConnectionString",
    "gamelift": "GetComputeAccess GetInstanceAccess RequestUploadCredentials",
    "gameliftstreams": "GetStreamUrl",
    "glue": "GetConnection GetConnections GetDashboardUrl GetSessionEndpoint",
    "groundstation": "GetAgentTaskResponseUrl",
    "invoicing": "GetProcurementPortalPreference",
    "ivs": "BatchGetChannel BatchGetStreamKey GetChannel GetStreamKey GetStreamSession",
    "ivs-realtime": "GetIngestConfiguration",
    "kinesis-video-signaling": "GetIceServerConfig",
    "kms": "Decrypt DeriveSharedSecret GenerateDataKey GenerateDataKeyPair",
    "lexv2-models": "DescribeBotRecommendation",
    "lightsail": "DownloadDefaultKeyPair GetBucketAccessKeys",
    "location": "DescribeKey",
    "m2": "GetSignedBluinsightsUrl",
    "mailmanager": "GetAddressListImportJob ListAddressListImportJobs",
    "marketplace-reporting": "GetBuyerDashboard",
    "mediapackage": "DescribeChannel ListChannels",
    "payment-cryptography-data": "DecryptData",
    "pinpoint": "GetBaiduChannel GetGcmChannel",
    "redshift": "GetClusterCredentialsWithIAM",
    "s3control": "GetDataAccess",
    "storagegateway": "DescribeChapCredentials",
    "support": "GetAttachmentUploadLinks",
    "wafv2": "ListAPIKeys",
    "wickr": "GetOidcInfo GetOpentdfConfig",
}

# They only read, whatever they are called. The keys from STS and S3 Express count as no secret
# because a sealed command gets stand-ins for them.
READS = {
    "accessanalyzer": "ValidatePolicy",
    "amplifyuibuilder": "ExportComponents ExportForms ExportThemes",
    "appsync": "EvaluateCode EvaluateMappingTemplate",
    "backup": "ExportBackupPlanTemplate",
    "bedrock-agent": "ValidateFlowDefinition",
    "bedrock-agent-runtime": "Retrieve",
    "clouddirectory": "BatchRead",
    "cloudformation": "ValidateTemplate",
    "codecommit": "EvaluatePullRequestApprovalRules",
    "comprehend": (
        "BatchDetectDominantLanguage BatchDetectEntities BatchDetectKeyPhrases "
        "BatchDetectSentiment BatchDetectSyntax ContainsPiiEntities DetectDominantLanguage "
        "DetectEntities DetectKeyPhrases DetectPiiEntities DetectSentiment DetectSyntax"
    ),
    "dynamodb": "TransactGetItems",
    "ec2": "ExportClientVpnClientCertificateRevocationList",
    "elasticbeanstalk": "ValidateConfigurationSettings",
    "events": "TestEventPattern",
    "gamelift": "ResolveAlias",
    "geo-places": "Autocomplete Geocode ReverseGeocode",
    "iam": "GenerateCredentialReport GenerateServiceLastAccessedDetails",
    "identitystore": "IsMemberInGroups",
    "iot": "TestAuthorization",
    "kendra": "Retrieve",
    "lightsail": "IsVpcPeered",
    "logs": "StartLiveTail StartQuery StopQuery TestMetricFilter TestTransformer",
    "osis": "ValidatePipeline",
    "rds": "DownloadDBLogFilePortion",
    "rekognition": "CompareFaces DetectFaces DetectLabels DetectText",
    "route53": "TestDNSAnswer",
    "s3": "CreateSession",
    "schemas": "ExportSchema",
    "secretsmanager": "GetRandomPassword",
    "servicediscovery": "DiscoverInstances DiscoverInstancesRevision",
    "stepfunctions": "ValidateStateMachineDefinition",
    "sts": (
        "AssumeRole AssumeRoleWithSAML AssumeRoleWithWebIdentity DecodeAuthorizationMessage "
        "GetSessionToken"
    ),
    "translate": "TranslateText",
    "verifiedpermissions": "IsAuthorized",
    "waf": "GetChangeToken",
    "waf-regional": "GetChangeToken",
    "wellarchitected": "ExportLens",
}

# Reads that return a secret if this flag is set.
SECRET_IF = {
    ("apigateway", "GetApiKey"): "includeValue",
    ("apigateway", "GetApiKeys"): "includeValues",
    ("ssm", "GetParameter"): "WithDecryption",
    ("ssm", "GetParameterHistory"): "WithDecryption",
    ("ssm", "GetParameters"): "WithDecryption",
    ("ssm", "GetParametersByPath"): "WithDecryption",
}
