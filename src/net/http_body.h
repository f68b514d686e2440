/* Finds the end of an HTTP/1.1 message's body, as its bytes go by. */
#pragma once

#include <stdint.h>

#include "net/http_head.h"

enum http_framing { HTTP_BY_LENGTH, HTTP_CHUNKED, HTTP_UNTIL_CLOSE };

enum http_body_state {
    HTTP_BODY_DATA,
    HTTP_BODY_SIZE,    /* in the line that starts a chunk */
    HTTP_BODY_AFTER,   /* in the line end that follows a chunk's data */
    HTTP_BODY_TRAILER, /* in a line after the last chunk */
    HTTP_BODY_DONE,
    HTTP_BODY_MALFORMED,
};

/* Read-only to others. It holds nothing that has to be freed. */
struct http_body {
    enum http_framing framing;
    enum http_body_state state;
    uint64_t left;  /* of the body if it has a length, else of the current chunk */
    uint64_t taken; /* of the content so far */

    bool is_strict; /* no chunk extensions and no trailers, on which readers disagree */
    bool leaves_trailers;
    size_t digits, line_length;
    bool after_cr;
};

/* A request with two lengths, or with a length and chunks, starts out as malformed. */
struct http_body http_body_of_request(const struct http_head *request);
/* For a request that is not passed on. It is chunked if that is the last of its codings, and then
 * it ends before the trailers, which are for http_head_skip_trailers(). */
struct http_body http_body_of_own_request(const struct http_head *request);
struct http_body http_body_of_response(const struct http_head *response, const char *method);
/* Returns how many of the bytes belong to the body. Its content, without the chunks' framing, is
 * added to `content` unless that is NULL. */
size_t http_body_take(struct http_body *body, const char *bytes, size_t len, struct buf *content);
/* Whether more bytes are to come. */
bool http_body_is_open(const struct http_body *body);
