/* What to tell the assistant about a finished pipeline or script. */
#pragma once

#include "run/context.h"
#include "run/outcome.h"

/* It points into the outcome. */
struct report {
    const struct outcome *outcome;
    bool succeeded;
    int exit_code;
    struct buf what_failed, errors, notes, hints;
    struct buf output_note; /* where the whole output is, if the text is not all of it */
};

/* `spelling_advice` may be NULL. */
struct report report_on(const struct run_context *context, const struct outcome *outcome,
                        const char *spelling_advice);
/* The structured result of a success. */
json_t *report_result(const struct report *report);
/* What failed, stderr, notes and hints, as one allocated text. */
char *report_remarks(const struct report *report, bool with_output);
void report_free(struct report *report);
