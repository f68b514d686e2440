/* How the server, the gateway and commands talk to each other.
 *
 * Nothing travels over a control socket but other sockets, one byte with each batch. Any number of
 * processes can share its outer end. Each conversation then has a socket of its own, and consists
 * of JSON objects, one on each line. plugin/gateway.py is the commands' side. */
#pragma once

#include "base/fd.h"
#include "base/json.h"

/* Its number in a command, and in the gateway, whose own leads to the server. */
enum { CONTROL_FD = 41 };

/* False and errno on failure. The descriptors stay the caller's. */
bool control_send(int control, const int *fds, size_t count);
/* Adds to the empty `fds` what has arrived, which may be nothing. False once the control socket is
 * closed. */
bool control_receive(int control, struct fd_map *fds);
/* For the server, which never waits: writes one line, with the descriptor `passed` unless that is
 * -1. Takes over `message`. False unless all of it fitted the socket's buffer. */
bool control_tell(int fd, json_t *message, int passed);

/* The rest is for threads that may wait. Each gives up when `cancel` becomes readable, and trusts
 * nothing about `fd`, which a command may have made. */

/* Writes one line. Takes over `message`. Here and below, false means that the other side has gone
 * or that the wait was cancelled. */
bool control_say(int fd, json_t *message, int cancel);
/* Reads the one line that the other side sends, as a new reference. NULL if it is no JSON object,
 * or longer than `max`. */
json_t *control_hear(int fd, size_t max, int cancel);
/* For the gateway: puts a question to the server, on a socket of its own, and waits for the answer.
 * NULL as for control_hear(). */
json_t *control_ask_server(int control, const json_t *question, size_t max);
/* Ends the conversation, even if the other side holds a copy of this end, and closes `*fd`. */
void control_hang_up(int *fd);
/* The answer that refuses a command's message. Takes over `reason`. */
json_t *control_refusal(char *reason);
