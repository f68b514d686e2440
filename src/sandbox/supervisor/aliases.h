/* The other names under which the user has protected entries: the targets of links such as
 * .git/hooks/pre-commit -> ../../scripts/check, and hard links. Commands can make neither kind.
 *
 * They are looked for among the protected entries at the workspace's top, and in the first few
 * dozen folders of each, the nearest first. */
#pragma once

#include <stdint.h>
#include <sys/stat.h>

#include "sandbox/policy.h"

/* A zeroed struct is ready for aliases_refresh(). */
struct aliases {
    struct strv targets; /* in lower case, with the further links on the way to them */
    struct strv files;   /* the protected entries that were seen */
    /* Something could not be searched, as after `chmod 300 .`, so any file may be an alias. */
    bool is_blind;
    int64_t due_ms;
};

/* Looks again, unless it has just done so. */
void aliases_refresh(struct aliases *aliases, const struct sandbox_policy *policy);
bool aliases_have_inode(const struct aliases *aliases, const struct stat *status);
void aliases_free(struct aliases *aliases);
