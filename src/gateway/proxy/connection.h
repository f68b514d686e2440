/* The way into the gateway for every program but the CLI: an HTTP proxy.
 *
 *   CONNECT ──▶ destination.h ─┬─▶ TLS, with a certificate of the server's own authority
 *                              │     └─▶ request ─▶ claims.h ─▶ exchange.h ─▶ response or refusal.h
 *                              ├─▶ tunnel.h
 *                              └─▶ closed
 *
 * A request with a whole http URL takes the place of the CONNECT. So does a header from boto3's
 * hook, or the address if the program has connected straight to a port on loopback. A connection
 * that starts with a JSON object asks for a URL to be presigned, as in conversation.h.
 *
 * The server sends two sockets for each connection. The second is the connection. On the first it
 * has written one line, with the "program" and "misled" for program.h, and perhaps that
 * "address" or the "password" that the program must give. The gateway closes the first at once. */
#pragma once

#include "base/fd.h"

/* Past the first limit, a connection ends with its response, so that idle ones never fill the rest.
 * Past the second, a request is refused in the SDK's own terms, and so is not retried. Past the
 * third, the connection is refused with no thread spent on it. */
enum { CONNECTION_MAX_KEPT = 256, CONNECTION_MAX_SERVED = 512, CONNECTION_MAX_OPEN = 576 };

/* Both are for the struct permit in `arg`. The sockets stay the caller's. */
void connection_serve(void *arg, struct fd_map *fds);
void connection_turn_away(void *arg, struct fd_map *fds);
