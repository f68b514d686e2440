#include "net/http_body.h"

#include <ctype.h>
#include <limits.h>
#include <string.h>
#include <strings.h>

#include "base/text.h"

enum { MAX_SIZE_DIGITS = 15, MAX_LINE = 8 * KIB, NO_CONTENT = 204, NOT_MODIFIED = 304 };

static struct http_body with_length(long length)
{
    return (struct http_body){.state = length ? HTTP_BODY_DATA : HTTP_BODY_DONE,
                              .left = (uint64_t)length};
}

static bool is_chunked(const struct http_head *head)
{
    const char *encoding = http_head_get(head, "Transfer-Encoding");
    return encoding && strcasecmp(encoding, "chunked") == 0;
}

static bool has_length(const struct http_head *head, long *length)
{
    const char *text = http_head_get(head, "Content-Length");
    return text && text_to_number(text, 0, LONG_MAX - 1, length);
}

static size_t count_framings(const struct http_head *head)
{
    return http_head_count(head, "Content-Length") + http_head_count(head, "Transfer-Encoding");
}

struct http_body http_body_of_request(const struct http_head *request)
{
    size_t framings = count_framings(request);
    long length = 0;
    if (framings == 0 || (framings == 1 && has_length(request, &length)))
        return with_length(length);
    if (framings == 1 && is_chunked(request))
        return (struct http_body){HTTP_CHUNKED, HTTP_BODY_SIZE, .is_strict = true};
    return (struct http_body){.state = HTTP_BODY_MALFORMED};
}

struct http_body http_body_of_own_request(const struct http_head *request)
{
    AUTO_STRV codings = strv_split(http_head_get(request, "Transfer-Encoding"), ",");
    if (!codings.count)
        return http_body_of_request(request);
    if (request->is_http_1_0 || count_framings(request) > 1 ||
        strcasecmp(codings.items[codings.count - 1], "chunked") != 0)
        return (struct http_body){.state = HTTP_BODY_MALFORMED};
    return (struct http_body){HTTP_CHUNKED, HTTP_BODY_SIZE, .is_strict = true,
                              .leaves_trailers = true};
}

struct http_body http_body_of_response(const struct http_head *response, const char *method)
{
    long length = 0;
    if (text_equal(method, "HEAD") || response->status == NO_CONTENT ||
        response->status == NOT_MODIFIED)
        return with_length(0);
    if (is_chunked(response))
        return (struct http_body){HTTP_CHUNKED, HTTP_BODY_SIZE};
    if (has_length(response, &length))
        return with_length(length);
    return (struct http_body){HTTP_UNTIL_CLOSE, HTTP_BODY_DATA, .left = UINT64_MAX};
}

static enum http_body_state state_after_line(const struct http_body *body)
{
    if (body->state == HTTP_BODY_AFTER)
        return HTTP_BODY_SIZE;
    if (body->state == HTTP_BODY_TRAILER)
        return body->line_length ? HTTP_BODY_TRAILER : HTTP_BODY_DONE;
    if (!body->digits)
        return HTTP_BODY_MALFORMED;
    if (body->left)
        return HTTP_BODY_DATA;
    return body->leaves_trailers ? HTTP_BODY_DONE : HTTP_BODY_TRAILER;
}

/* Returns false if the byte has no place here. */
static bool take_framing(struct http_body *body, unsigned char byte)
{
    if (byte == '\n' && (body->after_cr || !body->is_strict)) {
        body->state = state_after_line(body);
        body->digits = body->line_length = 0;
        body->after_cr = false;
        return true;
    }
    if (body->after_cr)
        return false;
    body->after_cr = byte == '\r';
    if (body->after_cr)
        return true;
    bool is_in_size = body->state == HTTP_BODY_SIZE && body->digits == body->line_length;
    body->line_length++;
    if (is_in_size && isxdigit(byte)) {
        unsigned digit = isdigit(byte) ? byte - (unsigned)'0' : (byte | 0x20U) - 'a' + 10;
        body->left = body->left * 16 + digit;
        return ++body->digits <= MAX_SIZE_DIGITS;
    }
    return !body->is_strict && body->state != HTTP_BODY_AFTER && body->line_length <= MAX_LINE;
}

size_t http_body_take(struct http_body *body, const char *bytes, size_t len, struct buf *content)
{
    size_t used = 0;
    while (used < len && http_body_is_open(body)) {
        if (body->state != HTTP_BODY_DATA) {
            if (!take_framing(body, (unsigned char)bytes[used++]))
                body->state = HTTP_BODY_MALFORMED;
            continue;
        }
        size_t piece = body->left < len - used ? (size_t)body->left : len - used;
        if (content)
            buf_add(content, bytes + used, piece);
        used += piece;
        body->taken += piece;
        body->left -= piece;
        if (!body->left)
            body->state = body->framing == HTTP_CHUNKED ? HTTP_BODY_AFTER : HTTP_BODY_DONE;
    }
    return used;
}

bool http_body_is_open(const struct http_body *body)
{
    return body->state != HTTP_BODY_DONE && body->state != HTTP_BODY_MALFORMED;
}
