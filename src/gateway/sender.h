/* The identity and the endpoint for a request of the gateway's own (own_request.h). */
#pragma once

#include "gateway/request.h"

enum { SENDER_MAX_REPLY = 8 * MIB }; /* what `max_reply` starts as */

/* Who sends, and where to. It owns only its `place`, which the journal keeps for undo:
 *
 *   service, signing_name, region
 *   origin          with any path that an endpoint's URL has
 *   has_bucket      in its host
 *   is_at_aws, is_asymmetric */
struct sender {
    struct permit *permit;
    struct program *program; /* or NULL */
    const struct credential *credential;
    const char *ca_file; /* NULL for the one that the credential's profile has */
    json_t *place;       /* NULL if nothing can be sent like the request that it stands for */
    int64_t deadline_ms; /* as from clock_ms(); no read is started after it */
    size_t max_reply;
    bool may_read_secrets; /* they are for the journal alone */
    int give_up;           /* becomes readable when a question is no longer wanted */
    bool was_declined;     /* a question about its last change got no yes */
};

/* One like a request that has passed admission, but for its permission. */
struct sender sender_like(const struct request *held);
void sender_free(struct sender *sender);
#define AUTO_SENDER __attribute__((cleanup(sender_free))) struct sender
struct model sender_model(const struct sender *sender);
/* Gives its reads their time and their limit afresh. */
void sender_renew(struct sender *sender);
