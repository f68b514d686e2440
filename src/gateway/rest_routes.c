#include "gateway/rest_routes.h"

#include <string.h>

#include "base/text.h"
#include "gateway/signature.h"

struct parsed_request {
    const struct http_head *head;
    struct strv segments;
    struct strv names, values; /* of the query, decoded */
    struct strv moved_headers; /* what a presigned URL for S3 has in its query, in lower case */
};

/* Keeps empty segments, but for the one that a slash at the end would add. */
static void split_path(const char *path, struct strv *segments)
{
    for (const char *at = path; *at == '/' && at[1] && at[1] != '?';) {
        size_t len = strcspn(++at, "/?");
        strv_adopt(segments, text_slice(at, len));
        at += len;
    }
}

static void split_query(const char *query, bool is_for_s3, struct parsed_request *parsed)
{
    AUTO_STRV pairs = strv_split(query, "&");
    STRV_FOREACH (pair, &pairs) {
        const char *value = text_after(pair, "=");
        AUTO_FREE char *name = url_decode(pair, strcspn(pair, "="));
        AUTO_FREE char *lower = text_lowered(name);
        if (is_for_s3 && text_starts(lower, "x-amz-")) {
            strv_add(&parsed->moved_headers, lower);
            continue;
        }
        strv_add(&parsed->names, name);
        strv_adopt(&parsed->values, value ? url_decode(value, strlen(value)) : text_copy(""));
    }
}

/* In `pattern`, * stands for one segment and ** for one or more. Each adds a letter to `rank`, a
 * later one for a more specific segment. */
static bool fits_path(const json_t *pattern, const struct strv *segments, struct buf *rank)
{
    size_t count = json_array_size(pattern), at = 0;
    for (size_t i = 0; i < count; i++) {
        const char *wanted = json_string_value(json_array_get(pattern, i));
        size_t left_for_others = count - i - 1;
        if (!wanted || at + left_for_others >= segments->count)
            return false;
        bool is_greedy = text_equal(wanted, "**"), is_label = text_equal(wanted, "*");
        if (is_label ? !*segments->items[at]
                     : !is_greedy && !text_equal(wanted, segments->items[at]))
            return false;
        buf_add_text(rank, is_greedy ? "a" : is_label ? "b" : "c");
        at = is_greedy ? segments->count - left_for_others : at + 1;
    }
    return at == segments->count;
}

/* A null stands for any value. A parameter that selects by its value must not come twice. */
static bool has_parameter(const struct parsed_request *parsed, const char *name,
                          const json_t *value)
{
    size_t found = 0;
    for (size_t i = 0; i < parsed->names.count; i++) {
        if (!text_equal(parsed->names.items[i], name))
            continue;
        if (json_is_string(value) && !text_equal(parsed->values.items[i], json_string_value(value)))
            return false;
        found++;
    }
    return found;
}

/* Returns NULL, or an allocated rank that sorts later for a more specific route. */
static char *rank_of(const json_t *route, const struct parsed_request *parsed)
{
    AUTO_BUF rank = {0};
    if (!text_equal(json_text_at(route, "method"), parsed->head->method) ||
        !fits_path(json_object_get(route, "path"), &parsed->segments, &rank))
        return NULL;
    const char *name;
    json_t *value, *query = json_object_get(route, "query");
    json_object_foreach (query, name, value)
        if (!has_parameter(parsed, name, value))
            return NULL;
    AUTO_STRV headers = json_strings(json_object_get(route, "headers"), NULL);
    STRV_FOREACH (header, &headers) {
        AUTO_FREE char *lower = text_lowered(header);
        if (!http_head_get(parsed->head, header) && !strv_has(&parsed->moved_headers, lower))
            return NULL;
    }
    buf_printf(&rank, " %03zu", json_object_size(query) + headers.count);
    return buf_take(&rank);
}

static bool knows_the_query(const json_t *route, const struct parsed_request *parsed)
{
    AUTO_STRV optional = json_strings(json_object_get(route, "optional"), NULL);
    /* A signature may travel in the query, and the SDKs name the operation there for logs. */
    STRV_FOREACH (name, &parsed->names)
        if (!json_object_get(json_object_get(route, "query"), name) && !strv_has(&optional, name) &&
            !strv_has(&optional, "*") && !text_is_one_of(name, SIGNATURE_PARAMETERS) &&
            !text_is_one_of(name, WORDS("X-Amz-Expires", "x-id")))
            return false;
    return true;
}

static void add_best(const json_t *service, const struct parsed_request *parsed, struct strv *names)
{
    AUTO_STRV best = {0};
    AUTO_FREE char *best_rank = text_copy("");
    const char *name;
    json_t *facts;
    json_object_foreach (json_object_get(service, "operations"), name, facts) {
        const json_t *route = json_object_get(facts, "route");
        AUTO_FREE char *rank = route ? rank_of(route, parsed) : NULL;
        if (rank && strcmp(rank, best_rank) > 0) {
            strv_free(&best);
            free(best_rank);
            best_rank = text_copy(rank);
        }
        if (text_equal(rank, best_rank) && knows_the_query(route, parsed))
            strv_add(&best, name);
    }
    strv_add_all(names, strv_items(&best));
}

/* Outside S3 a front end may tidy such a path, and so arrive at another route. */
static bool is_tidy(const struct strv *segments)
{
    STRV_FOREACH (segment, segments) {
        AUTO_FREE char *decoded = url_decode(segment, strlen(segment));
        if (text_is_one_of(decoded, WORDS("", ".", "..")) || strpbrk(segment, ";\\"))
            return false;
        /* No SDK encodes a letter, and doing so would hide a literal segment. */
        if (!text_equal(decoded, segment) && text_is_word(decoded, "-_."))
            return false;
    }
    return true;
}

void rest_routes_match(const json_t *service, const struct http_head *head,
                       const struct host_match *match, struct strv *names)
{
    const char *path = head->target + match->base_len;
    struct parsed_request parsed = {.head = head};
    bool has_buckets = json_is_true(json_object_get(service, "has_buckets"));
    split_query(text_after(path, "?"), has_buckets, &parsed);
    split_path(path, &parsed.segments);
    if (has_buckets ? match->bucket_in_path : is_tidy(&parsed.segments))
        add_best(service, &parsed, names);
    /* S3's routes start with the bucket, so one that is in the host gets a dummy segment. */
    if (has_buckets && match->bucket_in_host) {
        bool is_the_bucket = text_matches_one_of(path, WORDS("", "/", "[?]*", "/[?]*"));
        AUTO_FREE char *with_bucket = text_format("/bucket%s", is_the_bucket ? "" : path);
        strv_free(&parsed.segments);
        split_path(with_bucket, &parsed.segments);
        add_best(service, &parsed, names);
    }
    strv_free(&parsed.segments);
    strv_free(&parsed.names);
    strv_free(&parsed.values);
    strv_free(&parsed.moved_headers);
}
