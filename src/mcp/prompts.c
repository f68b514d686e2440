/* prompts/list, prompts/get and completion/complete. */
#include <string.h>
#include <strings.h>

#include "base/text.h"
#include "mcp/internal.h"

enum { MAX_COMPLETIONS = 100, MAX_VALUE = 16 * KIB };

static json_t *describe(const struct mcp_prompt *prompt)
{
    json_t *arguments = json_array();
    for (const struct mcp_prompt_argument *at = prompt->arguments; at->name; at++) {
        AUTO_FREE char *description =
            at->otherwise ? text_format("%s (default: %s)", at->description, at->otherwise)
                          : text_copy(at->description);
        json_array_append_new(arguments, json_pack("{ss ss sb}", "name", at->name, "description",
                                                   description, "required", !at->otherwise));
    }
    return json_pack("{ss ss so}", "name", prompt->name, "description", prompt->description,
                     "arguments", arguments);
}

void mcp_prompts_list(struct mcp_call *call)
{
    json_t *prompts = json_array();
    for (const struct mcp_prompt *prompt = call->server->features->prompts; prompt->name; prompt++)
        json_array_append_new(prompts, describe(prompt));
    mcp_call_reply(call, json_pack("{so}", "prompts", prompts));
}

static const struct mcp_prompt *find_prompt(const struct mcp_call *call, const char *name)
{
    const struct mcp_prompt *prompt = call->server->features->prompts;
    while (prompt->name && !text_equal(prompt->name, name))
        prompt++;
    return prompt->name ? prompt : NULL;
}

/* Braces round anything but an argument's name stay as they are. */
static char *fill_in(const char *text, const json_t *values)
{
    struct buf filled = {0};
    while (*text) {
        bool quoted = text_starts(text, "{'");
        size_t len = *text == '{' ? strcspn(text, "}") : 0;
        AUTO_FREE char *name =
            len && text[len] ? text_slice(text + 1 + quoted, len - 1 - quoted) : NULL;
        const char *value = name ? json_text_at(values, name) : NULL;
        if (!value) {
            buf_add_char(&filled, *text++);
            continue;
        }
        AUTO_STRV word = strv_of(WORDS(value));
        AUTO_FREE char *shown = quoted ? strv_quote(&word) : text_copy(value);
        buf_add_text(&filled, shown);
        text += len + 1;
    }
    return buf_take(&filled);
}

void mcp_prompts_get(struct mcp_call *call)
{
    const char *name = json_text_or_empty(call->params, "name");
    const struct mcp_prompt *prompt = find_prompt(call, name);
    if (!prompt) {
        mcp_call_error(call, MCP_INVALID_PARAMS, NULL, "Unknown prompt: %s", name);
        return;
    }
    const json_t *given = json_object_get(call->params, "arguments");
    AUTO_JSON *values = json_object();
    for (const struct mcp_prompt_argument *at = prompt->arguments; at->name; at++) {
        const json_t *raw = json_object_get(given, at->name);
        const char *value = json_text_at(given, at->name);
        if (!raw || json_is_null(raw) || text_equal(value, ""))
            value = at->otherwise;
        if (!value || strlen(value) > MAX_VALUE) {
            mcp_call_error(call, MCP_INVALID_PARAMS, NULL,
                           "%s needs the argument `%s`, a string of at most 16 KiB.", prompt->name,
                           at->name);
            return;
        }
        json_object_set_new(values, at->name, json_string(value));
    }
    AUTO_FREE char *text = fill_in(prompt->text, values);
    mcp_call_reply(call,
                   json_pack("{ss s[{ss s{ss ss}}]}", "description", prompt->description,
                             "messages", "role", "user", "content", "type", "text", "text", text));
}

void mcp_complete(struct mcp_call *call)
{
    const struct mcp_features *features = call->server->features;
    const char *argument = json_text_at(json_object_get(call->params, "argument"), "name");
    const char *type = json_text_at(json_object_get(call->params, "ref"), "type");
    if (!argument || !text_is_one_of(type, WORDS("ref/prompt", "ref/resource")))
        mcp_call_error(call, MCP_INVALID_PARAMS, NULL, "ref.type and argument.name are required.");
    else
        features->complete(call, features->context, argument);
}

void mcp_completion_succeed(struct mcp_call *call, const struct strv *candidates)
{
    const char *typed = json_text_or_empty(json_object_get(call->params, "argument"), "value");
    size_t len = strlen(typed);
    json_t *values = json_array();
    int total = 0;
    STRV_FOREACH (candidate, candidates)
        if (strncasecmp(candidate, typed, len) == 0 && total++ < MAX_COMPLETIONS)
            json_array_append_new(values, json_text(candidate));
    mcp_call_reply(call, json_pack("{s{so si sb}}", "completion", "values", values, "total", total,
                                   "hasMore", total > MAX_COMPLETIONS));
}
