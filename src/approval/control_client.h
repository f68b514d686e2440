/* The open questions of all this user's servers, through their control sockets (control_socket.h).
 * These functions wait for each server, but only briefly for one that does not answer. */
#pragma once

#include "base/json.h"

enum { CONTROL_CLIENT_REFRESH_MS = 50 }; /* for whoever shows questions as they come */

/* The owner sets the first, and zeroes the rest. */
struct control_client {
    struct strv folders;
    json_t *questions; /* as of the last refresh, the oldest first */
    json_t *servers;   /* the socket's path for the id of each */
};

/* Returns whether the questions have changed. It removes the files of servers that have died. */
bool control_client_refresh(struct control_client *client);
/* Among those of the last refresh; or NULL. */
json_t *control_client_find(const struct control_client *client, const char *id);
/* Returns NULL if the answer counts, or else an allocated message. */
char *control_client_answer(struct control_client *client, const char *id, const char *answer);
void control_client_free(struct control_client *client);
