#include "net/http_request.h"

#include <string.h>
#include <strings.h>

#include "base/text.h"
#include "net/url.h"

#define HEADER_LIMIT "The request's headers are longer than the limit of 32 KiB or 1,000 lines."
static const struct http_refusal
    long_headers = {HTTP_BAD_REQUEST, HEADER_LIMIT},
    long_trailers = {HTTP_CONTENT_TOO_LARGE, HEADER_LIMIT},
    long_body = {HTTP_CONTENT_TOO_LARGE, "The request's body is longer than the limit of 8 MiB."},
    bad_head = {HTTP_BAD_REQUEST, "This is no well-formed HTTP/1.1 request."},
    bad_framing = {HTTP_BAD_REQUEST,
                   "Send a body with one Content-Length, or with Transfer-Encoding: chunked."},
    bad_chunks = {HTTP_BAD_REQUEST,
                  "The request's chunked body is malformed, or has chunk extensions."};

static void refuse(struct http_request *request, const struct http_refusal *refusal)
{
    request->refusal = refusal;
    request->state = HTTP_REQUEST_REFUSED;
}

/* HTTP has a server accept a whole URL as the target. Returns false if it is no path either. */
static bool reduce_target_to_path(struct http_head *head)
{
    AUTO_URL url = {0};
    if (url_parse(head->target, &url)) {
        free(head->target);
        head->target = url_target(&url);
    }
    return head->target[0] == '/';
}

/* However many digits it has. */
static bool states_too_long_a_body(const struct http_head *head)
{
    const char *length = http_head_get(head, "Content-Length");
    return length && *length && !length[strspn(length, "0123456789")] &&
           !text_to_number(length, 0, HTTP_REQUEST_MAX_BODY, &(long){0});
}

static void begin_body(struct http_request *request)
{
    struct http_head *head = &request->head;
    request->body = http_body_of_own_request(head);
    if (!reduce_target_to_path(head) || http_head_count(head, "Host") > 1)
        refuse(request, &bad_head);
    else if (states_too_long_a_body(head))
        refuse(request, &long_body);
    else if (request->body.state == HTTP_BODY_MALFORMED)
        refuse(request, &bad_framing);
    else
        request->state = HTTP_REQUEST_BODY;
}

static void take_head(struct http_request *request, struct buf *input)
{
    request->header_room = HTTP_REQUEST_MAX_HEADERS;
    enum http_parse result =
        http_head_take_own_request(input, &request->head, &request->header_room);
    if (result == HTTP_COMPLETE)
        begin_body(request);
    else if (result != HTTP_INCOMPLETE)
        refuse(request, result == HTTP_TOO_LARGE ? &long_headers : &bad_head);
}

/* A chunk is refused for the size that it announces, before its data comes. */
static void take_body(struct http_request *request, struct buf *input, struct buf *content)
{
    struct http_body *body = &request->body;
    buf_consume(input, http_body_take(body, buf_text(input), input->len, content));
    if (body->taken > HTTP_REQUEST_MAX_BODY || body->left > HTTP_REQUEST_MAX_BODY - body->taken)
        refuse(request, &long_body);
    else if (body->state == HTTP_BODY_MALFORMED)
        refuse(request, &bad_chunks);
    else if (body->state == HTTP_BODY_DONE)
        request->state = body->framing == HTTP_CHUNKED ? HTTP_REQUEST_TRAILERS : HTTP_REQUEST_WHOLE;
}

static void take_trailers(struct http_request *request, struct buf *input)
{
    enum http_parse result = http_head_skip_trailers(input, request->header_room);
    if (result == HTTP_INCOMPLETE)
        return;
    if (result != HTTP_COMPLETE)
        refuse(request, result == HTTP_TOO_LARGE ? &long_trailers : &bad_chunks);
    else if (strcasecmp(http_head_get(&request->head, "Transfer-Encoding"), "chunked") != 0)
        refuse(request, &bad_framing); /* the content is in a coding that nothing here undoes */
    else
        request->state = HTTP_REQUEST_WHOLE;
}

bool http_request_take(struct http_request *request, struct buf *input, struct buf *content)
{
    enum http_request_state before = request->state;
    if (before == HTTP_REQUEST_HEAD)
        take_head(request, input);
    else if (before == HTTP_REQUEST_BODY)
        take_body(request, input, content);
    else if (before == HTTP_REQUEST_TRAILERS)
        take_trailers(request, input);
    return request->state != before;
}

void http_request_free(struct http_request *request)
{
    http_head_free(&request->head);
    *request = (struct http_request){0};
}
