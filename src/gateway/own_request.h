/* The requests that the gateway makes itself: reads for a question or for the journal, and the
 * changes of an undo. They are named and checked like any other, and are logged. */
#pragma once

#include "gateway/effect/effect.h"
#include "gateway/request.h"

/* The error of a read whose reply is over the sender's limit. */
#define OWN_REQUEST_TOO_LARGE "a reply that is too large"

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

/* As `read` in struct effect, with a struct sender. It is tried again if that may help. */
struct effect_reply own_read(void *sender, const char *operation, json_t *parameters);
/* Sends a change under the rules, and records it. Its error may be the reason for a refusal. In a
 * rehearsal it has neither parameters nor an error. */
struct effect_reply own_change(struct sender *sender, const char *operation, json_t *parameters);
/* Asks STS for a role's keys, as a command might. Empty, with an allocated `*error`, on failure. */
struct credential own_assume_role(struct sender *sender, json_t *parameters, char **error);
