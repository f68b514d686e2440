/* Who the commands run as: the profiles, the environment and the account. */
#include <string.h>

#include "aws/identity.h"
#include "base/mem.h"
#include "base/text.h"
#include "gateway_control/accounts.h"
#include "run/hints.h"
#include "tools/gather.h"

static json_t *describe_profile(const struct tools *tools, const char *name)
{
    const struct credentials *credentials = tools_credentials(tools);
    const struct aws_config *config = &credentials->config;
    AUTO_FREE char *account = aws_config_account(config, name);
    const char *arn = aws_config_value(config, name, "role_arn");
    const char *role = arn && strstr(arn, ":role/")
                           ? strrchr(arn, '/') + 1
                           : aws_config_value(config, name, "sso_role_name");
    enum rule rule = accounts_rule_of_profile(tools_basis(tools), tools->rules, name);
    return json_pack("{ss sb ss ss* ss* ss*}", "name", name, "is_current",
                     text_equal(name, credentials_profile(credentials)), "access", rule_names[rule],
                     "region", aws_config_value(config, name, "region"), "account_id", account,
                     "role", role);
}

static void read_profiles(struct mcp_call *call, void *context, const char *variable)
{
    struct launch_basis *basis = tools_basis(context);
    launch_basis_refresh(basis);
    const struct aws_config *config = &basis->credentials.config;
    json_t *profiles = json_array(), *profile;
    const char *name;
    json_object_foreach (config->profiles, name, profile)
        if (launch_basis_shows(basis, name))
            json_array_append_new(profiles, describe_profile(context, name));
    json_t *note = config->problem ? json_text(config->problem) : NULL;
    mcp_resource_succeed(call, json_pack("{so so*}", "profiles", profiles, "note", note));
}

const struct mcp_resource profiles_resource = {
    .uri = "aws://config/profiles",
    .name = "aws_profiles",
    .description =
        "The profiles that --profile accepts, which one is the default, and what each may do.",
    .read = read_profiles,
};

/* The value on a line of `aws configure list` whose type is one of `types`, or NULL. */
static char *configured_by(const char *listing, const char *setting, const char *const *types)
{
    const char *rest = listing ? text_after(listing, setting) : NULL;
    AUTO_FREE char *line = rest ? text_slice(rest, strcspn(rest, "\n")) : NULL;
    AUTO_STRV fields = strv_split(line, " :");
    return text_is_one_of(strv_at(&fields, 1), types) ? text_copy(fields.items[0]) : NULL;
}

static void finish_environment(struct mcp_call *call, struct tools *tools,
                               const struct gather_results *results)
{
    const struct credentials *credentials = tools_credentials(tools);
    struct identity identity = identity_of(credentials, NULL);
    AUTO_FREE char *instance_key =
        configured_by(results->outputs[0], "access_key", WORDS("iam-role"));
    AUTO_FREE char *instance_region =
        configured_by(results->outputs[0], "region", WORDS("imds", "env"));
    const char *region = credentials_region(credentials);
    const char *source = identity.source ? identity.source
                         : instance_key  ? "instance-profile"
                                         : NULL;
    AUTO_BUF note = {0};
    if (!source && !results->outputs[0])
        buf_add_text(&note, "No credentials are configured, and the CLI could not say whether this "
                            "machine has an instance profile.");
    if (!region && !instance_region) {
        buf_separate(&note, " ");
        buf_add_text(&note,
                     "No region is configured, so a command that needs one has to pass --region.");
    }
    region = region ? region : instance_region;
    mcp_resource_succeed(
        call, json_pack("{so so sb ss ss*}", "aws_profile", json_text(identity.profile),
                        "aws_region", json_text(region), "has_credentials", source != NULL,
                        "credentials_source", source ? source : "none", "note", note.data));
}

static void read_environment(struct mcp_call *call, void *context, const char *variable)
{
    struct tools *tools = context;
    launch_basis_refresh(tools_basis(tools));
    /* Only the CLI can tell whether this is an EC2 instance with a role. */
    bool configured = identity_of(tools_credentials(tools), NULL).source != NULL;
    gather_start(
        call, tools,
        &(struct gather_options){.commands = {configured ? NULL : WORDS("configure", "list")},
                                 .finish = finish_environment});
}

const struct mcp_resource environment_resource = {
    .uri = "aws://config/environment",
    .name = "aws_environment",
    .description = "The profile and region in use, and where credentials are configured.",
    .read = read_environment,
};

static char *why_no_account(const struct tools *tools, const json_t *findings)
{
    AUTO_BUF cause = {0};
    hints_add(&cause, &(struct hint_context){tools_credentials(tools), findings,
                                             tools_are_confined(tools)});
    if (tools_basis(tools)->seal_obstacle)
        buf_add_text(&cause, tools_basis(tools)->seal_obstacle);
    return text_format(
        "The account is not known: %s",
        cause.len
            ? cause.data
            : "STS gave no answer in time, or an error that `aws sts get-caller-identity` shows.");
}

static void finish_account(struct mcp_call *call, struct tools *tools,
                           const struct gather_results *results)
{
    AUTO_JSON *caller = gather_json(results, 0);
    AUTO_JSON *aliases = gather_json(results, 1);
    AUTO_JSON *organization = gather_json(results, 2);
    AUTO_FREE char *note = caller ? NULL : why_no_account(tools, results->findings[0]);
    mcp_resource_succeed(
        call,
        json_pack("{ss? sO? ss? so*}", "account_id", json_text_at(caller, "Account"),
                  "account_alias", json_array_get(json_object_get(aliases, "AccountAliases"), 0),
                  "organization_id",
                  json_text_at(json_object_get(organization, "Organization"), "Id"), "note",
                  note ? json_text(note) : NULL));
}

static void read_account(struct mcp_call *call, void *tools, const char *variable)
{
    gather_start(
        call, tools,
        &(struct gather_options){.commands = {WORDS("sts", "get-caller-identity"),
                                              WORDS("iam", "list-account-aliases"),
                                              WORDS("organizations", "describe-organization")},
                                 .finish = finish_account});
}

const struct mcp_resource account_resource = {
    .uri = "aws://config/account",
    .name = "aws_account",
    .description = "The account's id, alias and organization; null where AWS did not say.",
    .read = read_account,
};
