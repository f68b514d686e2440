/* Shared by the files of mcp/ and nothing else.
 *
 * A server has sessions, one for each client. Each message that a transport hands to a session
 * becomes an exchange, and each request in that a call. server.c takes the message apart,
 * admission.c settles the revision, a method does the work, and call.c writes the reply.
 *
 * Each file uses only those whose functions are declared above its own. */
#pragma once

#include <sys/queue.h>

#include "mcp/message.h"
#include "mcp/server.h"

struct mcp_server {
    struct event_base *base;
    const struct mcp_features *features;
    TAILQ_HEAD(, mcp_session) sessions;
    TAILQ_HEAD(, mcp_call) parked; /* see elicitation.c */
    size_t parked_count;
    size_t max_calls;
    size_t call_count, held_bytes; /* of the unanswered requests in all sessions */
    struct buf tool_list;          /* the members of the result, written once */
};

/* Whatever the server keeps for one client belongs here, and is freed in mcp_session_release(). */
struct mcp_session {
    TAILQ_ENTRY(mcp_session) link;
    struct mcp_server *server;
    size_t references; /* one for each transport that holds it, and for each open exchange */
    char *id;
    /* The revision of requests that name none. NULL until the client has said. */
    const struct mcp_revision *revision;
    /* What the client last declared, or NULL, so that only a change is logged. It is kept as JSON
     * text, because a tree can need eighty times the memory. */
    char *client_info, *capabilities;
    bool can_be_asked;
    TAILQ_HEAD(, mcp_call) calls; /* the unanswered requests, in order of arrival */
};

struct mcp_exchange {
    struct mcp_session *session;
    struct mcp_sink sink;
    size_t unfinished; /* its open calls, and one more while the message is being taken apart */
    size_t held_bytes; /* the size of the message */
    bool is_batch;
    struct mcp_reply reply;
};

/* A call's question to the person. A zeroed struct is none. elicitation.c keeps it. */
struct mcp_question {
    json_t *form;         /* the request to the client; NULL unless the question is open */
    json_t *choices;      /* likewise */
    bool is_delivered;    /* the client has had this form, so `ticket` is for it */
    char *ticket;         /* the id of the server's request, or the state of a parked call */
    char *session_id;     /* of a parked call */
    struct event *expiry; /* cancels a parked call whose client does not come back */
    mcp_answer_fn *answered;
    void *arg;
};

struct mcp_call {
    TAILQ_ENTRY(mcp_call) link; /* in its session, or among the parked */
    struct mcp_server *server;
    struct mcp_exchange *exchange; /* NULL while it is parked */
    const struct mcp_revision *revision;
    json_t *id, *params;
    long cache_ms; /* how long a client may keep the result; -1 if it is not to be told */

    void (*cancel)(void *arg);
    void *cancel_arg;
    char *(*describe_progress)(void *arg);
    void *progress_arg;
    struct event *progress;
    int progress_count;
    struct mcp_question question;
    const char *result_type; /* in the stateless revision; a literal */
    char *task_id;           /* of the task whose result it waits for, or NULL */
    char *late_result;       /* its members, if it ended while it was parked */
};

/* session.c */
/* Takes another reference, for mcp_session_release(), and returns the session. */
struct mcp_session *mcp_session_retain(struct mcp_session *session);
/* Records what the client says about itself: in the handshake, or in each stateless request. What
 * is not an object of at most 4 KiB counts as not declared. */
void mcp_session_declare(struct mcp_session *session, const struct mcp_revision *revision,
                         const json_t *client_info, const json_t *capabilities);
void mcp_session_add_call(struct mcp_session *session, struct mcp_call *call);
void mcp_session_remove_call(struct mcp_session *session, struct mcp_call *call);
/* An unanswered request, by its JSON-RPC id or by the message that brought it. NULL if none. */
struct mcp_call *mcp_session_find_call(const struct mcp_session *session, const json_t *id);
struct mcp_call *mcp_session_first_call_of(const struct mcp_session *session,
                                           const struct mcp_exchange *exchange);

/* question.c */
bool mcp_declares_elicitation(const json_t *capabilities);
/* The request to the client, without its id. */
json_t *mcp_question_form(const char *message, json_t *choices);
/* As for mcp_answer_fn. `result` may be anything, and must outlive the answer. */
const char *mcp_answer_in(const json_t *result, const json_t *choices);
/* Leaves it not open, and tells nobody. */
void mcp_question_close(struct mcp_question *question);
void mcp_question_free(struct mcp_question *question);

/* call.c */
struct mcp_call *mcp_call_new(struct mcp_exchange *exchange, const json_t *request);
/* These end the call, and take over the JSON. `members` is an object without its braces. */
void mcp_call_reply(struct mcp_call *call, json_t *result);
void mcp_call_reply_members(struct mcp_call *call, const char *members, size_t len);
void mcp_call_error(struct mcp_call *call, int code, json_t *data, const char *format, ...)
    __attribute__((format(printf, 4, 5)));
void mcp_call_cancel(struct mcp_call *call);
/* Answers its request with these members, which it takes over, and keeps the call. */
void mcp_call_park(struct mcp_call *call, json_t *input_required);
/* Gives a parked call the request of `repeat`, which is freed. Returns false if the call has ended
 * with that, because its result was waiting. */
bool mcp_call_unpark(struct mcp_call *call, struct mcp_call *repeat);
/* As the sink's `send`, for a call that is not parked. */
bool mcp_call_send(const struct mcp_call *call, const json_t *message, bool essential);
/* For a call that did not end at once. */
void mcp_call_start_progress(struct mcp_call *call);
/* Starts the next reply of the exchange, and returns where to write it. */
struct buf *mcp_exchange_next_reply(struct mcp_exchange *exchange);
/* Counts one of `unfinished` as done. Returns whether that finished the exchange and freed it. */
bool mcp_exchange_release(struct mcp_exchange *exchange);

/* admission.c */
/* What a stateless request says that its client can do. */
const json_t *mcp_call_declared_capabilities(const struct mcp_call *call);
/* The revision that a message names, or else the session's, or NULL. `message` may be anything. */
const struct mcp_revision *mcp_revision_of(const struct mcp_session *session,
                                           const json_t *message);
/* Settles the call's revision, or ends it with an error and returns false. */
bool mcp_admit(struct mcp_call *call, const struct mcp_headers *headers, const char *method);

/* tool_result.c */
/* The result of a tool's call. The first takes over the JSON. */
json_t *mcp_tool_success(json_t *structured);
json_t *mcp_tool_failure(const char *text);

/* tasks.c */
/* Whether the server has them in the call's revision. */
bool mcp_call_has_tasks(const struct mcp_call *call);
/* What they add to the server's capabilities in the call's revision. */
json_t *mcp_tasks_capabilities(const struct mcp_call *call);
/* Names the call's task, if it has one, in a result or in the params of a request. */
void mcp_tasks_mark(const struct mcp_call *call, json_t *object);

/* elicitation.c */
/* Closes the open question, and tells the tool. */
void mcp_question_answer(struct mcp_call *call, const json_t *result);
/* For a JSON-RPC response from the client. One that fits no open question is passed over. */
void mcp_question_take_response(const struct mcp_session *session, const json_t *response);
/* For a tool call with a requestState. It ends `repeat`, or makes it part of the parked call. */
void mcp_question_resume(struct mcp_call *repeat);

/* The methods, each of which ends the call sooner or later. */
void mcp_tools_list(struct mcp_call *call);
void mcp_tools_call(struct mcp_call *call);
void mcp_tasks_get(struct mcp_call *call);
void mcp_tasks_list(struct mcp_call *call);
void mcp_tasks_result(struct mcp_call *call);
void mcp_tasks_update(struct mcp_call *call);
void mcp_tasks_cancel(struct mcp_call *call);
void mcp_resources_list(struct mcp_call *call);
void mcp_resources_list_templates(struct mcp_call *call);
void mcp_resources_read(struct mcp_call *call);
void mcp_prompts_list(struct mcp_call *call);
void mcp_prompts_get(struct mcp_call *call);
void mcp_complete(struct mcp_call *call);
