#include "run/outcome.h"

#include <signal.h>

#include "audit/redact.h"
#include "base/path.h"
#include "base/text.h"

/* Of versions 2 and 1. */
enum { CLI_BAD_USAGE = 252, OLD_CLI_BAD_USAGE = 2 };

struct watched_run {
    struct process process;
    struct outcome *outcome;
    struct process *run;
    struct process_listener listener;
    struct strv argv;
};

static void note_end(struct watched_run *watched, const struct process_end *end)
{
    struct outcome *outcome = watched->outcome;
    if (exit_status_judge(&watched->argv, end, "", end->reader_gone) == STATUS_FAILED) {
        if (!outcome->failure_count++) {
            outcome->failed_commands = json_array();
            outcome->first_failure_code = end->code;
            strv_add_all(&outcome->first_failure, strv_items(&watched->argv));
        }
        AUTO_FREE char *line = redact_line(&watched->argv);
        if (outcome->failure_count <= OUTCOME_MAX_LISTED)
            json_array_append_new(
                outcome->failed_commands,
                json_pack("{so si}", "command", json_text(line), "exit_code", end->code));
    }
    strv_free(&watched->argv);
    free(watched);
}

static void watched_run_stop(struct process *process)
{
    struct watched_run *watched = (struct watched_run *)process;
    process_stop(&watched->run);
    note_end(watched, &(struct process_end){.code = EXIT_BY_SIGNAL + SIGKILL});
}

static void watched_run_interrupt(struct process *process)
{
    process_interrupt(((struct watched_run *)process)->run);
}

static void on_end(void *arg, const struct process_end *end)
{
    struct watched_run *watched = arg;
    struct process_listener listener = watched->listener;
    note_end(watched, end);
    listener.ended(listener.arg, end);
}

struct process *outcome_watch_run(struct outcome *outcome, struct cli *cli,
                                  const struct cli_request *request,
                                  struct process_listener listener)
{
    struct watched_run *watched = mem_alloc(sizeof *watched);
    *watched = (struct watched_run){.process = {watched_run_stop, watched_run_interrupt},
                                    .outcome = outcome,
                                    .listener = listener};
    strv_add(&watched->argv, "aws");
    strv_add_all(&watched->argv, strv_items(request->argv) + 1);
    watched->run = cli_run(cli, request, (struct process_listener){on_end, watched});
    return &watched->process;
}

static const struct strv *first_failure(const struct outcome *outcome, int *code)
{
    const struct pipeline *pipeline = outcome->job->pipeline;
    for (size_t i = 0; i < pipeline->count; i++) {
        const struct strv *argv = &pipeline->stages[i].argv;
        *code = outcome->job->stages[i].code;
        if (outcome->job->stages[i].status == STATUS_FAILED &&
            text_equal(path_name(argv->items[0]), "aws"))
            return argv;
    }
    *code = outcome->first_failure_code;
    return outcome->failure_count ? &outcome->first_failure : NULL;
}

const struct strv *outcome_failed_command(const struct outcome *outcome)
{
    int code;
    return first_failure(outcome, &code);
}

const struct strv *outcome_mistyped_command(const struct outcome *outcome)
{
    int code;
    const struct strv *argv = first_failure(outcome, &code);
    if (code == CLI_BAD_USAGE || code == OLD_CLI_BAD_USAGE)
        return argv;
    for (size_t i = 0; i < outcome->job->pipeline->count; i++)
        if (text_after(outcome->job->stages[i].errors, "Unknown options: "))
            return argv;
    return NULL;
}

void outcome_free(struct outcome *outcome)
{
    buf_free(&outcome->notices);
    json_decref(outcome->failed_commands);
    strv_free(&outcome->first_failure);
}
