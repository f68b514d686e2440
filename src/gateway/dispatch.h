/* The requests on one permit's control socket. Each has a thread, and starts with a JSON message
 * whose "ask" is "send" (exchange.h), "credentials" (keys.h) or "presign" (admission.h). */
#pragma once

#include "base/fd.h"
#include "gateway/permit.h"

/* Returns when the permit has ended and its last request is over. `control` stays the
 * caller's. */
void dispatch_requests(struct permit *permit, int control);
/* Serves one request in the calling thread, and closes its one or two sockets. */
void dispatch_request(struct permit *permit, struct fd_map *fds);
