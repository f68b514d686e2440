#include "gateway/undo/touched.h"

#include <string.h>

#include "base/text.h"
#include "gateway/effect/rows.h"
#include "gateway/undo/kinds.h"
#include "gateway/undo/likeness.h"
#include "gateway/undo/quirks.h"
#include "gateway/undo/template.h"
#include "model/arns.h"

enum { MAX_THINGS = 10000, MAX_KEY = 8 * KIB };
#define NO_REPLY_YET "its reply has not come, which would say what it has made"

/* One thing, and what is needed to work out its state again once the reply has come. */
struct touch {
    const struct thing_kind *kind;
    const struct thing_change *change;
    json_t *scope, *thing;
    json_t *before; /* all of it, but for its data; or NULL */
};

#define EACH_CHANGE(kind, change, model, operation, is_undo)                                       \
    for (const struct thing_kind *(kind) = kinds_all(); (kind)->service; (kind)++)                 \
        for (const struct thing_change *(change) = (kind)->changes;                                \
             (change) < (kind)->changes + THING_MAX_CHANGES; (change)++)                           \
            if (text_equal((kind)->service, (model).service) &&                                    \
                things_change_is(change, operation) && ((is_undo) || !(change)->only_in_undo))

static struct model model_of(const struct touched *touched)
{
    return sender_model(touched->reader->sender);
}

/* The tests of a row with several things are for each of those. */
bool touched_has_row(struct model model, const char *operation, json_t *parameters, bool is_undo)
{
    EACH_CHANGE(kind, change, model, operation, is_undo)
    if (change->each || kind->code.list || row_tests_hold(change->when, parameters, NULL))
        return true;
    return false;
}

const char *touched_promise(struct model model, const char *operation, json_t *parameters,
                            json_t *now, bool saves_data)
{
    const char *promise = NULL;
    if (things_what_lasts(model.service, operation, parameters, now))
        return NULL;
    EACH_CHANGE(kind, change, model, operation, false)
    {
        if (!change->each && !kind->code.list && !row_tests_hold(change->when, parameters, NULL))
            continue;
        bool is_absent = change->is_new || json_object_get(now, "is_absent");
        bool is_unread = !is_absent && !json_object_size(now);
        if (kind->is_data && !saves_data && !is_absent &&
            (is_unread || row_tests_hold(kind->is_data, now, NULL)))
            return NULL;
        const char *name;
        json_t *value;
        json_object_foreach (kind->by_member && kind->state[0] != '*' ? parameters : NULL, name,
                             value) {
            AUTO_FREE char *known =
                text_format("%s %s %s", kind->key, kind->state, kind->by_member);
            AUTO_STRV patterns = strv_split(known, " ?");
            if (!text_matches_one_of(name, strv_items(&patterns)))
                return NULL;
        }
        bool makes_it = is_absent && !text_equal(change->after, THING_GONE);
        const char *caveat = makes_it ? kind->removal_caveat : kind->caveat;
        if (!promise || !*promise)
            promise = caveat ? caveat : "";
    }
    return promise;
}

static void set_final(struct touched *touched, char *why)
{
    free(touched->why_final);
    touched->why_final = why;
}

static json_t *scope_of(const struct touched *touched, json_t *reply)
{
    const char *region = json_text_or_empty(touched->place, "region");
    json_t *scope =
        json_pack("{ss* ss ss sO*}", "account", json_text_at(touched->place, "account"), "region",
                  region, "partition", arns_partition(region), "reply", reply);
    json_object_update_missing(scope, touched->parameters);
    return scope;
}

/* Adds a scope for each item of the first list, and so on for the other lists. */
static void expand(json_t *scope, const char *const *paths, json_t *scopes)
{
    if (json_array_size(scopes) > MAX_THINGS)
        return;
    if (!*paths) {
        json_array_append_new(scopes, json_copy(scope));
        return;
    }
    json_t *all = row_value_at(scope, *paths), *item;
    const char *name = strrchr(*paths, '.') ? strrchr(*paths, '.') + 1 : *paths, *key;
    size_t i;
    json_array_foreach (all, i, item) {
        AUTO_JSON *inner = json_copy(scope);
        json_object_update(inner, item);
        json_object_set(inner, name, item);
        expand(inner, paths + 1, scopes);
    }
    json_object_foreach (all, key, item) {
        AUTO_JSON *inner = json_copy(scope);
        json_object_update_new(inner, json_pack("{ss sO}", "Key", key, "Value", item));
        expand(inner, paths + 1, scopes);
    }
}

/* Those of a row's things. A new reference, or NULL and the reader's problem. */
static json_t *scopes_of(const struct touched *touched, const struct thing_kind *kind,
                         const struct thing_change *change, json_t *reply)
{
    AUTO_JSON *whole = scope_of(touched, reply);
    AUTO_STRV lists = strv_split(change->each, " ");
    bool has_code = kind->code.list && !change->each;
    json_t *scopes = has_code ? kind->code.list(touched->reader, kind, whole) : json_array();
    if (!has_code)
        expand(whole, strv_items(&lists), scopes);
    if (json_array_size(scopes) > MAX_THINGS) {
        json_decref(scopes);
        return state_reader_fail(touched->reader,
                                 text_format("it touches over %d things", MAX_THINGS));
    }
    for (size_t i = json_array_size(scopes); i-- > 0;) {
        json_t *scope = json_array_get(scopes, i);
        json_object_update_new(scope, template_fill(change->names, scope));
        if (kind->code.tidy)
            kind->code.tidy(scope);
        if (!row_tests_hold(change->when, scope, NULL))
            json_array_remove(scopes, i);
    }
    return scopes;
}

/* So that one read can serve all of them. */
static void announce_keys(struct state_reader *reader, const struct thing_kind *kind,
                          const json_t *scopes)
{
    json_decref(reader->all);
    reader->all = json_object();
    AUTO_STRV members = strv_split(kind->key, " ?");
    STRV_FOREACH (member, &members) {
        AUTO_STRV values = json_strings(scopes, member);
        AUTO_STRV different = {0};
        STRV_FOREACH (value, &values)
            if (kind->reads[0].inputs && strstr(kind->reads[0].inputs, "all."))
                strv_add_unique(&different, value);
        json_object_set_new(reader->all, member, json_texts(&different));
    }
}

/* Returns a scope for each entry that one of `scopes` takes away. It takes over `scopes`, and the
 * caller owns the result. */
static json_t *scopes_of_all(struct state_reader *reader, const struct thing_kind *kind,
                             json_t *scopes)
{
    AUTO_JSON *given = scopes;
    AUTO_JSON *found = json_array();
    size_t i, j;
    json_t *scope, *entry;
    json_array_foreach (given, i, scope) {
        AUTO_JSON *key = things_key_in(kind, scope);
        AUTO_JSON *entries = state_reader_find_all(reader, kind, key);
        if (!entries)
            return NULL;
        json_array_foreach (entries, j, entry) {
            json_object_update(entry, key);
            json_array_append(found, entry);
        }
    }
    return json_incref(found);
}

/* The members of a state that the request has. */
static json_t *own_members(struct model model, const struct touch *touch)
{
    if (touch->kind->state[0] == '*') {
        AUTO_JSON *copy = json_copy(touch->scope);
        return state_reader_state_of(model, touch->kind, copy);
    }
    AUTO_STRV members = template_members(touch->kind->state);
    json_t *state = json_object();
    STRV_FOREACH (member, &members)
        json_object_set(state, member, json_object_get(touch->scope, member));
    return state;
}

/* NULL if it cannot be known, or not yet. */
static json_t *state_after(const struct touched *touched, const struct touch *touch)
{
    const char *after = touch->change->after;
    bool has_reply = json_object_get(touch->scope, "reply");
    if (text_equal(after, THING_GONE))
        return json_null();
    if (text_equal(after, THING_READ)) {
        json_t *key = json_object_get(touch->thing, "key");
        return has_reply ? state_reader_read(touched->reader, touch->kind, key) : NULL;
    }
    if (!after || *after == '@') {
        AUTO_JSON *entry = after ? json_copy(row_value_at(touch->scope, after + 1)) : NULL;
        return entry ? state_reader_state_of(model_of(touched), touch->kind, entry)
                     : own_members(model_of(touched), touch);
    }
    AUTO_JSON *said = template_fill(after + (*after == '+'), touch->scope);
    if (*after != '+')
        return json_object_size(said) || !strstr(after, "reply.") ? json_incref(said) : NULL;
    json_t *state = json_copy(touch->before);
    json_object_update(state, said);
    return state;
}

static void note_unsaved_members(struct touched *touched, const struct touch *touch, json_t *own)
{
    const char *name;
    json_t *value;
    json_object_foreach (touched->parameters, name, value)
        if (!json_object_get(own, name) &&
            !json_object_get(json_object_get(touch->thing, "key"), name) &&
            !text_matches_list(name, touch->kind->by_member))
            set_final(touched, text_format("what %s was before is not saved", name));
}

static const char *why_final(const struct touch *touch, const json_t *after)
{
    const struct thing_kind *kind = touch->kind;
    if (json_is_null(touch->before))
        return kind->remove || json_is_null(after) ? NULL : "AWS has no way to remove it";
    if (!kind->put && !kind->code.put)
        return "it cannot be made again";
    bool lacks_data = kind->is_data && row_tests_hold(kind->is_data, touch->before, NULL) &&
                      !json_object_get(touch->thing, "contents");
    return lacks_data ? QUIRKS_NO_DATA : NULL;
}

/* Only the members that the request sets, or all if it makes the thing. */
static void keep_own_members(struct touched *touched, const struct touch *touch, json_t *after)
{
    AUTO_JSON *own = own_members(model_of(touched), touch);
    AUTO_STRV members = template_members(touch->kind->state);
    if (json_is_null(touch->before)) {
        STRV_FOREACH (member, &members)
            json_object_update_missing_new(after, json_pack("{sn}", member));
        return;
    }
    json_object_update_new(touch->thing,
                           json_pack("{so so}", "before", likeness_members(touch->before, own),
                                     "after", likeness_members(after, own)));
    json_object_set(touch->scope, "before", touch->before);
    note_unsaved_members(touched, touch, own);
}

static void work_out(struct touched *touched, const struct touch *touch)
{
    const struct thing_kind *kind = touch->kind;
    json_t *thing = touch->thing;
    if (!touch->before)
        return;
    AUTO_JSON *after = state_after(touched, touch);
    json_decref(things_take_data(kind, after));
    json_object_del(thing, "after");
    json_object_set(thing, "after", after);
    json_object_set_new(thing, "before", json_copy(touch->before));
    if (kind->by_member && json_is_object(after))
        keep_own_members(touched, touch, after);
    const char *why = why_final(touch, after);
    json_object_del(thing, "why_final");
    json_object_set_new(thing, "why_final", why ? json_string(why) : NULL);
    if (kind->code.settle)
        kind->code.settle(thing, touch->scope);
}

static void read_before(struct touched *touched, struct touch *touch)
{
    struct state_reader *reader = touched->reader;
    touch->before = touch->change->is_new ? json_null()
                                          : state_reader_read(reader, touch->kind,
                                                              json_object_get(touch->thing, "key"));
    AUTO_JSON *data = things_take_data(touch->kind, touch->before);
    if (reader->wants_data && json_object_size(data))
        json_object_set(touch->thing, "contents", data);
    if (!touch->before)
        json_object_set_new(
            touch->thing, "why_final",
            json_sprintf("its earlier state could not be read, since %s", reader->problem));
}

static void add_touch(struct touched *touched, const struct thing_kind *kind,
                      const struct thing_change *change, json_t *scope)
{
    AUTO_JSON *key = things_key_in(kind, scope);
    if (!things_is_whole_key(kind, key) || json_dumpb(key, NULL, 0, JSON_COMPACT) > MAX_KEY) {
        set_final(touched, text_copy("it does not say which thing it changes"));
        return;
    }
    AUTO_FREE char *title = template_text(kind->title, scope);
    json_t *thing = json_pack("{ss sO sO so}", "kind", kind->name, "key", key, "place",
                              touched->place, "title", json_text(title ? title : kind->name));
    json_object_set_new(thing, "name", things_name(thing, key));
    /* It is there before all else that the request does, and so is undone last. */
    json_array_insert_new(touched->things, change->is_new ? 0 : json_array_size(touched->things),
                          thing);
    touched->touches = mem_resize(touched->touches, touched->count + 1, sizeof *touched->touches);
    struct touch *touch = &touched->touches[touched->count++];
    *touch = (struct touch){kind, change, json_incref(scope), json_incref(thing)};
    read_before(touched, touch);
    work_out(touched, touch);
}

static void add_row(struct touched *touched, const struct thing_kind *kind,
                    const struct thing_change *change, json_t *reply)
{
    json_t *scopes = scopes_of(touched, kind, change, reply), *scope;
    announce_keys(touched->reader, kind, scopes);
    if (scopes && change->takes_all)
        scopes = scopes_of_all(touched->reader, kind, scopes);
    if (!scopes)
        set_final(touched, text_format("an earlier state could not be read, since %s",
                                       touched->reader->problem));
    size_t i;
    json_array_foreach (scopes, i, scope)
        add_touch(touched, kind, change, scope);
    json_decref(scopes);
}

void touched_find(struct touched *touched)
{
    touched->things = json_array();
    bool awaits_reply = false;
    EACH_CHANGE(kind, change, model_of(touched), touched->operation, touched->is_undo)
    {
        awaits_reply |= change->is_new;
        if (!change->is_new)
            add_row(touched, kind, change, NULL);
    }
    json_t *first = touched->count ? touched->touches[0].before : NULL;
    AUTO_JSON *now =
        json_is_null(first) ? json_pack("{sb}", "is_absent", true) : json_incref(first);
    const char *lasting =
        things_what_lasts(model_of(touched).service, touched->operation, touched->parameters, now);
    if (lasting)
        set_final(touched, text_copy(lasting));
    if (awaits_reply && !touched->why_final)
        set_final(touched, text_copy(NO_REPLY_YET));
}

void touched_settle(struct touched *touched, json_t *reply)
{
    struct state_reader *reader = touched->reader;
    json_object_clear(reader->replies);
    reader->wants_data = reader->is_for_journal = false;
    sender_renew(reader->sender);
    if (reply && text_equal(touched->why_final, NO_REPLY_YET))
        set_final(touched, NULL);
    for (size_t i = 0; reply && i < touched->count; i++) {
        json_object_set(touched->touches[i].scope, "reply", reply);
        work_out(touched, &touched->touches[i]);
    }
    EACH_CHANGE(kind, change, model_of(touched), touched->operation, touched->is_undo)
    if (reply && change->is_new)
        add_row(touched, kind, change, reply);
    if (!touched->count && !touched->why_final)
        set_final(touched, text_copy("nothing was found that it changes"));
    /* A name can be that of several kinds of thing, of which only one exists. */
    json_t *things = touched->things;
    for (size_t i = json_array_size(things); i-- > 0 && json_array_size(things) > 1;)
        if (json_is_null(json_object_get(json_array_get(things, i), "before")) &&
            json_is_null(json_object_get(json_array_get(things, i), "after")))
            json_array_remove(things, i);
}

void touched_free(struct touched *touched)
{
    for (size_t i = 0; i < touched->count; i++) {
        json_decref(touched->touches[i].scope);
        json_decref(touched->touches[i].thing);
        json_decref(touched->touches[i].before);
    }
    free(touched->touches);
    free(touched->why_final);
    json_decref(touched->things);
}
