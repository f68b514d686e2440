/* The CLI's way into the gateway. Each conversation starts with a JSON message, whose "ask" is
 * "send", "credentials" (keys.h) or "presign" (admission.h).
 *
 * One that sends comes with a second socket, on which the command speaks plain HTTP. On the first,
 * the gateway answers the message with the outcome "accepted", or why not. After "accepted" it
 * gives one of exchange.h's when the exchange is over, always before it closes the second socket.
 * So a command can tell a fault of the network, which the CLI retries, from a refusal and from the
 * gateway's death. */
#pragma once

#include "base/fd.h"

/* Serves one conversation for the struct permit in `arg`. Its sockets stay the caller's. */
void conversation_serve(void *arg, struct fd_map *fds);
