/* The last defence of a bucket when the CLI cannot have the plugin. It goes by the words of the
 * command, so it sees no alias, and it refuses more than the plugin would. */
#pragma once

#include "base/strv.h"
#include "sandbox/policy.h"

/* Returns NULL, or an allocated refusal if this is an S3 sync or copy that names a folder outside
 * the grants, or that deletes and names a folder with a link that leads out of them. */
char *bare_guard_check(const struct strv *argv, const char *folder,
                       const struct sandbox_policy *policy);
