/* The facts of one pipeline or script, gathered while it runs. */
#pragma once

#include "base/json.h"
#include "cli/cli.h"
#include "run/stages.h"

enum { OUTCOME_MAX_LISTED = 100 };

struct outcome {
    bool is_script;
    long timeout_seconds;
    const struct job_result *job; /* once it is done */
    struct buf notices;           /* about the variables of `aws` stages */
    bool used_fallback_region;

    /* Of the `aws` runs made through the shim. */
    json_t *failed_commands; /* the first OUTCOME_MAX_LISTED; NULL if there are none */
    size_t failure_count;
    struct strv first_failure;
    int first_failure_code;
};

/* cli_run(), with a failure of the run noted in `outcome`, which must outlive it. */
struct process *outcome_watch_run(struct outcome *outcome, struct cli *cli,
                                  const struct cli_request *request,
                                  struct process_listener listener);
/* The first `aws` command that failed, or NULL. */
const struct strv *outcome_failed_command(const struct outcome *outcome);
/* The same, but only if the CLI refused it for its spelling. */
const struct strv *outcome_mistyped_command(const struct outcome *outcome);
void outcome_free(struct outcome *outcome);
