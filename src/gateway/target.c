#include "gateway/target.h"

#include <string.h>

#include "base/text.h"
#include "gateway/fields.h"

enum { MAX_FIELDS = 20, MAX_PARSED = MIB, MAX_TEXT = 2 * KIB };

/* The fields that have been collected. They are shown in this order: the required ones, the others
 * that identify something, and the rest. */
struct target {
    struct strv sensitive, required; /* names, from the operation's entry in the table */
    json_t *identifying, *others;
    size_t required_count; /* at the start of `identifying` */
    json_int_t count;      /* with those for which there was no room */
    struct strv scope;     /* the names of the buckets, tables and the like that it acts in */
    bool is_presigned;
    bool is_opaque; /* a part of the request cannot be read */
};

/* The fields that name what holds other things. */
static const char *const containers[] = {
    "Bucket",       "TableName",    "QueueUrl",        "TopicArn",
    "Stream[NA]*",  "logGroupName", "repositoryName",  "cluster",
    "DatabaseName", "EventBusName", "UserPoolId",      "StackName",
    "KeyId",        "SecretId",     "BackupVaultName", NULL};

static void add_to_scope(struct target *target, const char *name)
{
    target->is_opaque |= target->scope.count == MAX_FIELDS || strlen(name) > MAX_TEXT;
    if (!target->is_opaque)
        strv_add_unique(&target->scope, name);
}

/* `name` is a path such as Tags.member.1.Key, of which the last proper part says what it is. */
static void add(struct target *target, const char *name, const char *value)
{
    AUTO_STRV parts = strv_split(name, ".");
    bool is_sensitive = false, identifies = false;
    STRV_FOREACH (part, &parts) {
        is_sensitive |= strv_has(&target->sensitive, part);
        if (!text_to_number(part, 0, INT32_MAX, &(long){0}) && !text_equal(part, "member"))
            identifies = text_matches_one_of(
                part, WORDS("*[Ii]d", "*[Ii]ds", "*[Nn]ame", "*[Nn]ames", "*[Aa][Rr][Nn]", "*Arns",
                            "*[Ii]dentifier", "*Url", "Bucket", "Key", "Path", "*copy-source"));
    }
    if (text_matches_one_of(strv_at(&parts, parts.count - 1), containers))
        add_to_scope(target, value);
    /* DynamoDB's batches have paths such as RequestItems.TABLE.1.PutRequest, and a name may have
     * dots. */
    AUTO_BUF table = {0};
    for (size_t i = 1; text_starts(name, "RequestItems.") && i + 1 < parts.count &&
                       !text_is_one_of(parts.items[i + 1], WORDS("PutRequest", "DeleteRequest"));
         i++)
        buf_printf(&table, "%s%s", i > 1 ? "." : "", parts.items[i]);
    if (table.len)
        add_to_scope(target, table.data);
    json_t *list = identifies ? target->identifying : target->others;
    target->count++;
    /* A required field goes first, so that no number of made-up fields can push it out. */
    bool is_required = strv_has(&target->required, name);
    list = is_required ? target->identifying : list;
    if (json_array_size(list) == MAX_FIELDS && !is_required)
        return;
    AUTO_FREE char *short_name = text_slice(name, strnlen(name, MAX_TEXT));
    AUTO_FREE char *short_value = text_slice(value, strnlen(value, MAX_TEXT));
    json_array_insert_new(
        list, is_required ? target->required_count : json_array_size(list),
        json_pack("[oo]", json_text(short_name), json_text(is_sensitive ? NULL : short_value)));
    json_array_remove(list, MAX_FIELDS);
    target->required_count += is_required && target->required_count < MAX_FIELDS;
}

static void add_field(void *arg, const char *name, const char *value)
{
    struct target *target = arg;
    bool is_of_signature = target->is_presigned && text_is_one_of(name, SIGNATURE_PARAMETERS);
    if (!is_of_signature &&
        !text_is_one_of(name, WORDS("Version", "ClientToken", "uploads", "x-id")))
        add(target, name, value);
}

static void add_body(struct target *target, const struct request *request)
{
    const struct spool *body = &request->body;
    if (text_equal(request->operation.service, "s3") &&
        text_is_one_of(request->operation.name, WORDS("PutObject", "UploadPart")))
        return;
    if (body->bytes && !strv_has(&target->sensitive, "body") &&
        fields_of_body(&request->head, body->bytes, body->len,
                       (struct fields_reader){add_field, target}))
        return;
    add(target, "body", "bytes that cannot be shown");
    /* With a route, the path says where it acts. */
    target->is_opaque |= !json_object_get(request->operation.facts, "route");
}

/* In a route such as /hostedzone/ID/rrset, the first label names what holds the rest. */
static void add_scope_of_path(struct target *target, const struct request *request,
                              const char *path)
{
    AUTO_STRV route = json_strings(
        json_object_get(json_object_get(request->operation.facts, "route"), "path"), NULL);
    AUTO_FREE char *without_query = text_slice(path, strcspn(path, "?"));
    AUTO_STRV segments = strv_split(without_query, "/");
    size_t label = 0;
    while (label < route.count && route.items[label][0] != '*')
        label++;
    if (label + 1 < route.count || text_equal(request->operation.service, "s3"))
        add_to_scope(target, strv_at(&segments, label));
}

static void add_host_and_path(struct target *target, const struct request *request)
{
    const struct host_match *match = &request->operation.match;
    const char *host = request->url.host, *rest = request->head.target + match->base_len;
    AUTO_FREE char *path = url_decode(rest, strcspn(rest, "?"));
    if (!text_equal(request->operation.service, "s3") ||
        match->bucket_in_path == match->bucket_in_host) {
        if (!request->operation.service || match->bucket_in_host)
            add(target, "HostName", host);
        if (strlen(path) > 1)
            add(target, "Path", path);
        add_scope_of_path(target, request, rest);
        return;
    }
    const char *key = path + (*path == '/');
    size_t in_path = match->bucket_in_path ? strcspn(key, "/") : 0;
    AUTO_FREE char *bucket =
        match->bucket_in_path ? text_slice(key, in_path) : text_slice(host, match->bucket_len);
    key += in_path + (in_path && key[in_path]);
    add(target, "Bucket", bucket);
    if (*key)
        add(target, "Key", key);
}

/* Those that say more than how the request is signed, framed and checked. */
static void add_headers(struct target *target, const struct http_head *head)
{
    for (size_t i = 0; i < head->names.count; i++) {
        AUTO_FREE char *name = text_lowered(head->names.items[i]);
        if (text_starts(name, "x-") &&
            !text_matches_one_of(
                name, WORDS("x-amz-date", "x-amz-target", "x-amz-*-token", "x-amz-content-sha256",
                            "x-amz-*checksum-*", "x-amz-trailer", "x-amz-decoded-content-length",
                            "x-amz-region-set", "x-amzn-query-mode", "x-amz-user-agent")))
            add(target, name, head->values.items[i]);
    }
}

json_t *target_of(const struct request *request)
{
    struct target target = {.identifying = json_array(),
                            .others = json_array(),
                            .is_presigned = request->signature.is_in_query};
    target.sensitive = json_strings(json_object_get(request->operation.facts, "sensitive"), NULL);
    target.required = json_strings(json_object_get(request->operation.facts, "required"), NULL);
    add_host_and_path(&target, request);
    fields_of_query(&request->head, (struct fields_reader){add_field, &target});
    add_body(&target, request);
    add_headers(&target, &request->head);
    size_t i;
    json_t *field;
    json_array_foreach (target.others, i, field) {
        /* The question names the operation anyway. */
        bool is_the_name =
            text_equal(json_string_value(json_array_get(field, 0)), "Action") &&
            text_equal(json_string_value(json_array_get(field, 1)), request->operation.name);
        if (is_the_name)
            target.count--;
        else if (json_array_size(target.identifying) < MAX_FIELDS)
            json_array_append(target.identifying, field);
    }
    json_decref(target.others);
    strv_free(&target.sensitive);
    strv_free(&target.required);
    AUTO_STRV scope = target.scope;
    return json_pack("{so sI so*}", "fields", target.identifying, "more",
                     target.count - (json_int_t)json_array_size(target.identifying), "scope",
                     target.is_opaque ? NULL : json_texts(&scope));
}

bool target_mentions(const struct request *request, const char *arn)
{
    AUTO_FREE char *plain = text_slice(arn, strcspn(arn, "?$"));
    AUTO_STRV parts = strv_split(plain, ":/*");
    const char *last = parts.count ? parts.items[parts.count - 1] : "";
    AUTO_FREE char *name = text_slice(last, strlen(last) - text_ends(last, "-"));
    const char *source = http_head_get(&request->head, "X-Amz-Copy-Source");
    AUTO_BUF text = {0};
    buf_printf(&text, "%s %s %s ", request->url.host, request->head.target, source ? source : "");
    buf_add(&text, request->body.bytes,
            request->body.len < MAX_PARSED ? request->body.len : MAX_PARSED);
    AUTO_FREE char *decoded = url_decode(text.data, text.len);
    return *name && (strstr(decoded, name) || strstr(text.data, name));
}
