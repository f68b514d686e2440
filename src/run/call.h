/* A call is one pipeline, script, undo or program, from its request to its result. Calls are
 * started through registry.h. A struct mcp_call is something else: a client's request.
 *
 * A call joins the parts of run/:
 *
 *   call_input.h      turns the request into stages
 *   stages.h          joins those with pipes, under one deadline
 *   stage_starter.h   starts each in its jail; undo_stage.h does so for an undo
 *   outcome.h         gathers what happened
 *   result.h          turns that into text
 *
 * approval/consent.h holds its questions. */
#pragma once

#include "approval/plans.h"
#include "catalog/catalog.h"
#include "cli/cli.h"
#include "journal/journal.h"
#include "output/store.h"
#include "run/call_request.h"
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
