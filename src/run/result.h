/* What to tell the assistant about a finished pipeline or script. */
#pragma once

#include "cli/cli.h"
#include "run/outcome.h"

/* It points into the outcome. */
struct result {
    const struct outcome *outcome;
    bool succeeded;
    int exit_code;
    struct buf what_failed, errors, notes, hints;
    struct buf output_note; /* where the whole output is, if the text is not all of it */
};

/* `tool_policy` is the jail that the programs other than `aws` had. `spelling_advice` may be NULL.
 */
struct result result_of(const struct cli *cli, const struct sandbox_policy *tool_policy,
                        const struct outcome *outcome, const char *spelling_advice);
/* The structured result of a success. */
json_t *result_to_json(const struct result *result);
/* What failed, stderr, notes and hints, as one allocated text. */
char *result_remarks(const struct result *result, bool with_output);
void result_free(struct result *result);
