#include "base/mem.h"
#include "base/stand_in.h"
#include "base/text.h"
#include "gateway/effect/draft.h"
#include "gateway/effect/masking.h"
#include "gateway/effect/sections.h"

enum { MAX_EMPTY = 5 };

static json_t *masked_parameters(const struct effect *effect, const json_t *plain)
{
    return masking_apply(&(struct masking){effect->model, .plain = plain},
                         model_inputs(effect->model, effect->operation), effect->parameters);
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
    AUTO_JSON *masked = masked_parameters(effect, NULL);
    drop_trivia(effect, masked, WORDS(NULL));
    return masking_unwrap(masked,
                          effect_may_delete(effect) ? MASKING_TO_COMPARE : MASKING_FOR_PLAN);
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

static void add_request(struct draft *draft, const char *kind)
{
    AUTO_JSON *lists = json_array();
    AUTO_JSON *shown = json_copy(draft->masked);
    json_t *rows = json_array();
    drop_trivia(draft->effect, shown, WORDS(NULL));
    sections_add_rows(rows, shown, lists);
    sections_add(draft->sections, "The request", "rows", rows);
    for (size_t i = 0; i < json_array_size(lists) && comparison_takes_away(draft, kind); i++)
        json_object_set_new(json_array_get(lists, i), "mark", json_string("removed"));
    json_array_extend(draft->sections, lists);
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
                     rows, "brief", thing && !is_object ? comparison_brief_of(draft, thing) : NULL);
}

static struct effect_reply read_nothing(void *arg, const char *operation, json_t *parameters)
{
    return (struct effect_reply){.error = text_copy("no answer, since it was not sent")};
}

/* Masks the request again, once reads have said which of its parameters are no secrets. */
static void reveal_plain_values(struct draft *draft)
{
    AUTO_JSON *plain = stacks_plain_parameters(draft);
    if (text_is_one_of(json_text_or_empty(draft->now, "Type"), WORDS("String", "StringList")))
        json_object_set_new(plain, json_text_at(draft->effect->parameters, "Name"), json_true());
    if (!json_object_size(plain))
        return;
    json_decref(draft->masked);
    draft->masked = masked_parameters(draft->effect, plain);
}

/* Returns whether the sections say more than a plan's list of targets would. */
static bool describe_effect(struct draft *draft, const char *kind)
{
    if (draft->effect->only_reveals)
        return false;
    bool is_special = stacks_describe(draft) || records_describe(draft);
    if (!is_special && draft->effect->read != read_nothing)
        present_find(draft);
    reveal_plain_values(draft);
    return is_special || (comparison_add(draft, kind) && !json_object_get(draft->masked, "Key"));
}

json_t *effect_view(const struct effect *given, const char *kind)
{
    struct effect effect = *given;
    effect.read = effect.read ? effect.read : read_nothing;
    struct draft draft = {&effect,
                          row_of(effect.model.service, effect.operation),
                          masked_parameters(&effect, NULL),
                          json_array(),
                          json_array(),
                          json_array(),
                          json_object()};
    warnings_check_request(&draft);
    bool stands_alone = describe_effect(&draft, kind);
    add_request(&draft, kind);
    AUTO_FREE char *title = draft.title ? draft.title : sentence_of(&draft);
    json_t *view = json_pack("{so ss so so so*}", "title", json_text(title), "kind", kind,
                             "warnings", draft.warnings, "sections", draft.sections, "step",
                             stands_alone ? NULL : step_of(&draft));
    json_object_update_new(view, undoing_of(&draft, kind));
    json_decref(draft.masked);
    json_decref(draft.things);
    json_decref(draft.now);
    strv_free(&draft.consumed);
    free(draft.loss);
    return view;
}
