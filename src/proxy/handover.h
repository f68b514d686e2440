/* Hands connections to the gateway, under a permit that is asked for with the first of them.
 * gateway/proxy/connection.h is the other side. */
#pragma once

#include "proxy/program_runs.h"

struct handover;

/* `alarm` is as in gateway/permit.h, or -1. All of them must outlive it. */
struct handover *handover_new(struct program_owner owner, struct program_runs *runs, int alarm);
/* Takes over `message`, which is that file's line, and `connection`. If the gateway cannot be had,
 * the connection is closed, and the call fails with the reason. */
void handover_add(struct handover *handover, json_t *message, int connection);
/* Takes in all that the gateway has reported so far. */
void handover_catch_up(struct handover *handover);
/* Ends the permit and all that is under way, at once. */
void handover_free(struct handover *handover);
