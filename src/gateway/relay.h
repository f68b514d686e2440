/* Moves the bytes of one request and its response between a command and a server. It holds one
 * buffer's worth at a time, so the slower side sets the pace. Nothing is ever sent twice. */
#pragma once

#include "net/http_body.h"
#include "net/upstream.h"

#define RELAY_CONTINUE "HTTP/1.1 100 Continue\r\n\r\n"

/* The owner fills in the first six, and zeroes the rest. */
struct relay {
    int client;
    int cancel;
    int send_ms, receive_ms;
    struct upstream *upstream;
    struct buf from_client; /* read, and not yet passed on */

    struct buf from_server;
    struct http_head response; /* it has a status once the final one has arrived */
    struct http_body body;     /* of the response */
    bool is_cut_off;           /* a part of the request was not sent */
    bool is_at_end, is_broken; /* the server has closed the connection; and not in good order */
    enum upstream_fault fault; /* why a function below returned false */
};

/* Both stop early, and still succeed, if the server answers before it has read all. */
bool relay_send(struct relay *relay, const char *bytes, size_t len);
/* Passes on the body of the request from the client. */
bool relay_send_body(struct relay *relay, struct http_body *body, bool expects_continue);

/* Waits for the head of the response. */
bool relay_await(struct relay *relay, const char *method);
/* Adds the whole body of the response to `content`, unless it is longer than `max`. */
bool relay_collect(struct relay *relay, size_t max, struct buf *content);
/* Passes on the head and then the body of the response. */
bool relay_return(struct relay *relay);

/* Whether the connection is ready for another request. */
bool relay_left_it_clean(const struct relay *relay);
/* Frees the buffers, and closes nothing. */
void relay_free(struct relay *relay);
