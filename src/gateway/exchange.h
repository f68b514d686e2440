/* Sends one request to AWS, and passes on the response.
 *
 * Its conversation comes with a second socket, on which the command speaks plain HTTP. On the
 * first, the gateway answers the message with an outcome: "accepted", or why not. After "accepted"
 * it gives another when the exchange is over, always before it closes the second socket. So a
 * command can tell a fault of the network, which the CLI retries, from a refusal and from the
 * gateway's death.
 *
 *   answered                   the whole response has been passed on
 *   refused                    with a "reason"
 *   unreachable, connect_timeout, read_timeout, closed, tls_failed, proxy_failed
 *                              perhaps with a "detail" */
#pragma once

#include "gateway/permit.h"

/* Returns when the exchange is over. `request` and `client` are the two sockets, which stay the
 * caller's. */
void exchange_serve(struct permit *permit, const json_t *message, int conversation, int client);
