#include "audit/operations.h"

#include <string.h>

#include "base/mem.h"
#include "base/text.h"

enum { MAX_ARN = 2 * KIB, MAX_HOST = 260 };

/* While it is counted, an entry has each of these as an object: ARN -> the number of requests. A
 * request that names none counts for *. */
static const char *const arn_lists[] = {"resources", "sources", NULL};

static void copy_plain_name(json_t *to, const json_t *from, const char *key)
{
    const char *name = json_text_at(from, key);
    if (text_is_plain_name(name) || text_equal(name, ""))
        json_object_set_new(to, key, json_string(name));
}

/* A count that falls to nothing is removed. */
static void add_to(json_t *counts, const char *key, json_int_t change)
{
    json_int_t total = json_integer_value(json_object_get(counts, key)) + change;
    if (total > 0)
        json_object_set_new(counts, key, json_integer(total));
    else
        json_object_del(counts, key);
}

static void count_arns(json_t *entry, const char *list, const json_t *report, json_int_t change)
{
    json_t *counts = json_object_get(entry, list);
    if (!counts)
        json_object_set_new(entry, list, counts = json_object());
    AUTO_STRV arns = json_strings(json_object_get(report, list), NULL);
    if (!arns.count)
        strv_add(&arns, "*");
    STRV_FOREACH (arn, &arns) {
        bool has_room = change > 0 && json_object_size(counts) < OPERATIONS_MAX_RESOURCES &&
                        strlen(arn) <= MAX_ARN;
        if (has_room || json_object_get(counts, arn))
            add_to(counts, arn, change);
        else
            add_to(entry, "unlisted_resources", change);
    }
}

/* Requests with the same facts share an entry. `change` is 1, or -1 to take one back. */
static void count(struct operations *operations, json_t *facts, const json_t *report,
                  json_int_t change)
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
    add_to(entry, "count", change);
    for (const char *const *list = arn_lists; *list; list++)
        count_arns(entry, *list, report, change);
    if (!json_object_get(entry, "count"))
        json_object_del(operations->entries, key.data);
}

void operations_add(struct operations *operations, const json_t *report)
{
    if (!operations->entries)
        operations->entries = json_object();
    AUTO_JSON *facts = json_object();
    for (const char *const *key =
             WORDS("service", "operation", "region", "access", "account", "decision", "answer");
         *key; key++)
        copy_plain_name(facts, json_object_get(report, "request"), *key);
    const char *host = json_text_at(json_object_get(report, "request"), "host");
    if (host && strlen(host) <= MAX_HOST && text_is_word(host, ".-_:[]"))
        json_object_set_new(facts, "host", json_string(host));
    if (!json_object_get(facts, "operation"))
        return;
    /* The request was counted when it was sent, and now moves to the entry that has its error. */
    if (json_object_get(report, "error")) {
        count(operations, facts, report, -1);
        json_object_set_new(facts, "error", json_string("unknown"));
        copy_plain_name(facts, report, "error");
    }
    count(operations, facts, report, 1);
}

static json_t *describe(json_t *entry)
{
    json_t *described = json_copy(entry), *requests;
    for (const char *const *list = arn_lists; *list; list++) {
        json_t *counts = json_object_get(entry, *list);
        AUTO_STRV arns = {0};
        const char *arn;
        json_object_foreach (counts, arn, requests)
            strv_add(&arns, arn);
        json_object_del(described, *list);
        if (arns.count > strv_has(&arns, "*"))
            json_object_set_new(described, *list, json_texts(&arns));
    }
    return described;
}

void operations_describe(const struct operations *operations, const char *name, json_t *fields)
{
    json_t *list = json_array(), *entry;
    const char *key;
    json_object_foreach (operations->entries, key, entry)
        json_array_append_new(list, describe(entry));
    json_object_set_new(fields, name, list);
    add_to(fields, "unlisted_requests", operations->unlisted);
}

void operations_free(struct operations *operations)
{
    json_decref(operations->entries);
    *operations = (struct operations){0};
}
