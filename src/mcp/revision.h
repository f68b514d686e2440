/* The revisions of the protocol, and what differs between them for this server. */
#pragma once

#include <stdbool.h>

#include "base/json.h"

struct mcp_revision {
    const char *name;
    bool has_batches;
    bool has_elicitation;
    bool has_tasks;
    bool stateless; /* no handshake: each request names its revision */
    /* An error for a request whose id cannot be read has no id, where JSON-RPC would send null. */
    bool omits_unknown_id;
};

/* NULL if there is no such revision. */
const struct mcp_revision *mcp_revision_named(const char *name);
/* The answer to `initialize`: the revision asked for, or else the latest with a handshake. */
const struct mcp_revision *mcp_revision_negotiate(const char *wanted);
/* For a client that has not said. */
const struct mcp_revision *mcp_revision_assumed(void);
json_t *mcp_revision_names(void);
