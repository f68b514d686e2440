/* Rules follow the account, and not only the name of the profile. The permit has what the user's
 * config says, as gateway_control/accounts.h describes it. */
#pragma once

#include "gateway/request.h"

/* The rule for the request's credential. `whom` gets who is held to it, allocated. */
enum rule accounts_rule_of(const struct request *request, char **whom);
/* For a request that may ask STS for a role's keys: sets its `role_account` and `role_rule`.
 * Returns NULL, or an allocated reason for a refusal. */
char *accounts_check_role(struct request *request);
/* Then, the `roles` that the keys in its reply are to have. A new reference. */
json_t *accounts_roles_after(const struct request *request);
