/* Moves the bytes of one request and its response between the client, which is a command, and
 * the upstream, which is AWS or another endpoint. It holds one buffer's worth at a time, so the
 * slower side sets the pace. Nothing is ever sent twice.
 *
 * Call relay_send() for the head, relay_send_body() unless the body went with that, relay_await(),
 * and then relay_return() or relay_collect(). After any false, `fault` says why. */
#pragma once

#include "gateway/chunks.h"
#include "net/downstream.h"
#include "net/http_body.h"
#include "net/upstream.h"

/* A redirect counts as a failure too, since the gateway follows none. */
enum { RELAY_FIRST_FAILING_STATUS = 300 };

#define RELAY_CONTINUE "HTTP/1.1 100 Continue\r\n\r\n"

struct relay {
    /* Set by the owner, who zeroes the rest. */
    struct downstream *client;
    int send_ms, receive_ms; /* for each wait on the upstream */
    struct upstream *upstream;
    struct chunks chunks; /* with its `signature` set if the request's body is signed so */

    struct buf from_upstream;
    struct http_head response; /* it has a status once the final one has arrived */
    struct http_body body;     /* of the response */
    bool is_cut_off;           /* a part of the request was not sent */
    bool is_out_of_step;       /* bytes from the client have been dropped */
    bool is_at_end, is_broken; /* the upstream has closed; and not in good order */
    struct buf seam;           /* the last bytes of the request's body so far */
    bool has_met_mark, has_bad_chunks;
    enum upstream_fault fault;
};

/* Both stop early, and still succeed, if the upstream answers before it has read all. */
bool relay_send(struct relay *relay, const char *bytes, size_t len);
/* Passes on the body of the request from the client. It fails before the end of a HIDDEN_MARK, so
 * that such a request is never complete. */
bool relay_send_body(struct relay *relay, struct http_body *body, bool expects_continue);

/* Waits for the head of the response. */
bool relay_await(struct relay *relay, const char *method);
/* Adds the whole body of the response to `content`, unless it is longer than `max`. */
bool relay_collect(struct relay *relay, size_t max, struct buf *content);
/* Gets the first 4 MiB of a whole response's content, before the client has the last of it. */
struct relay_reader {
    void (*read)(void *arg, const struct buf *content); /* may be NULL */
    void *arg;
};
/* Passes on the head and then the body of the response. */
bool relay_return(struct relay *relay, struct relay_reader reader);

/* Whether the connection is ready for another request. */
bool relay_can_reuse_upstream(const struct relay *relay);
/* Frees the buffers and forgets the upstream, which readies it for another. It closes nothing. */
void relay_reset(struct relay *relay);
