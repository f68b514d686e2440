/* The facts of one call, gathered while it runs. */
#pragma once

#include "approval/plan.h"
#include "base/json.h"
#include "cli/run.h"
#include "run/call_request.h"
#include "run/stages.h"

enum { OUTCOME_MAX_LISTED = 100 };

/* Start with a zeroed struct. A string that does not apply is NULL. */
struct outcome {
    /* Set at the start. */
    const struct run_group *group;
    enum call_kind kind; /* the output of CALL_EXEC is not gathered */
    bool is_in_journal;  /* if it changes anything */
    bool compacts_json, limits_size;
    long timeout_seconds;
    struct capture output;
    const struct plan *rehearsal; /* what it would have changed, if it is one; or NULL */
    bool mixes_errors;            /* its text sends stderr to the output, as with 2>&1 */

    const struct stages_result *stages; /* once they are done */
    bool is_cancelled;
    bool offers_plan; /* the rehearsal's plan is kept for a later call */
    /* For each stage that is a run: its command line, with the secrets hidden. */
    char *safe_lines[PIPELINE_MAX_STAGES];

    struct refusals refused_files; /* by the sandbox: see sandbox/refusals.h */

    /* Of all runs. */
    struct buf notices; /* what belongs on stderr, though no program wrote it there */
    json_t *findings;   /* each once; NULL if there are none */
    bool any_acted;     /* one got far enough that it may have sent something to AWS */
    /* The first command that the CLI rejected, and its name as far as the CLI understood it. */
    struct strv mistyped_argv, mistyped_path;

    /* Of the runs that shims asked for. */
    json_t *failed_commands; /* the first OUTCOME_MAX_LISTED; NULL if there are none */
    size_t failure_count;
};

/* Notes how a run of the stage with this index went, here and in the stage's `runs`. */
void outcome_add_run(struct outcome *outcome, size_t index, struct stage_runs *runs,
                     const struct run_summary *summary);
/* Adds what the gateway has reported about other programs, once the stages are done. */
void outcome_add_programs(struct outcome *outcome);
/* The stage's command line, with the secrets hidden. Allocated. */
char *outcome_stage_line(const struct outcome *outcome, size_t index);
void outcome_free(struct outcome *outcome);
