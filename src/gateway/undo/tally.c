#include "gateway/undo/tally.h"

#include "base/mem.h"
#include "base/text.h"
#include "base/utf8.h"
#include "gateway/undo/kinds.h"
#include "gateway/undo/things.h"
#include "journal/history.h"

enum { MAX_WARNINGS = 20 };

static bool has(const json_t *step, const char *verdict)
{
    return text_equal(json_text_at(step, "verdict"), verdict);
}

size_t tally_count(const json_t *steps, const char *verdict)
{
    size_t count = 0;
    for (size_t i = 0; i < json_array_size(steps); i++)
        count += has(json_array_get(steps, i), verdict);
    return count;
}

static const char *caveat_of(const json_t *step)
{
    const struct thing_kind *kind = kinds_of(step);
    return json_is_null(json_object_get(step, "before")) ? kind->removal_caveat : kind->caveat;
}

/* What holds for the undo as a whole. */
static struct strv remarks_on(const json_t *steps, const struct strv *makers)
{
    struct strv remarks = {0};
    STRV_FOREACH (maker, makers)
        strv_adopt(&remarks, text_format(HISTORY_OWN_STATE, maker));
    AUTO_STRV seen = {0};
    size_t i;
    const json_t *step;
    json_array_foreach (steps, i, step) {
        const char *caveat = has(step, STEP_PUT_BACK) ? caveat_of(step) : NULL;
        if (!caveat || strv_has(&seen, caveat))
            continue;
        strv_add(&seen, caveat);
        strv_adopt(&remarks, text_format("For %s and its like: %s.",
                                         json_text_or_empty(step, "title"), caveat));
    }
    return remarks;
}

json_t *tally_warnings(json_t *steps, const struct strv *makers)
{
    AUTO_STRV warnings = {0};
    size_t i, left = 0;
    const json_t *step;
    json_array_foreach (steps, i, step) {
        const char *title = json_text_or_empty(step, "title");
        if (has(step, STEP_LEFT) && ++left <= MAX_WARNINGS)
            strv_adopt(&warnings, text_format("Not put back: %s, because %s.", title,
                                              json_text_or_empty(step, "left")));
        else if (json_object_get(step, "depends"))
            strv_adopt(&warnings, text_format("Put back only if the earlier steps leave it as the "
                                              "call did: %s.",
                                              title));
    }
    if (left > MAX_WARNINGS)
        strv_adopt(&warnings, text_format("%zu more are not put back. `aws-mcp undo --dry-run` "
                                          "names them all.",
                                          left - MAX_WARNINGS));
    AUTO_STRV remarks = remarks_on(steps, makers);
    strv_add_all(&warnings, strv_items(&remarks));
    return json_texts(&warnings);
}

static void add_list(struct buf *text, const json_t *steps, const char *verdict,
                     const char *heading)
{
    if (tally_count(steps, verdict))
        buf_printf(text, "%s (%zu):\n", heading, tally_count(steps, verdict));
    size_t i;
    const json_t *step;
    json_array_foreach (steps, i, step) {
        if (!has(step, verdict))
            continue;
        buf_add_text(text, "- ");
        utf8_add_visibly(text, json_text_or_empty(step, "title"));
        buf_add_text(text, json_text_at(step, "left") ? ", because " : "");
        utf8_add_visibly(text, json_text_or_empty(step, "left"));
        buf_add_char(text, '\n');
    }
}

/* What is left comes first, since a long result is cut at its end. */
char *tally_text(json_t *steps, const struct strv *makers, bool is_rehearsal)
{
    struct buf text = {0};
    add_list(&text, steps, STEP_LEFT, is_rehearsal ? "Would not be put back" : "NOT put back");
    AUTO_STRV remarks = remarks_on(steps, makers);
    add_list(&text, steps, STEP_PUT_BACK, is_rehearsal ? "Would be put back" : "Put back");
    add_list(&text, steps, STEP_WAS_BACK, "Already as before");
    add_list(&text, steps, STEP_WAS_UNDONE, "Put back by an earlier undo, and left as it is now");
    STRV_FOREACH (remark, &remarks) {
        utf8_add_visibly(&text, remark);
        buf_add_char(&text, '\n');
    }
    if (!text.len)
        buf_add_text(&text, "That call left nothing to put back.\n");
    return buf_take(&text);
}
