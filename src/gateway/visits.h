/* The visits through one pass's door. Each has a thread, and starts with an order: a JSON object
 * whose "ask" is "send" (exchange.h) or, when sealed, "credentials" or "presign" (seal.h). */
#pragma once

#include "base/fd.h"
#include "gateway/pass.h"

/* Returns when the pass has ended and its last visit is over. `door` stays the caller's. */
void visits_serve(struct pass *pass, int door);
/* One visit, in the calling thread. It closes the descriptors. */
void visits_serve_one(struct pass *pass, struct fd_map *fds);
