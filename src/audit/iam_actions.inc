/* Operations whose actions have other names. */
{"apigateway", "Get*", "GET"},
{"apigateway", "Put* ImportDocumentationParts TagResource", "PUT"},
{"apigateway", "Create* Import* Test* Generate* Reject*", "POST"},
{"apigateway", "Update*", "PATCH"},
{"apigateway", "Delete* Flush* Untag*", "DELETE"},
{"apigateway", "*", ""},
{"apigatewayv2", "PutRoutingRule", "UpdateRoutingRule"},
{"apigatewayv2", "*Portal* *Product* *RoutingRule*", NULL},
{"apigatewayv2", "Get* Export*", "GET"},
{"apigatewayv2", "Create* TagResource", "POST"},
{"apigatewayv2", "Import* Reimport*", "PUT"},
{"apigatewayv2", "Update*", "PATCH"},
{"apigatewayv2", "Delete* Reset* Untag*", "DELETE"},
{"apigatewayv2", "*", ""},
{"bedrock-runtime", "Converse StartAsyncInvoke InvokeModelWithBidirectionalStream", "InvokeModel"},
{"bedrock-runtime", "ConverseStream", "InvokeModelWithResponseStream"},
{"budgets",
 "DescribeBudget DescribeBudgets Describe*Notification* DescribeBudgetPerformanceHistory",
 "ViewBudget"},
{"budgets", "CreateBudget UpdateBudget DeleteBudget *Notification *Subscriber", "ModifyBudget"},
{"cloudfront", "CreateDistributionWithTags", "CreateDistribution TagResource"},
{"dynamodb", "TransactGetItems", "GetItem"},
{"keyspaces", "Get* List*", "Select"},
{"kms", "ReEncrypt", "ReEncryptFrom ReEncryptTo"},
{"lambda", "Invoke InvokeWithResponseStream", "InvokeFunction"},
{"lambda", "GetLayerVersionByArn", "GetLayerVersion"},
{"s3", "HeadObject SelectObjectContent", "GetObject"},
{"s3",
 "CopyObject CreateMultipartUpload UploadPart UploadPartCopy CompleteMultipartUpload",
 "PutObject"},
{"s3", "DeleteObjects", "DeleteObject"},
{"s3", "GetObjectAttributes", "GetObject GetObjectAttributes"},
{"s3", "ListParts", "ListMultipartUploadParts"},
{"s3", "ListMultipartUploads", "ListBucketMultipartUploads"},
{"s3", "HeadBucket ListObjects ListObjectsV2", "ListBucket"},
{"s3", "ListObjectVersions", "ListBucketVersions"},
{"s3", "ListBuckets", "ListAllMyBuckets"},
{"s3", "CreateSession RenameObject", "s3express:CreateSession"},
{"s3", "ListDirectoryBuckets", "s3express:ListAllMyDirectoryBuckets"},
{"s3", "WriteGetObjectResponse", "s3-object-lambda:WriteGetObjectResponse"},
{"s3", "GetBucketCors", "GetBucketCORS"},
{"s3", "PutBucketCors DeleteBucketCors", "PutBucketCORS"},
{"s3", "DeleteBucketTagging", "PutBucketTagging"},
{"s3", "DeleteBucketOwnershipControls", "PutBucketOwnershipControls"},
{"s3", "GetBucketNotificationConfiguration", "GetBucketNotification"},
{"s3", "PutBucketNotificationConfiguration", "PutBucketNotification"},
{"s3", "GetObjectLockConfiguration", "GetBucketObjectLockConfiguration"},
{"s3", "PutObjectLockConfiguration", "PutBucketObjectLockConfiguration"},
{"s3", "GetPublicAccessBlock", "GetBucketPublicAccessBlock"},
{"s3", "*PublicAccessBlock", "PutBucketPublicAccessBlock"},
{"s3", "[GL]*BucketAccelerate*", "GetAccelerateConfiguration"},
{"s3", "*BucketAccelerate*", "PutAccelerateConfiguration"},
{"s3", "[GL]*BucketAnalytics*", "GetAnalyticsConfiguration"},
{"s3", "*BucketAnalytics*", "PutAnalyticsConfiguration"},
{"s3", "[GL]*BucketEncryption*", "GetEncryptionConfiguration"},
{"s3", "*BucketEncryption*", "PutEncryptionConfiguration"},
{"s3", "[GL]*BucketIntelligentTiering*", "GetIntelligentTieringConfiguration"},
{"s3", "*BucketIntelligentTiering*", "PutIntelligentTieringConfiguration"},
{"s3", "[GL]*BucketInventory*", "GetInventoryConfiguration"},
{"s3", "*BucketInventory*", "PutInventoryConfiguration"},
{"s3", "[GL]*BucketLifecycle*", "GetLifecycleConfiguration"},
{"s3", "*BucketLifecycle*", "PutLifecycleConfiguration"},
{"s3", "[GL]*BucketMetrics*", "GetMetricsConfiguration"},
{"s3", "*BucketMetrics*", "PutMetricsConfiguration"},
{"s3", "[GL]*BucketReplication*", "GetReplicationConfiguration"},
{"s3", "*BucketReplication*", "PutReplicationConfiguration"},
{"s3control", "GetPublicAccessBlock", "GetAccountPublicAccessBlock"},
{"s3control", "*PublicAccessBlock", "PutAccountPublicAccessBlock"},
{"secretsmanager", "BatchGetSecretValue", "BatchGetSecretValue GetSecretValue"},
{"sns", "PublishBatch", "Publish"},
{"sqs", "ChangeMessageVisibilityBatch", "ChangeMessageVisibility"},
{"sqs", "DeleteMessageBatch", "DeleteMessage"},
{"sqs", "SendMessageBatch", "SendMessage"},

/* Operations with no action of their own name, and for which the right one is not known here. */
{"accessanalyzer", "GetFindingV2 ListFindingsV2", ""},
{"agent-registry", "BatchGetDiscoverableRegistryRecord", ""},
{"appstream", "DrainSessionInstance", ""},
{"batch", "CancelJobs TerminateJobs TerminateServiceJobs", ""},
{"bcm-pricing-calculator",
 "BatchCreateBillScenarioCommitmentModification BatchCreateBillScenarioUsageModification "
 "BatchCreateWorkloadEstimateUsage BatchDeleteBillScenarioCommitmentModification "
 "BatchDeleteBillScenarioUsageModification BatchDeleteWorkloadEstimateUsage "
 "BatchUpdateBillScenarioCommitmentModification BatchUpdateBillScenarioUsageModification "
 "BatchUpdateWorkloadEstimateUsage",
 ""},
{"bedrock-agent-runtime", "RetrieveAndGenerateStream", ""},
{"bedrock-agentcore", "IngestData InvokeBrowser", ""},
{"cloudfront", "ListDistributionsByOwnedResource", ""},
{"cloudsearchdomain", "UploadDocuments", ""},
{"cloudtrail", "ListInsightsMetricData", ""},
{"cloudwatch", "AssociateDatasetKmsKey DescribeAlarmContributors DisassociateDatasetKmsKey", ""},
{"cognito-idp",
 "CompleteWebAuthnRegistration DeleteWebAuthnCredential DescribeTermsByClient GetClientToken "
 "GetUserAuthFactors ListWebAuthnCredentials StartWebAuthnRegistration",
 ""},
{"comprehendmedical", "DetectEntities", ""},
{"connect",
 "AssociateHoursOfOperations CreateAuthCode CreateTestCase DeleteContactData DeleteSession "
 "DeleteTestCase DescribeTestCase DisassociateHoursOfOperations GetTestCaseExecutionSummary "
 "ListChildHoursOfOperations ListTestCaseExecutionRecords ListTestCaseExecutions ListTestCases "
 "SearchTestCases StartAssistantContact StartTestCaseExecution StopTestCaseExecution "
 "UpdateContactTaskTemplate UpdateTestCase UpdateUserConfig",
 ""},
{"customer-profiles", "BatchPutProfileObject SearchRecommendations", ""},
{"datazone", "UpdateRootDomainUnitOwner", ""},
{"deadline",
 "BatchGetJob BatchGetSession BatchGetSessionAction BatchGetStep BatchGetTask BatchGetWorker "
 "BatchUpdateJob BatchUpdateTask",
 ""},
{"detective", "ListOrganizationAdminAccounts", ""},
{"dms",
 "DescribeDataProviders DescribeExtensionPackAssociations DescribeInstanceProfiles "
 "DescribeMetadataModelAssessments DescribeMetadataModelConversions "
 "DescribeMetadataModelExportsAsScript DescribeMetadataModelExportsToTarget "
 "DescribeMigrationProjects ModifyConversionConfiguration ModifyDataProvider "
 "ModifyInstanceProfile ModifyMigrationProject StartExtensionPackAssociation "
 "StartMetadataModelExportAsScript",
 ""},
{"dynamodb", "BatchExecuteStatement ExecuteStatement ExecuteTransaction TransactWriteItems", ""},
{"ecr", "ListImageReferrers", ""},
{"elementalinference", "GetFixture SearchFixtures", ""},
{"emr-containers", "UpdateVirtualCluster", ""},
{"geo-maps", "GetGlyphs GetSprites GetStyleDescriptor", ""},
{"glue",
 "AssociateGlossaryTerms BatchGetDataQualityResult BatchGetDataQualityRulesetEvaluationRun "
 "BatchGetIterableForms BatchPutDataQualityStatisticAnnotation CreateGlossary CreateGlossaryTerm "
 "DeleteAsset DeleteAssetType DeleteAttachment DeleteFormType DeleteGlossary DeleteGlossaryTerm "
 "DisassociateGlossaryTerms GetAsset GetAssetType GetDataCatalogExportConfiguration GetFormType "
 "GetGlossary GetGlossaryTerm GetMaterializedViewRefreshTaskRun GetUnfilteredPartitionMetadata "
 "GetUnfilteredPartitionsMetadata GetUnfilteredTableMetadata ListAssetTypes "
 "ListDataQualityStatisticAnnotations ListDataQualityStatistics ListFormTypes ListGlossaries "
 "ListGlossaryTerms ListIntegrationTableProperties ListIterableForms "
 "ListMaterializedViewRefreshTaskRuns PutAsset PutAssetType PutAttachment "
 "PutDataCatalogExportConfiguration PutFormType SearchAssets StartMaterializedViewRefreshTaskRun "
 "StopMaterializedViewRefreshTaskRun UpdateAsset UpdateGlossary UpdateGlossaryTerm",
 ""},
{"iam", "AcquireRole UpdateDelegationRequest", ""},
{"iot-jobs-data", "StartCommandExecution", ""},
{"iotfleetwise", "BatchCreateVehicle BatchUpdateVehicle", ""},
{"kafkaconnect", "RestartConnector", ""},
{"keyspaces",
 "CreateKeyspace CreateTable CreateType DeleteKeyspace DeleteTable DeleteType RestoreTable "
 "UpdateKeyspace UpdateTable",
 ""},
{"lakeformation", "AssumeDecoratedRoleWithSAML GetTemporaryDataLocationCredentials", ""},
{"lexv2-models", "ListBotAnalyzerHistory ListUtteranceAnalyticsData ListUtteranceMetrics", ""},
{"lightsail", "GetProfile", ""},
{"logs", "GetLogObject", ""},
{"marketplace-catalog", "BatchDescribeEntities", ""},
{"mediaconnect",
 "BatchGetRouterInput BatchGetRouterNetworkInterface BatchGetRouterOutput "
 "ListTagsForGlobalResource TagGlobalResource UntagGlobalResource",
 ""},
{"mediaconvert", "GetJobsQueryResults StartJobsQuery", ""},
{"mediatailor", "DeleteFunction GetFunction ListFunctions PutFunction", ""},
{"neptune-graph", "ExecuteQuery GetQuery", ""},
{"neptunedata",
 "CancelGremlinQuery CancelOpenCypherQuery DeletePropertygraphStatistics DeleteSparqlStatistics "
 "ExecuteFastReset ExecuteGremlinExplainQuery ExecuteGremlinProfileQuery ExecuteGremlinQuery "
 "ExecuteOpenCypherExplainQuery ExecuteOpenCypherQuery GetGremlinQueryStatus "
 "GetMLDataProcessingJob GetMLEndpoint GetMLModelTrainingJob GetMLModelTransformJob "
 "GetOpenCypherQueryStatus GetPropertygraphStatistics GetPropertygraphStream "
 "GetPropertygraphSummary GetRDFGraphSummary GetSparqlStatistics GetSparqlStream "
 "ListGremlinQueries ListOpenCypherQueries ManagePropertygraphStatistics ManageSparqlStatistics",
 ""},
{"network-firewall", "UpdateProxySettings", ""},
{"outposts", "StartOutpostDecommission", ""},
{"qapps", "CreatePresignedUrl", ""},
{"quicksight",
 "CreateTopicV2 DeleteTopicV2 DescribeAnalysisDefinition DescribeDashboardDefinition "
 "DescribeTemplateDefinition DescribeTopicPermissionsV2 DescribeTopicV2 ListTopicsV2 "
 "SearchTopicsV2 UpdateTopicPermissionsV2 UpdateTopicV2",
 ""},
{"rds", "DescribeServerlessV2PlatformVersions", ""},
{"redshift", "ModifyLakehouseConfiguration", ""},
{"redshift-data", "GetStatementResultV2", ""},
{"redshift-serverless", "UpdateLakehouseConfiguration", ""},
{"resiliencehubv2", "GetDependencyInsights ListPolicyEvents StartDependencyInsights", ""},
{"resource-explorer-2", "ListResources", ""},
{"route53globalresolver", "ListSharedDNSViews", ""},
{"route53resolver", "BatchCreateFirewallRule BatchDeleteFirewallRule BatchUpdateFirewallRule", ""},
{"s3",
 "CreateBucketMetadataConfiguration DeleteBucketMetadataConfiguration "
 "GetBucketMetadataConfiguration",
 ""},
{"s3control",
 "DeleteAccessPointScope DeleteBucketLifecycleConfiguration DeleteBucketReplication "
 "DeleteBucketTagging GetAccessPointScope GetBucket GetBucketLifecycleConfiguration "
 "GetBucketReplication ListAccessPointsForDirectoryBuckets ListRegionalBuckets "
 "PutAccessPointScope PutBucketLifecycleConfiguration PutBucketReplication",
 ""},
{"sagemaker-featurestore-runtime", "UpdateRecord", ""},
{"securityhub",
 "BatchUpdateFindingsV2 GetFindingStatisticsV2 GetFindingsV2 RegisterConnectorV2",
 ""},
{"signin", "CreateOAuth2TokenWithIAM IntrospectOAuth2TokenWithIAM RevokeOAuth2TokenWithIAM", ""},
{"socialmessaging",
 "CreateWhatsAppDataset GetWhatsAppBusinessPublicKey PutWhatsAppBusinessPublicKey "
 "SendWhatsAppConversionEvent",
 ""},
{"sso-oidc", "CreateToken RegisterClient StartDeviceAuthorization", ""},
{"support",
 "CompleteAttachmentUpload DescribeAttachmentUploadStatus GetAttachmentDownloadLink "
 "GetAttachmentUploadLinks",
 ""},
{"taxsettings", "BatchGetTaxExemptions GetTaxExemptionTypes ListTaxExemptions PutTaxExemption", ""},
{"timestream-query", "Query", ""},
{"verifiedpermissions", "BatchGetPolicy BatchIsAuthorized BatchIsAuthorizedWithToken", ""},
{"vpc-lattice", "BatchUpdateRule", ""},
{"wickr", "UpdateNetwork", ""},
