"""Where an operation's name gives the wrong class. Each table goes by botocore's service names."""

from __future__ import annotations

import re


def by_service(text: str) -> dict[str, str]:
    return dict(re.findall(r"^(\S+):(.*(?:\n .*)*)", text, re.MULTILINE))


# They sound like reads, but start something, take something away, or store a result. So does
# whatever IAM counts as a write.
WRITES = by_service("""
appfabric: BatchGetUserAccessTasks
bcm-pricing-calculator: ListTagsForResource
billing: GetResourcePolicy
cognito-identity: GetId
cognito-idp: GetUserAttributeVerificationCode
ec2: GetFlowLogsIntegrationTemplate
finspace-data: GetWorkingLocation
glue: DescribeConnectionType DescribeEntity ListConnectionTypes ListEntities
iot-data: GetConnection ListSubscriptions
license-manager: CheckInLicense
quicksight: DescribeKnowledgeBasePermissions DescribeSpacePermissions DescribeTopicPermissions
route53globalresolver: ListTagsForResource
sagemaker: GetScalingConfigurationRecommendation
socialmessaging: GetWhatsAppMessageMedia
ssm-sap: GetResourcePermission
stepfunctions: GetActivityTask
timestream-query: Query
""")

# Their point is to return a key, a password, a token, a code or a temporary URL, or they return
# one that cannot be hidden.
SECRETS = by_service("""
acm: ExportCertificate
amplify: GetArtifactUrl
apigateway: GetUsagePlanKey
artifact: GetReport GetTermForReport
athena: GetResourceDashboard GetSessionEndpoint
auditmanager: GetAssessmentReportUrl
bedrock-agent-runtime: GetDocumentContent
bedrock-agentcore: GetResourceApiKey GetWorkloadAccessTokenForJWT GetWorkloadAccessTokenForUserId
codepipeline: GetJobDetails GetThirdPartyJobDetails
cognito-identity: GetCredentialsForIdentity GetOpenIdTokenForDeveloperIdentity
connect: GetAttachedFile GetPromptFile
connectparticipant: GetAttachment GetAuthenticationUrl
customer-profiles: GetUploadJobPath
directconnect: DescribeRouterConfiguration
ec2: ExportVerifiedAccessInstanceClientConfiguration GetPasswordData
  GetVpnConnectionDeviceSampleConfiguration
ecr: GetDownloadUrlForLayer
eks-auth: AssumeRoleForPodIdentity
elbv2: GetTrustStoreCaCertificatesBundle GetTrustStoreRevocationContent
emr: GetSessionEndpoint
emr-serverless: GetDashboardForJobRun GetResourceDashboard GetSessionEndpoint
evs: GetDepotUrl
finspace: GetKxConnectionString
gamelift: GetComputeAccess GetGameSessionLogUrl GetInstanceAccess GetPlayerConnectionDetails
  RequestUploadCredentials
glue: GetDashboardUrl GetSessionEndpoint
greengrassv2: GetComponentVersionArtifact
groundstation: GetAgentTaskResponseUrl
imagebuilder: GetMarketplaceResource
importexport: GetShippingLabel GetStatus
inspector: GetAssessmentReport
inspector2: GetCisScanReport
invoicing: GetInvoicePDF
iotdeviceadvisor: GetSuiteRunReport
ivs: BatchGetStreamKey GetStreamKey
kinesis-video-signaling: GetIceServerConfig
kms: Decrypt DeriveSharedSecret GenerateDataKey GenerateDataKeyPair
lexv2-models: GetTestExecutionArtifactsUrl
lightsail: DownloadDefaultKeyPair
m2: GetSignedBluinsightsUrl
macie2: GetSensitiveDataOccurrences
mailmanager: GetArchiveMessage
marketplace-reporting: GetBuyerDashboard
payment-cryptography-data: DecryptData
qbusiness: GetDocumentContent
redshift: GetClusterCredentialsWithIAM
s3control: GetDataAccess
security-ir: GetCaseAttachmentDownloadUrl
snowball: DescribeReturnShippingLabel GetJobManifest GetJobUnlockCode GetSoftwareUpdates
socialmessaging: GetWhatsAppFlowPreview
ssm: GetDeployablePatchSnapshotForInstance
storagegateway: DescribeChapCredentials
support: GetAttachmentDownloadLink GetAttachmentUploadLinks
taxsettings: GetTaxRegistrationDocument
wickr: GetOidcInfo
""")

# They describe something, and may have a secret among it. The read tool lets them pass, so HIDDEN
# must cover every secret that they return.
DESCRIBE_SECRETS = by_service("""
amplify: GetApp GetBranch GetJob GetWebhook ListApps ListBranches ListWebhooks
amplifybackend: GetBackendAuth
amplifyuibuilder: GetCodegenJob
apigateway: GetUsagePlanKeys
appsync: ListApiKeys
bedrock-agentcore-control: GetDataset GetGatewayTarget ListGatewayTargets
chime: GetBot GetUser ListBots ListUsers
chime-sdk-media-pipelines: GetMediaPipeline
chime-sdk-meetings: GetAttendee ListAttendees
cloudhsmv2: DescribeClusters
codebuild: BatchGetProjects
codepipeline: ListWebhooks
cognito-idp: DescribeIdentityProvider DescribeUserImportJob DescribeUserPoolClient
  GetIdentityProviderByIdentifier ListUserImportJobs ListUserPoolClientSecrets
connecthealth: GetPatientInsightsJob
dataexchange: GetAsset GetJob ListJobs ListRevisionAssets
datazone: GetConnection ListConnections
devicefarm: GetJob GetRemoteAccessSession GetRun GetUpload ListArtifacts ListJobs
  ListRemoteAccessSessions ListRuns ListSamples ListTestGridSessionArtifacts ListUploads
directconnect: DescribeVirtualInterfaces
discovery: DescribeExportConfigurations DescribeExportTasks DescribeImportTasks
dms: DescribeReplicationTaskAssessmentResults
ds: DescribeDirectories
ec2: DescribeBundleTasks DescribeVpnConnections
eks: DescribeEksAnywhereSubscription ListEksAnywhereSubscriptions
evs: GetEnvironment
firehose: DescribeDeliveryStream
gamelift: DescribeFleetEvents
gameliftstreams: GetStreamSession GetStreamUrl ListStreamUrls
glue: BatchGetJobs GetConnection GetConnections GetJob GetJobs
grafana: DescribeWorkspace ListWorkspaces
inspector2: GetCodeSecurityIntegration
interconnect: GetConnection
invoicing: GetProcurementPortalPreference
iot: GetTopicRule
iot-managed-integrations: GetAccountAssociation GetManagedThing ListDiscoveredDevices
iotwireless: GetWirelessDevice
ivs: BatchGetChannel GetChannel GetStreamSession
ivs-realtime: GetIngestConfiguration
lambda: GetFunction GetLayerVersion GetLayerVersionByArn
lex-models: GetBotChannelAssociation GetBotChannelAssociations GetExport
lexv2-models: DescribeBotRecommendation DescribeBotResourceGeneration DescribeExport
  DescribeTestSetDiscrepancyReport
lightsail: GetBucketAccessKeys GetRelationalDatabase GetRelationalDatabases
location: DescribeKey
machinelearning: GetBatchPrediction GetDataSource GetEvaluation GetMLModel
mailmanager: GetAddressListImportJob ListAddressListImportJobs
managedblockchain: GetAccessor
marketplace-agreement: GetAgreementEntitlements
mediaconvert: GetJob GetJobTemplate GetJobsQueryResults ListJobTemplates ListJobs SearchJobs
medialive: DescribeChannel
mediapackage: DescribeChannel ListChannels
odb: GetOciOnboardingStatus
omics: GetWorkflow GetWorkflowVersion
partnercentral-account: GetVerification
pinpoint: GetBaiduChannel GetGcmChannel
pinpoint-sms-voice-v2: DescribeRegistrationAttachments
qconnect: GetContent GetImportJob GetMessageTemplate
quicksight: DescribeAssetBundleExportJob DescribeAssetBundleImportJob
sagemaker: DescribeHumanTaskUi
securityagent: BatchGetFindings
serverlessrepo: GetApplication GetCloudFormationTemplate
sesv2: GetExportJob GetImportJob
snowball: DescribeJob
socialmessaging: GetWhatsAppFlow ListWhatsAppFlowAssets
transcribe: GetCallAnalyticsJob GetMedicalTranscriptionJob GetMedicalVocabulary GetTranscriptionJob
  GetVocabulary GetVocabularyFilter
translate: GetParallelData GetTerminology
wafv2: ListAPIKeys
wickr: GetOpentdfConfig ListSecurityGroupUsers ListUsers
wisdom: GetContent GetImportJob
workdocs: DescribeDocumentVersions DescribeFolderContents GetDocument GetDocumentVersion
  GetResources SearchResources
workspaces-thin-client: GetEnvironment ListEnvironments
workspaces-web: GetIdentityProvider
""")

# The members whose strings the read tool hides, in every read of the service and in
# DESCRIBE_SECRETS. Each is the end of a path of member names, which skips lists.
HIDDEN = by_service("""
amplify: artifactsUrl basicAuthCredentials buildSpec environmentVariables logUrl screenshots
  sourceUrl testArtifactsUrl testConfigUrl thumbnailUrl webhookUrl
amplifybackend: ClientSecret PrivateKey
amplifyuibuilder: downloadUrl
apigateway: items.value variables
apigatewayv2: StageVariables
apprunner: RuntimeEnvironmentVariables
appstream: AccountPassword
appsync: apiKeys.id environmentVariables
batch: args env.value environment.value parameters
bedrock-agentcore-control: authorizationUrl customParameters downloadUrl environmentVariables
  remoteMcp.headers remoteMcp.url staticQueryParameters
chime: PersonalPIN SecurityToken
chime-sdk-media-pipelines: RTMPConfiguration.Url
chime-sdk-meetings: JoinToken
cleanroomsml: arguments environment
cloudfront: HeaderValue
cloudhsmv2: PreCoPassword
codebuild: buildspec environmentVariables.value exportedEnvironmentVariables.value payloadUrl
  webhook.secret
codepipeline: SecretToken environmentVariables.value output.outputVariables resolvedValue
  variables.defaultValue webhooks.url
cognito-idp: ClientSecret ClientSecretValue PreSignedUrl ProviderDetails
connecthealth: oauthToken
dataexchange: ApiKey ApiSpecificationDownloadUrl ApiSpecificationUploadUrl SignedUrl
datasync: Password
datazone: accessToken athenaProperties authorizationCode configurations.properties
  connectionProperties jwtToken managedEndpointCredentials.token password pythonProperties
  refreshToken secretAccessKey sessionToken sparkProperties tokenUrlParametersMap
  userManagedClientApplicationClientSecret
devicefarm: environmentVariables.value interactiveEndpoint jobDetailsUrl parsingResultUrl
  remoteDriverEndpoint testDetailsUrl url
devops-agent: customHeaders
directconnect: authKey customerRouterConfig
discovery: configurationsDownloadUrl errorsAndFailedEntriesZip
dms: AsmPassword AuthPassword Password S3ObjectUrl SaslPassword SecurityDbEncryption
  SslClientKeyPassword
docdb: MasterUserPassword
ds: SharedSecret
ec2: ClientSecret CustomerGatewayConfiguration ImportManifestUrl PreSharedKey UploadPolicySignature
  Url
ecs: environment.value
eks: activationCode licenses.token
elasticbeanstalk: OptionSettings.Value
elbv2: ClientSecret
emr: ADDomainJoinPassword Args CrossRealmTrustPrincipalPassword EnvironmentVariables
  KdcAdminPassword Properties
emr-containers: entryPointArguments properties sparkSqlParameters sparkSubmitParameters
emr-serverless: entryPointArguments hive.parameters properties sparkSubmitParameters
events: BodyParameters.Value HeaderParameters.Value HttpParameters.HeaderParameters
  HttpParameters.QueryStringParameters QueryStringParameters.Value
evs: solutionKey vsanKey
finspace: commandLineArguments.value
firehose: AttributeValue EndpointConfiguration.Url HECToken
fsx: FsxAdminPassword
gamelift: EnvironmentOverride.Value PreSignedLogUrl
gameliftstreams: AdditionalEnvironmentVariables AdditionalLaunchArgs SignalRequest SignalResponse
  StreamUrl
glue: AdvancedOptions.Value Arguments AthenaProperties AuthToken ConnectionProperties
  ConnectorDataSource.Data ConnectorDataTarget.Data Data.AdditionalOptions DefaultArguments
  JDBCConnectorTarget.AdditionalOptions NonOverridableArguments PythonProperties
  SparkConnectorSource.AdditionalOptions SparkConnectorTarget.AdditionalOptions SparkProperties
  TokenUrlParametersMap
grafana: grafanaToken
greengrass: ExecArgs Variables
inspector2: authorizationUrl
interconnect: activationKey
invoicing: ProcurementPortalSharedSecret
iot: clientProperties headers.value salesforce.token
iot-managed-integrations: AuthenticationMaterial DeviceSpecificKey OAuthAuthorizationUrl
iotsitewise: environmentVariables executionEnvironmentVariables requestEnvironmentVariables
iotwireless: AppKey GenAppKey NwkKey PrivateKeys.Value SessionKeys
ivs: passphrase
ivs-realtime: streamKey
kafkaconnect: connectorConfiguration originConnectorConfiguration propertiesFileContent
  targetConnectorConfiguration
kinesisanalyticsv2: PropertyMap
lambda: Code.Location Content.Location Environment.Variables
lambda-microvms: environmentVariables
launch-wizard: deployment.specifications
lex-models: botConfiguration url
lexv2-models: associatedTranscriptsPassword associatedTranscriptsUrl botLocaleExportPassword
  botLocaleExportUrl downloadUrl generatedBotLocaleUrl testSetDiscrepancyRawOutputUrl
lightsail: environment masterUserPassword secretAccessKey
location: Key
machinelearning: LogUri
mailmanager: PreSignedUrl
managedblockchain: BillingToken
marketplace-agreement: registrationToken
mediaconvert: StaticKeyValue
medialive: StaticKeyValue
mediapackage: Password
mediatailor: Headers
mwaa: AirflowConfigurationOptions
mwaa-serverless: OverrideParameters
neptune: MasterUserPassword
odb: existingTenancyActivationLink newTenancyActivationLink
omics: definition readme
partnercentral-account: CompletionUrl
pcs: arguments
pinpoint: Credential
pinpoint-sms-voice-v2: AttachmentUrl
pipes: Environment.Value Environment.value HeaderParameters QueryStringParameters
qconnect: attachments.url content.url failedRecordReport importJob.url
quicksight: AssetBundleImportSource.Body DownloadUrl Password
rds: MasterUserPassword
redshift: MasterUserPassword
sagemaker: Arguments ContainerArguments ContainerEnvironmentVariables Environment
  EnvironmentVariables OptimizationEnvironment OverrideEnvironment UiTemplate.Url
securityagent: customHeaders.value envVars.value scriptUrl
securityhub: Environment.Value EnvironmentVariables.Value InsertHeaders.Value MasterUserPassword
  PreSharedKey StageVariables Variables
serverlessrepo: LicenseUrl ReadmeUrl SourceCodeArchiveUrl TemplateUrl
sesv2: ExportDestination.S3Url FailedRecordsS3Url
snowball: JobLogInfo
socialmessaging: downloadUrl previewUrl
ssm: AttachmentsContent.Url TargetLocationsURL
transcribe: DownloadUri RedactedTranscriptFileUri SubtitleFileUris TranscriptFileUri
translate: Location
waf: Headers.Value
waf-regional: Headers.Value
wafv2: APIKey Headers.Value InsertHeaders.Value
wickr: clientSecret inviteCode
wisdom: content.url failedRecordReport importJob.url
workdocs: Source Thumbnail
workspaces-thin-client: activationCode
workspaces-web: identityProviderDetails
""")

# Members that hold another service's configuration as JSON text, and the paths to hide in that.
DOCUMENTS = by_service("""
cloudcontrol: Properties ResourceModel
config: Results configuration
events: Input
scheduler: Input
""")
HIDDEN_IN_DOCUMENTS = """ClientSecret Environment.Value Environment.Variables HeaderValue
  EnvironmentVariables.Value RuntimeEnvironmentVariables.Value environment.value headerValue
  environment.variables environmentVariables.value"""

# They only read, whatever they are called. The keys from STS and S3 Express count as no secret
# because a sealed command gets stand-ins for them.
READS = by_service("""
accessanalyzer: ValidatePolicy
amplifyuibuilder: ExportComponents ExportForms ExportThemes
appsync: EvaluateCode EvaluateMappingTemplate
backup: ExportBackupPlanTemplate
bedrock-agent: ValidateFlowDefinition
bedrock-agent-runtime: Retrieve
clouddirectory: BatchRead
cloudformation: ValidateTemplate
codecommit: EvaluatePullRequestApprovalRules
comprehend: BatchDetectDominantLanguage BatchDetectEntities BatchDetectKeyPhrases
  BatchDetectSentiment BatchDetectSyntax ContainsPiiEntities DetectDominantLanguage DetectEntities
  DetectKeyPhrases DetectPiiEntities DetectSentiment DetectSyntax
dynamodb: TransactGetItems
ec2: ExportClientVpnClientCertificateRevocationList
elasticbeanstalk: ValidateConfigurationSettings
events: TestEventPattern
gamelift: ResolveAlias
geo-places: Autocomplete Geocode ReverseGeocode
iam: GenerateCredentialReport GenerateServiceLastAccessedDetails
identitystore: IsMemberInGroups
iot: TestAuthorization
kendra: Retrieve
lightsail: IsVpcPeered
logs: StartLiveTail StartQuery TestMetricFilter TestTransformer
osis: ValidatePipeline
rds: DownloadDBLogFilePortion
rekognition: CompareFaces DetectFaces DetectLabels DetectText
route53: TestDNSAnswer
s3: CreateSession
schemas: ExportSchema
secretsmanager: GetRandomPassword
servicediscovery: DiscoverInstances DiscoverInstancesRevision
stepfunctions: ValidateStateMachineDefinition
sts: AssumeRole AssumeRoleWithSAML AssumeRoleWithWebIdentity DecodeAuthorizationMessage
  GetSessionToken
translate: TranslateText
verifiedpermissions: IsAuthorized
waf: GetChangeToken
waf-regional: GetChangeToken
wellarchitected: ExportLens
""")

# Operations whose parameters decide, under the names of the conditions in gateway/access.c.
READ_IF = {
    "no_values": by_service("""
apigateway: GetApiKey GetApiKeys
ssm: GetParameter GetParameterHistory GetParameters GetParametersByPath
"""),
    "select": {"dynamodb": "BatchExecuteStatement ExecuteStatement ExecuteTransaction"},
    "no_lambda": {"cloudwatch": "GetMetricData GetMetricWidgetImage"},
}
