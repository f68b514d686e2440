#include "audit/operations.h"

#include <string.h>

#include "audit/arn_tally.h"
#include "base/mem.h"
#include "base/text.h"

enum { MAX_HOST = 260, MAX_BYTES_OF_ARNS = 32 * KIB };
enum kind { READ, CHANGE, UNSENT_CHANGE };

/* While it is counted, an entry has a tally under the name of each list. */
static const struct list {
    const char *name;
    /* The list for what covers its unlisted ARNs. Without one, that joins the list itself. */
    const char *others;
} lists[] = {
    {"resources", "other_resources"},
    {"sources", "other_sources"},
    {"needs"},
    {"denied"},
};

/* The first of these counts with which a line's ARNs fit, or else the last. */
static const struct arn_tally_room rooms[] = {
    {ARN_TALLY_MAX_LISTED, 2 * KIB},
    {5, KIB},
    {1, 300},
    {0, 120},
};

static void copy_plain_name(json_t *to, const json_t *from, const char *key)
{
    const char *name = json_text_at(from, key);
    if (text_is_plain_name(name) || text_equal(name, ""))
        json_object_set_new(to, key, json_string(name));
}

static void copy_if_true(json_t *to, const json_t *from, const char *key)
{
    if (json_is_true(json_object_get(from, key)))
        json_object_set_new(to, key, json_true());
}

static void count_list(json_t *entry, const struct list *list, const json_t *report,
                       json_int_t change)
{
    AUTO_STRV items = json_strings(json_object_get(report, list->name), NULL);
    /* A request that names no ARN may have acted on any. */
    if (!items.count && list->others)
        strv_add(&items, "*");
    if (items.count && !json_object_get(entry, list->name))
        json_object_set_new(entry, list->name, arn_tally_new());
    STRV_FOREACH (item, &items)
        arn_tally_count(json_object_get(entry, list->name), item, change);
}

/* Each kind has room of its own, so that nothing can crowd out a change that was sent. */
static enum kind kind_of(const json_t *facts)
{
    if (text_is_one_of(json_text_or_empty(facts, "access"), WORDS("read", "secret")))
        return READ;
    return text_is_one_of(json_text_or_empty(facts, "decision"),
                          WORDS("refused", "declined", "rehearsed"))
               ? UNSENT_CHANGE
               : CHANGE;
}

/* Requests with the same facts share an entry. `change` is 1, or -1 to take one back. */
static void count(struct operations *operations, json_t *facts, const json_t *report,
                  json_int_t change)
{
    AUTO_BUF key = {0};
    json_write(&key, facts);
    json_t *entry = json_object_get(operations->entries, key.data);
    size_t *of_kind = &operations->entries_of_kind[kind_of(facts)];
    if (!entry && (change < 0 || *of_kind == OPERATIONS_MAX)) {
        operations->unlisted += operations->unlisted + change < 0 ? 0 : change;
        return;
    }
    if (!entry) {
        json_object_set_new(operations->entries, key.data, entry = json_copy(facts));
        ++*of_kind;
    }
    arn_tally_add_to(entry, "count", change);
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        count_list(entry, &lists[i], report, change);
    if (!json_object_get(entry, "count")) {
        json_object_del(operations->entries, key.data);
        --*of_kind;
    }
}

void operations_add(struct operations *operations, const json_t *report)
{
    if (!operations->entries)
        operations->entries = json_object();
    const json_t *request = json_object_get(report, "request");
    AUTO_JSON *facts = json_object();
    for (const char *const *key =
             WORDS("service", "operation", "region", "access", "account", "decision", "answer");
         *key; key++)
        copy_plain_name(facts, request, *key);
    copy_if_true(facts, request, "is_presigned");
    const char *host = json_text_at(request, "host");
    if (host && strlen(host) <= MAX_HOST && text_is_word(host, ".-_:[]"))
        json_object_set_new(facts, "host", json_string(host));
    if (!json_object_get(facts, "operation"))
        return;
    /* The request was counted when it was sent, and now moves to the entry that has its error. */
    if (json_object_get(report, "error")) {
        count(operations, facts, report, -1);
        json_object_set_new(facts, "error", json_string("unknown"));
        copy_plain_name(facts, report, "error");
        copy_if_true(facts, report, "may_have_worked");
    }
    count(operations, facts, report, 1);
}

/* Adds to `arns` the lists that it gives to the entry. */
static void describe_list(json_t *entry, const struct list *list, struct arn_tally_room room,
                          json_t *arns)
{
    AUTO_STRV listed = {0};
    AUTO_STRV others = {0};
    json_int_t unlisted =
        arn_tally_describe(json_object_get(entry, list->name), room, &listed, &others);
    json_object_del(entry, list->name);
    bool is_any = strv_has(&listed, "*") || strv_has(&others, "*");
    if (is_any && listed.count + others.count == 1)
        return;
    if (!list->others)
        strv_add_all(&listed, strv_items(&others));
    if (listed.count)
        json_object_set_new(entry, list->name, json_texts(&listed));
    if (list->others && others.count) {
        json_object_set_new(entry, list->others, json_texts(&others));
        arn_tally_add_to(entry, "unlisted_resources", unlisted);
        json_array_append(arns, json_object_get(entry, list->others));
    }
    json_array_append(arns, json_object_get(entry, list->name));
}

/* Returns whether their ARNs fit into a line. */
static bool describe_entries(json_t *entries, struct arn_tally_room room, json_t *described)
{
    AUTO_JSON *arns = json_array();
    const char *key;
    json_t *entry;
    json_array_clear(described);
    json_object_foreach (entries, key, entry) {
        json_t *copy = json_copy(entry);
        for (size_t i = 0; i < COUNT_OF(lists); i++)
            describe_list(copy, &lists[i], room, arns);
        json_array_append_new(described, copy);
    }
    return json_dumpb(arns, NULL, 0, JSON_COMPACT) <= MAX_BYTES_OF_ARNS;
}

void operations_describe(const struct operations *operations, const char *name, json_t *fields)
{
    json_t *described = json_array();
    for (size_t i = 0; i < COUNT_OF(rooms); i++)
        if (describe_entries(operations->entries, rooms[i], described))
            break;
    json_object_set_new(fields, name, described);
    arn_tally_add_to(fields, "unlisted_requests", operations->unlisted);
}

void operations_free(struct operations *operations)
{
    json_decref(operations->entries);
    *operations = (struct operations){0};
}
