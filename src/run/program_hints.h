/* Hints for the programs other than `aws`. They report nothing, so these go by their messages. */
#pragma once

#include "aws/launch_basis.h"
#include "base/json.h"
#include "sandbox/backend.h"

struct program_context {
    const struct launch_basis *basis;
    const json_t *findings; /* of the call's `aws` runs, whose messages may be among the errors */
    bool is_confined;
    enum sandbox_proxy_way proxy_way;
    bool knows_connections; /* the result already says why one was not made */
};

/* Adds a line for each cause found. Returns whether one explains a refusal by the sandbox. */
bool program_hints_add(struct buf *hints, const struct program_context *context,
                       const char *errors);
/* Whether the messages have the C library's words for a refused file. */
bool program_hints_suggest_refusal(const char *errors);
