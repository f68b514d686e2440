/* Reads one whole request for a server of this program, within the limits, as its bytes arrive.
 * How the bytes are divided makes no difference to the result. */
#pragma once

#include "net/http_body.h"
#include "net/http_status.h"

enum {
    /* The request line, the headers and any trailers together, without their line ends. */
    HTTP_REQUEST_MAX_HEADERS = 32 * KIB,
    HTTP_REQUEST_MAX_BODY = 8 * MIB,
};

enum http_request_state {
    HTTP_REQUEST_HEAD,
    HTTP_REQUEST_BODY,
    HTTP_REQUEST_TRAILERS,
    HTTP_REQUEST_WHOLE,
    HTTP_REQUEST_REFUSED,
};

struct http_refusal {
    enum http_status status;
    const char *message; /* a sentence for the client, which names the limit if one was passed */
};

/* A zeroed struct awaits a request. */
struct http_request {
    enum http_request_state state;
    struct http_head head; /* its target is a path, perhaps with a query */
    const struct http_refusal *refusal;

    struct http_body body;
    size_t header_room;
};

/* Removes from `input` what has arrived of the part that `state` names. Returns whether that part
 * has ended, so that `state` is another. The body is added to `content`, unless that is NULL. */
bool http_request_take(struct http_request *request, struct buf *input, struct buf *content);
/* Leaves it zeroed. */
void http_request_free(struct http_request *request);
