#include "approval/choices.h"

#include "approval/view.h"
#include "base/mem.h"
#include "base/text.h"
#include "gateway/effect/effect.h"

/* A request has a scope only if all of it was decoded, and it gives no secret. */
static bool offers_more(const json_t *facts)
{
    return json_object_get(facts, "scope");
}

static void add_account(struct buf *label, const json_t *facts)
{
    const char *account = json_text_at(facts, "account");
    buf_add_text(label, account ? " in account " : " with profile ");
    view_add_safely(label, account ? account : json_text_or_empty(facts, "profile"));
}

json_t *choices_for(const json_t *facts, bool is_exec)
{
    const char *span = is_exec ? "until the program ends" : "for the rest of this call";
    json_t *choices =
        json_pack("{ss ss}", "no",
                  is_exec ? "No, and send no more changes until I type a line to the program"
                          : "No, and send no more changes in this call",
                  "once", facts ? "Yes, this once" : "Yes, carry out this plan");
    if (!offers_more(facts))
        return choices;
    AUTO_STRV scope = json_strings(json_object_get(facts, "scope"), NULL);
    AUTO_BUF same = {0};
    buf_printf(&same, "Yes, and %s every %s %s", span, json_text_or_empty(facts, "service"),
               json_text_or_empty(facts, "operation"));
    for (size_t i = 0; i < scope.count; i++) {
        buf_add_text(&same, i ? ", " : " on ");
        view_add_safely(&same, scope.items[i]);
    }
    add_account(&same, facts);
    buf_printf(&same, ", %s", json_text_or_empty(facts, "region"));
    AUTO_BUF rest = {0};
    buf_printf(&rest, "Yes, and %s every other change", span);
    add_account(&rest, facts);
    buf_add_text(&rest, ", but ask about deletes, secrets and permissions");
    json_object_update_new(choices, json_pack("{ss ss}", "same", same.data, "rest", rest.data));
    return choices;
}

static char *text_of(const json_t *facts, const char *answer, const char *const *keys)
{
    AUTO_JSON *parts = json_pack("[s]", answer);
    for (; *keys; keys++)
        json_array_append_new(parts, json_pack("O?", json_object_get(facts, *keys)));
    struct buf text = {0};
    json_write(&text, parts);
    return buf_take(&text);
}

char *choices_grant(const json_t *facts, const char *answer)
{
    if (text_equal(answer, "once"))
        return json_object_get(facts, "part_of") ? text_of(facts, answer, WORDS("part_of", "kind"))
                                                 : NULL;
    if (!offers_more(facts))
        return NULL;
    if (text_equal(answer, "same"))
        return text_of(
            facts, answer,
            WORDS("service", "operation", "kind", "scope", "account", "region", "host", "profile"));
    return text_of(facts, answer, WORDS(json_text_at(facts, "account") ? "account" : "profile"));
}

char *choices_cover(const json_t *facts, const char *answer)
{
    bool is_plain_change = text_equal(json_text_at(facts, "kind"), EFFECT_CHANGE);
    return text_equal(answer, "rest") && !is_plain_change ? NULL : choices_grant(facts, answer);
}
