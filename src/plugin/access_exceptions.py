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

# The members whose strings the read tool hides. Each is the end of a path of member names, which
# skips lists. Those in this table are secrets, so an operation that returns one has that class.
SECRET_MEMBERS = by_service("""
amplify: artifactsUrl basicAuthCredentials buildSpec environmentVariables logUrl screenshots
  testArtifactsUrl testConfigUrl thumbnailUrl webhookUrl
amplifybackend: ClientSecret PrivateKey
amplifyuibuilder: downloadUrl
apigateway: items.value
appsync: apiKeys.id
bedrock-agentcore-control: authorizationUrl downloadUrl staticQueryParameters
chime: PersonalPIN SecurityToken
chime-sdk-media-pipelines: RTMPConfiguration.Url
chime-sdk-meetings: JoinToken
cloudhsmv2: PreCoPassword
codebuild: payloadUrl webhook.secret
codepipeline: SecretToken webhooks.url
cognito-idp: ClientSecret ClientSecretValue PreSignedUrl ProviderDetails
connecthealth: oauthToken
dataexchange: ApiKey ApiSpecificationDownloadUrl ApiSpecificationUploadUrl SignedUrl
datazone: accessToken athenaProperties authorizationCode configurations.properties
  connectionProperties jwtToken managedEndpointCredentials.token password pythonProperties
  refreshToken secretAccessKey sessionToken sparkProperties tokenUrlParametersMap
  userManagedClientApplicationClientSecret
devicefarm: interactiveEndpoint jobDetailsUrl parsingResultUrl remoteDriverEndpoint testDetailsUrl
  url
directconnect: authKey customerRouterConfig
discovery: configurationsDownloadUrl errorsAndFailedEntriesZip
dms: S3ObjectUrl
ds: SharedSecret
ec2: CustomerGatewayConfiguration PreSharedKey UploadPolicySignature
eks: licenses.token
evs: solutionKey vsanKey
firehose: AttributeValue EndpointConfiguration.Url HECToken
gamelift: PreSignedLogUrl
gameliftstreams: AdditionalEnvironmentVariables AdditionalLaunchArgs SignalRequest SignalResponse
  StreamUrl
glue: AdvancedOptions.Value AthenaProperties AuthToken ConnectionProperties ConnectorDataSource.Data
  ConnectorDataTarget.Data Data.AdditionalOptions JDBCConnectorTarget.AdditionalOptions
  NonOverridableArguments PythonProperties SparkConnectorSource.AdditionalOptions
  SparkConnectorTarget.AdditionalOptions SparkProperties TokenUrlParametersMap
grafana: grafanaToken
inspector2: authorizationUrl
interconnect: activationKey
invoicing: ProcurementPortalSharedSecret
iot: clientProperties headers.value salesforce.token
iot-managed-integrations: AuthenticationMaterial DeviceSpecificKey OAuthAuthorizationUrl
iotwireless: AppKey GenAppKey NwkKey PrivateKeys.Value SessionKeys
ivs: passphrase
ivs-realtime: streamKey
lambda: Code.Location Content.Location
lex-models: botConfiguration url
lexv2-models: associatedTranscriptsPassword associatedTranscriptsUrl botLocaleExportPassword
  botLocaleExportUrl downloadUrl generatedBotLocaleUrl testSetDiscrepancyRawOutputUrl
lightsail: masterUserPassword secretAccessKey
location: Key
machinelearning: LogUri
mailmanager: PreSignedUrl
managedblockchain: BillingToken
marketplace-agreement: registrationToken
mediaconvert: StaticKeyValue
medialive: StaticKeyValue
mediapackage: Password
odb: existingTenancyActivationLink newTenancyActivationLink
omics: readme
partnercentral-account: CompletionUrl
pinpoint: Credential
pinpoint-sms-voice-v2: AttachmentUrl
qconnect: attachments.url content.url failedRecordReport importJob.url
quicksight: AssetBundleImportSource.Body DownloadUrl Password
sagemaker: UiTemplate.Url
securityagent: envVars.value scriptUrl
serverlessrepo: LicenseUrl ReadmeUrl SourceCodeArchiveUrl TemplateUrl
sesv2: ExportDestination.S3Url FailedRecordsS3Url
snowball: JobLogInfo
socialmessaging: downloadUrl previewUrl
transcribe: DownloadUri RedactedTranscriptFileUri SubtitleFileUris Transcript.TranscriptFileUri
translate: Location
wafv2: APIKey
wickr: clientSecret inviteCode
wisdom: content.url failedRecordReport importJob.url
workdocs: Source Thumbnail
workspaces-thin-client: activationCode
workspaces-web: identityProviderDetails
""")

# These are settings that only may hold a secret, so an operation that returns one stays a read.
HIDDEN = by_service("""
amplify: sourceUrl
apigateway: variables
apigatewayv2: StageVariables
apprunner: RuntimeEnvironmentVariables
appstream: AccountPassword
appsync: environmentVariables
batch: args env.value environment.value parameters
bedrock-agentcore-control: customParameters environmentVariables remoteMcp.headers remoteMcp.url
cleanroomsml: arguments environment
cloudfront: HeaderValue
codebuild: buildspec environmentVariables.value exportedEnvironmentVariables.value
codepipeline: environmentVariables.value output.outputVariables resolvedValue variables.defaultValue
datasync: Password
devicefarm: environmentVariables.value
devops-agent: customHeaders
dms: AsmPassword AuthPassword Password SaslPassword SecurityDbEncryption SslClientKeyPassword
docdb: MasterUserPassword
ec2: ClientSecret ImportManifestUrl Url
ecs: environment.value
eks: activationCode
elasticbeanstalk: OptionSettings.Value
elbv2: ClientSecret
emr: ADDomainJoinPassword Args CrossRealmTrustPrincipalPassword EnvironmentVariables
  KdcAdminPassword Properties
emr-containers: entryPointArguments properties sparkSqlParameters sparkSubmitParameters
emr-serverless: entryPointArguments hive.parameters properties sparkSubmitParameters
events: BodyParameters.Value HeaderParameters.Value HttpParameters.HeaderParameters
  HttpParameters.QueryStringParameters QueryStringParameters.Value
finspace: commandLineArguments.value
fsx: FsxAdminPassword
gamelift: EnvironmentOverride.Value
glue: Arguments DefaultArguments
greengrass: ExecArgs Variables
iotsitewise: environmentVariables executionEnvironmentVariables requestEnvironmentVariables
kafkaconnect: connectorConfiguration originConnectorConfiguration propertiesFileContent
  targetConnectorConfiguration
kinesisanalyticsv2: PropertyMap
lambda: Environment.Variables
lambda-microvms: environmentVariables
launch-wizard: deployment.specifications
lightsail: environment
mediatailor: Headers
mwaa: AirflowConfigurationOptions
mwaa-serverless: OverrideParameters
neptune: MasterUserPassword
omics: definition
pcs: arguments
pipes: Environment.Value Environment.value HeaderParameters QueryStringParameters
rds: MasterUserPassword
redshift: MasterUserPassword
sagemaker: Arguments ContainerArguments ContainerEnvironmentVariables Environment
  EnvironmentVariables OptimizationEnvironment OverrideEnvironment
securityagent: customHeaders.value
securityhub: Environment.Value EnvironmentVariables.Value InsertHeaders.Value MasterUserPassword
  PreSharedKey StageVariables Variables
ssm: AttachmentsContent.Url TargetLocationsURL
transcribe: TranscriptFileUri
waf: Headers.Value
waf-regional: Headers.Value
wafv2: Headers.Value InsertHeaders.Value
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
