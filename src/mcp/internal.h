/* Shared by the files of mcp/ and nothing else. */
#pragma once

#include <sys/queue.h>

#include "mcp/message.h"
#include "mcp/server.h"

struct mcp_server {
    struct event_base *base;
    const struct mcp_features *features;
    TAILQ_HEAD(, mcp_call) calls; /* in order of arrival */
    size_t call_count, max_calls, held_bytes;
    struct buf tool_list; /* the members of the result, written once */
};

struct mcp_exchange {
    struct mcp_server *server;
    struct mcp_sink sink;
    size_t unfinished, held_bytes;
    bool is_batch;
    struct buf reply;
    int error;
};

struct mcp_call {
    TAILQ_ENTRY(mcp_call) link;
    struct mcp_server *server;
    struct mcp_exchange *exchange;
    const struct mcp_revision *revision;
    char *scope;
    json_t *id, *params;
    long cache_ms; /* how long a client may keep the result; -1 if the question does not arise */

    void (*cancel)(void *arg);
    void *cancel_arg;
    const char *status;
    struct event *progress;
    int progress_count;
};

/* call.c */
struct mcp_call *mcp_call_new(struct mcp_exchange *exchange, const json_t *request,
                              const char *scope);
/* These end the call, and take over the JSON. `members` is an object without its braces. */
void mcp_call_reply(struct mcp_call *call, json_t *result);
void mcp_call_reply_members(struct mcp_call *call, const char *members, size_t len);
void mcp_call_error(struct mcp_call *call, int code, json_t *data, const char *format, ...)
    __attribute__((format(printf, 4, 5)));
void mcp_call_cancel(struct mcp_call *call);
struct mcp_call *mcp_call_find(const struct mcp_server *server, const char *scope,
                               const json_t *id);
/* For a call that did not end at once. */
void mcp_call_start_progress(struct mcp_call *call);
/* Starts the next reply of the exchange, and returns where to write it. */
struct buf *mcp_exchange_next_reply(struct mcp_exchange *exchange);
/* Returns whether that finished and freed it. */
bool mcp_exchange_release(struct mcp_exchange *exchange);

/* admission.c: settles the call's revision, or ends it with an error and returns false. */
bool mcp_admit(struct mcp_call *call, struct mcp_peer *peer, const char *method);

/* The methods, each of which ends the call sooner or later. */
void mcp_tools_list(struct mcp_call *call);
void mcp_tools_call(struct mcp_call *call);
void mcp_resources_list(struct mcp_call *call);
void mcp_resources_list_templates(struct mcp_call *call);
void mcp_resources_read(struct mcp_call *call);
void mcp_prompts_list(struct mcp_call *call);
void mcp_prompts_get(struct mcp_call *call);
void mcp_complete(struct mcp_call *call);
