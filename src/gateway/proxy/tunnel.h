/* A connection whose bytes are passed on unread. Its host is logged before it is opened. */
#pragma once

#include "gateway/program.h"
#include "net/downstream.h"

/* NULL if it cannot be opened, and then the server has been told why. */
struct upstream *tunnel_open(struct program *program, const struct url *url);
/* Carries bytes both ways, starting with the client's `input`, until the host ends the connection
 * or either side breaks it. Closes `upstream`. False if the host has broken it. */
bool tunnel_carry(struct downstream *client, struct upstream *upstream);
