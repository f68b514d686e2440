/* Which revision a request speaks, and whether it keeps that revision's rules. */
#include <string.h>

#include "base/text.h"
#include "mcp/internal.h"

#define VERSION_KEY "io.modelcontextprotocol/protocolVersion"
#define CAPABILITIES_KEY "io.modelcontextprotocol/clientCapabilities"
#define CLIENT_INFO_KEY "io.modelcontextprotocol/clientInfo"

const struct mcp_revision *mcp_revision_of(const struct mcp_session *session, const json_t *message)
{
    const json_t *meta = json_object_get(json_object_get(message, "params"), "_meta");
    const struct mcp_revision *named = mcp_revision_named(json_text_at(meta, VERSION_KEY));
    return named ? named : session->revision;
}

const json_t *mcp_call_declared_capabilities(const struct mcp_call *call)
{
    return json_object_get(json_object_get(call->params, "_meta"), CAPABILITIES_KEY);
}

static bool refuse_version(struct mcp_call *call, const char *version)
{
    json_t *data =
        json_pack("{so so}", "supported", mcp_revision_names(), "requested", json_text(version));
    mcp_call_error(call, MCP_UNSUPPORTED_VERSION, data, "Unsupported protocol version");
    return false;
}

static bool header_matches(struct mcp_call *call, const char *header, const char *sent,
                           const char *in_body)
{
    if (text_equal(sent, in_body))
        return true;
    mcp_call_error(call, MCP_HEADER_MISMATCH, NULL, "The %s header %s.", header,
                   sent ? "does not match the message" : "is missing");
    return false;
}

static bool names_match(struct mcp_call *call, const struct mcp_headers *headers,
                        const char *method)
{
    const char *name = NULL;
    if (text_is_one_of(method, WORDS("tools/call", "prompts/get")))
        name = json_text_at(call->params, "name");
    else if (text_equal(method, "resources/read"))
        name = json_text_at(call->params, "uri");
    else if (text_is_one_of(method, WORDS("tasks/get", "tasks/update", "tasks/cancel")))
        name = json_text_at(call->params, "taskId");
    return header_matches(call, "Mcp-Method", headers->method, method) &&
           (!name || header_matches(call, "Mcp-Name", headers->name, name));
}

/* For a request that names its revision and capabilities itself, as stateless ones must. */
static bool admit_self_contained(struct mcp_call *call, const struct mcp_headers *headers,
                                 const char *method)
{
    const json_t *meta = json_object_get(call->params, "_meta");
    const char *version = json_text_at(meta, VERSION_KEY);
    if (!version || !json_is_object(json_object_get(meta, CAPABILITIES_KEY))) {
        mcp_call_error(call, MCP_INVALID_PARAMS, NULL,
                       "params._meta must have " VERSION_KEY " and " CAPABILITIES_KEY ".");
        return false;
    }
    if (headers && !header_matches(call, "MCP-Protocol-Version", headers->version, version))
        return false;
    const struct mcp_revision *revision = mcp_revision_named(version);
    if (!revision)
        return refuse_version(call, version);
    call->revision = revision;
    mcp_session_declare(call->exchange->session, revision, json_object_get(meta, CLIENT_INFO_KEY),
                        json_object_get(meta, CAPABILITIES_KEY));
    return !headers || !revision->stateless || names_match(call, headers, method);
}

static void admit_handshake(struct mcp_call *call)
{
    struct mcp_session *session = call->exchange->session;
    call->revision = mcp_revision_negotiate(json_text_at(call->params, "protocolVersion"));
    call->exchange->reply.is_handshake = true;
    session->revision = call->revision;
    mcp_session_declare(session, call->revision, json_object_get(call->params, "clientInfo"),
                        json_object_get(call->params, "capabilities"));
    call->exchange->reply.can_be_asked =
        mcp_declares_elicitation(json_object_get(call->params, "capabilities"));
    if (call->exchange->reply.can_be_asked)
        mcp_session_allow_questions(session);
}

bool mcp_admit(struct mcp_call *call, const struct mcp_headers *headers, const char *method)
{
    struct mcp_session *session = call->exchange->session;
    const struct mcp_revision *known = session->revision;
    const json_t *meta = json_object_get(call->params, "_meta");
    bool is_handshake = text_equal(method, "initialize");
    if (json_object_get(meta, VERSION_KEY) || json_object_get(meta, CAPABILITIES_KEY) ||
        text_equal(method, "server/discover") ||
        (known && known->stateless && (headers || !is_handshake))) {
        if (!admit_self_contained(call, headers, method))
            return false;
        if (!known)
            session->revision = call->revision;
    } else if (is_handshake) {
        admit_handshake(call);
    } else if (known) {
        call->revision = known;
    } else if (headers && headers->version) {
        return refuse_version(call, headers->version);
    }
    return true;
}
