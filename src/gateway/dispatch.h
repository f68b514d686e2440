/* A request on a permit's control socket starts with a JSON message, whose "ask" is "send"
 * (exchange.h), "credentials" (keys.h) or "presign" (admission.h). */
#pragma once

#include "base/fd.h"

/* Serves one request for the struct permit in `arg`. Its one or two sockets stay the caller's. */
void dispatch_request(void *arg, struct fd_map *fds);
