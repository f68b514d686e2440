/* The reads that the gateway makes itself while it holds a request, to show the person what is
 * there. They have the request's identity, are named and checked like any other, and are logged. */
#pragma once

#include "gateway/effect/effect.h"
#include "gateway/request.h"

/* All reads for one request. */
struct own_reads {
    struct request *held; /* it must have passed admission, but for its permission */
    int64_t deadline_ms;  /* as from clock_ms(); none is started after it */
};

struct own_reads own_reads_for(struct request *held);
/* Whether the request is signed in a way that they can be too. */
bool own_reads_are_possible(const struct own_reads *reads);
/* As `read` in struct effect, with a struct own_reads. */
struct effect_reply own_read(void *reads, const char *operation, json_t *parameters);
/* The "account" of the request's identity and its "alias", as far as they can be found. They are
 * asked for once. A new reference. */
json_t *own_read_account(struct own_reads *reads);
