#include "run/result_hints.h"

#include "base/text.h"
#include "run/hints.h"
#include "run/program_hints.h"

static void add_timeout(struct result *result, const struct denial_context *context)
{
    const struct outcome *outcome = result->outcome;
    STRV_FOREACH (cause, &outcome->group->awaited)
        buf_add_line(&result->hints, cause);
    if (outcome->group->awaited.count && !outcome->group->request_count)
        return;
    buf_separate(&result->hints, "\n");
    buf_add_text(&result->hints, outcome->group->is_background
                                     ? "pass a larger `timeout`, "
                                     : "for long work, pass `background: true` and follow it with "
                                       "aws_cli_job. Else pass a larger `timeout`, ");
    buf_add_text(&result->hints, "or ask for less with filters or --max-items. ");
    /* The gateway counts a sealed call's requests. Otherwise any program with a network may
     * send. */
    bool may_have_sent =
        context->basis->options.is_sealed ? outcome->group->request_count : outcome->any_acted;
    buf_add_text(&result->hints, may_have_sent
                                     ? "What was already sent to AWS may have taken effect."
                                 : context->sandbox->backend && !context->tool_policy->network
                                     ? "Nothing was sent to AWS."
                                     : "No aws command had started.");
}

static bool ran_another_program(const struct outcome *outcome)
{
    for (size_t i = 0; i < outcome->stages->pipeline->count; i++)
        if (!outcome->safe_lines[i] && outcome->stages->stages[i].status != STATUS_NOT_RUN)
            return true;
    return false;
}

/* Hints come from the CLI's findings first, then from other programs' messages, and from the files
 * that the sandbox refused only if neither explains that. */
static void add_causes(struct result *result, const struct denial_context *denial)
{
    const struct outcome *outcome = result->outcome;
    /* With 2>&1 the reason for a failure is in the output. */
    const char *errors = buf_text(result->errors.len || result->succeeded || !outcome->mixes_errors
                                      ? &result->errors
                                      : &outcome->output.window.text);
    bool is_confined = denial->sandbox->backend != NULL, ran_others = ran_another_program(outcome);
    bool is_explained =
        hints_add(&result->hints,
                  &(struct hint_context){&denial->basis->credentials, outcome->findings,
                                         is_confined, .is_for_person = outcome->kind == CALL_EXEC});
    /* What the gateway and the supervisor have seen says more than a program's messages. */
    const struct run_group *group = outcome->group;
    bool may_advise = !result->succeeded || result->errors.len;
    STRV_FOREACH (hint, &group->hints)
        buf_add_line(&result->hints, may_advise ? hint : "");
    bool knows_connections = group->hints.count || group->notes.count || group->host_advice.count;
    is_explained |= knows_connections;
    if (ran_others)
        is_explained |= program_hints_add(
            &result->hints,
            &(struct program_context){denial->basis, outcome->findings, is_confined,
                                      sandbox_proxy_way(denial->sandbox),
                                      knows_connections || group->refusals.count},
            errors);
    if (is_explained && !refusals_first_loss(&outcome->refused_files))
        return;
    denial_add_hints(&result->hints, denial, &outcome->refused_files, errors);
    if (hints_have_finding(outcome->findings, WORDS("FileRefused")) ||
        (ran_others && program_hints_suggest_refusal(errors)))
        denial_add_guess(&result->hints, denial);
}

void result_hints_add(struct result *result, const struct denial_context *context,
                      const char *spelling_advice)
{
    const struct outcome *outcome = result->outcome;
    if (outcome->stages->timed_out && !outcome->is_cancelled)
        add_timeout(result, context);
    buf_add_line(&result->hints, spelling_advice ? spelling_advice : "");
    add_causes(result, context);
}
