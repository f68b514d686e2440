#include "run/hints.h"

#include <string.h>

#include "aws/identity.h"
#include "base/mem.h"
#include "base/text.h"

enum { MAX_SIGNS = 12, MAX_HINTS = 3, MAX_DETAIL = 200 };

struct failure {
    const struct credentials *credentials;
    const char *errors;
    const char *profile;
};

static char *text_between(const char *text, const char *before, const char *stops)
{
    const char *start = text_after(text, before);
    size_t len = start ? strcspn(start, stops) : 0;
    return len && len < MAX_DETAIL ? text_slice(start, len) : NULL;
}

static char *how_to_sign_in(const struct failure *failure)
{
    const struct credentials *credentials = failure->credentials;
    /* Keys in the environment count only for a command that names no profile of its own. */
    const char *named =
        text_equal(failure->profile, credentials_profile(credentials)) ? NULL : failure->profile;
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
    return text_copy("Ask the user to run `aws login`, `aws sso login` or `aws configure` in a "
                     "terminal, or choose another --profile from aws://config/profiles.");
}

static char *refused_action(const struct failure *failure)
{
    AUTO_FREE char *action = text_between(failure->errors, "to perform: ", " \n");
    if (!action)
        action = text_between(failure->errors, "when calling the ", " \n");
    return text_format("The action was %s. `aws sts get-caller-identity` shows who asked. Trying "
                       "again will not help: the user has to grant it or choose another profile.",
                       action ? action : "not named");
}

static char *missing_flags(const struct failure *failure)
{
    AUTO_FREE char *flags = text_between(failure->errors, "arguments are required: ", "\n");
    return text_format("Add %s; aws_cli_help describes them.", flags ? flags : "them");
}

static char *config_problem(const struct failure *failure)
{
    return text_copy(failure->credentials->config.problem);
}

static const struct hint {
    const char *signs[MAX_SIGNS];
    const char *text;
    char *(*detail)(const struct failure *failure); /* may give NULL */
} known[] = {
    {{"Unable to locate credentials", "Partial credentials found"},
     "there are no credentials.",
     how_to_sign_in},
    {{"ExpiredToken", "RequestExpired", "Token has expired", "session has expired",
      "SSO session associated", "Error loading SSO Token", "retrieving token from sso",
      "login session token", "reauthenticate"},
     "the credentials have expired, or the user has not signed in.",
     how_to_sign_in},
    {{"InvalidClientTokenId", "UnrecognizedClientException", "InvalidAccessKeyId",
      "SignatureDoesNotMatch", "(AuthFailure)"},
     "AWS does not accept the credentials, or the account has not enabled this region.",
     how_to_sign_in},
    {{"Enter MFA code"},
     "the profile asks for an MFA code, which cannot be typed here. Ask the user to run `aws sts "
     "get-caller-identity` with that profile in a terminal; the session is then cached."},
    {{"(AccessDenied", "(UnauthorizedOperation)", "not authorized to perform",
      "(AuthorizationError)", "(403)"},
     "IAM refused this, not the server.",
     refused_action},
    {{"arguments are required: --", "arguments are required: outfile",
      "arguments are required: paths"},
     "required arguments are missing.",
     missing_flags},
    {{"Error parsing parameter", "Parameter validation failed"},
     "a value has the wrong form. aws_cli_help with `parameter` shows its shorthand and JSON."},
    {{"Bad value for --query"}, "--query takes JMESPath, not jq. Put it in single quotes."},
    {{"The config profile ("}, "there is no such profile; aws://config/profiles lists them."},
    {{"Unable to parse config file"}, "the user has to mend an AWS config file.", config_problem},
    {{"NotFound", "(NoSuch", "(404)", "DoesNotExist", "NonExistent"},
     "AWS has no such resource here. Check the name, --region and --profile, or list what exists."},
    {{"Throttl", "TooManyRequests", "Rate exceeded", "RequestLimitExceeded", "(SlowDown)"},
     "AWS is throttling these requests. Wait, run fewer at once, or put AWS_RETRY_MODE=adaptive "
     "AWS_MAX_ATTEMPTS=10 before `aws`."},
    {{"You must specify a region"}, "add --region."},
    {{"Could not connect to the endpoint", "Connect timeout on endpoint",
      "Read timeout on endpoint", "Connection was closed before"},
     "the endpoint did not answer. Check the region's name, the network and any proxy."},
    {{": command not found", "SessionManagerPlugin is not found"},
     "a program is not installed, or not on the server's PATH."},
    {{"Argument list too long"},
     "the system limits the size of arguments. Write the value to a file in aws_cli_script, and "
     "pass file://NAME."},
};

void hints_add(struct buf *hints, const struct credentials *credentials, const char *errors,
               const char *profile)
{
    const struct failure failure = {
        .credentials = credentials, .errors = errors, .profile = profile};
    size_t added = 0;
    for (const struct hint *hint = known; hint < known + COUNT_OF(known) && added < MAX_HINTS;
         hint++) {
        if (!text_has_one_of(errors, hint->signs))
            continue;
        AUTO_FREE char *detail = hint->detail ? hint->detail(&failure) : NULL;
        buf_separate(hints, "\n");
        buf_printf(hints, "%s%s%s", hint->text, detail ? " " : "", detail ? detail : "");
        added++;
    }
}
