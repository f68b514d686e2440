/* The visits through one pass's door. Each has a thread, and starts with an order: a JSON object
 * whose "ask" is "send" (exchange.h) or, when sealed, "credentials" or "presign" (seal.h). */
#pragma once

#include "base/fd.h"
#include "gateway/pass.h"

/* Returns when the pass has ended and its last visit is over. `door` stays the caller's. */
void visits_serve(struct pass *pass, int door);
/* Serves one visit in the calling thread, and closes its one or two sockets. */
void visits_serve_one(struct pass *pass, struct fd_map *fds);
