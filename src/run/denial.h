/* What to tell the assistant about the files that the sandbox has refused. */
#pragma once

#include "aws/launch_basis.h"
#include "sandbox/backend.h"
#include "sandbox/refusals.h"

/* Where the command ran. */
struct denial_context {
    const struct sandbox *sandbox;
    const struct launch_basis *basis;
    const struct sandbox_policy *tool_policy;
    bool was_killed; /* its shell was, under a backend whose supervisor does that */
};

/* A path as one line of a message. Allocated. */
char *denial_path_text(const char *path);
/* Adds a line for each kind of refusal in the list, with its paths and the setting that would grant
 * them. A routine refusal is named only if a program has complained of it in `errors`. */
void denial_add_hints(struct buf *hints, const struct denial_context *context,
                      const struct refusals *refusals, const char *errors);
/* For a call that shows signs of a refusal. It adds a general line if there is no supervisor, and
 * so no list. */
void denial_add_guess(struct buf *hints, const struct denial_context *context);
