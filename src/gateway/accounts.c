#include "gateway/accounts.h"

#include "base/text.h"
#include "gateway/keys.h"

static json_t *from_config(const struct request *request, const char *key)
{
    return json_object_get(json_object_get(request->permit->rules, "config"), key);
}

enum rule accounts_rule_of(const struct request *request, char **whom)
{
    const struct credential *credential = &request->credential;
    const struct rules *rules = &request->permit->user_rules;
    enum rule of_profile = rule_stricter(
        rules_for_profile(rules, credential->profile),
        rule_named(json_text_at(from_config(request, "profiles"), credential->profile)));
    enum rule of_account = rules_for_account(rules, credential->account);
    enum rule of_role = rule_named(credential->rule);
    enum rule rule = rule_stricter(of_profile, rule_stricter(of_account, of_role));
    const char *account = rules_is_account(credential->account) ? credential->account : NULL;
    if (rule == of_profile)
        *whom = text_format("profile %s", credential->profile);
    else if (rule == of_role)
        *whom = text_copy("a profile that is, or may be, in this role's account");
    else if (account)
        *whom = text_format("account %s", account);
    else
        *whom = text_format("an account, which may be that of profile %s since STS did not name "
                            "it,",
                            credential->profile);
    return rule;
}

/* Allocated; NULL if the request does not plainly say it. */
static char *account_of_role(const struct request *request)
{
    const json_t *parameters = request->decoded.is_whole ? request->decoded.parameters : NULL;
    const char *target = json_text_at(parameters, "RoleArn");
    target = target ? target : json_text_or_empty(parameters, "TargetPrincipal");
    AUTO_STRV fields = strv_split(target, ":");
    const char *account = text_starts(target, "arn:") ? strv_at(&fields, 3) : target;
    return rules_is_account(account) ? text_copy(account) : NULL;
}

/* A profile whose account stays unknown may be in this one. */
static enum rule rule_in_account(const struct request *request, const char *account, enum rule rule)
{
    const char *name;
    json_t *its_rule;
    json_object_foreach (from_config(request, "accounts"), name, its_rule)
        if (!account || text_equal(name, account))
            rule = rule_stricter(rule, rule_named(json_string_value(its_rule)));
    json_object_foreach (from_config(request, "unplaced"), name, its_rule) {
        if (rule_named(json_string_value(its_rule)) <= rule)
            continue;
        AUTO_FREE char *its_account = account ? keys_account_of(request, name) : NULL;
        if (!its_account || text_equal(its_account, account))
            rule = rule_named(json_string_value(its_rule));
    }
    return rule;
}

/* The identity that asks shows that not only hidden profiles lead to its own account. */
static bool is_closed(const struct request *request, const char *account)
{
    const struct credential *credential = &request->credential;
    const json_t *closed = from_config(request, "closed");
    if (!account || !json_object_get(closed, account))
        return !account && json_object_size(closed);
    AUTO_FREE char *own = credential->account || !credential->profile
                              ? text_copy(credential->account)
                              : keys_account_of(request, credential->profile);
    return !text_equal(account, own);
}

char *accounts_check_role(struct request *request)
{
    const struct operation *operation = &request->operation;
    request->role_rule = rule_named(request->credential.rule);
    if (!operation->issues_keys || !text_starts(operation->name, "Assume"))
        return NULL;
    request_decode(request);
    const char *account = request->role_account = account_of_role(request);
    if (is_closed(request, account))
        return request_refusal(request,
                               "is for an account to which only profiles lead that "
                               "AWS_MCP_PROFILES leaves out. Only the user can change that.");
    AUTO_FREE char *whom = NULL;
    enum rule own = request->credential.profile ? accounts_rule_of(request, &whom) : RULE_FULL;
    request->role_rule = rule_in_account(request, account, own);
    return NULL;
}

json_t *accounts_roles_after(const struct request *request)
{
    json_t *roles = json_array();
    json_array_extend(roles, request->credential.roles);
    const char *operation = request->operation.name;
    if (text_equal(operation, "GetSessionToken"))
        return roles;
    json_t *role = text_equal(operation, "AssumeRole") && request->decoded.is_whole
                       ? json_deep_copy(request->decoded.parameters)
                       : json_pack("{ss?}", "issued_by", operation);
    json_object_del(role, "TokenCode");
    json_object_del(role, "SerialNumber");
    json_array_append_new(roles, role);
    return roles;
}
