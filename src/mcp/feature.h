/* What a server offers: tools, resources and prompts, and the call through which they answer. */
#pragma once

#include <stdbool.h>

#include "base/json.h"

/* One request. It ends with exactly one of the functions that say so, at once or later. */
struct mcp_call;

/* `cancel` is called if the call is cancelled first; it must not touch the call. */
void mcp_call_on_cancel(struct mcp_call *call, void (*cancel)(void *arg), void *arg);
/* What progress notifications say; a literal. */
void mcp_call_set_status(struct mcp_call *call, const char *status);

/* Tools. */

enum mcp_type { MCP_STRING, MCP_INTEGER };
enum mcp_hints { MCP_READ_ONLY = 1, MCP_DESTRUCTIVE = 2, MCP_OPEN_WORLD = 4 };

struct mcp_parameter {
    const char *name;
    const char *description;
    enum mcp_type type;
    bool required;
    long min, max;
};

struct mcp_tool {
    const char *name, *title, *description;
    const struct mcp_parameter *parameters; /* the last has no name */
    const char *output_schema;              /* JSON */
    unsigned hints;                         /* a set of enum mcp_hints */
    /* Called as soon as the request arrives. A tool that must limit its work queues it itself. */
    void (*call)(struct mcp_call *call, void *context);
};

/* Arguments have been checked by then. A string holds no NUL, and is NULL if it was left out. */
const char *mcp_tool_string(const struct mcp_call *call, const char *name);
long mcp_tool_integer(const struct mcp_call *call, const char *name, long otherwise);
/* These end the call. The first takes over `result`. */
void mcp_tool_succeed(struct mcp_call *call, json_t *result);
void mcp_tool_fail(struct mcp_call *call, const char *text);

/* Asking the person at the client, during a tool's call. */

enum mcp_answer { MCP_DISMISSED, MCP_DECLINED, MCP_ACCEPTED, MCP_ACCEPTED_WITH_CHOICE };
typedef void mcp_answer_fn(void *arg, enum mcp_answer answer);

/* One question at a time. `choice` labels a box that the person may tick, and may be NULL. False if
 * the client cannot ask. Otherwise `answered` is called once, later, unless the question is
 * withdrawn or the call ends or is cancelled first. */
bool mcp_call_ask(struct mcp_call *call, const char *message, const char *choice,
                  mcp_answer_fn *answered, void *arg);
void mcp_call_withdraw_question(struct mcp_call *call);

/* Resources, all of them JSON. */

struct mcp_resource {
    const char *uri; /* a template if it ends in {variable} */
    const char *name, *description;
    void (*read)(struct mcp_call *call, void *context, const char *variable);
};

/* These end the call. The first takes over `content`. */
void mcp_resource_succeed(struct mcp_call *call, json_t *content);
void mcp_resource_missing(struct mcp_call *call, const char *message);

/* Prompts, and the completion of their arguments. */

enum { MCP_MAX_PROMPT_ARGUMENTS = 3 };

struct mcp_prompt_argument {
    const char *name, *description;
    const char *otherwise; /* NULL if it is required */
};

struct mcp_prompt {
    const char *name, *description;
    struct mcp_prompt_argument arguments[MCP_MAX_PROMPT_ARGUMENTS + 1];
    const char *text; /* {name} stands for an argument, and {'name} for it as one shell word */
};

/* Ends a completion with those of the `candidates` that start with what was typed. */
void mcp_completion_succeed(struct mcp_call *call, const struct strv *candidates);

struct mcp_features {
    const char *name, *version, *instructions;
    const struct mcp_tool *const *tools;         /* ends with NULL */
    const struct mcp_resource *const *resources; /* likewise */
    const struct mcp_prompt *prompts;            /* the last has no name */
    void (*complete)(struct mcp_call *call, void *context, const char *argument);
    void *context;
};
