/* What the user lets the assistant do with each profile. */
#pragma once

#include "base/json.h"

/* Patterns for fnmatch(3). A zeroed struct allows everything. */
struct rules {
    struct strv read_only, confirm;
};

enum rule { RULE_FULL, RULE_CONFIRM, RULE_READ_ONLY };
extern const char *const rule_names[];

enum rule rules_for(const struct rules *rules, const char *profile);
