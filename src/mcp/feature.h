/* What a server offers: tools, resources and prompts, and the call through which they answer. */
#pragma once

#include <stdbool.h>

#include "base/json.h"

/* One request. It ends with exactly one of the functions that say so, at once or later. */
struct mcp_call;

/* `cancel` is called if the call is cancelled first; it must not touch the call. */
void mcp_call_on_cancel(struct mcp_call *call, void (*cancel)(void *arg), void *arg);
/* `describe` returns what a progress notification is to say, allocated; or NULL for "running". */
void mcp_call_on_progress(struct mcp_call *call, char *(*describe)(void *arg), void *arg);
/* The id of its client's session, or NULL if that has none. Call it only as the request arrives. */
const char *mcp_call_client(const struct mcp_call *call);
/* False if the client has hung up, or has yet to come back with an answer. */
bool mcp_call_is_heard(const struct mcp_call *call);

/* Tools. */

enum mcp_type { MCP_STRING, MCP_INTEGER, MCP_BOOLEAN };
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
    bool may_be_task;
    /* Called as soon as the request arrives. A tool that must limit its work queues it itself. */
    void (*call)(struct mcp_call *call, void *context);
};

/* Arguments have been checked by then. A string holds no NUL, and is NULL if it was left out. */
const char *mcp_tool_string(const struct mcp_call *call, const char *name);
long mcp_tool_integer(const struct mcp_call *call, const char *name, long otherwise);
/* False if it was left out. */
bool mcp_tool_boolean(const struct mcp_call *call, const char *name);
/* These end the call. The first takes over `result`. */
void mcp_tool_succeed(struct mcp_call *call, json_t *result);
void mcp_tool_fail(struct mcp_call *call, const char *text);

/* Asking the person at the client, during a tool's call. */

/* An answer is one of the question's choices, or else a word for what came instead:
 *
 *   empty_form        the client accepted the form with none of the choices in it
 *   client_declined   the client declined, which some do without showing the question
 *   dismissed         the question was closed
 *   client_error      the client answered with an error, or with nonsense */
typedef void mcp_answer_fn(void *arg, const char *answer);

bool mcp_call_can_ask(const struct mcp_call *call);
/* One question at a time. `choices` maps each answer to its label, and the first is the default.
 * False if the client cannot ask. Otherwise `answered` is called once, later, unless the question
 * is withdrawn or the call ends or is cancelled first. */
bool mcp_call_ask(struct mcp_call *call, const char *message, json_t *choices,
                  mcp_answer_fn *answered, void *arg);
void mcp_call_withdraw_question(struct mcp_call *call);

/* Tasks: work that goes on after the tool's call has been answered. */

enum mcp_task_wish { MCP_TASK_UNWANTED, MCP_TASK_ALLOWED, MCP_TASK_REQUIRED };
enum mcp_task_status {
    MCP_TASK_WORKING,
    MCP_TASK_ASKING,
    MCP_TASK_SUCCEEDED,
    MCP_TASK_FAILED,
    MCP_TASK_CANCELLED,
};

/* All but the message is borrowed from the task. */
struct mcp_task_state {
    const char *id;
    enum mcp_task_status status;
    char *message; /* allocated, or NULL */
    const char *created_at, *updated_at;
    int poll_ms;
    json_t *result;                     /* if it has succeeded, as for mcp_tool_succeed() */
    const char *failure;                /* if it has failed */
    const char *question_id, *question; /* if it is asking, as for mcp_call_ask() */
    json_t *choices;
};

/* To mcp/ a task is an opaque pointer, which is valid until the event loop's next turn. `client` is
 * as from mcp_call_client(). */
struct mcp_tasks {
    void *(*find)(void *context, const char *client, const char *id); /* or NULL */
    /* The client's task after `previous`, which starts as NULL; or NULL. */
    void *(*next)(void *context, const char *client, const void *previous);
    struct mcp_task_state (*describe)(const void *task);
    /* Ends the call as a tool would, when the task has ended. It may ask meanwhile. */
    void (*await)(struct mcp_call *call, void *context, void *task);
    void (*answer)(void *task, const char *question_id, const char *answer);
    void (*cancel)(void *task); /* only one that is working or asking */
};

/* Whether the client lets the tool answer with a task, or demands that it does unless it fails. */
enum mcp_task_wish mcp_tool_task_wish(const struct mcp_call *call);
/* Ends the call. */
void mcp_tool_become_task(struct mcp_call *call, const void *task);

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
    const struct mcp_tasks *tasks; /* may be NULL */
    void *context;
};
