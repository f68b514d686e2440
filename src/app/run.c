/* `aws-mcp run`: one pipeline, for a person or a script. */
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "app/app.h"
#include "base/text.h"
#include "run/call.h"

struct one_run {
    struct event_base *base;
    int code; /* -1 until it is done */
};

/* The file goes when this program does, so what a result would leave in it is printed here. */
static bool print_output(const struct capture *output)
{
    if (!output->path || !(output->truncated || output->cleaner.not_text))
        return fd_write_all(STDOUT_FILENO, output->cleaner.text.data, output->cleaner.text.len);
    AUTO_FD file = open(output->path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    AUTO_BUF chunk = {0};
    ssize_t got;
    while ((got = fd_read_some(file, &chunk)) > 0 &&
           fd_write_all(STDOUT_FILENO, chunk.data, chunk.len))
        buf_truncate(&chunk, 0);
    return got == 0;
}

static void on_done(void *arg, const struct report *report)
{
    struct one_run *run = arg;
    bool printed = print_output(&report->outcome->job->output);
    AUTO_FREE char *remarks = report_remarks(report, false);
    if (*remarks)
        fprintf(stderr, "%s\n", remarks);
    run->code = report->succeeded ? !printed : report->exit_code;
    event_base_loopbreak(run->base);
}

int run_main(struct app *app, const char *pipeline)
{
    struct one_run run = {.base = app->base, .code = -1};
    struct runner_request request = {.tool = "run",
                                     .text = pipeline,
                                     .timeout_seconds = app->settings.timeout,
                                     .done = on_done,
                                     .arg = &run};
    AUTO_FREE char *problem = NULL;
    struct runner *runner =
        app->stop_signal ? NULL : runner_start(&app->tools.run, &request, &problem);
    if (problem) {
        fprintf(stderr, "%s\n", problem);
        return EXIT_FAILURE;
    }
    if (runner)
        event_base_dispatch(app->base);
    if (run.code >= 0)
        return run.code;
    if (runner)
        runner_cancel(runner);
    return EXIT_BY_SIGNAL + app->stop_signal;
}
