#include "net/http_head.h"

#include <string.h>
#include <strings.h>

#include "base/text.h"

enum { MAX_HEADERS = 1000 };

#define TOKEN_MARKS "!#$%&'*+-.^_`|~"

const char *http_head_get(const struct http_head *head, const char *name)
{
    for (size_t i = 0; i < head->names.count; i++)
        if (strcasecmp(head->names.items[i], name) == 0)
            return head->values.items[i];
    return NULL;
}

size_t http_head_count(const struct http_head *head, const char *name)
{
    size_t count = 0;
    STRV_FOREACH (each, &head->names)
        count += strcasecmp(each, name) == 0;
    return count;
}

bool http_head_add(struct http_head *head, const char *name, const char *value)
{
    if (!text_is_word(name, TOKEN_MARKS) || strpbrk(value, "\r\n"))
        return false;
    value += strspn(value, " \t");
    size_t len = strlen(value);
    while (len && strchr(" \t", value[len - 1]))
        len--;
    strv_add(&head->names, name);
    strv_adopt(&head->values, text_slice(value, len));
    return true;
}

bool http_head_set(struct http_head *head, const char *name, const char *value)
{
    for (size_t i = head->names.count; i-- > 0;) {
        if (strcasecmp(head->names.items[i], name) == 0) {
            strv_remove(&head->names, i);
            strv_remove(&head->values, i);
        }
    }
    return !value || http_head_add(head, name, value);
}

static bool fits_request_line(const char *text)
{
    while (*text > ' ' && *text <= '~' && *text != '#')
        text++;
    return !*text;
}

bool http_is_target(const char *text)
{
    return text[0] == '/' && fits_request_line(text);
}

/* Removes the head from `input`, and gives its lines without their LF. */
static enum http_parse take_lines(struct buf *input, struct strv *lines)
{
    const char *start = buf_text(input), *at = start;
    size_t len = input->len < HTTP_MAX_HEAD ? input->len : HTTP_MAX_HEAD;
    for (const char *end; (end = memchr(at, '\n', len - (size_t)(at - start))); at = end + 1) {
        size_t line = (size_t)(end - at);
        if (memchr(at, '\0', line))
            return HTTP_MALFORMED;
        strv_adopt(lines, text_slice(at, line));
        if (line == 0 || (line == 1 && *at == '\r')) {
            buf_consume(input, (size_t)(end + 1 - start));
            return lines->count > 1 ? HTTP_COMPLETE : HTTP_MALFORMED;
        }
        if (lines->count > MAX_HEADERS)
            return HTTP_TOO_LARGE;
    }
    return input->len < HTTP_MAX_HEAD ? HTTP_INCOMPLETE : HTTP_TOO_LARGE;
}

/* Returns whether each line had one. */
static bool remove_carriage_returns(struct strv *lines)
{
    bool all_had_one = true;
    for (size_t i = 0; i < lines->count; i++) {
        if (text_ends(lines->items[i], "\r"))
            lines->items[i][strlen(lines->items[i]) - 1] = '\0';
        else
            all_had_one = false;
    }
    return all_had_one;
}

/* Returns whether all lines between the first and the empty last one were headers. */
static bool add_headers(struct http_head *head, const struct strv *lines)
{
    bool all_fit = true;
    for (size_t i = 1; i + 1 < lines->count; i++) {
        const char *line = lines->items[i], *value = text_after(line, ":");
        AUTO_FREE char *name = text_slice(line, strcspn(line, ":"));
        all_fit &= value && http_head_add(head, name, value);
    }
    return all_fit;
}

enum http_parse http_head_take_proxy_request(struct buf *input, struct http_head *head)
{
    AUTO_STRV lines = {0};
    enum http_parse result = take_lines(input, &lines);
    if (result != HTTP_COMPLETE)
        return result;
    if (!remove_carriage_returns(&lines) || !add_headers(head, &lines))
        return HTTP_MALFORMED;
    const char *line = lines.items[0], *first = strchr(line, ' '), *last = strrchr(line, ' ');
    /* Python before 3.12 names the older version in a CONNECT. */
    bool is_old_connect = text_starts(line, "CONNECT ") && text_equal(last, " HTTP/1.0");
    if (first == last || (!text_equal(last, " HTTP/1.1") && !is_old_connect))
        return HTTP_MALFORMED;
    head->method = text_slice(line, (size_t)(first - line));
    head->target = text_slice(first + 1, (size_t)(last - first - 1));
    bool is_known = text_is_one_of(
        head->method, WORDS("GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS", "CONNECT"));
    return is_known && fits_request_line(head->target) ? HTTP_COMPLETE : HTTP_MALFORMED;
}

enum http_parse http_head_take_request(struct buf *input, struct http_head *head)
{
    enum http_parse result = http_head_take_proxy_request(input, head);
    return result == HTTP_COMPLETE &&
                   (head->target[0] != '/' || text_equal(head->method, "CONNECT"))
               ? HTTP_MALFORMED
               : result;
}

enum http_parse http_head_take_response(struct buf *input, struct http_head *head)
{
    AUTO_STRV lines = {0};
    enum http_parse result = take_lines(input, &lines);
    if (result != HTTP_COMPLETE)
        return result;
    remove_carriage_returns(&lines);
    add_headers(head, &lines);
    const char *line = lines.items[0];
    if (!text_matches_one_of(line,
                             WORDS("HTTP/1.[01] [1-9][0-9][0-9]", "HTTP/1.[01] [1-9][0-9][0-9] *")))
        return HTTP_MALFORMED;
    head->status_line = text_copy(line);
    head->status = (int)strtol(strchr(line, ' '), NULL, 10);
    return HTTP_COMPLETE;
}

void http_head_write(const struct http_head *head, struct buf *out)
{
    if (head->status_line)
        buf_printf(out, "%s\r\n", head->status_line);
    else
        buf_printf(out, "%s %s HTTP/1.1\r\n", head->method, head->target);
    for (size_t i = 0; i < head->names.count; i++)
        buf_printf(out, "%s: %s\r\n", head->names.items[i], head->values.items[i]);
    buf_add_text(out, "\r\n");
}

void http_head_free(struct http_head *head)
{
    free(head->method);
    free(head->target);
    free(head->status_line);
    strv_free(&head->names);
    strv_free(&head->values);
    *head = (struct http_head){0};
}
