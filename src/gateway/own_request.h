/* The requests that the gateway makes itself: reads for a question or for the journal, and the
 * changes of an undo (own_change.h). They are named and checked like any other, and are logged. */
#pragma once

#include "gateway/effect/effect.h"
#include "gateway/sender.h"

/* The error of a read whose reply is over the sender's limit. */
#define OWN_REQUEST_TOO_LARGE "a reply that is too large"

/* As `read` in struct effect, with a struct sender. It is tried again if that may help. */
struct effect_reply own_read(void *sender, const char *operation, json_t *parameters);

/* The two steps that a read and a change share. Between them the request is checked and signed. */

/* Fills in and names a request that is fresh from REQUEST_OF(). False if it cannot be written. */
bool own_request_write(struct request *request, const struct sender *sender, const char *operation,
                       json_t *parameters);
/* Sends it once, and reports it. */
struct effect_reply own_request_send(struct request *request, size_t max_reply);
