/* The paths that the sandbox has refused. Supervisors append them to a file from os_open_log(), and
 * the server reads it. A call has one file for its programs, and the CLI's workers share another.
 * After a REFUSAL_LOSS the file is spoilt (base/fd.h), which stops the gateway for the call's
 * programs. */
#pragma once

#include <sys/types.h>

#include "sandbox/policy.h"

/* How much a refusal says about the call's result. */
enum refusal_weight {
    /* Nearly every program tries this, and none of it is worth granting. It is not noted. */
    REFUSAL_TRIVIAL,
    /* Programs try this as a matter of course and do without, as with ~/.gitconfig. */
    REFUSAL_ROUTINE,
    /* The program needed it, and will have said so. */
    REFUSAL_NOTABLE,
    /* The user's data could not be read. A glob, zip and `[ -e ]` take that for empty or missing,
     * and go on to a wrong result without a word. */
    REFUSAL_LOSS,
};

struct refusal {
    char *path;
    enum sandbox_access access;
    enum sandbox_verdict verdict;
    enum refusal_weight weight;
    pid_t group; /* the process group of the program, which tells workers apart */
};

/* How the refusal came about. */
struct refusal_context {
    const char *program; /* its name */
    bool is_folder;
    bool is_stat; /* the program only asked about the file, and was told that it is missing */
    bool by_link; /* it came to the path through a link that lies where commands can write */
};

/* Fills in the weight. */
void refusal_weigh(struct refusal *refusal, const struct sandbox_policy *policy,
                   const struct refusal_context *context);

/* A zeroed struct is empty. */
struct refusals {
    struct refusal *items;
    size_t count;
};

/* Adds a copy, unless the list has it or has too many of its weight. Returns whether it did. */
bool refusals_add(struct refusals *list, const struct refusal *refusal);
/* The first REFUSAL_LOSS, or NULL. */
const struct refusal *refusals_first_loss(const struct refusals *list);
void refusals_free(struct refusals *list);
#define AUTO_REFUSALS __attribute__((cleanup(refusals_free))) struct refusals

/* Appends it to `file`, unless that is -1 or `written` shows that there is no need. */
void refusals_write(int file, struct refusals *written, const struct refusal *refusal);
/* Adds those in `file` from `offset` on that are of this `group`, or with 0 of any. Returns the
 * offset at which they end. */
off_t refusals_read(int file, off_t offset, pid_t group, struct refusals *list);
