/* What the user lets the assistant do with each profile, account and operation. */
#pragma once

#include "base/json.h"

/* Patterns for fnmatch(3). A zeroed struct allows everything. */
struct rules {
    struct strv read_only, confirm; /* for profiles, and the ids of accounts */
    struct strv allow, deny;        /* for SERVICE:OPERATION */
    /* Under `aws-mcp exec`, the server may ask about a change for which no rule does, and an
     * agent's requests to its own model are not taken for changes. */
    bool is_exec;
};

/* A later one is stricter. */
enum rule { RULE_FULL, RULE_CONFIRM, RULE_READ_ONLY };
extern const char *const rule_names[];
/* RULE_FULL for NULL. */
enum rule rule_named(const char *name);
enum rule rule_stricter(enum rule a, enum rule b);

bool rules_is_account(const char *text);
/* Each goes by that one name. An account that is not known, which is NULL, may be any. */
enum rule rules_for_profile(const struct rules *rules, const char *profile);
enum rule rules_for_account(const struct rules *rules, const char *account);
/* Whether a pattern of `allow` or `deny` has the operation. An upload in parts counts as a
 * PutObject too, and a DeleteObjects as a DeleteObject. */
bool rules_list_has(const struct strv *patterns, const char *service, const char *operation);

/* For the way from the server to the gateway. The first gives a new reference. */
json_t *rules_to_json(const struct rules *rules);
struct rules rules_of_json(const json_t *object);
void rules_free(struct rules *rules);
