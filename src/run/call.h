/* A call is one pipeline or script, from its text to its result. `aws` runs in the CLI jail, and
 * every other program in the tool jail, with a broker for the `aws` commands that it starts.
 * Calls are started through registry.h. A struct mcp_call is something else: a client's request.
 *
 * A call joins the parts of run/. stages.h runs its programs, consent.h holds its questions,
 * outcome.h gathers what happened, and result.h turns that into text. */
#pragma once

#include "approval/consent.h"
#include "approval/plans.h"
#include "catalog/catalog.h"
#include "cli/cli.h"
#include "journal/journal.h"
#include "output/store.h"
#include "run/result.h"

/* What running a call needs. Made by app/, which owns the parts. */
struct run_context {
    struct cli *cli;
    struct catalog *catalog;
    struct store *store;
    struct plans *plans;
    struct control_socket *control;
    struct journal *journal; /* NULL if it is off */
    char *approve_line;      /* what the person types to answer a question outside the client */
    bool asks_client;
    size_t max_output;
    bool limits_size;       /* of a whole result, besides the characters of its output */
    bool private_workspace; /* it is not where the server was started */
};

/* What `aws-mcp exec` runs. Nothing in it is used after the call has started. */
struct call_program {
    const char *file, *folder;
    const char *const *words;
    struct fd_map fds; /* with those of proc/leader.h */
};

struct call_request {
    struct actor *actor; /* or NULL for the cli's own */
    struct consent_asker asker;
    const char *tool;                   /* for the audit log; a literal */
    const char *text;                   /* not used after the call has started */
    const char *plan;                   /* the id of the one to follow, or NULL; likewise */
    const struct call_program *program; /* if set, it runs in place of the text */
    bool is_script, rehearses;
    /* If set, `text` is the id of a call to undo, and `rehearses` makes that a dry run. With
     * `shows_undo` the person is asked first, even where no rule says so. */
    bool is_undo, shows_undo;
    bool is_background;   /* it does not count towards MAX_CALLS */
    long timeout_seconds; /* a program has no deadline */
};

struct call;

/* Called once, from the loop, when all that the call started has ended. The result lasts until
 * the function returns, and then the call is freed. */
typedef void call_done_fn(void *arg, const struct result *result);

/* NULL and an allocated `*problem` if it is refused before anything runs, and then `done` is not
 * called. */
struct call *call_start(struct run_context *context, const struct call_request *request,
                        call_done_fn *done, void *arg, char **problem);
#define CALL_NO_PROGRESS "running"
/* How far the work is, as one short line, allocated: CALL_NO_PROGRESS if nothing shows it. */
char *call_progress(const struct call *call);
/* Its first `aws` command with the secrets hidden, or NULL. */
const char *call_first_command(const struct call *call);
/* As shown_so_far(). What it takes is not in the result. */
char *call_take_output(struct call *call, enum shown_backlog *backlog);
/* The person has typed a line to the program: see consent_ask_again() and losses.h. */
void call_ask_again(struct call *call);
/* Begins to stop all that it started, and returns without waiting. It may be called again. An
 * open question is withdrawn from the request's asker, which is not used from then on. */
void call_cancel(struct call *call);
