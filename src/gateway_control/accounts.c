#include "gateway_control/accounts.h"

#include <string.h>

#include "base/mem.h"
#include "base/text.h"

/* The same text for each profile that leads to one role, allocated; NULL if it leads to none. */
static char *role_of(const struct aws_config *config, const char *profile)
{
    const char *arn = aws_config_value(config, profile, "role_arn");
    const char *name = aws_config_value(config, profile, "sso_role_name");
    AUTO_FREE char *account = aws_config_account(config, profile);
    if (arn && account && strchr(arn, '/'))
        return text_format("%s role %s", account, strrchr(arn, '/') + 1);
    return name && account ? text_format("%s sso %s", account, name) : NULL;
}

static void raise_rule(json_t *rules, const char *key, enum rule rule)
{
    if (key && rule > rule_named(json_text_at(rules, key)))
        json_object_set_new(rules, key, json_string(rule_names[rule]));
}

/* The rule of each role that has one. A new reference. */
static json_t *rules_of_roles(const struct aws_config *config, const struct rules *rules)
{
    json_t *by_role = json_object(), *settings;
    const char *profile;
    json_object_foreach (config->profiles, profile, settings) {
        enum rule rule = rules_for_profile(rules, profile);
        AUTO_FREE char *role = rule == RULE_FULL ? NULL : role_of(config, profile);
        raise_rule(by_role, role, rule);
    }
    return by_role;
}

static enum rule rule_of(const struct aws_config *config, const struct rules *rules,
                         const json_t *by_role, const char *profile)
{
    AUTO_FREE char *role = role_of(config, profile);
    AUTO_FREE char *account = aws_config_account(config, profile);
    enum rule rule =
        rule_stricter(rules_for_profile(rules, profile), rule_named(json_text_at(by_role, role)));
    return account ? rule_stricter(rule, rules_for_account(rules, account)) : rule;
}

enum rule accounts_rule_of_profile(const struct launch_basis *basis, const struct rules *rules,
                                   const char *profile)
{
    AUTO_JSON *by_role = rules_of_roles(&basis->credentials.config, rules);
    return rule_of(&basis->credentials.config, rules, by_role, profile);
}

static json_t *closed_accounts(const struct launch_basis *basis)
{
    const struct aws_config *config = &basis->credentials.config;
    json_t *closed = json_object(), *settings;
    const char *profile;
    AUTO_STRV open = {0};
    json_object_foreach (basis->options.profiles->count ? config->profiles : NULL, profile,
                         settings) {
        AUTO_FREE char *account = aws_config_account(config, profile);
        if (account && launch_basis_shows(basis, profile))
            strv_add(&open, account);
        else if (account)
            json_object_set_new(closed, account, json_true());
    }
    STRV_FOREACH (account, &open)
        json_object_del(closed, account);
    return closed;
}

bool accounts_is_needed(const struct launch_basis *basis, const struct rules *rules,
                        const char *profile)
{
    return accounts_rule_of_profile(basis, rules, profile) == RULE_CONFIRM ||
           rules_for_account(rules, NULL) != RULE_FULL;
}

json_t *accounts_describe(const struct launch_basis *basis, const struct rules *rules)
{
    const struct aws_config *config = &basis->credentials.config;
    json_t *profiles = json_object(), *accounts = json_object(), *unplaced = json_object();
    bool has_rules = rules->read_only.count || rules->confirm.count;
    AUTO_JSON *by_role = has_rules ? rules_of_roles(config, rules) : NULL;
    /* Keys in the server's variables count as the current profile, even if no file has it. */
    AUTO_JSON *all = json_pack("{sn}", credentials_profile(&basis->credentials));
    json_object_update(all, config->profiles);
    const char *profile;
    json_t *settings;
    json_object_foreach (has_rules ? all : NULL, profile, settings) {
        enum rule rule = rule_of(config, rules, by_role, profile);
        AUTO_FREE char *account = aws_config_account(config, profile);
        if (rule > rules_for_profile(rules, profile))
            raise_rule(profiles, profile, rule);
        raise_rule(account ? accounts : unplaced, account ? account : profile, rule);
    }
    return json_pack("{so so so so}", "profiles", profiles, "accounts", accounts, "unplaced",
                     unplaced, "closed", closed_accounts(basis));
}
