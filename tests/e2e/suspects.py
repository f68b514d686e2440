"""The members of a reply that may hold a secret, and why some of them do not."""

import re
import runpy

from harness import ROOT

TABLES = runpy.run_path(str(ROOT / "src/plugin/access_exceptions.py"))
HIDDEN = {
    service: " ".join(TABLES[name].get(service, "") for name in ("SECRET_MEMBERS", "HIDDEN"))
    for service in {*TABLES["SECRET_MEMBERS"], *TABLES["HIDDEN"]}
}

SECRET_MEMBER = re.compile(
    "(secret(access)?(key|string|binary|value|token)?|password|passphrase|privatekey|plaintext"
    "|credentials?|(api|shared|stream|auth|signing|activation)key|keymaterial|connectionstring"
    "|(auth|authorization|access|refresh|session|bearer|identity|security|jwt|oauth|api)token"
    "|(embed|login|signin|signed|download|upload|webhook)(ur[il]|link)"
    "|(auth|authorization|activation|unlock|verification|registration|invite|invitation)code"
    ")(s|data)?$",
    re.IGNORECASE,
)
SECRET_IF_SENSITIVE = re.compile(
    "((?<!next)token|key|secret|password|credential|ur[il]|(?<!postal)(?<!country)code|pin|otp"
    "|seed|signature|cookie)s?$",
    re.IGNORECASE,
)
TEMPORARY_URL = re.compile(
    r"pre-?signed|\b(signed|temporary|time-limited|short-lived|expiring|download)\b.{0,30}"
    r"\b(ur[il]|link)\b|\b(ur[il]|link)\b.{0,70}\b(expires|valid for|time-limited|to download)",
    re.IGNORECASE,
)
VARIABLES = re.compile(
    r"(^|\.)(env|envvars|stagevariables|\w*environment(variables|override)?)"
    r"(\.(value|variables))?$",
    re.IGNORECASE,
)


def suspects(model, output_shape_name):
    """Yields the dotted path of each string or blob, or list or map of them, that may be secret."""

    def walk(name, path, above, says, is_sensitive):
        if name in above:
            return
        shape, above = model["shapes"][name], {*above, name}
        is_sensitive = is_sensitive or shape.get("sensitive")
        for member, inner in shape.get("members", {}).items():
            text = inner.get("documentation", "")
            yield from walk(inner["shape"], [*path, member], above, text, is_sensitive)
        if inner := shape.get("member") or shape.get("value"):
            yield from walk(inner["shape"], path, above, says, is_sensitive)
        if shape["type"] in ("string", "blob") and "enum" not in shape:
            member, dotted = path[-1], ".".join(path)
            if (
                SECRET_MEMBER.search(member)
                or (is_sensitive and SECRET_IF_SENSITIVE.search(member))
                or TEMPORARY_URL.search(f"{member} {name} {re.sub('<.*?>', '', says)}")
                or VARIABLES.search(dotted)
            ):
                yield dotted

    return walk(output_shape_name, [], set(), "", False)


# Suspects that nothing hides, by the last name in their path.
HARMLESS = {
    "it is the name, ARN or path of something": """
        apigateway.authorizerCredentials apigateway.credentials application-signals.Environment
        appmesh.privateKey apprunner.RuntimeEnvironmentSecrets backupsearch.ObjectKey
        batch.computeEnvironment batch.serviceEnvironment bedrock-agent.connectionString
        codebuild.credential ec2.SqlServerCredentials fsx.DomainJoinServiceAccountSecret
        iot.secretKey kendra.Credentials mediaconvert.CertificateSecret
        mediapackage-vod.CdnIdentifierSecret mediapackage.CdnIdentifierSecret mediapackagev2.RoleArn
        odb.allConnectionStrings securityhub.Credential workspaces.ConnectionString""",
    "it is the key of a tag, a map or a table": """
        bedrock-agent.key bedrock.key chime-sdk-identity.Key chime-sdk-messaging.Key
        chime-sdk-voice.Key cloud9.Key forecast.Key glue.JobBookmarkKeys glue.Key glue.Keys
        glue.PartitionKeys glue.PrimaryKeys glue.ToKey glue.UpsertKeys personalize.tagKey
        pipes.PartitionKey proton.key qconnect.key resiliencehubv2.key rolesanywhere.key
        ssm-quicksetup.Key voice-id.Key workspaces-web.Key""",
    "it is an address that grants no access": """
        account.WebsiteUrl amplifybackend.RedirectSignInURIs bedrock-agent-runtime.s3Uri
        bedrock-agent-runtime.uri bedrock-agent-runtime.url datazone.uri devops-agent.webhookUrl
        firehose.AccountUrl geo-routes.Url glue.EndpointUrl identitystore.ProfileUrl
        iotsitewise.ecrUri partnercentral-selling.WebsiteUrl qconnect.imageIconUrl qconnect.imageUrl
        qconnect.mediaUrl qconnect.smallImageIconUrl qconnect.sourceURL qconnect.url
        quicksight.OAuthAuthorizationEndpointUrl quicksight.OAuthTokenEndpointUrl quicksight.S3Uri
        quicksight.Url sesv2.WebsiteURL workdocs.WebUrl workspaces-web.allowedUrls
        workspaces-web.blockedUrls workspaces-web.enforcedUrls workspaces-web.exemptUrls
        workspaces-web.globalEnforcedUrls workspaces-web.globalExemptUrls""",
    "it leads to an icon, a logo or a public price list": """
        appstream.IconURL iotsitewise.url pricing.Url""",
    "it is source code, or a code that classifies something": """
        bedrock-agent-runtime.code bedrock-agent.code cloudfront.ConnectionFunctionCode
        cloudfront.FunctionCode comprehend.ErrorCode comprehend.LanguageCode customer-profiles.Code
        geo-places.Code geo-routes.TunnelRestrictionCode glue.Code
        iot-managed-integrations.UniversalProductCode route53domains.ZipCode stepfunctions.code
        taxsettings.ccmCode taxsettings.contractingAuthorityCode taxsettings.eInvoiceRoutingCode
        taxsettings.legalNatureCode taxsettings.ppnExceptionDesignationCode
        taxsettings.registryCommercialCode taxsettings.taxCode workmail.ZipCode""",
    "it is a public key": """
        iotwireless.ApplicationServerPublicKey ivs-realtime.publicKeyMaterial kms.PublicKey
        odb.sshPublicKeys""",
    "it opens nothing without other credentials": """
        bedrock-agent-runtime.signature chime-sdk-identity.DeviceToken
        chime-sdk-identity.VoipDeviceToken cognito-sync.SyncSessionToken ebs.BlockToken
        ebs.FirstBlockToken ebs.SecondBlockToken iot.registrationCode quicksight.PlainText
        secretsmanager.RandomPassword sts.SubjectFromWebIdentityToken
        taxsettings.taxDocumentAccessToken workspaces.RegistrationCode""",
    "only its documentation speaks of a URL": """
        mediapackagev2.MimeType quicksight.Actions socialmessaging.expiresAt""",
    "AWS returns it only when the device is created": "iam.Base32StringSeed",
    "a sealed command gets a stand-in for it": """
        s3.SecretAccessKey s3.SessionToken sts.SecretAccessKey sts.SessionToken""",
}
