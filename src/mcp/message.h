/* JSON-RPC messages: parsing within limits, and writing errors. */
#pragma once

#include "base/json.h"
#include "base/mem.h"
#include "mcp/revision.h"

enum { MCP_MAX_MESSAGE = 8 * MIB, MCP_MAX_DEPTH = 128, MCP_MAX_VALUES = 100000 };

enum mcp_error_code {
    MCP_PARSE_ERROR = -32700,
    MCP_INVALID_REQUEST = -32600,
    MCP_METHOD_NOT_FOUND = -32601,
    MCP_INVALID_PARAMS = -32602,
    MCP_RESOURCE_NOT_FOUND = -32002,
    MCP_HEADER_MISMATCH = -32020,
    MCP_MISSING_CAPABILITY = -32021,
    MCP_UNSUPPORTED_VERSION = -32022,
    /* These two are this server's own. Revision 2026-07-28 retires -32000 to -32019, and asks for
     * codes outside the range that JSON-RPC reserves, which is -32768 to -32000. */
    MCP_LEGACY_BUSY = -32000,
    MCP_BUSY = -31000,
};

/* Returns the message, or NULL after setting `*code` and adding a whole error reply to `reply`.
 * For a message that is too long it is enough to pass its start. `revision` is the client's, here
 * and below, or NULL if that is unknown. */
json_t *mcp_message_parse(const char *text, size_t len, const struct mcp_revision *revision,
                          struct buf *reply, int *code);
/* Adds an error reply. `id` is NULL if it is unknown; `data` may be NULL, and is taken over. */
void mcp_message_error(struct buf *reply, const struct mcp_revision *revision, const json_t *id,
                       int code, const char *message, json_t *data);
bool mcp_message_is_id(const json_t *value);
