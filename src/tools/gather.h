/* Gathers what a resource needs, from AWS and from the CLI's own data, all at once and under one
 * deadline. What has not come by then is simply not known. */
#pragma once

#include "tools/tools.h"

enum { GATHER_MAX_COMMANDS = 3 };

struct gather_results {
    const char *outputs[GATHER_MAX_COMMANDS];    /* NULL for a command that failed or was late */
    json_t *catalog_answer;                      /* likewise */
    const json_t *findings[GATHER_MAX_COMMANDS]; /* why it failed, for run/hints.h; or NULL */
    const char *subject;
    bool is_late; /* the deadline passed before all had come */
};

/* It has to end the call. */
typedef void gather_finish_fn(struct mcp_call *call, struct tools *tools,
                              const struct gather_results *results);

struct gather_options {
    const char *const *commands[GATHER_MAX_COMMANDS]; /* the words after "aws" */
    const char *const *catalog_question;              /* may be NULL */
    const char *subject;                              /* handed on to `finish`; may be NULL */
    gather_finish_fn *finish;
};

void gather_start(struct mcp_call *call, struct tools *tools, const struct gather_options *options);
/* A command's output as JSON, or NULL. */
json_t *gather_json(const struct gather_results *results, size_t index);
