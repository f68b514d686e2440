#include <string.h>
#include <strings.h>

#include "base/mem.h"
#include "base/text.h"
#include "gateway/effect/draft.h"
#include "gateway/effect/masking.h"

#define VERBS                                                                                      \
    WORDS("Delete", "Update", "Modify", "Put", "Set", "Terminate", "Remove", "Deregister", "Stop", \
          "Reboot", "Disable", "Release", "Replace")

json_t *present_read(struct draft *draft, const char *operation, json_t *inputs, bool *is_absent)
{
    const struct effect *effect = draft->effect;
    struct effect_reply reply = effect->read(effect->arg, operation, inputs);
    json_decref(inputs);
    AUTO_FREE char *error = reply.error;
    AUTO_JSON *parameters = reply.parameters;
    if (parameters)
        return masking_apply(&(struct masking){effect->model, .is_reply = true},
                             model_outputs(effect->model, operation), parameters);
    if (error && text_equal(error, draft->row->empty_error))
        return json_object();
    if (is_absent && row_says_absent(error)) {
        *is_absent = true;
        return NULL;
    }
    json_object_set_new(draft->now, "is_unread", json_true());
    json_array_append_new(draft->warnings,
                          json_sprintf("What is there now could not be read: %s %s gave %s.",
                                       effect->model.service, operation, error));
    return NULL;
}

/* Whether an input of a read, such as VolumeIds or repositoryNames, takes this parameter. */
static bool takes(const char *input, const char *parameter)
{
    size_t len = strlen(parameter);
    return strncasecmp(input, parameter, len) == 0 && text_is_one_of(input + len, WORDS("", "s"));
}

static void set_input(json_t *inputs, const char *name, const json_t *type, json_t *value)
{
    if (!type_is(type, "list") || json_is_array(value)) {
        json_object_set(inputs, name, value);
        return;
    }
    json_t *earlier = json_object_get(inputs, name);
    json_t *list = earlier ? json_copy(earlier) : json_array();
    json_array_append(list, value);
    json_object_set_new(inputs, name, list);
}

/* NULL unless the request has all that the read requires. */
static json_t *common_inputs(const struct draft *draft, const json_t *structure, struct strv *used)
{
    AUTO_STRV required = json_strings(json_object_get(structure, "required"), NULL);
    AUTO_JSON *inputs = json_object();
    const char *input, *parameter;
    json_t *type, *value;
    json_object_foreach (json_object_get(structure, "members"), input, type) {
        json_object_foreach (draft->effect->parameters, parameter, value) {
            if (takes(input, parameter) &&
                (strv_has(&required, input) || sentence_is_identifier(parameter))) {
                set_input(inputs, input, type, value);
                strv_add_unique(used, parameter);
            }
        }
        if (strv_has(&required, input) && !json_object_get(inputs, input))
            return NULL;
    }
    return json_incref(inputs);
}

static json_t *listed_inputs(const struct draft *draft, const json_t *structure, const char *list,
                             struct strv *used)
{
    AUTO_JSON *inputs = json_object();
    AUTO_STRV entries = strv_split(list, " ");
    STRV_FOREACH (entry, &entries) {
        AUTO_FREE char *input = text_slice(entry, strcspn(entry, "="));
        const char *path = text_after(entry, "=");
        AUTO_JSON *value = *path == '\''
                               ? json_string(path + 1)
                               : json_incref(row_value_at(draft->effect->parameters, path));
        if (!value)
            return NULL;
        set_input(inputs, input, json_object_get(json_object_get(structure, "members"), input),
                  value);
        strv_add_unique(used, path);
    }
    return json_incref(inputs);
}

static json_t *inputs_for(const struct draft *draft, const struct row_read *read, struct strv *used)
{
    struct model model = draft->effect->model;
    const json_t *operation = model_operation(model, read->operation);
    const json_t *structure = model_structure(model, operation, "input");
    if (!operation)
        return NULL;
    return read->inputs ? listed_inputs(draft, structure, read->inputs, used)
                        : common_inputs(draft, structure, used);
}

/* A read that leaves out a part of the target would show its neighbours, and one with a stream
 * would fetch data. */
static bool finds_the_target(const struct draft *draft, const char *operation)
{
    struct model model = draft->effect->model;
    const json_t *output = model_structure(model, model_operation(model, operation), "output");
    AUTO_STRV used = {0};
    AUTO_STRV targets = sentence_targets(draft);
    AUTO_JSON *inputs = inputs_for(draft, &(struct row_read){operation}, &used);
    bool finds = inputs && (used.count || !text_starts(operation, "Describe"));
    STRV_FOREACH (target, &targets)
        finds &= strv_has(&used, target);
    return finds && !type_is(json_object_get(json_object_get(output, "members"),
                                             json_text_at(output, "payload")),
                             "blob");
}

/* The read with the operation's own noun, allocated. "" if there is none, and NULL if the verb is
 * not one that acts on what is there. */
static char *read_by_noun(const struct draft *draft)
{
    const char *operation = draft->effect->operation, *noun = NULL;
    for (const char *const *verb = VERBS; *verb; verb++)
        noun = text_starts(operation, *verb) ? operation + strlen(*verb) : noun;
    if (!noun || *noun < 'A' || *noun > 'Z')
        return NULL;
    AUTO_STRV names = {0};
    strv_adopt(&names, text_format("Get%s", noun));
    for (const char *const *ending = WORDS("", "s", "es"); *ending; ending++)
        strv_adopt(&names, text_format("Describe%s%s", noun, *ending));
    strv_adopt(&names, text_format("Describe%.*sies", (int)strlen(noun) - 1, noun));
    STRV_FOREACH (name, &names)
        if (finds_the_target(draft, name))
            return text_copy(name);
    return text_copy("");
}

/* A list on the way stands for each of its items. */
static void collect(json_t *value, const char *path, json_t *things)
{
    AUTO_FREE char *name = text_slice(path, strcspn(path, "."));
    size_t i;
    json_t *item;
    json_array_foreach (value, i, item)
        collect(item, path, things);
    if (json_is_object(value) && *name)
        collect(json_object_get(value, name), path + strlen(name) + (path[strlen(name)] == '.'),
                things);
    else if (json_is_object(value))
        json_array_append(things, value);
}

/* The member that holds the thing, where a reply has just one besides its paging; or else "". */
static const char *part_by_shape(const struct draft *draft, const char *operation)
{
    struct model model = draft->effect->model;
    const char *member, *only = NULL;
    json_t *type, *members = model_outputs(model, operation);
    json_object_foreach (members, member, type) {
        if (text_matches_one_of(member, WORDS("*Token", "*Marker", "failures", "Invalid*")))
            continue;
        const json_t *item = type_is(type, "list") ? json_object_get(type, "item") : type;
        if (only || !type_is(item, "structure"))
            return "";
        only = member;
    }
    /* A row's paths start at the reply itself. */
    return only && !draft->row->replaces ? only : "";
}

/* A read by a prefix finds other things too. AWS may give a name for an ARN, and the reverse. */
static bool is_another(const struct draft *draft, const json_t *thing)
{
    STRV_FOREACH (member, &draft->consumed) {
        const char *asked = json_text_at(draft->effect->parameters, member);
        const char *found = json_text_at(thing, member);
        if (asked && found && !strchr(asked, ':') && !strchr(found, ':') &&
            text_starts(found, asked) && !text_equal(found, asked))
            return true;
    }
    return false;
}

static void find_things(struct draft *draft, struct row_read read)
{
    json_t *inputs = inputs_for(draft, &read, &draft->consumed);
    if (!inputs)
        return;
    bool is_absent = false;
    AUTO_JSON *reply = present_read(draft, read.operation, inputs, &is_absent);
    AUTO_STRV parts = strv_split(read.part ? read.part : part_by_shape(draft, read.operation), " ");
    if (!parts.count)
        collect(reply, "", draft->things);
    STRV_FOREACH (part, &parts)
        collect(reply, part, draft->things);
    for (size_t i = json_array_size(draft->things); i-- > 0;)
        if (is_another(draft, json_array_get(draft->things, i)))
            json_array_remove(draft->things, i);
    if (is_absent || (reply && !json_array_size(draft->things)))
        json_object_set_new(draft->now, "is_absent", json_true());
}

void present_find(struct draft *draft)
{
    struct row_read first = draft->row->reads[0], second = draft->row->reads[1];
    AUTO_FREE char *by_noun = first.operation ? NULL : read_by_noun(draft);
    first.operation = by_noun ? by_noun : first.operation;
    if (text_equal(by_noun, ""))
        warnings_add(draft, "No read is known that shows what is there now.");
    find_things(draft, first);
    json_object_update(draft->now, json_array_get(draft->things, 0));
    AUTO_STRV used = {0};
    json_t *inputs =
        json_object_get(draft->now, "is_absent") ? NULL : inputs_for(draft, &second, &used);
    AUTO_JSON *more = inputs ? present_read(draft, second.operation, inputs, &(bool){0}) : NULL;
    json_object_update(draft->now, more);
}
