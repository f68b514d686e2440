/* One client of the server: what it has said about itself, and its unanswered requests.
 *
 * A session lives while a transport holds it or one of its requests is unanswered. On stdio and
 * SSE the transport holds it for as long as the connection lasts. Streamable HTTP holds it only
 * while it hands over a message, so nothing is remembered of a client that is not waiting. */
#pragma once

struct mcp_server;
struct mcp_session;

/* The session with this id, which is created if there is none. With a NULL id it is a new,
 * anonymous one, whose requests no message can refer to. The caller must release it before the
 * server is freed. */
struct mcp_session *mcp_session_open(struct mcp_server *server, const char *id);
/* Gives up the caller's reference. Unanswered requests go on. */
void mcp_session_release(struct mcp_session *session);

/* For a transport that remembers what the client declared, where the session does not. */
void mcp_session_allow_questions(struct mcp_session *session);
/* NULL for an anonymous session. */
const char *mcp_session_id(const struct mcp_session *session);
