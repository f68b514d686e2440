#include "approval/plan.h"

#include "approval/choices.h"
#include "base/clock.h"
#include "base/mem.h"
#include "base/text.h"

enum { MAX_BYTES = 16 * MIB, MAX_STEPS_WITH_READS = 50, MAX_DOUBTS = 10 };

struct plan *plan_new(bool is_draft)
{
    struct plan *plan = mem_alloc(sizeof *plan);
    *plan = (struct plan){text_random_id(),        clock_ms(),
                          .steps = json_array(),   .passes = json_object(),
                          .counts = json_object(), .is_draft = is_draft};
    return plan;
}

void plan_free(struct plan *plan)
{
    if (!plan)
        return;
    free(plan->id);
    json_decref(plan->steps);
    json_decref(plan->passes);
    json_decref(plan->counts);
    json_decref(plan->preface);
    strv_free(&plan->doubts);
    strv_free(&plan->late_reads);
    free(plan);
}

static void add_to(json_t *counts, const char *key, json_int_t change)
{
    if (key)
        json_object_set_new(counts, key, json_integer(json_integer_at(counts, key) + change));
}

/* Takes over `text`. */
static void keep(struct strv *list, char *text)
{
    if (list->count < MAX_DOUBTS)
        strv_add_unique(list, text);
    free(text);
}

static char *name_of(const json_t *facts)
{
    return text_format("%s %s", json_text_or_empty(facts, "service"),
                       json_text_or_empty(facts, "operation"));
}

/* Returns whether there is any such value. */
static bool note_empty_values(struct plan *plan, const json_t *facts)
{
    AUTO_STRV empty = json_strings(json_object_get(facts, "empty"), NULL);
    AUTO_FREE char *names = strv_join(&empty, ", ");
    AUTO_FREE char *request = name_of(facts);
    if (empty.count)
        keep(
            &plan->doubts,
            text_format("%s seems to have its %s from a reply that was made up or hidden. The real "
                        "request will differ, and so is not covered by the plan.",
                        request, names));
    return empty.count;
}

void plan_note_read(struct plan *plan, const json_t *facts)
{
    if (json_array_size(plan->steps) && !note_empty_values(plan, facts))
        keep(&plan->late_reads, name_of(facts));
}

bool plan_has_part(const struct plan *plan, const json_t *facts)
{
    return json_integer_at(plan->counts, json_text_at(facts, "part_of"));
}

bool plan_wants_reads(const struct plan *plan, const json_t *facts)
{
    AUTO_FREE char *kind = choices_cover(facts, "same");
    return json_integer_at(plan->counts, kind) < MAX_STEPS_WITH_READS;
}

bool plan_add_step(struct plan *plan, const json_t *facts, json_t *view)
{
    if (plan_has_part(plan, facts))
        return true;
    plan->bytes += json_dumpb(view, NULL, 0, JSON_COMPACT);
    if (json_array_size(plan->steps) == PLAN_MAX_STEPS || plan->bytes > MAX_BYTES)
        return false;
    const char *key = json_text_at(facts, "plan_key");
    AUTO_FREE char *request = name_of(facts);
    AUTO_FREE char *kind = choices_cover(facts, "same");
    if (!key)
        keep(&plan->doubts,
             text_format("%s cannot be wholly decoded, so no plan covers it.", request));
    if (note_empty_values(plan, facts) || !key)
        json_array_append_new(json_object_get(view, "warnings"),
                              json_sprintf("A yes may not cover the real %s, whose values are not "
                                           "all known yet.",
                                           request));
    if (!plan_wants_reads(plan, facts))
        json_array_append_new(
            json_object_get(view, "warnings"),
            json_sprintf("Only the first 50 of %s were compared with what is there. "
                         "The others may replace or delete more than is said here.",
                         request));
    json_object_set(view, "scope", json_object_get(facts, "scope"));
    json_array_append(plan->steps, view);
    add_to(plan->passes, key, 1);
    add_to(plan->counts, kind, 1);
    add_to(plan->counts, json_text_at(facts, "part_of"), 1);
    return true;
}

void plan_set_preface(struct plan *plan, json_t *preface)
{
    json_decref(plan->preface);
    plan->preface = json_incref(preface);
    plan->is_draft = false;
}

char *plan_doubts(const struct plan *plan)
{
    struct buf text = {0};
    STRV_FOREACH (doubt, &plan->doubts)
        buf_add_line(&text, doubt);
    AUTO_FREE char *reads = strv_join(&plan->late_reads, ", ");
    if (*reads) {
        buf_separate(&text, "\n");
        buf_printf(&text,
                   "These reads came after a reply that was made up, and saw AWS without "
                   "that change: %s.",
                   reads);
    }
    return buf_take(&text);
}

bool plan_lets_pass(struct plan *plan, const json_t *facts)
{
    const char *key = json_text_at(facts, "plan_key");
    bool passes = json_integer_at(plan->passes, key) > 0;
    add_to(plan->passes, passes ? key : NULL, -1);
    return passes;
}
