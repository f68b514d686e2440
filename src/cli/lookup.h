/* A run of the CLI for the server's own use, with its output collected. */
#pragma once

#include "cli/cli.h"

struct lookup;

struct lookup_result {
    bool succeeded, timed_out;
    const char *output, *errors;
    const json_t *findings; /* as in struct run_summary */
};

/* The result lasts until it returns, and the lookup has been freed. */
typedef void lookup_fn(void *arg, const struct lookup_result *result);

/* `words` follow "aws". `tool` is as in cli_request. `done` is called once, from the loop, and with
 * a failure if `timeout_ms` pass first. */
struct lookup *lookup_start(struct cli *cli, const char *tool, const char *const *words,
                            int64_t timeout_ms, lookup_fn *done, void *arg);
/* Ends it without a callback, and clears the pointer. Does nothing for NULL. */
void lookup_cancel(struct lookup **lookup);
