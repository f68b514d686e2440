/* resources/list, resources/templates/list and resources/read. */
#include <string.h>

#include "base/text.h"
#include "mcp/internal.h"

#define MIME_TYPE "application/json"

static void list(struct mcp_call *call, bool templates)
{
    json_t *entries = json_array();
    for (const struct mcp_resource *const *at = call->server->features->resources; *at; at++)
        if ((strchr((*at)->uri, '{') != NULL) == templates)
            json_array_append_new(entries,
                                  json_pack("{ss ss ss ss}", templates ? "uriTemplate" : "uri",
                                            (*at)->uri, "name", (*at)->name, "description",
                                            (*at)->description, "mimeType", MIME_TYPE));
    mcp_call_reply(call, json_pack("{so}", templates ? "resourceTemplates" : "resources", entries));
}

void mcp_resources_list(struct mcp_call *call)
{
    list(call, false);
}

void mcp_resources_list_templates(struct mcp_call *call)
{
    list(call, true);
}

void mcp_resources_read(struct mcp_call *call)
{
    const struct mcp_features *features = call->server->features;
    const char *uri = json_text_at(call->params, "uri");
    if (!uri) {
        mcp_call_error(call, MCP_INVALID_PARAMS, NULL, "uri must be a string.");
        return;
    }
    for (const struct mcp_resource *const *at = features->resources; *at; at++) {
        size_t fixed = strcspn((*at)->uri, "{");
        bool is_template = (*at)->uri[fixed] != '\0';
        if (strncmp(uri, (*at)->uri, fixed) == 0 && (uri[fixed] != '\0') == is_template) {
            (*at)->read(call, features->context, uri + fixed);
            return;
        }
    }
    mcp_resource_missing(call, "Resource not found");
}

void mcp_resource_succeed(struct mcp_call *call, json_t *content)
{
    AUTO_BUF text = {0};
    json_write(&text, content);
    json_decref(content);
    mcp_call_reply(call, json_pack("{s[{sO ss ss}]}", "contents", "uri",
                                   json_object_get(call->params, "uri"), "mimeType", MIME_TYPE,
                                   "text", buf_text(&text)));
}

void mcp_resource_missing(struct mcp_call *call, const char *message)
{
    int code = call->revision->stateless ? MCP_INVALID_PARAMS : MCP_RESOURCE_NOT_FOUND;
    mcp_call_error(call, code, json_pack("{sO}", "uri", json_object_get(call->params, "uri")), "%s",
                   message);
}
