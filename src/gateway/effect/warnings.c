/* A pointer for a tired reader, and no proof: a request with no warning may still open much. */
#include "base/mem.h"
#include "base/text.h"
#include "gateway/effect/draft.h"

static bool matches(const char *name, const json_t *value, const void *patterns)
{
    return json_is_string(value) && text_matches_one_of(json_string_value(value), patterns);
}

/* A policy has one text or a list of them, and a principal has these under a kind. */
static bool has_match(json_t *value, const char *const *patterns)
{
    return json_has_any(value, "", matches, patterns);
}

static void check_statement(json_t *statement, struct strv *found)
{
    if (!text_equal(json_text_at(statement, "Effect"), "Allow"))
        return;
    bool has_all_actions = has_match(json_object_get(statement, "Action"), WORDS("[*]", "*:[*]")) ||
                           json_object_get(statement, "NotAction");
    if (has_all_actions && (has_match(json_object_get(statement, "Resource"), WORDS("[*]")) ||
                            json_object_get(statement, "NotResource")))
        strv_add_unique(found, "A statement allows all actions of a service, or more, on every "
                               "resource.");
    if (has_match(json_object_get(statement, "Principal"), WORDS("[*]")) ||
        json_object_get(statement, "NotPrincipal"))
        strv_add_unique(found, json_object_get(statement, "Condition")
                                   ? "A statement is open to anyone who meets its condition."
                                   : "A statement is open to ANYONE.");
}

static void check_statements(json_t *value, struct strv *found)
{
    check_statement(value, found);
    size_t i;
    const char *key;
    json_t *inner;
    json_array_foreach (value, i, inner)
        check_statements(inner, found);
    json_object_foreach (value, key, inner)
        check_statements(inner, found);
}

void warnings_add(const struct draft *draft, const char *warning)
{
    json_array_append_new(draft->warnings, json_string(warning));
}

void warnings_check_request(struct draft *draft)
{
    const char *operation = draft->effect->operation;
    json_t *parameters = draft->masked;
    AUTO_STRV found = {0};
    check_statements(parameters, &found);
    if (text_is_one_of(operation,
                       WORDS("AuthorizeSecurityGroupIngress", "ModifySecurityGroupRules")) &&
        has_match(parameters, WORDS("*/0")))
        strv_add(&found, "A rule is open to the whole internet.");
    if (has_match(json_object_get(parameters, "ACL"), WORDS("public-*", "authenticated-read")) ||
        has_match(parameters, WORDS("*acs.amazonaws.com/groups/global/*")))
        strv_add(&found, "The ACL makes it public.");
    if (text_equal(operation, "AddPermission") &&
        has_match(json_object_get(parameters, "Principal"), WORDS("[*]")))
        strv_add(&found, "The permission is for any principal.");
    if (text_starts(operation, "Attach") && has_match(json_object_get(parameters, "PolicyArn"),
                                                      WORDS("*:aws:policy/AdministratorAccess")))
        strv_add(&found, "That policy allows everything.");
    STRV_FOREACH (warning, &found)
        warnings_add(draft, warning);
}
