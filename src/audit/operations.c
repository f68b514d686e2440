#include "audit/operations.h"

#include <string.h>

#include "base/mem.h"
#include "base/text.h"

enum { MAX_WORD = 128 };

static void copy_word(json_t *to, const json_t *from, const char *key)
{
    const char *word = json_text_at(from, key);
    if (word && strlen(word) <= MAX_WORD && (!*word || text_is_word(word, "-_.*,")))
        json_object_set_new(to, key, json_string(word));
}

static void count(struct operations *operations, json_t *facts, json_int_t change)
{
    AUTO_BUF key = {0};
    json_write(&key, facts);
    json_t *entry = json_object_get(operations->entries, key.data);
    if (!entry && (change < 0 || json_object_size(operations->entries) == OPERATIONS_MAX)) {
        operations->unlisted += operations->unlisted + change < 0 ? 0 : change;
        return;
    }
    if (!entry)
        json_object_set_new(operations->entries, key.data, entry = json_copy(facts));
    json_int_t total = json_integer_value(json_object_get(entry, "count")) + change;
    json_object_set_new(entry, "count", json_integer(total));
    if (!total)
        json_object_del(operations->entries, key.data);
}

void operations_add(struct operations *operations, const json_t *report)
{
    if (!operations->entries)
        operations->entries = json_object();
    AUTO_JSON *facts = json_object();
    for (const char *const *key =
             WORDS("service", "operation", "region", "access", "account", "decision");
         *key; key++)
        copy_word(facts, json_object_get(report, "request"), *key);
    if (!json_object_get(facts, "operation"))
        return;
    if (json_object_get(report, "error")) {
        count(operations, facts, -1);
        json_object_set_new(facts, "error", json_string("unknown"));
        copy_word(facts, report, "error");
    }
    count(operations, facts, 1);
}

void operations_describe(const struct operations *operations, json_t *fields)
{
    json_t *list = json_array(), *entry;
    const char *key;
    json_object_foreach (operations->entries, key, entry)
        json_array_append(list, entry);
    json_object_set_new(fields, "operations", list);
    if (operations->unlisted)
        json_object_set_new(fields, "unlisted_requests", json_integer(operations->unlisted));
}

void operations_free(struct operations *operations)
{
    json_decref(operations->entries);
    *operations = (struct operations){0};
}
