/* What the user's AWS config adds to the rules: which profiles lead to the same role, and to which
 * account. gateway/accounts.h applies that to requests. */
#pragma once

#include "aws/launch_basis.h"
#include "gateway/rules.h"

/* The strictest rule of the profile's name, of any other profile for its role, and of its account
 * if the config names that. */
enum rule accounts_rule_of_profile(const struct launch_basis *basis, const struct rules *rules,
                                   const char *profile);
/* Whether each change needs the profile's account, even if only STS can tell it. */
bool accounts_is_needed(const struct launch_basis *basis, const struct rules *rules,
                        const char *profile);
/* For a permit, as a new reference:
 *
 *   profiles   the rule of each profile for which that is stricter than its name's
 *   accounts   for each account, the strictest rule of any profile in it
 *   unplaced   the rule of each profile that has one, and whose account the config does not name
 *   closed     true for each account to which only hidden profiles lead */
json_t *accounts_describe(const struct launch_basis *basis, const struct rules *rules);
