/* S3's objects. A state has the ETag and any VersionId. An object comes back from the first of:
 *
 *   its saved contents
 *   a copy that was made of it, as in a move, which recording.c names as `copy_from`
 *   its version in the bucket: by taking away a delete marker, or else by a copy on top
 *
 * No version is ever deleted, so in a bucket that keeps them an undo loses nothing. */
#include <string.h>

#include "base/text.h"
#include "gateway/effect/rows.h"
#include "gateway/identity.h"
#include "gateway/undo/listings.h"
#include "gateway/undo/quirks.h"
#include "gateway/undo/restoring.h"
#include "gateway/undo/template.h"
#include "model/copy_source.h"

#define OF_A_HEAD                                                                                  \
    "ETag VersionId Like.StorageClass=StorageClass Like.SSEKMSKeyId=SSEKMSKeyId "                  \
    "Like.ServerSideEncryption=ServerSideEncryption "                                              \
    "Like.WebsiteRedirectLocation=WebsiteRedirectLocation"
enum { SMALL = MIB, MAX_OBJECT = 64 * MIB, MAX_FOR_A_REQUEST = 256 * MIB };

/* The reply to GetObject, with the object's tags; null; or NULL if it cannot be had. */
static json_t *download(struct state_reader *reader, json_t *key)
{
    reader->sender->max_reply = SMALL;
    struct effect_reply reply = own_read(reader->sender, "GetObject", key);
    if (text_equal(reply.error, OWN_REQUEST_TOO_LARGE) && state_reader_take_room(reader)) {
        free(reply.error);
        reader->sender->max_reply = MAX_OBJECT;
        reply = own_read(reader->sender, "GetObject", key);
    }
    AUTO_FREE char *error = reply.error;
    AUTO_JSON *object = reply.parameters;
    if (error)
        return row_says_absent(error) ? json_null() : NULL;
    reader->saved_bytes += (size_t)json_integer_at(object, "ContentLength");
    json_object_update_missing_new(object, json_pack("{ss}", "Body", ""));
    if (!json_integer_at(object, "TagCount"))
        return json_incref(object);
    AUTO_JSON *tags = state_reader_ask(reader, "GetObjectTagging", json_incref(key));
    AUTO_BUF query = {0};
    size_t i;
    const json_t *tag;
    json_array_foreach (json_object_get(tags, "TagSet"), i, tag) {
        buf_separate(&query, "&");
        url_encode(&query, json_text_or_empty(tag, "Key"), "");
        buf_add_char(&query, '=');
        url_encode(&query, json_text_or_empty(tag, "Value"), "");
    }
    json_object_set_new(object, "Tagging", json_string(query.data));
    return tags ? json_incref(object) : NULL;
}

json_t *objects_read(struct state_reader *reader, json_t *key)
{
    AUTO_JSON *listed = reader->is_for_journal
                            ? listings_find(reader, json_text_or_empty(key, "Bucket"),
                                            json_text_or_empty(key, "Key"))
                            : NULL;
    bool downloads = reader->wants_data && !json_is_null(listed) &&
                     !row_tests_hold("IsVersioned", listed, NULL) &&
                     reader->saved_bytes < MAX_FOR_A_REQUEST;
    json_t *object = downloads ? download(reader, key) : NULL;
    if (object || listed)
        return object ? object : json_incref(listed);
    AUTO_JSON *head = state_reader_ask(reader, "HeadObject", json_incref(key));
    return json_is_object(head) ? template_fill(OF_A_HEAD, head) : json_incref(head);
}

static bool is_version(const char *id)
{
    return id && *id && !text_equal(id, "null");
}

/* The reply's entry for this key, or else the whole reply. */
static const json_t *reply_for(json_t *scope)
{
    const json_t *reply = json_object_get(scope, "reply"), *deleted;
    size_t i;
    json_array_foreach (json_object_get(reply, "Deleted"), i, deleted)
        if (json_equal(json_object_get(deleted, "Key"), json_object_get(scope, "Key")))
            return deleted;
    return reply;
}

static void note_source(json_t *thing, const char *text)
{
    AUTO_COPY_SOURCE source = copy_source_parse(text);
    AUTO_JSON *key = json_pack("{ss so}", "Bucket", source.bucket, "Key", json_text(source.key));
    if (source.version)
        json_object_set_new(key, "VersionId", json_text(source.version));
    else if (key)
        json_object_set_new(thing, "source", things_name(thing, key));
    json_object_set(thing, "source_key", key);
}

/* If that has brought the object back, the version was a delete marker. */
static void settle_deleted_version(json_t *thing)
{
    if (json_is_null(json_object_get(thing, "before")) &&
        json_is_object(json_object_get(thing, "after")))
        return;
    json_object_del(thing, "before");
    json_object_del(thing, "contents");
    json_object_set_new(thing, "why_final", json_string("a version was deleted for good"));
}

void objects_settle(json_t *thing, json_t *scope)
{
    const json_t *reply = reply_for(scope);
    if (json_object_get(scope, "VersionId")) {
        settle_deleted_version(thing);
        return;
    }
    json_t *owner = json_object_get(scope, "ExpectedBucketOwner");
    json_object_set(thing, "owner", owner ? owner : json_object_get(scope, "account"));
    if (json_object_get(scope, "IsMovedFile")) {
        json_object_del(thing, "contents");
        json_object_set_new(thing, "why_final", json_string(QUIRKS_MOVED_FILE));
        return;
    }
    if (json_is_true(json_object_get(scope, "MayBePart")))
        json_object_set_new(thing, "may_be_part", json_true());
    if (json_text_at(scope, "CopySource"))
        note_source(thing, json_text_or_empty(scope, "CopySource"));
    if (is_version(json_text_at(json_object_get(thing, "before"), "VersionId")) ||
        row_tests_hold("before.IsVersioned", thing, NULL) ||
        is_version(json_text_at(reply, "VersionId")) ||
        is_version(json_text_at(reply, "DeleteMarkerVersionId"))) {
        json_object_del(thing, "contents");
        json_object_del(thing, "why_final");
    } else if (json_object_get(thing, "contents")) {
        /* A change of its metadata alone leaves the ETag, and has to be put back all the same. */
        json_object_set_new(json_object_get(thing, "before"), "HasContents", json_true());
    } else if (json_object_get(thing, "why_final")) {
        bool saves_data = row_tests_hold("place.saves_data", thing, NULL);
        json_object_set_new(
            thing, "why_final",
            json_sprintf("the bucket keeps no versions, and %s",
                         saves_data ? "it was over the limit of 64 MiB, or could not be fetched"
                                    : QUIRKS_NO_DATA));
    }
}

/* A copy does not take these from its source. */
static json_t *copy_request(struct state_reader *reader, json_t *thing, const json_t *source,
                            json_t *like)
{
    AUTO_BUF path = {0};
    buf_printf(&path, "%s/", json_text_or_empty(source, "Bucket"));
    url_encode(&path, json_text_or_empty(source, "Key"), "/");
    if (json_text_at(source, "VersionId")) {
        buf_add_text(&path, "?versionId=");
        url_encode(&path, json_text_or_empty(source, "VersionId"), "");
    }
    AUTO_JSON *scope = json_pack("{ss sO* sO*}", "CopySource", path.data, "CopySourceIfMatch",
                                 json_object_get(source, "ETag"), "like", like);
    json_object_update(scope, json_object_get(thing, "key"));
    return restoring_request(
        reader,
        "CopyObject StorageClass=like.StorageClass SSEKMSKeyId=like.SSEKMSKeyId "
        "ServerSideEncryption=like.ServerSideEncryption "
        "WebsiteRedirectLocation=like.WebsiteRedirectLocation",
        scope);
}

static bool is_the_version(const json_t *version, const json_t *before)
{
    if (json_object_get(before, "VersionId"))
        return json_equal(json_object_get(version, "VersionId"),
                          json_object_get(before, "VersionId"));
    const json_t *time = json_object_get(before, "Listed");
    return json_equal(json_object_get(version, "ETag"), json_object_get(before, "ETag")) &&
           (time ? json_equal(time, json_object_get(version, "LastModified"))
                 : !is_version(json_text_at(version, "VersionId")));
}

/* The entries of a list that are for this very key, newest first. A new reference. */
static json_t *entries_for(const json_t *list, const json_t *key)
{
    json_t *entries = json_array(), *entry;
    size_t i;
    json_array_foreach (list, i, entry)
        if (json_equal(json_object_get(entry, "Key"), json_object_get(key, "Key")))
            json_array_append(entries, entry);
    return entries;
}

static json_t *put_version(struct state_reader *reader, json_t *thing, const json_t *now)
{
    json_t *key = json_object_get(thing, "key");
    AUTO_JSON *reply =
        state_reader_ask(reader, "ListObjectVersions",
                         json_pack("{sO sO}", "Bucket", json_object_get(key, "Bucket"), "Prefix",
                                   json_object_get(key, "Key")));
    AUTO_JSON *versions = entries_for(json_object_get(reply, "Versions"), key);
    AUTO_JSON *markers = entries_for(json_object_get(reply, "DeleteMarkers"), key);
    size_t index = json_is_object(now);
    while (index < json_array_size(versions) &&
           !is_the_version(json_array_get(versions, index), json_object_get(thing, "before")))
        index++;
    const json_t *version = json_array_get(versions, index);
    if (!version)
        return reply ? state_reader_fail(reader, text_copy("the bucket no longer has its version"))
                     : NULL;
    bool has_one_marker = strcmp(json_text_or_empty(json_array_get(markers, 1), "LastModified"),
                                 json_text_or_empty(version, "LastModified")) < 0;
    bool unmarks = !index && json_array_size(markers) && has_one_marker;
    AUTO_JSON *named = json_copy(key);
    json_object_set(named, "VersionId",
                    json_object_get(unmarks ? json_array_get(markers, 0) : version, "VersionId"));
    if (unmarks)
        return restoring_request(reader, "DeleteObject", named);
    AUTO_JSON *head = state_reader_ask(reader, "HeadObject", json_copy(named));
    return head ? copy_request(reader, thing, named, head) : NULL;
}

json_t *objects_put(struct state_reader *reader, json_t *thing, json_t *now)
{
    AUTO_JSON *scope = restoring_scope(thing);
    const json_t *copy = json_object_get(thing, "copy_from");
    if (!json_object_get(scope, "Body") && !copy)
        return put_version(reader, thing, now);
    /* Anyone can take the name of a bucket that was deleted. */
    AUTO_FREE char *owner = json_text_at(thing, "owner") ? text_copy(json_text_at(thing, "owner"))
                                                         : identity_account(reader->sender);
    if (!owner)
        return state_reader_fail(reader,
                                 text_copy("STS did not say which account should own its bucket"));
    json_t *request = json_object_get(scope, "Body")
                          ? restoring_request(reader, "PutObject", scope)
                          : copy_request(reader, thing, copy, json_object_get(scope, "Like"));
    json_object_set_new(json_object_get(request, "parameters"), "ExpectedBucketOwner",
                        json_text(owner));
    return request;
}

/* The source may be in another bucket, so that goes into the path. */
static json_t *place_for_any_bucket(json_t *place, const json_t *key)
{
    json_t *general = json_copy(place);
    const char *origin = json_text_or_empty(place, "origin");
    AUTO_FREE char *start = text_format("://%s.", json_text_or_empty(key, "Bucket"));
    if (json_is_true(json_object_get(place, "has_bucket")) && !text_after(origin, start)) {
        json_decref(general);
        return NULL;
    }
    if (json_is_true(json_object_get(place, "has_bucket")))
        json_object_update_new(general,
                               json_pack("{so sb}", "origin",
                                         json_sprintf("%.*s://%s", (int)strcspn(origin, ":"),
                                                      origin, text_after(origin, start)),
                                         "has_bucket", false));
    return general;
}

bool objects_has_its_source(struct state_reader *reader, json_t *thing)
{
    json_t *key = json_object_get(thing, "key"), *source_key = json_object_get(thing, "source_key");
    if (!source_key || json_equal(key, source_key))
        return true;
    AUTO_SENDER sender = *reader->sender;
    sender.place = place_for_any_bucket(sender.place, key);
    AUTO_STATE_READER elsewhere = {&sender};
    AUTO_JSON *source = state_reader_ask(&elsewhere, "HeadObject", json_incref(source_key));
    AUTO_JSON *copy = state_reader_ask(reader, "HeadObject", json_incref(key));
    if (!source)
        return state_reader_fail(
            reader,
            text_format("it is a copy whose source could not be checked: %s", elsewhere.problem));
    /* With some kinds of encryption a copy has an ETag of its own. */
    if (json_is_object(source) &&
        (json_equal(json_object_get(source, "ETag"), json_object_get(copy, "ETag")) ||
         strcmp(json_text_or_empty(source, "LastModified"),
                json_text_or_empty(copy, "LastModified")) <= 0))
        return true;
    return state_reader_fail(
        reader, text_copy("it may be the only copy, since its source is gone or changed"));
}
