#include "run/result.h"

#include <sys/param.h>

#include "output/budget.h"
#include "run/result_facts.h"
#include "run/result_hints.h"

/* Stderr gets up to a quarter of a result's size. The failed commands, what failed, the notes and
 * the hints each get up to a tenth. The output gets what they leave, and stderr and what failed get
 * the room that the output does not need. */
enum {
    ERRORS_SHARE = 4,
    REMARKS_SHARE = 10,
    OVERHEAD_OF_A_FAILURE = 60,
    OVERHEAD_OF_THE_PARTS = 650
};

/* Returns what it costs then. */
static size_t abridge(struct buf *text, size_t max_bytes)
{
    AUTO_FREE char *kept = budget_abridge(buf_text(text), max_bytes);
    buf_truncate(text, 0);
    buf_add_text(text, kept);
    return budget_cost(kept);
}

/* Sets how many failed commands are listed, and returns what they cost. */
static size_t list_failures(struct result *result, size_t max_bytes)
{
    size_t cost = 0, i;
    const json_t *failure;
    json_array_foreach (result->outcome->failed_commands, i, failure) {
        size_t more = OVERHEAD_OF_A_FAILURE + budget_cost(json_text_or_empty(failure, "command"));
        if (i && cost + more > max_bytes)
            break;
        cost += more;
        result->listed_failures = i + 1;
    }
    return cost;
}

struct shown_rules result_output_rules(const struct outcome *outcome, size_t room)
{
    /* The path of the file with the whole output appears twice. */
    size_t overhead =
        OVERHEAD_OF_THE_PARTS + 2 * budget_cost(scratch_path(store_scratch(outcome->output.store)));
    size_t left = room > overhead ? room - overhead : 0;
    return (struct shown_rules){outcome->limits_size ? left : SIZE_MAX, outcome->compacts_json};
}

/* What is left of `size` if all the output is shown. */
static size_t spare_room(const struct outcome *outcome, size_t size, size_t used)
{
    size_t room = result_output_rules(outcome, size > used ? size - used : 0).max_bytes;
    size_t wanted = budget_cost(buf_text(&outcome->output.window.text));
    return room > wanted ? room - wanted : 0;
}

static void describe_output(struct buf *note, const struct shown *output)
{
    if (!output->path)
        return;
    if (output->losses & SHOWN_IN_PARTS)
        buf_printf(note, "This is the output since the last poll, from line %zu. ",
                   output->lines_before + 1);
    if (output->losses & SHOWN_NOT_TEXT)
        buf_add_text(note, "The output is binary, or not valid UTF-8. ");
    if (output->losses & SHOWN_COMPACTED)
        buf_add_text(note, "The JSON was made compact. ");
    if (output->losses & SHOWN_CUT)
        buf_add_text(note, "The output was cut. ");
    buf_printf(note,
               "All %llu bytes are in %s, which later calls can read with jq, grep, tail or "
               "any other program.",
               (unsigned long long)output->total_bytes, output->path);
}

struct result result_of(const struct denial_context *context, struct outcome *outcome,
                        const char *spelling_advice)
{
    struct result result = {.outcome = outcome};
    result_facts_add_end(&result);
    size_t size =
        result.succeeded || outcome->is_cancelled ? RESULT_MAX_BYTES : RESULT_MAX_FAILURE_BYTES;
    size = outcome->limits_size ? size : SIZE_MAX;
    size_t used = list_failures(&result, size / REMARKS_SHARE);
    result_facts_add_notes(&result);
    result_hints_add(&result, context, spelling_advice);
    used += abridge(&result.changes, size / REMARKS_SHARE);
    used += abridge(&result.notes, size / REMARKS_SHARE);
    used += abridge(&result.hints, size / REMARKS_SHARE);
    size_t spare = spare_room(outcome, size, used);
    size_t for_failure = abridge(&result.what_failed, MAX(size / REMARKS_SHARE, spare / 2));
    spare = spare > for_failure ? spare - for_failure : 0;
    used += for_failure + abridge(&result.errors, MAX(size / ERRORS_SHARE, spare));
    struct shown_rules rules = result_output_rules(outcome, size > used ? size - used : 0);
    result_facts_add_problem(&result, shown_at_end(&outcome->output, rules, &result.output));
    describe_output(&result.output_note, &result.output);
    return result;
}

void result_free(struct result *result)
{
    buf_free(&result->what_failed);
    buf_free(&result->errors);
    buf_free(&result->notes);
    buf_free(&result->hints);
    buf_free(&result->changes);
    shown_free(&result->output);
    buf_free(&result->output_note);
}
