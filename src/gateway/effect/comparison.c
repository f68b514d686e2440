#include <string.h>
#include <strings.h>

#include "base/mem.h"
#include "base/text.h"
#include "gateway/effect/draft.h"
#include "gateway/effect/masking.h"
#include "gateway/effect/sections.h"

enum { MAX_BRIEF_MEMBERS = 12, MAX_NAMED_LOSSES = 5 };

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
    if (!json_object_size(essentials) && !paths.count)
        json_object_update(essentials, thing);
    return essentials;
}

json_t *comparison_brief_of(const struct draft *draft, json_t *thing)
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
                                                  "value", comparison_brief_of(draft, thing)));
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

/* For an operation that resets whatever it is not given. */
static void add_left_out(const struct draft *draft, json_t *thing, json_t *rows)
{
    struct model model = draft->effect->model;
    json_t *type, *members = model_inputs(model, draft->effect->operation);
    const char *name;
    json_object_foreach (members, name, type)
        if (!json_object_get(draft->masked, name) &&
            !text_equal(name, "EventBusName") /* it finds the rule */)
            sections_add_differences(rows, name, namesake_in(thing, name), NULL, true);
}

static void add_differences(const struct draft *draft, json_t *thing, json_t *rows)
{
    AUTO_JSON *rest = json_copy(draft->masked);
    AUTO_STRV replaced = strv_split(draft->row->replaces, " ");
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
        }
    }
    bool is_whole = draft->row->replaces_all;
    if (is_whole)
        add_left_out(draft, thing, rows);
    const char *name;
    json_t *after;
    json_object_foreach (rest, name, after) {
        json_t *before = namesake_in(thing, name);
        if (before && !strv_has(&draft->consumed, name))
            sections_add_differences(rows, name, before, after, is_whole);
    }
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

bool comparison_takes_away(const struct draft *draft, const char *kind)
{
    const char *operation = draft->effect->operation;
    return text_starts(operation, "Revoke") ||
           (text_equal(kind, EFFECT_DELETE) &&
            !text_matches_one_of(operation,
                                 WORDS("Put*", "Update*", "Modify*", "Set*", "Create*")));
}

bool comparison_add(struct draft *draft, const char *kind)
{
    bool is_deleted = comparison_takes_away(draft, kind);
    json_t *rows = json_array();
    if (!is_deleted && json_array_size(draft->things) == 1)
        add_differences(draft, json_array_get(draft->things, 0), rows);
    bool differs = json_array_size(rows);
    draft->loss = draft->row->outcomes[0].text ? NULL : loss_of_hidden(rows);
    sections_add(draft->sections, "What changes", "rows", rows);
    if (!differs)
        add_present(draft, is_deleted);
    if (is_deleted && json_object_get(draft->now, "is_absent"))
        warnings_add(draft, "It was not found just now.");
    return differs;
}
