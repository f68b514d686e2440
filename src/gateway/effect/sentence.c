#include <ctype.h>
#include <string.h>

#include "base/mem.h"
#include "base/text.h"
#include "gateway/effect/draft.h"
#include "gateway/effect/sections.h"

enum { MAX_NAMED = 3 };

bool sentence_is_identifier(const char *member)
{
    return text_matches_one_of(member,
                               WORDS("*[Ii][Dd]", "*[Ii]ds", "*[Nn]ame", "*[Nn]ames", "*A[Rr][Nn]",
                                     "*Arns", "arn", "*[Ii]dentifier", "QueueUrl", "Bucket", "Key",
                                     "cluster", "service", "Qualifier"));
}

static bool is_text_or_texts(const json_t *value)
{
    return json_is_string(value) || json_is_string(json_array_get(value, 0));
}

/* Those that the model requires, or else the first that there is. */
struct strv sentence_targets(const struct draft *draft)
{
    struct model model = draft->effect->model;
    const json_t *input =
        model_structure(model, model_operation(model, draft->effect->operation), "input");
    AUTO_STRV required = json_strings(json_object_get(input, "required"), NULL);
    struct strv targets = {0};
    const char *member, *first = NULL;
    json_t *type;
    json_object_foreach (json_object_get(input, "members"), member, type) {
        if (!sentence_is_identifier(member) ||
            !is_text_or_texts(json_object_get(draft->masked, member)))
            continue;
        first = first ? first : member;
        if (strv_has(&required, member))
            strv_add(&targets, member);
    }
    if (!targets.count && first)
        strv_add(&targets, first);
    return targets;
}

char *sentence_action(const char *operation)
{
    struct buf words = {0};
    for (const char *at = operation; *at; at++) {
        bool is_before_lower = islower((unsigned char)at[1]);
        bool starts_word = at > operation && isupper((unsigned char)*at) &&
                           (is_before_lower || !isupper((unsigned char)at[-1]));
        if (starts_word)
            buf_add_char(&words, ' ');
        int letter = starts_word && is_before_lower ? tolower((unsigned char)*at) : *at;
        buf_add_char(&words, (char)letter);
    }
    return buf_take(&words);
}

/* False if there is nothing to name. */
static bool add_value(struct buf *text, const json_t *value, const char *things)
{
    size_t count = json_array_size(value);
    if (count > MAX_NAMED || json_is_object(json_array_get(value, 0))) {
        buf_printf(text, "%zu %.*s", count, (int)strlen(things) - (count == 1), things);
        return true;
    }
    for (size_t i = 0; i < count; i++) {
        buf_add_text(text, i ? ", " : "");
        add_value(text, json_array_get(value, i), things);
    }
    AUTO_FREE char *name = json_is_string(value) ? sections_quote(json_string_value(value)) : NULL;
    if (json_is_integer(value))
        json_write(text, value);
    buf_add_text(text, name ? name : "");
    return count || name || json_is_integer(value);
}

/* False if the request lacks a value that the row's sentence has. */
static bool fill_in(struct buf *text, const struct draft *draft)
{
    for (const char *at = draft->row->sentence; *at; at++) {
        if (*at != '{') {
            buf_add_char(text, *at);
            continue;
        }
        AUTO_FREE char *field = text_slice(at + 1, strcspn(at + 1, "}"));
        AUTO_STRV parts = strv_split(field, ":");
        if (!add_value(text, row_value_at(draft->masked, parts.items[0]), strv_at(&parts, 1)))
            return false;
        at += strlen(field) + 1;
    }
    return true;
}

/* People know most of EC2's things by this tag, and not by their ids. */
static void add_name_tag(struct buf *text, const struct draft *draft)
{
    const json_t *tag, *tags = json_object_get(json_array_get(draft->things, 0), "Tags");
    size_t i;
    json_array_foreach (tags, i, tag) {
        if (json_array_size(draft->things) == 1 && text_equal(json_text_at(tag, "Key"), "Name") &&
            json_text_at(tag, "Value")) {
            buf_add_text(text, ", named ");
            add_value(text, json_object_get(tag, "Value"), "");
        }
    }
}

char *sentence_of(const struct draft *draft)
{
    struct buf text = {0};
    if (!draft->row->sentence || !fill_in(&text, draft)) {
        AUTO_FREE char *action = sentence_action(draft->effect->operation);
        AUTO_STRV targets = sentence_targets(draft);
        buf_truncate(&text, 0);
        buf_add_text(&text, action);
        for (size_t i = 0; i < targets.count; i++) {
            const json_t *value = json_object_get(draft->masked, targets.items[i]);
            buf_add_text(&text, i ? ", " : json_array_size(value) > MAX_NAMED ? ": " : " ");
            add_value(&text, value, "items");
        }
    }
    add_name_tag(&text, draft);
    return buf_take(&text);
}
