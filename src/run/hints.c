#include "run/hints.h"

#include "aws/identity.h"
#include "base/env.h"
#include "base/mem.h"
#include "base/text.h"

enum { MAX_CODES = 12, MAX_HINTS = 4 };

#define UNREACHABLE                                                                                \
    "EndpointConnectionError", "ConnectTimeoutError", "ReadTimeoutError", "ConnectionClosedError", \
        "ProxyConnectionError"
const char *const hints_unreachable_codes[] = {UNREACHABLE, "ServerFault", "*Throttl*", NULL};

/* The findings that led to one hint. */
struct causes {
    const struct credentials *credentials;
    struct strv details, profiles;
    bool own_keys; /* a command had keys from its script, in place of a profile */
};

static char *sign_in_to(const struct credentials *credentials, const char *profile)
{
    /* Keys in the environment count only for a command that names no profile of its own. */
    const char *named = text_equal(profile, credentials_profile(credentials)) ? NULL : profile;
    struct identity identity = identity_of(credentials, named);
    if (text_equal(identity.source, "environment"))
        return text_copy("They come from the server's environment: the user has to renew them in "
                         "the client's configuration and restart the server.");
    AUTO_FREE char *login = identity_login_command(credentials, identity.profile);
    if (login)
        return text_format("Ask the user to run `%s` in a terminal, then try again.", login);
    if (credentials->mode == CREDENTIALS_ENV)
        return text_copy("AWS_MCP_SANDBOX_CREDENTIALS=env hides ~/.aws, so keys must be in the "
                         "server's environment.");
    AUTO_STRV words = strv_of(WORDS("aws", "login"));
    if (!text_equal(identity.profile, "default"))
        strv_add_all(&words, WORDS("--profile", identity.profile));
    AUTO_FREE char *command = strv_quote(&words);
    return text_format("Ask the user to run `%s` in a terminal, or likewise `aws configure sso` or "
                       "`aws configure`.",
                       command);
}

static char *how_to_sign_in(const struct causes *causes)
{
    AUTO_STRV ways = {0};
    if (causes->own_keys)
        strv_add(&ways, "The script set these keys itself: get new ones, or unset them.");
    STRV_FOREACH (profile, &causes->profiles) {
        AUTO_FREE char *way = sign_in_to(causes->credentials, profile);
        strv_add_unique(&ways, way);
    }
    strv_add(&ways, HINTS_LIST_PROFILES);
    return strv_join(&ways, " ");
}

static char *refused_actions(const struct causes *causes)
{
    AUTO_FREE char *actions = strv_join(&causes->details, ", ");
    return text_format("The %s%s %s. `aws sts get-caller-identity` shows who asked. Trying "
                       "again will not help: the user has to grant that or choose another profile.",
                       text_after(actions, ":") ? "action" : "operation",
                       causes->details.count > 1 ? "s were" : " was",
                       *actions ? actions : "not named");
}

static char *missing_flags(const struct causes *causes)
{
    AUTO_FREE char *flags = strv_join(&causes->details, "; ");
    return text_format("Add %s.", flags);
}

static char *config_problem(const struct causes *causes)
{
    return text_copy(causes->credentials->config.problem);
}

static const struct hint {
    const char *codes[MAX_CODES];
    const char *text;
    char *(*detail)(const struct causes *causes); /* may give NULL */
    bool is_about_sandbox;
    const char *pointer; /* to a tool that says more */
} known[] = {
    {{"NoCredentialsError", "PartialCredentialsError"},
     "there are no credentials.",
     how_to_sign_in},
    {{"ExpiredToken*", "RequestExpired", "TokenRetrievalError", "SSOTokenLoadError",
      "UnauthorizedSSOTokenError", "LoginRefresh*", "LoginTokenLoadError"},
     "the credentials have expired, or the user has not signed in.",
     how_to_sign_in},
    {{"InvalidClientTokenId", "UnrecognizedClientException", "InvalidAccessKeyId", "InvalidToken",
      "SignatureDoesNotMatch", "AuthFailure"},
     "AWS does not accept the credentials, or the account has not enabled this region.",
     how_to_sign_in},
    {{"NeedsMfaCode"},
     "the profile asks for an MFA code, which cannot be typed here. Ask the user to run `aws sts "
     "get-caller-identity` with that profile in a terminal; the session is then cached."},
    {{"CredentialProcessFailed"},
     "the sandbox may have refused something to the profile's credential_process. The user can "
     "grant it files with AWS_MCP_HELPER_PATHS, and variables with AWS_MCP_PASS_ENV. It cannot "
     "reach a key ring's socket.",
     .is_about_sandbox = true},
    {{"SealedHelperFailed"},
     "the profile's credential_process failed. It can read the home folder and reach local "
     "sockets, but write only the CLI's caches and its own TMPDIR. If it keeps a session "
     "elsewhere, the user can name that folder, or a file that exists, in AWS_MCP_HELPER_PATHS.",
     .is_about_sandbox = true},
    {{"NoRegionError"},
     "pass --region. The user can set a default with AWS_REGION in the server's environment, or "
     "with `aws configure set region` in a terminal."},
    {{"AccessDenied*", "UnauthorizedOperation", "AuthorizationError"},
     "IAM refused this, not the server.",
     refused_actions},
    {{"403"},
     "S3 gives no reason. IAM may not allow s3:GetObject or s3:ListBucket, or the credentials are "
     "not valid, which `aws sts get-caller-identity` would show."},
    {{"RequestTimeTooSkewed"}, "this machine's clock is wrong, and the user has to set it."},
    {{"MissingArguments"},
     "required arguments are missing.",
     missing_flags,
     .pointer = "aws_cli_help describes them."},
    {{"BadParameter", "ParamError", "ParamSyntaxError", "ShorthandParse*"},
     "a value has the wrong form.",
     .pointer = "aws_cli_help with `parameter` shows its shorthand and JSON."},
    {{"QueryHasBareNumber"},
     "in --query a number needs backticks, inside single quotes: '[?Size==`100`]'."},
    {{"BadQuery"}, "--query takes JMESPath, not jq, as in --query 'Users[0].UserName'."},
    {{"QueryQuotesField"},
     "in --query double quotes name a field, so that comparison may match nothing. A string needs "
     "single quotes: \"[?State=='available']\"."},
    {{"ProfileNotFound"}, "there is no such profile. " HINTS_LIST_PROFILES},
    {{"ConfigParseError"}, "the user has to mend an AWS config file.", config_problem},
    {{"InvalidConfigError", "InfiniteLoopConfigError"},
     "the user has to mend this profile in the AWS config file, as the error says."},
    {{"CannotConfigure"},
     "commands cannot change the AWS config. That is for the user, in a terminal. For one command, "
     "use --region, --profile or --output.",
     .is_about_sandbox = true},
    {{"KubeconfigInaccessableError"},
     "commands cannot write that kubeconfig. Pass --kubeconfig with a file in the workspace.",
     .is_about_sandbox = true},
    {{"NoLocalSockets"},
     "port forwarding cannot work here: session-manager-plugin needs a local socket, and this "
     "sandbox cannot allow one without allowing all. Ask the user to run it in a terminal.",
     .is_about_sandbox = true},
    {{"SocketPathTooLong"},
     "port forwarding cannot work here: the path of session-manager-plugin's socket is too long. "
     "The user can start the server with TMPDIR=/tmp."},
    {{"NoSuch*Policy", "NoSuch*Configuration", "NoSuchTagSet*", "NoSuchPublicAccessBlock*",
      "*ConfigurationNotFound*", "*ControlsNotFound*", "*Policy*NotFound*"},
     "this setting or policy is not there. It may never have been set."},
    {{"*NotFound", "*NotFoundException", "*NotFoundFault", "NoSuch*", "404", "*DoesNotExist",
      "*DoesNotExistException", "*NonExistent*"},
     "AWS has no such resource here. Check the name, --region and --profile, or list what exists."},
    {{"*Throttl*", "TooManyRequests*", "RequestLimitExceeded", "SlowDown"},
     "AWS is throttling these requests. Wait, run fewer at once, or put AWS_RETRY_MODE=adaptive "
     "AWS_MAX_ATTEMPTS=10 before `aws`."},
    {{"UntrustedCertificate"},
     "the endpoint's certificate is not trusted. Behind a company's proxy, the user has to name "
     "its CA in the server's AWS_CA_BUNDLE, or in the profile's ca_bundle."},
    {{"ProxyConnectionError"},
     "the proxy did not let the request through. The user has to check the server's HTTPS_PROXY "
     "and NO_PROXY, and what the proxy allows."},
    {{UNREACHABLE},
     "the endpoint did not answer. Check the region's name, the network and any proxy."},
};

static bool has_code(const json_t *finding, const char *const *codes)
{
    return text_matches_one_of(json_text_or_empty(finding, "code"), codes);
}

/* The first that fits, so that ProfileNotFound is not also a resource that was not found. */
static const struct hint *hint_for(const json_t *finding)
{
    for (const struct hint *hint = known; hint < known + COUNT_OF(known); hint++)
        if (has_code(finding, hint->codes))
            return hint;
    return NULL;
}

static bool add_hint(struct buf *hints, const struct hint *hint, const struct hint_context *context)
{
    struct causes causes = {.credentials = context->credentials};
    size_t i;
    const json_t *finding;
    json_array_foreach (context->findings, i, finding) {
        if (!has_code(finding, hint->codes) || hint_for(finding) != hint)
            continue;
        const char *profile = json_text_at(finding, "profile");
        const char *key = json_text_at(finding, "access_key_id");
        if (key && !text_equal(key, env_value(context->credentials->env, "AWS_ACCESS_KEY_ID")))
            causes.own_keys = true;
        else
            strv_add_unique(&causes.profiles,
                            profile ? profile : credentials_profile(context->credentials));
        if (*json_text_or_empty(finding, "detail"))
            strv_add_unique(&causes.details, json_text_at(finding, "detail"));
    }
    bool applies = causes.profiles.count || causes.own_keys;
    AUTO_FREE char *detail = applies && hint->detail ? hint->detail(&causes) : NULL;
    if (applies) {
        buf_separate(hints, "\n");
        buf_printf(hints, "%s%s%s", hint->text, detail ? " " : "", detail ? detail : "");
        if (hint->pointer && !context->is_for_person)
            buf_printf(hints, " %s", hint->pointer);
    }
    strv_free(&causes.details);
    strv_free(&causes.profiles);
    return applies;
}

bool hints_add(struct buf *hints, const struct hint_context *context)
{
    size_t added = 0;
    bool explains_refusal = false;
    for (const struct hint *hint = known; hint < known + COUNT_OF(known) && added < MAX_HINTS;
         hint++) {
        if ((context->is_confined || !hint->is_about_sandbox) && add_hint(hints, hint, context)) {
            added++;
            explains_refusal |= hint->is_about_sandbox;
        }
    }
    return explains_refusal;
}

bool hints_have_finding(const json_t *findings, const char *const *codes)
{
    size_t i;
    const json_t *finding;
    json_array_foreach (findings, i, finding)
        if (has_code(finding, codes))
            return true;
    return false;
}
