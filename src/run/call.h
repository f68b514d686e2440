/* Runs a pipeline or a script: `aws` in the CLI jail, all else in the tool jail with a broker. */
#pragma once

#include "run/context.h"
#include "run/result.h"

struct runner_request {
    const char *tool; /* for the audit log; a literal */
    const char *text;
    bool is_script;
    long timeout_seconds;
    /* Called once, from the loop. The report lasts until it returns; then the runner is freed. */
    void (*done)(void *arg, const struct report *report);
    void *arg;
};

struct runner;

/* NULL and an allocated `*problem` if it is refused before anything runs. */
struct runner *runner_start(struct run_context *context, const struct runner_request *request,
                            char **problem);
/* Kills all that it started, without a callback. */
void runner_cancel(void *runner);
