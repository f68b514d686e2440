/* `aws-mcp log`: what the assistant did. */
#include <stdio.h>

#include "audit/log_summary.h"
#include "audit/log_view.h"
#include "base/log.h"
#include "base/mem.h"
#include "base/text.h"
#include "commands/commands.h"
#include "commands/options.h"
#include "commands/record.h"

struct showing {
    struct log_view view;
    bool sums_up;
    struct log_summary summary;
};

static void take_run(void *arg, const struct logged_run *run)
{
    struct showing *showing = arg;
    AUTO_BUF text = {0};
    if (!showing->sums_up)
        log_view_add(&showing->view, run, &text);
    else if (log_view_wants(&showing->view, run))
        log_summary_add(&showing->summary, run);
    fputs(buf_text(&text), stdout);
}

int log_main(struct app *app, const char *const *arguments)
{
    struct showing showing = {.view.in_colour = app_wants_colour(app)};
    struct log_view *view = &showing.view;
    const char *since = NULL;
    char *problem =
        options_read(arguments, (struct command_option[]){{"--since", NULL, &since},
                                                          {"--profile", NULL, &view->profile},
                                                          {"--changes", &view->only_changes},
                                                          {"--failed", &view->only_failed},
                                                          {"--summary", &showing.sums_up},
                                                          {"--json", &view->as_json},
                                                          {0}});
    if (problem)
        return app_fail(problem, EXIT_BAD_USAGE);
    int code = record_read(app, since, (struct log_reading){.take = take_run, .arg = &showing});
    AUTO_BUF text = {0};
    if (!code && showing.sums_up)
        log_summary_write(&showing.summary, view->as_json, &text);
    else if (!code && !view->shown)
        log_write(LOG_INFO, "the log has no such command");
    fputs(buf_text(&text), stdout);
    log_summary_free(&showing.summary);
    log_view_free(view);
    return app_flush_output(code);
}
