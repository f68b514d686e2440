/* DynamoDB's items. Their state is a digest, so that no item is stored unless UNDO is `data`. */
#include <string.h>

#include "base/clock.h"
#include "base/text.h"
#include "gateway/effect/rows.h"
#include "gateway/signing.h"
#include "gateway/undo/likeness.h"
#include "gateway/undo/quirks.h"
#include "gateway/undo/state_reader.h"

enum { SCHEMA_MS = 60000, MAX_SCHEMAS = 1000, MAX_BATCH = 100 };

/* DynamoDB gives 1.50 and 15e-1 back as 1.5. This writes each as its digits and an exponent. */
static json_t *plain_number(const char *text)
{
    AUTO_BUF digits = {0};
    long exponent = 0;
    bool is_negative = *text == '-', is_fraction = false;
    for (text += strspn(text, "+-"); *text && !strchr("eE", *text); text++) {
        exponent -= is_fraction;
        is_fraction |= *text == '.';
        if (*text != '.' && (*text != '0' || digits.len))
            buf_add_char(&digits, *text);
    }
    exponent += *text ? strtol(text + 1, NULL, 10) % (long)MIB : 0;
    for (; digits.len && digits.data[digits.len - 1] == '0'; exponent++)
        buf_truncate(&digits, digits.len - 1);
    return digits.len ? json_sprintf("%s%se%ld", is_negative ? "-" : "", digits.data, exponent)
                      : json_string("0");
}

/* `type` is the name that the value has in its attribute, such as "N". A new reference. */
static json_t *plain(const char *type, json_t *value)
{
    if (json_is_string(value) && text_is_one_of(type, WORDS("N", "NS")))
        return plain_number(json_string_value(value));
    if (!json_is_object(value) && !json_is_array(value))
        return json_incref(value);
    AUTO_JSON *copy = json_is_array(value) ? json_array() : json_object();
    size_t i;
    const char *name;
    json_t *inner;
    json_array_foreach (value, i, inner)
        json_array_append_new(copy, plain(type, inner));
    json_object_foreach (value, name, inner)
        json_object_set_new(copy, name, plain(name, inner));
    return json_is_array(value) && !text_equal(type, "L") ? likeness_sorted(copy)
                                                          : json_incref(copy);
}

static char *digest_of(json_t *attributes)
{
    AUTO_JSON *same = plain("", attributes);
    AUTO_FREE char *text =
        mem_check(json_dumps(same, JSON_COMPACT | JSON_SORT_KEYS | JSON_ENCODE_ANY));
    return signing_hash(text, strlen(text));
}

void items_tidy(json_t *entry)
{
    AUTO_FREE char *digest =
        json_object_get(entry, "Item") ? digest_of(json_object_get(entry, "Item")) : NULL;
    if (digest)
        json_object_set_new(entry, "Digest", json_string(digest));
}

/* The table's KeySchema, which is remembered for a minute. Returns as state_reader_read() does. */
static json_t *schema_of(struct state_reader *reader, const char *table)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static json_t *known;
    AUTO_FREE char *name = text_format("%s %s %s", reader->sender->credential->key_id,
                                       json_text_or_empty(reader->sender->place, "origin"), table);
    pthread_mutex_lock(&lock);
    AUTO_JSON *entry = json_deep_copy(json_object_get(known, name));
    pthread_mutex_unlock(&lock);
    if (json_integer_at(entry, "until") > clock_ms())
        return json_incref(json_object_get(entry, "schema"));
    AUTO_JSON *reply =
        state_reader_ask(reader, "DescribeTable", json_pack("{ss}", "TableName", table));
    json_t *schema = row_value_at(reply, "Table.KeySchema");
    if (!schema)
        return reply ? state_reader_fail(reader, text_copy("its table was not found")) : NULL;
    pthread_mutex_lock(&lock);
    if (!known || json_object_size(known) > MAX_SCHEMAS) {
        json_decref(known);
        known = json_object();
    }
    json_object_set_new(known, name,
                        json_pack("{so sI}", "schema", json_deep_copy(schema), "until",
                                  (json_int_t)clock_ms() + SCHEMA_MS));
    pthread_mutex_unlock(&lock);
    return json_incref(schema);
}

/* `write` is a request to put, update or delete one item. False with the reader's problem. */
static bool add_write(struct state_reader *reader, json_t *scopes, const char *table, json_t *write,
                      bool is_delete)
{
    if (!write || !table)
        return true;
    json_t *item = json_object_get(write, "Item");
    AUTO_JSON *schema = item ? schema_of(reader, table) : json_array();
    AUTO_STRV names = json_strings(schema, "AttributeName");
    json_t *key = item ? json_object() : json_incref(json_object_get(write, "Key"));
    STRV_FOREACH (name, &names)
        json_object_set(key, name, json_object_get(item, name));
    json_array_append_new(scopes, json_pack("{ss so* sO* sb}", "TableName", table, "Key", key,
                                            "Item", item, "IsDelete", is_delete));
    return schema;
}

static bool has_key(json_t *item, json_t *key)
{
    AUTO_JSON *its = likeness_members(item, key);
    AUTO_JSON *one = plain("", its);
    AUTO_JSON *other = plain("", key);
    return json_equal(one, other);
}

/* Reads all items at once. Any that this leaves out is then read by itself. */
static void read_ahead(struct state_reader *reader, json_t *scopes)
{
    AUTO_JSON *tables = json_object();
    size_t i, j;
    json_t *scope, *item;
    json_array_foreach (scopes, i, scope) {
        const char *table = json_text_at(scope, "TableName");
        if (!json_object_get(tables, table))
            json_object_set_new(tables, table,
                                json_pack("{s[] sb}", "Keys", "ConsistentRead", true));
        json_array_append(json_object_get(json_object_get(tables, table), "Keys"),
                          json_object_get(scope, "Key"));
    }
    AUTO_JSON *reply =
        state_reader_ask(reader, "BatchGetItem", json_pack("{sO}", "RequestItems", tables));
    json_array_foreach (scopes, i, scope) {
        const char *table = json_text_at(scope, "TableName");
        const json_t *items = json_object_get(json_object_get(reply, "Responses"), table);
        json_t *found = NULL, *key = json_object_get(scope, "Key");
        json_array_foreach (items, j, item)
            found = has_key(item, key) ? item : found;
        if (found || (items && !json_object_size(json_object_get(reply, "UnprocessedKeys"))))
            state_reader_remember(
                reader, "GetItem",
                json_pack("{ss sO sb}", "TableName", table, "Key", key, "ConsistentRead", true),
                json_pack("{sO*}", "Item", found));
    }
}

json_t *items_list(struct state_reader *reader, const struct thing_kind *kind, json_t *scope)
{
    AUTO_JSON *scopes = json_array();
    bool is_listed = add_write(reader, scopes, json_text_at(scope, "TableName"), scope, false);
    size_t i;
    const char *name;
    json_t *writes, *write, *inner;
    json_object_foreach (json_object_get(scope, "RequestItems"), name, writes)
        json_array_foreach (writes, i, write)
            is_listed =
                is_listed &&
                add_write(reader, scopes, name, json_object_get(write, "PutRequest"), false) &&
                add_write(reader, scopes, name, json_object_get(write, "DeleteRequest"), true);
    json_array_foreach (json_object_get(scope, "TransactItems"), i, write)
        json_object_foreach (write, name, inner)
            if (!text_equal(name, "ConditionCheck"))
                is_listed = is_listed && add_write(reader, scopes, json_text_at(inner, "TableName"),
                                                   inner, text_equal(name, "Delete"));
    if (is_listed && json_array_size(scopes) > 1 && json_array_size(scopes) <= MAX_BATCH)
        read_ahead(reader, scopes);
    return is_listed ? json_incref(scopes) : NULL;
}
