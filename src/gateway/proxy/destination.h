/* What the proxy does with a connection to a host, before it has seen any request. */
#pragma once

#include "gateway/permit.h"

enum destination {
    DESTINATION_CLOSED,
    DESTINATION_READ, /* the gateway reads each request, and then judges the host for its service */
    DESTINATION_TUNNEL, /* the bytes are passed on unread */
};

enum destination destination_of(const struct permit *permit, const struct url *url);
/* What to tell the assistant about a closed one. Allocated. */
char *destination_advice(const struct permit *permit, const struct url *url);
/* Its host as it would be written in AWS_MCP_TUNNELS. Allocated. */
char *destination_entry(const struct url *url);
