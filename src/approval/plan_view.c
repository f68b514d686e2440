/* Steps that differ only in their targets form a batch, which is shown as one list. Any other step
 * is a batch of its own, and is shown in full. The batches that do the most harm come first. */
#include <string.h>

#include "approval/plan.h"
#include "base/clock.h"
#include "base/mem.h"
#include "base/text.h"
#include "gateway/effect/effect.h"

enum { MAX_LOSSES = 4, MAX_SUMMARY_LINES = 20 };
#define PLACE_KEYS WORDS("account", "alias", "region", "profile", "endpoint")

static char *batch_key(const json_t *step, size_t number)
{
    const json_t *others = json_object_get(json_object_get(step, "step"), "others");
    AUTO_JSON *parts = json_pack("[O?I]", others, others ? 0 : (json_int_t)number);
    for (const char *const *key = WORDS("operation", "kind", "consequence", "scope", "account",
                                        "region", "profile", "endpoint");
         *key; key++)
        json_array_append_new(parts, json_pack("O?", json_object_get(step, *key)));
    struct buf text = {0};
    json_write(&text, parts);
    return buf_take(&text);
}

/* A list of lists of steps, as a new reference. */
static json_t *batches_of(const struct plan *plan)
{
    AUTO_JSON *by_key = json_object();
    size_t i;
    json_t *step, *batch;
    json_array_foreach (plan->steps, i, step) {
        AUTO_FREE char *key = batch_key(step, i + 1);
        if (!json_object_get(by_key, key))
            json_object_set_new(by_key, key, json_array());
        json_array_append(json_object_get(by_key, key), step);
    }
    json_t *batches = json_array();
    const char *key;
    for (const char *const *kind = WORDS(EFFECT_DELETE, EFFECT_MAY_DELETE, EFFECT_PERMISSION,
                                         EFFECT_SECRET, EFFECT_CHANGE);
         *kind; kind++)
        json_object_foreach (by_key, key, batch)
            if (text_equal(json_text_at(json_array_get(batch, 0), "kind"), *kind))
                json_array_append(batches, batch);
    return batches;
}

/* As in "Delete 40 objects in reports". Allocated. */
static char *title_of(const json_t *batch)
{
    const json_t *first = json_array_get(batch, 0);
    const char *action = json_text_or_empty(json_object_get(first, "step"), "action");
    const char *noun = text_after(action, " ");
    size_t count = json_array_size(batch);
    if (count == 1)
        return text_copy(json_text_or_empty(first, "title"));
    struct buf title = {0};
    if (text_equal(json_text_at(first, "kind"), EFFECT_SECRET))
        buf_printf(&title, "Let the assistant see %zu secrets: %s", count, action);
    else if (!noun || text_matches_one_of(noun, WORDS("*[sxy]", "*h")))
        buf_printf(&title, "%s, %zu times", action, count);
    else
        buf_printf(&title, "%.*s%zu %ss", (int)(noun - action), action, count, noun);
    AUTO_STRV scope = json_strings(json_object_get(first, "scope"), NULL);
    AUTO_FREE char *names = strv_join(&scope, ", ");
    if (scope.count)
        buf_printf(&title, " in %s", names);
    return buf_take(&title);
}

static void add_list(json_t *sections, const char *title, const json_t *batch)
{
    const json_t *first = json_array_get(batch, 0), *step;
    json_t *rows = json_deep_copy(json_object_get(json_object_get(first, "step"), "others"));
    AUTO_JSON *items = json_array();
    size_t i;
    json_array_foreach (batch, i, step) {
        json_t *target = json_object_get(json_object_get(step, "step"), "target");
        json_t *brief = json_object_get(json_object_get(step, "step"), "brief");
        if (brief)
            json_array_append_new(rows, json_pack("{sO sO}", "name", target, "value", brief));
        else
            json_array_append(items, target);
    }
    bool deletes = text_equal(json_text_at(first, "kind"), EFFECT_DELETE);
    /* Its title alone would not say that these are the ones which overwrite. */
    const char *loss = !deletes && json_is_true(json_object_get(first, "is_final"))
                           ? json_text_at(first, "consequence")
                           : NULL;
    AUTO_FREE char *heading =
        loss ? text_format("%s. %.*s", title, (int)strlen(loss) - 1, loss) : text_copy(title);
    json_array_append_new(sections,
                          json_pack("{so ss* so* sO*}", "title", json_text(heading), "mark",
                                    deletes ? "removed"
                                    : loss  ? "changed"
                                            : NULL,
                                    "rows", rows, "items", json_array_size(items) ? items : NULL));
}

static void add_in_full(json_t *sections, const char *title, const json_t *step)
{
    const json_t *own = json_object_get(step, "sections");
    if (!json_array_size(own))
        json_array_append_new(sections, json_pack("{so}", "title", json_text(title)));
    for (size_t i = 0; i < json_array_size(own); i++) {
        json_t *section = json_deep_copy(json_array_get(own, i));
        AUTO_FREE char *both = text_format("%s. %s", title, json_text_or_empty(section, "title"));
        json_object_set_new(section, "title", json_text(both));
        if (!i && text_equal(json_text_at(step, "kind"), EFFECT_DELETE))
            json_object_set_new(section, "mark", json_string("removed"));
        json_array_append_new(sections, section);
    }
}

/* The different texts that the steps have under this key. */
static struct strv texts_under(const struct plan *plan, const char *key)
{
    AUTO_JSON *seen = json_object();
    size_t i;
    const json_t *step;
    json_array_foreach (plan->steps, i, step) {
        const json_t *value = json_object_get(step, key);
        AUTO_STRV texts = json_is_array(value) ? json_strings(value, NULL)
                                               : strv_of(WORDS(json_string_value(value)));
        STRV_FOREACH (text, &texts)
            json_object_set_new(seen, text, json_true());
    }
    struct strv texts = {0};
    const char *text;
    json_object_foreach (seen, text, step)
        strv_add(&texts, text);
    return texts;
}

/* Returns whether the steps differ in any of these. */
static bool add_places(json_t *view, const struct plan *plan)
{
    bool differ = false;
    for (const char *const *key = PLACE_KEYS; *key; key++) {
        AUTO_STRV values = texts_under(plan, *key);
        AUTO_FREE char *joined = strv_join(&values, ", ");
        differ |= values.count > 1;
        json_object_set_new(view, *key, values.count ? json_text(joined) : NULL);
    }
    return differ;
}

static char *title_with_place(const json_t *batch)
{
    AUTO_FREE char *title = title_of(batch);
    AUTO_STRV place = {0};
    for (const char *const *key = PLACE_KEYS; *key; key++)
        strv_add_all(&place, WORDS(json_text_at(json_array_get(batch, 0), *key)));
    AUTO_FREE char *joined = strv_join(&place, ", ");
    return text_format("%s (%s)", title, joined);
}

static size_t count_kind(const struct plan *plan, const char *kind)
{
    size_t count = 0;
    for (size_t i = 0; i < json_array_size(plan->steps); i++)
        count += text_equal(json_text_at(json_array_get(plan->steps, i), "kind"), kind);
    return count;
}

/* As in "40 deletes, 500 other changes". Allocated. */
static char *counts_of(const struct plan *plan)
{
    static const char *const kinds[][3] = {
        {EFFECT_DELETE, "delete", "deletes"},
        {EFFECT_MAY_DELETE, "step that may delete", "steps that may delete"},
        {EFFECT_PERMISSION, "change of permission", "changes of permission"},
        {EFFECT_SECRET, "secret", "secrets"},
        {EFFECT_CHANGE, "change", "changes"},
    };
    size_t all = json_array_size(plan->steps);
    struct buf text = {0};
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        size_t count = count_kind(plan, kinds[i][0]);
        bool is_other = i + 1 == COUNT_OF(kinds) && count < all;
        if (count)
            buf_printf(&text, "%s%zu %s%s", text.len ? ", " : "", count, is_other ? "other " : "",
                       kinds[i][1 + (count > 1)]);
    }
    return buf_take(&text);
}

/* What follows from the steps that are final, or from the others, each after its action. */
static struct strv consequences_of(const struct plan *plan, bool is_final)
{
    struct strv texts = {0};
    size_t i;
    const json_t *step;
    json_array_foreach (plan->steps, i, step) {
        const char *action = json_text_at(json_object_get(step, "step"), "action");
        const char *consequence = json_text_at(step, "consequence");
        if (!consequence || json_is_true(json_object_get(step, "is_final")) != is_final)
            continue;
        /* An undo's preface has said the same. */
        if (plan->preface && json_object_get(step, "is_saved"))
            continue;
        AUTO_FREE char *text =
            text_format("%s: %s", action ? action : json_text_or_empty(step, "title"), consequence);
        strv_add_unique(&texts, text);
    }
    return texts;
}

static void add_undo(json_t *view, const struct plan *plan)
{
    AUTO_STRV losses = consequences_of(plan, true);
    AUTO_STRV others = consequences_of(plan, false);
    AUTO_BUF text = {0};
    bool is_all_saved = true;
    for (size_t i = 0; i < json_array_size(plan->steps); i++)
        is_all_saved &= json_object_get(json_array_get(plan->steps, i), "is_saved") != NULL;
    const char *all_saved = plan->preface ? "This undo can itself be undone for 7 days."
                                          : "Undo can put all of this back for 7 days.";
    buf_add_text(&text, losses.count   ? "Not all of this can be undone."
                        : is_all_saved ? all_saved
                                       : "It is not known whether all of this can be undone.");
    for (size_t i = 0; i < losses.count; i++) {
        if (i < MAX_LOSSES)
            buf_printf(&text, " %s", losses.items[i]);
        else
            json_array_append_new(json_object_get(view, "warnings"), json_text(losses.items[i]));
    }
    json_object_update_new(view, json_pack("{so sb so}", "undo", json_text(text.data), "is_final",
                                           losses.count > 0, "remarks", json_texts(&others)));
}

json_t *plan_view(const struct plan *plan)
{
    AUTO_FREE char *counts = counts_of(plan);
    AUTO_STRV warnings = json_strings(json_object_get(plan->preface, "warnings"), NULL);
    AUTO_STRV of_steps = texts_under(plan, "warnings");
    strv_add_all(&warnings, strv_items(&of_steps));
    const char *aim = json_text_at(plan->preface, "aim");
    int64_t minutes = (clock_ms() - plan->made_ms) / 60000;
    if (minutes)
        strv_adopt(&warnings,
                   text_format("What is there now was read in the rehearsal, %lld minute%s ago.",
                               (long long)minutes, minutes > 1 ? "s" : ""));
    AUTO_JSON *batches = batches_of(plan);
    json_t *sections = json_array(), *batch;
    json_t *view = json_pack(
        "{so sO so so}", "title", json_sprintf("%s %s", aim ? aim : "Carry out a plan of", counts),
        "kind", json_object_get(json_array_get(json_array_get(batches, 0), 0), "kind"), "warnings",
        json_texts(&warnings), "sections", sections);
    bool has_several_places = add_places(view, plan);
    add_undo(view, plan);
    size_t i;
    json_array_foreach (batches, i, batch) {
        AUTO_FREE char *title = has_several_places ? title_with_place(batch) : title_of(batch);
        if (json_array_size(batch) > 1)
            add_list(sections, title, batch);
        else
            add_in_full(sections, title, json_array_get(batch, 0));
    }
    return view;
}

char *plan_summary(const struct plan *plan)
{
    AUTO_JSON *batches = batches_of(plan);
    size_t count = json_array_size(batches);
    AUTO_FREE char *counts = counts_of(plan);
    struct buf text = {0};
    buf_printf(&text, "%s%s", count ? counts : "None", count ? ":" : ".");
    for (size_t i = 0; i < count && i < MAX_SUMMARY_LINES; i++) {
        AUTO_FREE char *title = title_of(json_array_get(batches, i));
        buf_printf(&text, "\n- %s", title);
    }
    if (count > MAX_SUMMARY_LINES)
        buf_printf(&text, "\n- and %zu more", count - MAX_SUMMARY_LINES);
    return buf_take(&text);
}
