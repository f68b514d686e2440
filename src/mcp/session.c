#include "mcp/session.h"

#include "base/log.h"
#include "base/text.h"
#include "mcp/internal.h"

enum { MAX_DECLARATION = 4 * KIB };

static struct mcp_session *find_session(const struct mcp_server *server, const char *id)
{
    struct mcp_session *session;
    TAILQ_FOREACH (session, &server->sessions, link)
        if (text_equal(session->id, id))
            break;
    return session;
}

struct mcp_session *mcp_session_open(struct mcp_server *server, const char *id)
{
    struct mcp_session *session = id ? find_session(server, id) : NULL;
    if (!session) {
        session = mem_alloc(sizeof *session);
        session->server = server;
        session->id = text_copy(id);
        TAILQ_INIT(&session->calls);
        TAILQ_INSERT_TAIL(&server->sessions, session, link);
    }
    return mcp_session_retain(session);
}

struct mcp_session *mcp_session_retain(struct mcp_session *session)
{
    session->references++;
    return session;
}

void mcp_session_release(struct mcp_session *session)
{
    if (--session->references)
        return;
    TAILQ_REMOVE(&session->server->sessions, session, link);
    free(session->id);
    free(session->client_info);
    free(session->capabilities);
    free(session);
}

const char *mcp_session_id(const struct mcp_session *session)
{
    return session->id;
}

/* Replaces `*kept` with the text of `declared`, and returns whether that changed it. */
static bool keep_declaration(char **kept, const json_t *declared)
{
    AUTO_BUF text = {0};
    if (json_is_object(declared))
        json_write(&text, declared);
    const char *wanted = text.len <= MAX_DECLARATION ? text.data : NULL;
    if (text_equal(*kept, wanted))
        return false;
    free(*kept);
    *kept = text_copy(wanted);
    return true;
}

void mcp_session_declare(struct mcp_session *session, const struct mcp_revision *revision,
                         const json_t *client_info, const json_t *capabilities)
{
    bool changed = keep_declaration(&session->client_info, client_info);
    changed |= keep_declaration(&session->capabilities, capabilities);
    /* The id is left out of the log, since whoever knows it can cancel the client's requests. */
    if (changed)
        log_write(LOG_DEBUG, "client %s, revision %s, capabilities %s",
                  session->client_info ? session->client_info : "unknown", revision->name,
                  session->capabilities ? session->capabilities : "unknown");
}

void mcp_session_allow_questions(struct mcp_session *session)
{
    session->can_be_asked = true;
}

void mcp_session_add_call(struct mcp_session *session, struct mcp_call *call)
{
    TAILQ_INSERT_TAIL(&session->calls, call, link);
    session->server->call_count++;
}

void mcp_session_remove_call(struct mcp_session *session, struct mcp_call *call)
{
    TAILQ_REMOVE(&session->calls, call, link);
    session->server->call_count--;
}

struct mcp_call *mcp_session_find_call(const struct mcp_session *session, const json_t *id)
{
    if (!session->id)
        return NULL;
    struct mcp_call *call;
    TAILQ_FOREACH (call, &session->calls, link)
        if (json_equal(call->id, id))
            break;
    return call;
}

struct mcp_call *mcp_session_first_call_of(const struct mcp_session *session,
                                           const struct mcp_exchange *exchange)
{
    struct mcp_call *call;
    TAILQ_FOREACH (call, &session->calls, link)
        if (call->exchange == exchange)
            break;
    return call;
}
