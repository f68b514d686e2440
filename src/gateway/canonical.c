#include "gateway/canonical.h"

#include <string.h>
#include <strings.h>

#include "base/text.h"
#include "gateway/signature.h"
#include "net/url.h"

static int compare_entries(const void *first, const void *second)
{
    const char *a = *(const char *const *)first, *b = *(const char *const *)second;
    size_t a_len = strcspn(a, "="), b_len = strcspn(b, "=");
    int by_start = memcmp(a, b, a_len < b_len ? a_len : b_len);
    if (by_start || a_len == b_len)
        return by_start ? by_start : strcmp(a, b);
    return a_len < b_len ? -1 : 1;
}

void canonical_sort(struct strv *entries)
{
    if (entries->count)
        qsort(entries->items, entries->count, sizeof *entries->items, compare_entries);
}

static void add_tidy_path(struct buf *out, const char *path)
{
    AUTO_STRV segments = strv_split(path, "/");
    AUTO_STRV kept = {0};
    STRV_FOREACH (segment, &segments) {
        if (text_equal(segment, "..") && kept.count)
            strv_remove(&kept, kept.count - 1);
        else if (!text_is_one_of(segment, WORDS(".", "..")))
            strv_add(&kept, segment);
    }
    STRV_FOREACH (segment, &kept) {
        buf_add_char(out, '/');
        url_encode(out, segment, "");
    }
    if (!kept.count || text_ends(path, "/"))
        buf_add_char(out, '/');
}

static void add_query(struct buf *out, const char *query)
{
    AUTO_STRV pairs = strv_split(query, "&");
    AUTO_STRV covered = {0};
    STRV_FOREACH (pair, &pairs)
        if (!text_starts(pair, "X-Amz-Signature="))
            strv_adopt(&covered, text_format("%s%s", pair, strchr(pair, '=') ? "" : "="));
    canonical_sort(&covered);
    AUTO_FREE char *joined = strv_join(&covered, "&");
    buf_add_text(out, joined);
}

static void add_header(struct buf *out, const struct http_head *request, const char *name)
{
    AUTO_STRV values = {0};
    const char *sent_as = text_equal(name, SIGNATURE_HOST_OF_HTTP2) ? "host" : name;
    for (size_t i = 0; i < request->names.count; i++) {
        if (strcasecmp(request->names.items[i], sent_as) != 0)
            continue;
        AUTO_STRV words = strv_split(request->values.items[i], " \t\v\f");
        strv_adopt(&values, strv_join(&words, " "));
    }
    AUTO_FREE char *joined = strv_join(&values, ",");
    buf_printf(out, "%s:%s\n", name, joined);
}

char *canonical_request(const struct http_head *request, const struct strv *signed_headers,
                        const char *payload, bool is_for_s3)
{
    struct buf out = {0};
    AUTO_FREE char *path = text_slice(request->target, strcspn(request->target, "?"));
    buf_printf(&out, "%s\n", request->method);
    if (is_for_s3)
        buf_add_text(&out, path);
    else
        add_tidy_path(&out, path);
    buf_add_char(&out, '\n');
    add_query(&out, text_after(request->target, "?"));
    buf_add_char(&out, '\n');
    STRV_FOREACH (name, signed_headers)
        add_header(&out, request, name);
    AUTO_FREE char *names = strv_join(signed_headers, ";");
    buf_printf(&out, "\n%s\n%s", names, payload);
    return buf_take(&out);
}
