#include "gateway/rules.h"

#include "base/text.h"

const char *const rule_names[] = {"full", "confirm", "read-only"};

enum rule rules_for(const struct rules *rules, const char *profile)
{
    if (text_matches_one_of(profile, strv_items(&rules->read_only)))
        return RULE_READ_ONLY;
    return text_matches_one_of(profile, strv_items(&rules->confirm)) ? RULE_CONFIRM : RULE_FULL;
}
