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

bool http_head_lists(const struct http_head *head, const char *name, const char *word)
{
    AUTO_STRV items = {0};
    for (size_t i = 0; i < head->names.count; i++)
        if (strcasecmp(head->names.items[i], name) == 0)
            strv_add_split(&items, head->values.items[i], ",");
    STRV_FOREACH (item, &items)
        if (strcasecmp(item, word) == 0)
            return true;
    return false;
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

/* Finds how many bytes there are up to the end of the first empty line. This runs again for each
 * piece that a slow client sends, so it allocates nothing. */
static enum http_parse measure(const struct buf *input, size_t *room, size_t *size)
{
    const char *at = buf_text(input);
    const char *stop = at + (input->len < HTTP_MAX_HEAD ? input->len : HTTP_MAX_HEAD);
    size_t used = 0;
    for (size_t count = 0; count <= MAX_HEADERS; count++) {
        const char *end = memchr(at, '\n', (size_t)(stop - at));
        size_t line = (size_t)((end ? end : stop) - at);
        line -= line && at[line - 1] == '\r';
        used += line;
        if (used > *room)
            return HTTP_TOO_LARGE;
        if (!end)
            return input->len < HTTP_MAX_HEAD ? HTTP_INCOMPLETE : HTTP_TOO_LARGE;
        if (memchr(at, '\0', line))
            return HTTP_MALFORMED;
        at = end + 1;
        if (!line) {
            *room -= used;
            *size = (size_t)(at - input->data);
            return HTTP_COMPLETE;
        }
    }
    return HTTP_TOO_LARGE;
}

/* Removes the lines up to the first empty one from `input`, and gives them without their LF. */
static enum http_parse take_lines(struct buf *input, size_t *room, struct strv *lines)
{
    size_t size = 0;
    enum http_parse result = measure(input, room, &size);
    for (size_t at = 0, len; at < size; at += len + 1) {
        len = strcspn(input->data + at, "\n");
        strv_adopt(lines, text_slice(input->data + at, len));
    }
    buf_consume(input, size);
    return result;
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

/* Returns whether all lines from `first` on, but for the empty last one, were headers. */
static bool add_headers(struct http_head *head, const struct strv *lines, size_t first)
{
    bool all_fit = true;
    for (size_t i = first; i + 1 < lines->count; i++) {
        const char *line = lines->items[i], *value = text_after(line, ":");
        AUTO_FREE char *name = text_slice(line, strcspn(line, ":"));
        all_fit &= value && http_head_add(head, name, value);
    }
    return all_fit;
}

enum http_parse http_head_take_own_request(struct buf *input, struct http_head *head, size_t *room)
{
    AUTO_STRV lines = {0};
    enum http_parse result = take_lines(input, room, &lines);
    if (result != HTTP_COMPLETE)
        return result;
    if (!remove_carriage_returns(&lines) || !add_headers(head, &lines, 1))
        return HTTP_MALFORMED;
    const char *line = lines.items[0], *first = strchr(line, ' '), *last = strrchr(line, ' ');
    head->is_http_1_0 = text_equal(last, " HTTP/1.0");
    if (first == last || (!text_equal(last, " HTTP/1.1") && !head->is_http_1_0))
        return HTTP_MALFORMED;
    head->method = text_slice(line, (size_t)(first - line));
    head->target = text_slice(first + 1, (size_t)(last - first - 1));
    bool is_known = text_is_one_of(
        head->method, WORDS("GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS", "CONNECT"));
    return is_known && fits_request_line(head->target) ? HTTP_COMPLETE : HTTP_MALFORMED;
}

enum http_parse http_head_take_proxy_request(struct buf *input, struct http_head *head)
{
    enum http_parse result = http_head_take_own_request(input, head, &(size_t){HTTP_MAX_HEAD});
    /* Python before 3.12 names the older version in a CONNECT. */
    return result == HTTP_COMPLETE && head->is_http_1_0 && !text_equal(head->method, "CONNECT")
               ? HTTP_MALFORMED
               : result;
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
    enum http_parse result = take_lines(input, &(size_t){HTTP_MAX_HEAD}, &lines);
    if (result != HTTP_COMPLETE)
        return result;
    remove_carriage_returns(&lines);
    add_headers(head, &lines, 1);
    const char *line = lines.items[0];
    if (!text_matches_one_of(line,
                             WORDS("HTTP/1.[01] [1-9][0-9][0-9]", "HTTP/1.[01] [1-9][0-9][0-9] *")))
        return HTTP_MALFORMED;
    head->status_line = text_copy(line);
    head->status = (int)strtol(strchr(line, ' '), NULL, 10);
    return HTTP_COMPLETE;
}

enum http_parse http_head_skip_trailers(struct buf *input, size_t room)
{
    AUTO_STRV lines = {0};
    AUTO_HTTP_HEAD trailers = {0};
    enum http_parse result = take_lines(input, &room, &lines);
    if (result != HTTP_COMPLETE)
        return result;
    return remove_carriage_returns(&lines) && add_headers(&trailers, &lines, 0) ? HTTP_COMPLETE
                                                                                : HTTP_MALFORMED;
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
