/* A JSON object with a service, an operation, its parameters, and the reply to every read. Whatever
 * they hold, the question for the request and for a plan of it is plain ASCII, in which no line can
 * pass for the account's. */
#include "small_table.h"

#include "approval/plan.h"
#include "approval/view.h"
#include "gateway/effect/effect.h"

static struct effect_reply give_reply(void *reply, const char *operation, json_t *parameters)
{
    return json_is_object((json_t *)reply) ? (struct effect_reply){json_deep_copy(reply)}
                                           : (struct effect_reply){.error = text_copy("NotFound")};
}

/* Takes over `view`. */
static void check_text(json_t *view)
{
    AUTO_FREE char *sent = json_dumps(view, 0);
    require(sent);
    view_group_items(view);
    AUTO_FREE char *text = view_text(view);
    for (const char *at = text; *at; at++)
        require(*at == '\n' || (*at >= ' ' && *at < '\x7F' && !strchr("<`", *at)));
    const char *after = text_after(text, "\n- Account: ");
    require(after && !strstr(after, "\n- Account: "));
    json_decref(view);
}

static void check_plan(const struct effect *effect, json_t *view)
{
    AUTO_STRV empty = effect_empty_parameters(effect);
    AUTO_JSON *matched = effect_for_plan(effect);
    require(json_dumpb(matched, NULL, 0, 0) > 0);
    AUTO_JSON *facts =
        json_pack("{so* so}", "scope", effect_scope(effect), "empty", json_texts(&empty));
    struct plan *plan = plan_new(false);
    for (int i = 0; i < 2; i++) {
        AUTO_JSON *step = json_deep_copy(view);
        plan_add_step(plan, facts, step);
    }
    require(!plan_lets_pass(plan, facts));
    if (json_array_size(plan->steps))
        check_text(plan_view(plan));
    free(plan_summary(plan));
    plan_free(plan);
}

int LLVMFuzzerTestOneInput(const char *data, size_t size)
{
    AUTO_JSON *input = decode_document(data, size);
    struct effect effect = {{small_table(), json_text_or_empty(input, "service")},
                            json_text_or_empty(input, "operation"),
                            json_object_get(input, "parameters"),
                            give_reply,
                            json_object_get(input, "reply"),
                            .saves = size % 2 ? "config" : NULL};
    if (!json_is_object(effect.parameters) || !text_is_word(effect.operation, "") ||
        !text_is_plain_name(effect.model.service))
        return 0;
    json_t *view = effect_view(&effect, effect_kind(&effect));
    check_plan(&effect, view);
    check_text(view);
    return 0;
}
