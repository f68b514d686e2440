#include "gateway/undo/state_reader.h"

#include <string.h>
#include <strings.h>

#include "base/fd.h"
#include "base/text.h"
#include "gateway/effect/rows.h"
#include "gateway/undo/quirks.h"
#include "gateway/undo/template.h"

enum { MAX_PAGES = 20, ROOM_POLL_MS = 10 };

json_t *state_reader_fail(struct state_reader *reader, char *problem)
{
    free(reader->problem);
    reader->problem = problem;
    return NULL;
}

static char *request_text(const char *operation, const json_t *inputs)
{
    AUTO_FREE char *text = mem_check(json_dumps(inputs, JSON_COMPACT | JSON_SORT_KEYS));
    return text_format("%s%s", operation, text);
}

void state_reader_remember(struct state_reader *reader, const char *operation, json_t *inputs,
                           json_t *reply)
{
    AUTO_FREE char *request = request_text(operation, inputs);
    reader->replies = reader->replies ? reader->replies : json_object();
    json_object_set_new(reader->replies, request, reply);
    json_decref(inputs);
}

/* A failure is remembered as its text. */
json_t *state_reader_ask(struct state_reader *reader, const char *operation, json_t *inputs)
{
    AUTO_FREE char *request = request_text(operation, inputs);
    if (!json_object_get(reader->replies, request)) {
        struct effect_reply reply = own_read(reader->sender, operation, inputs);
        AUTO_FREE char *error = reply.error;
        state_reader_remember(reader, operation, json_incref(inputs),
                              !error                   ? reply.parameters
                              : row_says_absent(error) ? json_null()
                                                       : json_text(error));
    }
    json_decref(inputs);
    json_t *reply = json_object_get(reader->replies, request);
    return json_is_string(reply) ? state_reader_fail(reader, text_format("%s gave %s", operation,
                                                                         json_string_value(reply)))
                                 : json_incref(reply);
}

/* A list on the way stands for each of its items. */
static void collect(json_t *value, const char *path, json_t *entries)
{
    AUTO_FREE char *name = text_slice(path, strcspn(path, "."));
    size_t i;
    const char *key;
    json_t *inner;
    json_array_foreach (value, i, inner)
        collect(inner, path, entries);
    if (text_equal(name, "*"))
        json_object_foreach (value, key, inner)
            json_array_append_new(entries, json_pack("{ss sO}", "Key", key, "Value", inner));
    else if (json_is_object(value) && *name)
        collect(json_object_get(value, name), path + strlen(name) + (path[strlen(name)] == '.'),
                entries);
    else if (json_is_object(value))
        json_array_append_new(entries, json_copy(value));
}

/* A read that limits its own entries wants only the first page. */
static bool turn_page(json_t *inputs, const json_t *reply)
{
    for (const char *const *limit = WORDS("limit", "Limit"); *limit; limit++)
        if (json_object_get(inputs, *limit))
            return false;
    for (const char *const *token = WORDS("NextToken", "nextToken", "Marker"); *token; token++)
        if (*json_text_or_empty(reply, *token))
            return json_object_set(inputs, *token, json_object_get(reply, *token)) == 0;
    return false;
}

json_t *state_reader_entries(struct state_reader *reader, struct thing_read read, json_t *scope)
{
    AUTO_JSON *with_all = json_copy(scope);
    json_object_set(with_all, "all", reader->all ? reader->all : scope);
    AUTO_JSON *inputs =
        template_parameters(sender_model(reader->sender), read.operation, read.inputs, with_all);
    AUTO_JSON *entries = json_array();
    for (int page = 0; page < MAX_PAGES; page++) {
        AUTO_JSON *reply = state_reader_ask(reader, read.operation, json_incref(inputs));
        if (!reply)
            return NULL;
        collect(reply, read.part ? read.part : "", entries);
        if (!turn_page(inputs, reply))
            return json_incref(entries);
    }
    return state_reader_fail(reader, text_format("%s has too many pages", read.operation));
}

/* IAM's names ignore letter case. */
static bool is_same_name(const struct thing_kind *kind, const json_t *one, const json_t *other)
{
    return text_equal(kind->service, "iam") && json_is_string(one) && json_is_string(other)
               ? strcasecmp(json_string_value(one), json_string_value(other)) == 0
               : json_equal(one, other);
}

static bool fits(const struct thing_kind *kind, const json_t *entry, const json_t *key,
                 bool is_whole)
{
    AUTO_STRV members = strv_split(kind->match, " ");
    STRV_FOREACH (member, &members) {
        const json_t *wanted = json_object_get(key, member),
                     *found = json_object_get(entry, member);
        if (wanted ? !is_same_name(kind, wanted, found) : found && is_whole)
            return false;
    }
    return true;
}

static json_t *entries_that_fit(struct state_reader *reader, const struct thing_kind *kind,
                                json_t *key, bool is_whole)
{
    json_t *entries = state_reader_entries(reader, kind->reads[0], key);
    for (size_t i = json_array_size(entries); i-- > 0;) {
        if (kind->code.tidy)
            kind->code.tidy(json_array_get(entries, i));
        if (!fits(kind, json_array_get(entries, i), key, is_whole))
            json_array_remove(entries, i);
    }
    return entries;
}

json_t *state_reader_find_all(struct state_reader *reader, const struct thing_kind *kind,
                              json_t *key)
{
    return entries_that_fit(reader, kind, key, false);
}

/* Of a history, the last entry is the present one. */
static json_t *entry_of(struct state_reader *reader, const struct thing_kind *kind, json_t *key)
{
    AUTO_JSON *entries = entries_that_fit(reader, kind, key, true);
    json_t *entry = json_array_get(entries, json_array_size(entries) - 1);
    if (!entry)
        return entries ? json_null() : NULL;
    if (!kind->reads[1].operation)
        return json_incref(entry);
    AUTO_JSON *scope = json_copy(entry);
    json_object_update(scope, key);
    AUTO_JSON *more = state_reader_entries(reader, kind->reads[1], scope);
    json_object_update(entry, json_array_get(more, 0));
    return json_array_size(more) ? json_incref(entry) : more ? json_null() : NULL;
}

json_t *state_reader_state_of(struct model model, const struct thing_kind *kind, json_t *entry)
{
    if (kind->code.tidy)
        kind->code.tidy(entry);
    if (kind->gone && row_tests_hold(kind->gone, entry, NULL))
        return json_null();
    if (!strchr(".*", kind->state[0]) || !kind->state[0])
        return template_fill(kind->state, entry);
    AUTO_FREE char *put = things_operation_of(kind->put);
    json_t *state =
        kind->state[0] == '*' ? template_parameters(model, put, NULL, entry) : json_copy(entry);
    AUTO_FREE char *unwanted = text_format("%s %s", kind->key, kind->state + 1);
    AUTO_STRV names = strv_split(unwanted, " ?-");
    STRV_FOREACH (name, &names)
        json_object_del(state, name);
    return state;
}

json_t *state_reader_read(struct state_reader *reader, const struct thing_kind *kind, json_t *key)
{
    AUTO_JSON *entry = kind->code.read ? kind->code.read(reader, key) : entry_of(reader, kind, key);
    if (json_text_at(entry, QUIRKS_PROBLEM))
        return state_reader_fail(reader, text_copy(json_text_at(entry, QUIRKS_PROBLEM)));
    return json_is_object(entry) ? state_reader_state_of(sender_model(reader->sender), kind, entry)
                                 : json_incref(entry);
}

/* A large object takes several times its size in memory, so only one request has such at a time. */
static pthread_mutex_t room = PTHREAD_MUTEX_INITIALIZER;

static void give_up_room(struct state_reader *reader)
{
    if (reader->holds_room)
        pthread_mutex_unlock(&room);
    reader->holds_room = false;
}

bool state_reader_take_room(struct state_reader *reader)
{
    while (!reader->holds_room && pthread_mutex_trylock(&room) != 0)
        if (fd_poll(reader->sender->permit->link, POLLIN, ROOM_POLL_MS))
            return false;
    reader->holds_room = true;
    sender_renew(reader->sender);
    return true;
}

void state_reader_free(struct state_reader *reader)
{
    give_up_room(reader);
    json_decref(reader->all);
    json_decref(reader->replies);
    free(reader->problem);
    *reader = (struct state_reader){reader->sender, reader->is_for_journal, reader->wants_data};
}
