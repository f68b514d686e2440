/* The protocol, for any transport. */
#pragma once

#include <event2/event.h>

#include "mcp/feature.h"
#include "mcp/revision.h"

enum { MCP_MAX_WAITING = 1024 };

/* Where the answers to one incoming message go. Neither function may call into the server. */
struct mcp_sink {
    /* A notification, which may be dropped if the client is behind. */
    void (*notify)(void *arg, const struct buf *message);
    /* The last call. `reply` is empty if there is none; `error` is its JSON-RPC code, or 0. */
    void (*finish)(void *arg, const struct buf *reply, int error);
    void *arg;
};

/* What HTTP repeats outside the message. Each is NULL if absent. */
struct mcp_headers {
    const char *version, *method, *name;
};

/* What the transport knows of the sender. */
struct mcp_peer {
    const struct mcp_revision *revision; /* NULL until known; set by the server */
    bool initialized;                    /* set by the server when it answers `initialize` */
    const char *scope;                   /* who may cancel these calls; NULL for nobody */
    const struct mcp_headers *headers;   /* NULL except on streamable HTTP */
};

struct mcp_server;
/* One incoming message whose answer is still due. */
struct mcp_exchange;

/* `features` must outlive it. `max_calls` is how many calls they work on at once: the server is
 * busy, and refuses more, when MCP_MAX_WAITING are unanswered beyond that. */
struct mcp_server *mcp_server_new(struct event_base *base, const struct mcp_features *features,
                                  size_t max_calls);
/* NULL if the sink has already been finished. The exchange lives until it is. */
struct mcp_exchange *mcp_server_receive(struct mcp_server *server, struct mcp_peer *peer,
                                        const char *text, size_t len, struct mcp_sink sink);
/* The sink is gone, and is not used again. That cancels only a stateless request. */
void mcp_exchange_abandon(struct mcp_exchange *exchange);
/* Cancels the calls in a scope, or all of them if it is NULL. */
void mcp_server_cancel(struct mcp_server *server, const char *scope);
bool mcp_server_is_idle(const struct mcp_server *server);
void mcp_server_free(struct mcp_server *server);
