#include "run/outcome.h"

#include <string.h>

#include "audit/redact.h"
#include "base/text.h"

enum { MAX_NOTICES = 8 * KIB };

static void list_failure(struct outcome *outcome, const struct run_summary *summary)
{
    if (!outcome->failure_count++)
        outcome->failed_commands = json_array();
    if (outcome->failure_count > OUTCOME_MAX_LISTED)
        return;
    AUTO_FREE char *line = redact_quote(summary->safe_argv);
    json_t *never_started = summary->stopped && !summary->acted ? json_true() : NULL;
    json_array_append_new(outcome->failed_commands,
                          json_pack("{so si so*}", "command", json_text(line), "exit_code",
                                    summary->code, "never_started", never_started));
}

static void note_failure(struct outcome *outcome, const struct run_summary *summary)
{
    if (summary->result == RUN_BAD_USAGE && !outcome->mistyped_argv.count) {
        strv_add_all(&outcome->mistyped_argv, strv_items(summary->argv));
        strv_add_all(&outcome->mistyped_path, strv_items(summary->path));
    }
    /* The plugin sees to it that the CLI never passes over a closed path in silence. */
    for (size_t i = 0; summary->refusals && i < summary->refusals->count; i++) {
        struct refusal refusal = summary->refusals->items[i];
        refusal.weight = refusal.weight == REFUSAL_LOSS ? REFUSAL_NOTABLE : refusal.weight;
        refusals_add(&outcome->refused_files, &refusal);
    }
    if (summary->unseen_error && outcome->notices.len < MAX_NOTICES) {
        buf_trim_end(&outcome->notices);
        buf_separate(&outcome->notices, "\n");
        buf_printf(&outcome->notices, "%s\n", summary->unseen_error);
    }
}

static void add_finding(struct outcome *outcome, json_t *finding)
{
    size_t i;
    const json_t *known;
    json_array_foreach (outcome->findings, i, known)
        if (json_equal(known, finding))
            return;
    if (!outcome->findings)
        outcome->findings = json_array();
    if (json_array_size(outcome->findings) < OUTCOME_MAX_LISTED)
        json_array_append(outcome->findings, finding);
}

void outcome_add_run(struct outcome *outcome, size_t index, struct stage_runs *runs,
                     const struct run_summary *summary)
{
    bool failed = summary->result == RUN_FAILED || summary->result == RUN_BAD_USAGE;
    runs->result = summary->result;
    runs->any_failed |= failed;
    runs->any_cut_short |= summary->result == RUN_CUT_SHORT;
    outcome->any_acted |= summary->acted;
    size_t i;
    json_t *finding;
    json_array_foreach (summary->findings, i, finding)
        add_finding(outcome, finding);
    if (failed)
        note_failure(outcome, summary);
    if (runs->is_cli)
        outcome->safe_lines[index] = redact_quote(summary->safe_argv);
    else if (failed)
        list_failure(outcome, summary);
}

void outcome_add_programs(struct outcome *outcome)
{
    outcome->any_acted |= outcome->group->request_count > 0;
    size_t i;
    json_t *finding;
    json_array_foreach (outcome->group->findings, i, finding)
        add_finding(outcome, finding);
}

char *outcome_stage_line(const struct outcome *outcome, size_t index)
{
    if (outcome->safe_lines[index])
        return text_copy(outcome->safe_lines[index]);
    AUTO_STRV safe = {0};
    redact_unreported(&outcome->stages->pipeline->stages[index].argv, &safe);
    return redact_quote(&safe);
}

void outcome_free(struct outcome *outcome)
{
    for (size_t i = 0; i < COUNT_OF(outcome->safe_lines); i++)
        free(outcome->safe_lines[i]);
    capture_free(&outcome->output);
    buf_free(&outcome->notices);
    json_decref(outcome->findings);
    refusals_free(&outcome->refused_files);
    strv_free(&outcome->mistyped_argv);
    strv_free(&outcome->mistyped_path);
    json_decref(outcome->failed_commands);
}
