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

# They return a key, a password, a token, or a presigned URL, or their model says that they may.
SECRETS = {
    "acm": "ExportCertificate",
    "amplify": "GetApp GetArtifactUrl GetBranch ListApps ListBranches",
    "amplifybackend": "GetBackendAuth",
    "apigateway": "GetUsagePlanKey GetUsagePlanKeys",
    "appsync": "ListApiKeys",
    "artifact": "GetReport GetTermForReport",
    "athena": "GetSessionEndpoint",
    "bedrock-agent-runtime": "GetDocumentContent",
    "bedrock-agentcore": (
        "GetResourceApiKey GetWorkloadAccessTokenForJWT GetWorkloadAccessTokenForUserId"
    ),
    "bedrock-agentcore-control": "GetDataset",
    "chime": "GetBot ListBots",
    "chime-sdk-meetings": "GetAttendee ListAttendees",
    "cloudhsmv2": "DescribeClusters",
    "codebuild": "BatchGetProjects",
    "codepipeline": "GetJobDetails GetThirdPartyJobDetails ListWebhooks",
    "cognito-identity": "GetCredentialsForIdentity GetOpenIdTokenForDeveloperIdentity",
    "cognito-idp": (
        "DescribeIdentityProvider DescribeUserImportJob DescribeUserPoolClient "
        "GetIdentityProviderByIdentifier ListUserImportJobs ListUserPoolClientSecrets"
    ),
    "connect": "GetAttachedFile GetPromptFile",
    "connecthealth": "GetPatientInsightsJob",
    "connectparticipant": "GetAttachment GetAuthenticationUrl",
    "customer-profiles": "GetUploadJobPath",
    "dataexchange": "GetAsset GetJob ListJobs ListRevisionAssets",
    "datazone": "GetConnection ListConnections",
    "devicefarm": "GetUpload ListArtifacts ListSamples ListUploads",
    "directconnect": "DescribeRouterConfiguration DescribeVirtualInterfaces",
    "ds": "DescribeDirectories",
    "ec2": (
        "DescribeVpnConnections ExportVerifiedAccessInstanceClientConfiguration GetPasswordData "
        "GetVpnConnectionDeviceSampleConfiguration"
    ),
    "ecr": "GetDownloadUrlForLayer",
    "eks": "DescribeEksAnywhereSubscription ListEksAnywhereSubscriptions",
    "eks-auth": "AssumeRoleForPodIdentity",
    "emr": "GetSessionEndpoint",
    "emr-serverless": "GetDashboardForJobRun GetSessionEndpoint",
    "evs": "GetDepotUrl",
    "finspace": "GetKxConnectionString",
    "gamelift": (
        "DescribeFleetEvents GetComputeAccess GetGameSessionLogUrl GetInstanceAccess "
        "RequestUploadCredentials"
    ),
    "gameliftstreams": "GetStreamUrl",
    "glue": (
        "BatchGetJobs GetConnection GetConnections GetDashboardUrl GetJob GetJobs "
        "GetSessionEndpoint"
    ),
    "greengrassv2": "GetComponentVersionArtifact",
    "groundstation": "GetAgentTaskResponseUrl",
    "invoicing": "GetInvoicePDF GetProcurementPortalPreference",
    "iotwireless": "GetWirelessDevice",
    "ivs": "BatchGetChannel BatchGetStreamKey GetChannel GetStreamKey GetStreamSession",
    "ivs-realtime": "GetIngestConfiguration",
    "kinesis-video-signaling": "GetIceServerConfig",
    "kms": "Decrypt DeriveSharedSecret GenerateDataKey GenerateDataKeyPair",
    "lambda": "GetFunction GetLayerVersion GetLayerVersionByArn",
    "lex-models": "GetExport",
    "lexv2-models": (
        "DescribeBotRecommendation DescribeExport DescribeTestSetDiscrepancyReport "
        "GetTestExecutionArtifactsUrl"
    ),
    "lightsail": (
        "DownloadDefaultKeyPair GetBucketAccessKeys GetRelationalDatabase GetRelationalDatabases"
    ),
    "location": "DescribeKey",
    "m2": "GetSignedBluinsightsUrl",
    "mailmanager": "GetAddressListImportJob GetArchiveMessage ListAddressListImportJobs",
    "marketplace-reporting": "GetBuyerDashboard",
    "mediapackage": "DescribeChannel ListChannels",
    "payment-cryptography-data": "DecryptData",
    "pinpoint": "GetBaiduChannel GetGcmChannel",
    "qbusiness": "GetDocumentContent",
    "qconnect": "GetMessageTemplate",
    "quicksight": "DescribeAssetBundleImportJob",
    "redshift": "GetClusterCredentialsWithIAM",
    "s3control": "GetDataAccess",
    "security-ir": "GetCaseAttachmentDownloadUrl",
    "sesv2": "GetExportJob GetImportJob",
    "snowball": "DescribeJob DescribeReturnShippingLabel GetJobManifest GetSoftwareUpdates",
    "socialmessaging": "ListWhatsAppFlowAssets",
    "ssm": "GetDeployablePatchSnapshotForInstance",
    "storagegateway": "DescribeChapCredentials",
    "support": "GetAttachmentDownloadLink GetAttachmentUploadLinks",
    "taxsettings": "GetTaxRegistrationDocument",
    "translate": "GetParallelData GetTerminology",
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
