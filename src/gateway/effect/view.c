#include <string.h>
#include <strings.h>

#include "base/mem.h"
#include "base/stand_in.h"
#include "base/text.h"
#include "gateway/effect/draft.h"
#include "gateway/effect/masking.h"
#include "gateway/effect/sections.h"

enum { MAX_BRIEF_MEMBERS = 12, MAX_NAMED_LOSSES = 5, MAX_EMPTY = 5 };

static json_t *masked_parameters(const struct effect *effect, bool has_plain_value)
{
    return masking_apply(
        &(struct masking){effect->model, .has_plain_value = has_plain_value},
        model_members(effect->model, model_operation(effect->model, effect->operation), "input"),
        effect->parameters);
}

/* An SDK works these out from an object's contents or name. */
static void drop_trivia(const struct effect *effect, json_t *parameters, const char *const *more)
{
    const char *name;
    json_t *value;
    void *next;
    json_object_foreach_safe (parameters, next, name, value)
        if (text_equal(effect->model.service, "s3") &&
            (text_matches_one_of(name, WORDS("Checksum*", "ContentMD5")) ||
             text_matches_one_of(name, more)))
            json_object_del(parameters, name);
}

json_t *effect_for_plan(const struct effect *effect)
{
    AUTO_JSON *masked = masked_parameters(effect, false);
    drop_trivia(effect, masked, WORDS(NULL));
    return masking_unwrap(masked, MASKING_FOR_PLAN);
}

static void add_empty(json_t *value, const char *name, struct strv *names)
{
    const char *text = json_string_value(value);
    if (text && names->count < MAX_EMPTY && text_is_plain_name(name) &&
        (text_matches_one_of(text, WORDS("None", "null", "undefined", "*[/:=]None",
                                         "*[/:=]None[/:]*", "*" HIDDEN_MARK "*")) ||
         (!*text && sentence_is_identifier(name))))
        strv_add_unique(names, name);
    size_t i;
    const char *key;
    json_t *inner;
    json_array_foreach (value, i, inner)
        add_empty(inner, name, names);
    json_object_foreach (value, key, inner)
        add_empty(inner, *name ? name : key, names);
}

struct strv effect_empty_parameters(const struct effect *effect)
{
    struct strv names = {0};
    AUTO_JSON *parameters = effect_for_plan(effect);
    add_empty(parameters, "", &names);
    return names;
}

/* The members that tell what a thing is: the row's, or all, or where there is little room its
 * first plain ones. */
static json_t *essentials_of(const struct draft *draft, json_t *thing, bool is_brief)
{
    json_t *essentials = json_object(), *value;
    AUTO_STRV paths = strv_split(draft->row->shows, " ");
    STRV_FOREACH (path, &paths) {
        value = row_value_at(thing, path);
        if (value && !(json_is_array(value) && !json_array_size(value)))
            json_object_set(essentials, path, value);
    }
    const char *name;
    json_object_foreach (paths.count ? NULL : thing, name, value)
        if (!is_brief || (json_object_size(essentials) < MAX_BRIEF_MEMBERS &&
                          !json_is_object(value) && !json_is_array(value)))
            json_object_set(essentials, name, value);
    return essentials;
}

/* The same as one small object. A new reference. */
static json_t *brief_of(const struct draft *draft, json_t *thing)
{
    AUTO_JSON *essentials = essentials_of(draft, thing, true);
    AUTO_JSON *rows = json_array();
    sections_add_rows(rows, essentials, NULL);
    json_t *brief = json_object(), *row;
    size_t i;
    json_array_foreach (rows, i, row)
        json_object_set(brief, json_text_at(row, "name"), json_object_get(row, "value"));
    return brief;
}

static void add_present(struct draft *draft, bool is_deleted)
{
    json_t *rows = json_array(), *thing;
    size_t i, count = json_array_size(draft->things);
    json_array_foreach (draft->things, i, thing) {
        AUTO_JSON *essentials = essentials_of(draft, thing, !is_deleted);
        if (count == 1)
            sections_add_rows(rows, essentials, NULL);
        else
            json_array_append_new(rows, json_pack("{so so}", "name", json_sprintf("%zu", i + 1),
                                                  "value", brief_of(draft, thing)));
    }
    bool has_rows = json_array_size(rows);
    sections_add(draft->sections, is_deleted ? "What is deleted" : "As it is now", "rows", rows);
    if (is_deleted && has_rows)
        json_object_set_new(json_array_get(draft->sections, json_array_size(draft->sections) - 1),
                            "mark", json_string("removed"));
}

static json_t *namesake_in(json_t *thing, const char *parameter)
{
    const char *name;
    json_t *value;
    json_object_foreach (thing, name, value)
        if (strcasecmp(name, parameter) == 0)
            return value;
    return NULL;
}

/* Takes the value at the path out of `parameters`, whose objects on the way it copies. */
static void take_out(json_t *parameters, const char *path)
{
    AUTO_FREE char *name = text_slice(path, strcspn(path, "."));
    json_t *inner = strchr(path, '.') ? json_copy(json_object_get(parameters, name)) : NULL;
    if (inner)
        take_out(inner, text_after(path, "."));
    if (json_object_size(inner))
        json_object_set(parameters, name, inner);
    else
        json_object_del(parameters, name);
    json_decref(inner);
}

/* Returns whether the request has anything in common with the thing. */
static bool add_differences(const struct draft *draft, json_t *thing, json_t *rows)
{
    AUTO_JSON *rest = json_copy(draft->masked);
    AUTO_STRV replaced = strv_split(draft->row->replaces, " ");
    bool is_comparable = false;
    STRV_FOREACH (entry, &replaced) {
        AUTO_FREE char *path = text_slice(entry, strcspn(entry, "="));
        json_t *before = row_value_at(thing, strchr(entry, '=') ? text_after(entry, "=") : path);
        json_t *after = row_value_at(draft->masked, path);
        /* An Environment with no Variables erases them all. */
        AUTO_FREE char *parent = text_slice(path, strcspn(path, "."));
        json_t *holder = json_object_get(draft->masked, parent);
        if (after || (json_is_object(holder) && !json_object_size(holder))) {
            sections_add_differences(rows, path, before, after, true);
            take_out(rest, path);
            is_comparable = true;
        }
    }
    const char *name;
    json_t *after;
    json_object_foreach (rest, name, after) {
        json_t *before = strv_has(&draft->consumed, name) ? NULL : namesake_in(thing, name);
        if (before)
            sections_add_differences(rows, name, before, after, false);
        is_comparable |= before && !sentence_is_identifier(name);
    }
    return is_comparable || json_array_size(rows);
}

/* A value that is hidden cannot be copied from the question, so nobody could put it back. */
static char *loss_of_hidden(const json_t *rows)
{
    AUTO_STRV names = {0};
    size_t i;
    const json_t *row;
    json_array_foreach (rows, i, row)
        if (text_equal(json_text_at(row, "before"), MASKING_HIDDEN))
            strv_add(&names, json_text_or_empty(row, "name"));
    AUTO_FREE char *list = names.count > MAX_NAMED_LOSSES ? text_format("%zu settings", names.count)
                                                          : strv_join(&names, ", ");
    return names.count ? text_format("The present value of %s is erased.", list) : NULL;
}

/* Whether the things that the request names will be gone. */
static bool takes_away(const struct draft *draft, const char *kind)
{
    const char *operation = draft->effect->operation;
    return text_starts(operation, "Revoke") ||
           (text_equal(kind, EFFECT_DELETE) &&
            !text_matches_one_of(operation, WORDS("Put*", "Update*", "Modify*", "Set*", "Send*",
                                                  "Start*", "Create*", "Execute*")));
}

static void add_now_and_after(struct draft *draft, const char *kind)
{
    bool is_deleted = takes_away(draft, kind);
    json_t *rows = json_array();
    bool is_compared = !is_deleted && json_array_size(draft->things) == 1 &&
                       add_differences(draft, json_array_get(draft->things, 0), rows);
    draft->loss = draft->row->outcomes[0].text ? NULL : loss_of_hidden(rows);
    if (is_compared && !json_array_size(rows))
        json_array_append_new(draft->warnings, json_string("Where the request can be compared with "
                                                           "what is there, nothing differs."));
    sections_add(draft->sections, "What changes", "rows", rows);
    if (!is_compared)
        add_present(draft, is_deleted);
    if (is_deleted && json_object_get(draft->now, "is_absent"))
        json_array_append_new(draft->warnings, json_string("It was not found just now."));
}

static void add_request(struct draft *draft, const char *kind)
{
    AUTO_JSON *lists = json_array();
    AUTO_JSON *shown = json_copy(draft->masked);
    json_t *rows = json_array();
    drop_trivia(draft->effect, shown, WORDS(NULL));
    sections_add_rows(rows, shown, lists);
    sections_add(draft->sections, "The request", "rows", rows);
    for (size_t i = 0; i < json_array_size(lists) && takes_away(draft, kind); i++)
        json_object_set_new(json_array_get(lists, i), "mark", json_string("removed"));
    json_array_extend(draft->sections, lists);
}

static json_t *undo_of(const struct draft *draft, const char *kind)
{
    const struct row_outcome *outcome =
        draft->loss ? NULL : row_outcome_of(draft->row, draft->effect->parameters, draft->now);
    const char *text = outcome ? outcome->text : draft->loss;
    bool is_final = text ? !outcome || !outcome->is_recoverable : text_equal(kind, EFFECT_DELETE);
    if (text_equal(kind, EFFECT_SECRET))
        text = "What the assistant has seen, it may repeat or send on.";
    else if (!text && is_final)
        text = "AWS keeps no copy of most things that are deleted.";
    else if (!text)
        text = "It takes another change to undo this. No loss is known.";
    is_final |= text_equal(kind, EFFECT_SECRET);
    return json_pack("{so sb}", "undo", json_sprintf("%s%s", is_final ? EFFECT_FINAL : "", text),
                     "is_final", is_final);
}

/* A plan shows its steps as one list where they differ only in their targets. */
static json_t *step_of(const struct draft *draft)
{
    AUTO_STRV targets = sentence_targets(draft);
    AUTO_JSON *others = masking_unwrap(draft->masked, MASKING_TO_SHOW);
    const char *last = strv_at(&targets, targets.count - 1);
    const char *source = json_text_at(others, "CopySource"), *name = json_text_at(others, last);
    if (!name || json_array_size(draft->things) > 1)
        return NULL;
    json_t *target = json_sprintf("%s%s%s", name, source ? " from " : "", source ? source : "");
    json_object_del(others, last);
    drop_trivia(draft->effect, others, WORDS("ContentLength", "ContentType", "CopySource"));
    json_t *rows = json_array(), *thing = json_array_get(draft->things, 0);
    sections_add_rows(rows, others, NULL);
    bool is_object = text_equal(last, "Key");
    const char *operation = draft->effect->operation;
    AUTO_FREE char *action = sentence_action(
        is_object && text_equal(operation, "CreateMultipartUpload") ? "PutObject" : operation);
    return json_pack("{so so so so*}", "action", json_text(action), "target", target, "others",
                     rows, "brief", thing && !is_object ? brief_of(draft, thing) : NULL);
}

static struct effect_reply read_nothing(void *arg, const char *operation, json_t *parameters)
{
    return (struct effect_reply){.error = text_copy("no answer, since it was not sent")};
}

/* Returns whether the sections say more than a plan's list of targets would. */
static bool describe_effect(struct draft *draft, const char *kind)
{
    if (text_equal(kind, EFFECT_SECRET))
        return false;
    if (stacks_describe(draft) || records_describe(draft))
        return true;
    if (draft->effect->read != read_nothing)
        present_find(draft);
    const char *type = json_text_or_empty(draft->now, "Type");
    if (text_is_one_of(type, WORDS("String", "StringList"))) {
        json_decref(draft->masked);
        draft->masked = masked_parameters(draft->effect, true);
    }
    add_now_and_after(draft, kind);
    return text_equal(json_text_at(json_array_get(draft->sections, 0), "title"), "What changes");
}

json_t *effect_view(const struct effect *given, const char *kind)
{
    struct effect effect = *given;
    effect.read = effect.read ? effect.read : read_nothing;
    struct draft draft = {&effect,
                          row_of(effect.model.service, effect.operation),
                          masked_parameters(&effect, false),
                          json_array(),
                          json_array(),
                          json_array(),
                          json_object()};
    warnings_add(&draft);
    bool stands_alone = describe_effect(&draft, kind);
    add_request(&draft, kind);
    AUTO_FREE char *title = draft.title ? draft.title : sentence_of(&draft);
    json_t *view = json_pack("{so ss so so so*}", "title", json_text(title), "kind", kind,
                             "warnings", draft.warnings, "sections", draft.sections, "step",
                             stands_alone ? NULL : step_of(&draft));
    json_object_update_new(view, undo_of(&draft, kind));
    json_decref(draft.masked);
    json_decref(draft.things);
    json_decref(draft.now);
    strv_free(&draft.consumed);
    free(draft.loss);
    return view;
}
