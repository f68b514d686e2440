/* The protocol, for any transport. */
#pragma once

#include <event2/event.h>

#include "mcp/feature.h"
#include "mcp/revision.h"
#include "mcp/session.h"

enum { MCP_MAX_WAITING = 1024 };

/* The answer to one incoming message, which may have been a batch. */
struct mcp_reply {
    struct buf text;                     /* empty if there is nothing to say */
    int error;                           /* its JSON-RPC code; 0 for a result and for a batch */
    const struct mcp_revision *revision; /* the one that the client spoke; NULL if unknown */
    bool is_handshake;                   /* it answers `initialize` */
    bool can_be_asked;                   /* and the client has declared elicitation */
};

/* Where the answers to one incoming message go. No function of it may call into the server. */
struct mcp_sink {
    /* A notification or a request. One that is not `essential` may be dropped if the client is
     * behind. False if there is no way to send it. May be NULL. */
    bool (*send)(void *arg, const struct buf *message, bool essential);
    /* The last call. */
    void (*finish)(void *arg, const struct mcp_reply *reply);
    void *arg;
};

/* What HTTP repeats outside the message. Each is NULL if absent. */
struct mcp_headers {
    const char *version, *method, *name;
};

struct mcp_server;
/* One incoming message whose answer is still due. */
struct mcp_exchange;

/* `features` must outlive it. `max_calls` is how many calls they work on at once: the server is
 * busy, and refuses more, when MCP_MAX_WAITING are unanswered beyond that. */
struct mcp_server *mcp_server_new(struct event_base *base, const struct mcp_features *features,
                                  size_t max_calls);
/* Takes one message from the session's client. `headers` is NULL except on streamable HTTP.
 * Returns NULL if the sink has already been finished. The exchange lives until it is. */
struct mcp_exchange *mcp_server_receive(struct mcp_session *session,
                                        const struct mcp_headers *headers, const char *text,
                                        size_t len, struct mcp_sink sink);
/* The sink is gone, and is not used again. That cancels only a stateless request. */
void mcp_exchange_abandon(struct mcp_exchange *exchange);
/* Cancels every unanswered request of a session that the caller holds. */
void mcp_session_cancel_all(struct mcp_session *session);
/* Cancels the unanswered requests of every session. */
void mcp_server_cancel_all(struct mcp_server *server);
bool mcp_server_is_idle(const struct mcp_server *server);
void mcp_server_free(struct mcp_server *server);
