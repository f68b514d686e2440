/* What to tell the assistant about a finished call, in parts that together fit a client's limit.
 * result_facts.h and result_hints.h fill the parts in, and result_text.h joins them. */
#pragma once

#include "output/shown.h"
#include "run/denial.h"
#include "run/outcome.h"

/* Several clients cut a longer result again, and so lose the path of the whole output. */
enum { RESULT_MAX_BYTES = 38000, RESULT_MAX_FAILURE_BYTES = 10000 };
/* Of the failed commands, a text names no more than this. */
enum { RESULT_MAX_FAILURES_SHOWN = 20 };

/* It points into the outcome, which must outlive it. */
struct result {
    const struct outcome *outcome;
    const char *first_command; /* as from call_first_command() */
    bool succeeded;
    int exit_code;
    struct buf what_failed, errors, notes, hints;
    struct buf changes;     /* those of a rehearsal */
    size_t listed_failures; /* how many of the outcome's failed commands there is room for */
    struct shown output;
    struct buf output_note; /* where the whole output is, if the text is not all of it */
};

/* Takes the rest of the outcome's output. `spelling_advice` may be NULL. */
struct result result_of(const struct denial_context *context, struct outcome *outcome,
                        const char *spelling_advice);
/* What the output must keep to, if the other parts of the result leave `room`. */
struct shown_rules result_output_rules(const struct outcome *outcome, size_t room);
void result_free(struct result *result);
