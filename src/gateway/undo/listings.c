/* The permit's state has an object for each bucket:
 *
 *   changed         the keys that the run has changed
 *   prefix          what all of those have in common, up to a slash
 *   misses, first   how many keys no listing had since the last one, and the first of them in order
 *   page            its "objects" by their keys, "after" and "up_to" which keys it goes, its
 *                   "prefix", and "until" when it serves */
#include "gateway/undo/listings.h"

#include <string.h>

#include "base/clock.h"
#include "base/text.h"

enum { MISSES_FOR_A_LISTING = 8, PAGE_MS = 15000, MAX_CHANGED = 200000 };

static bool covers(const json_t *page, const char *key)
{
    const char *end = json_text_at(page, "up_to");
    return json_integer_at(page, "until") > clock_ms() &&
           text_starts(key, json_text_or_empty(page, "prefix")) &&
           strcmp(key, json_text_or_empty(page, "after")) > 0 && (!end || strcmp(key, end) <= 0);
}

static void note_miss(json_t *state, const char *key)
{
    const char *prefix = json_text_at(state, "prefix"), *first = json_text_at(state, "first");
    size_t len = 0;
    for (size_t i = 0; key[i] && (!prefix || prefix[i] == key[i]); i++)
        len = key[i] == '/' ? i + 1 : len;
    json_object_set_new(state, "prefix", json_stringn(key, len));
    json_object_set_new(state, "misses", json_integer(json_integer_at(state, "misses") + 1));
    if (!first || strcmp(key, first) < 0)
        json_object_set_new(state, "first", json_string(key));
}

/* A listing does not say, and neither does the reply to a quiet delete. */
static bool keeps_versions(struct state_reader *reader, const char *bucket)
{
    AUTO_JSON *reply =
        state_reader_ask(reader, "GetBucketVersioning", json_pack("{ss}", "Bucket", bucket));
    return text_equal(json_text_at(reply, "Status"), "Enabled");
}

/* The first starts at the beginning, since most often it then has all. */
static void list(struct state_reader *reader, const char *bucket, json_t *state)
{
    const char *after = json_object_get(state, "page") ? json_text_at(state, "first") : NULL;
    json_t *page = json_pack("{ss ss* s{}}", "prefix", json_text_or_empty(state, "prefix"), "after",
                             after, "objects");
    int64_t asked_ms = clock_ms();
    AUTO_JSON *inputs = json_pack("{ss ss ss*}", "Bucket", bucket, "Prefix",
                                  json_text_or_empty(state, "prefix"), "StartAfter", after);
    struct effect_reply reply = own_read(reader->sender, "ListObjectsV2", inputs);
    size_t i;
    json_t *object, *objects = json_object_get(reply.parameters, "Contents");
    bool is_versioned = json_array_size(objects) && keeps_versions(reader, bucket);
    json_array_foreach (objects, i, object)
        json_object_set_new(
            json_object_get(page, "objects"), json_text_at(object, "Key"),
            json_pack("{sO* sO* sb s{sO*}}", "ETag", json_object_get(object, "ETag"), "Listed",
                      json_object_get(object, "LastModified"), "IsVersioned", is_versioned, "Like",
                      "StorageClass", json_object_get(object, "StorageClass")));
    if (!json_is_false(json_object_get(reply.parameters, "IsTruncated")))
        json_object_set_new(page, "up_to",
                            json_string(json_text_or_empty(json_array_get(objects, i - 1), "Key")));
    json_object_set_new(page, "until", json_integer(asked_ms + PAGE_MS));
    json_object_set_new(state, "page", page);
    /* An identity that may not list is not asked again. */
    json_object_set_new(state, "misses", json_integer(reply.error ? INT32_MIN : 0));
    json_object_del(state, "first");
    json_decref(reply.parameters);
    free(reply.error);
}

/* XML cannot carry every key faithfully. */
static bool is_plain(const char *key)
{
    while ((unsigned char)*key >= ' ')
        key++;
    return !*key;
}

static json_t *find(struct state_reader *reader, json_t *buckets, const char *bucket,
                    const char *key)
{
    AUTO_FREE char *name =
        text_format("%s %s", json_text_or_empty(reader->sender->place, "origin"), bucket);
    json_t *state = json_object_get(buckets, name);
    if (!state || json_object_size(json_object_get(state, "changed")) > MAX_CHANGED)
        json_object_set_new(buckets, name, state = json_pack("{s{}}", "changed"));
    json_t *changed = json_object_get(state, "changed");
    if (json_object_get(changed, key) || !is_plain(key))
        return NULL;
    json_object_set_new(changed, key, json_true());
    if (!covers(json_object_get(state, "page"), key))
        note_miss(state, key);
    if (json_integer_at(state, "misses") >= MISSES_FOR_A_LISTING)
        list(reader, bucket, state);
    const json_t *page = json_object_get(state, "page");
    const json_t *entry = json_object_get(json_object_get(page, "objects"), key);
    return !covers(page, key) ? NULL : entry ? json_deep_copy(entry) : json_null();
}

json_t *listings_find(struct state_reader *reader, const char *bucket, const char *key)
{
    struct permit_state *state = &reader->sender->permit->state;
    pthread_mutex_lock(&state->listings_lock);
    json_t *entry = find(reader, state->listings, bucket, key);
    pthread_mutex_unlock(&state->listings_lock);
    return entry;
}
