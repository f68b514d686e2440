#include "aws/identity.h"

#include "base/env.h"
#include "base/mem.h"
#include "base/path.h"
#include "base/text.h"

enum { MAX_ROLE_CHAIN = 16 };

/* In the order in which the CLI tries them. */
static const struct {
    bool is_variable;
    const char *name, *source, *detail;
    const char *token; /* for keys: the session token that shows them to be temporary */
} providers[] = {
    {true, "AWS_ACCESS_KEY_ID", "environment", "keys in environment variables",
     "AWS_SESSION_TOKEN"},
    {false, "role_arn", "assume-role", "a role that the profile assumes"},
    {true, "AWS_WEB_IDENTITY_TOKEN_FILE", "assume-role", "a role, with a web identity token"},
    {false, "sso_account_id", "profile", "IAM Identity Center (SSO)"},
    {false, "aws_access_key_id", "profile", "keys in the profile", "aws_session_token"},
    {false, "login_session", "profile", "a session from `aws login`"},
    {false, "credential_process", "profile", "the profile's credential_process"},
    {true, "AWS_CONTAINER_CREDENTIALS_RELATIVE_URI", "container-role", "the container's role"},
    {true, "AWS_CONTAINER_CREDENTIALS_FULL_URI", "container-role", "the container's role"},
};

static const char *value_of(const struct credentials *credentials, const char *profile,
                            bool is_variable, const char *name)
{
    return is_variable ? env_value(credentials->env, name)
                       : aws_config_value(&credentials->config, profile, name);
}

struct identity identity_of(const struct credentials *credentials, const char *profile)
{
    struct identity identity = {.profile = profile ? profile : credentials_profile(credentials)};
    /* With --profile the CLI passes over the keys in variables. */
    for (size_t i = profile ? 1 : 0; i < COUNT_OF(providers) && !identity.source; i++) {
        if (value_of(credentials, identity.profile, providers[i].is_variable, providers[i].name)) {
            identity.source = providers[i].source;
            identity.detail = providers[i].detail;
            identity.is_long_lived =
                providers[i].token && !value_of(credentials, identity.profile,
                                                providers[i].is_variable, providers[i].token);
        }
    }
    return identity;
}

bool identity_is_ambiguous(const struct credentials *credentials)
{
    return text_equal(identity_of(credentials, NULL).source, "environment") &&
           identity_of(credentials, credentials_profile(credentials)).source;
}

char *identity_why_late(const struct credentials *credentials, const char *profile)
{
    AUTO_STRV helper = {0};
    const char *source = profile;
    for (int depth = 0; source && !helper.count && depth < MAX_ROLE_CHAIN; depth++) {
        const char *command = aws_config_value(&credentials->config, source, "credential_process");
        aws_config_split(command ? command : "", &helper);
        source = aws_config_value(&credentials->config, source, "source_profile");
    }
    /* Only the program is named, since its arguments may be secret. */
    AUTO_FREE char *cause =
        helper.count ? text_format("Its credential_process, %s, may be waiting for the user",
                                   path_name(helper.items[0]))
                     : text_copy("Their source has not answered");
    return text_format(
        "the credentials of profile %s did not come, so nothing was sent with them. %s. "
        "Ask the user to run `aws sts get-caller-identity` with that profile in a terminal.",
        profile, cause);
}

char *identity_login_command(const struct credentials *credentials, const char *profile)
{
    const struct aws_config *config = &credentials->config;
    for (int depth = 0; profile && depth < MAX_ROLE_CHAIN; depth++) {
        bool sso = aws_config_value(config, profile, "sso_session") ||
                   aws_config_value(config, profile, "sso_start_url");
        if (sso || aws_config_value(config, profile, "login_session")) {
            AUTO_STRV words = strv_of(sso ? WORDS("aws", "sso", "login") : WORDS("aws", "login"));
            strv_add_all(&words, WORDS("--profile", profile));
            return strv_quote(&words);
        }
        profile = aws_config_value(config, profile, "source_profile");
    }
    return NULL;
}
