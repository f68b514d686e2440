#include "gateway/rules.h"

#include <string.h>

#include "base/mem.h"
#include "base/text.h"

enum { ACCOUNT_DIGITS = 12 };

const char *const rule_names[] = {"full", "confirm", "read-only"};

enum rule rule_named(const char *name)
{
    if (text_equal(name, rule_names[RULE_READ_ONLY]))
        return RULE_READ_ONLY;
    return text_equal(name, rule_names[RULE_CONFIRM]) ? RULE_CONFIRM : RULE_FULL;
}

enum rule rule_stricter(enum rule a, enum rule b)
{
    return a > b ? a : b;
}

bool rules_is_account(const char *text)
{
    return text && strlen(text) == ACCOUNT_DIGITS && !text[strspn(text, "0123456789")];
}

enum rule rules_for_profile(const struct rules *rules, const char *profile)
{
    if (text_matches_one_of(profile, strv_items(&rules->read_only)))
        return RULE_READ_ONLY;
    return text_matches_one_of(profile, strv_items(&rules->confirm)) ? RULE_CONFIRM : RULE_FULL;
}

static bool may_have_account(const struct strv *list, const char *account)
{
    STRV_FOREACH (entry, list)
        if (rules_is_account(entry) && (!rules_is_account(account) || text_equal(entry, account)))
            return true;
    return false;
}

enum rule rules_for_account(const struct rules *rules, const char *account)
{
    if (may_have_account(&rules->read_only, account))
        return RULE_READ_ONLY;
    return may_have_account(&rules->confirm, account) ? RULE_CONFIRM : RULE_FULL;
}

bool rules_list_has(const struct strv *patterns, const char *service, const char *operation)
{
    static const char *const aliases[][2] = {
        {"s3:CreateMultipartUpload", "s3:PutObject"},
        {"s3:UploadPartCopy", "s3:CopyObject"},
        {"s3:DeleteObjects", "s3:DeleteObject"},
    };
    AUTO_FREE char *name = patterns->count ? text_format("%s:%s", service, operation) : NULL;
    bool has = name && text_matches_one_of(name, strv_items(patterns));
    for (size_t i = 0; i < COUNT_OF(aliases); i++)
        has |= text_equal(name, aliases[i][0]) &&
               text_matches_one_of(aliases[i][1], strv_items(patterns));
    return has;
}

json_t *rules_to_json(const struct rules *rules)
{
    return json_pack("{so so so so sb}", "read_only", json_texts(&rules->read_only), "confirm",
                     json_texts(&rules->confirm), "allow", json_texts(&rules->allow), "deny",
                     json_texts(&rules->deny), "is_exec", rules->is_exec);
}

struct rules rules_of_json(const json_t *object)
{
    return (struct rules){json_strings(json_object_get(object, "read_only"), NULL),
                          json_strings(json_object_get(object, "confirm"), NULL),
                          json_strings(json_object_get(object, "allow"), NULL),
                          json_strings(json_object_get(object, "deny"), NULL),
                          json_is_true(json_object_get(object, "is_exec"))};
}

void rules_free(struct rules *rules)
{
    strv_free(&rules->read_only);
    strv_free(&rules->confirm);
    strv_free(&rules->allow);
    strv_free(&rules->deny);
}
