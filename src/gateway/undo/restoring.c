#include "gateway/undo/restoring.h"

#include "base/text.h"
#include "gateway/effect/rows.h"
#include "gateway/undo/template.h"

json_t *restoring_scope(json_t *thing)
{
    json_t *scope = json_object();
    for (const char *const *part = WORDS("before", "contents", "key"); *part; part++)
        json_object_update(scope, json_object_get(thing, *part));
    return scope;
}

json_t *restoring_request(struct state_reader *reader, const char *request, json_t *scope)
{
    AUTO_FREE char *operation = things_operation_of(request);
    return json_pack("{ss so}", "operation", operation, "parameters",
                     template_parameters(sender_model(reader->sender), operation,
                                         text_after(request, " "), scope));
}

/* A request that sets some members leaves the others, so one that was not there is cleared. */
static bool add_blanks(struct state_reader *reader, const char *request, json_t *scope)
{
    struct model model = sender_model(reader->sender);
    AUTO_FREE char *operation = things_operation_of(request);
    const json_t *members = model_inputs(model, operation);
    const char *name;
    json_t *value;
    json_object_foreach (scope, name, value)
        if (json_is_null(value) &&
            json_object_set_new(scope, name, template_blank(model, json_object_get(members, name))))
            return state_reader_fail(reader, text_format("AWS has no way to clear its %s", name));
    return true;
}

json_t *restoring_request_for(struct state_reader *reader, const struct thing_kind *kind,
                              json_t *thing, json_t *now)
{
    AUTO_JSON *scope = restoring_scope(thing);
    if (json_is_null(json_object_get(thing, "before"))) {
        json_object_update_missing(scope, now);
        return kind->remove ? restoring_request(reader, kind->remove, scope)
                            : state_reader_fail(reader, text_copy("AWS has no way to remove it"));
    }
    if (kind->code.put)
        return kind->code.put(reader, thing, now);
    if (json_is_null(now) && kind->create)
        return restoring_request(reader, kind->create, scope);
    if (!kind->put)
        return state_reader_fail(reader, text_copy("it cannot be made again"));
    if (!add_blanks(reader, kind->put, scope))
        return NULL;
    json_object_set(scope, "now", now);
    return restoring_request(reader, kind->put, scope);
}

static bool says_something(const json_t *value)
{
    return json_array_size(value) || json_object_size(value) || json_integer_value(value) ||
           (json_string_length(value) && !text_equal(json_string_value(value), "0"));
}

bool restoring_finds_it_empty(struct state_reader *reader, const struct thing_kind *kind,
                              json_t *thing, json_t *now)
{
    AUTO_JSON *scope = json_copy(json_object_get(thing, "key"));
    json_object_update_missing(scope, now);
    for (const struct thing_read *read = kind->holdings;
         read < kind->holdings + THING_MAX_HOLDINGS && read->operation; read++) {
        AUTO_JSON *reply =
            state_reader_entries(reader, (struct thing_read){read->operation, read->inputs}, scope);
        AUTO_STRV paths = strv_split(read->part, " ");
        if (!reply)
            return false;
        STRV_FOREACH (path, &paths)
            if (says_something(row_value_at(reply, path)))
                return state_reader_fail(
                    reader, text_format("it is no longer as it was made, since %s shows %s",
                                        read->operation, path));
    }
    return true;
}
