/* `aws-mcp log`: what the assistant did. */
#include <stdio.h>

#include "audit/log_view.h"
#include "base/log.h"
#include "base/mem.h"
#include "base/text.h"
#include "commands/commands.h"
#include "commands/options.h"
#include "commands/record.h"

static void print_run(void *view, const struct logged_run *run)
{
    AUTO_BUF text = {0};
    log_view_add(view, run, &text);
    fputs(buf_text(&text), stdout);
}

int log_main(struct app *app, const char *const *arguments)
{
    struct log_view view = {.in_colour = app_wants_colour(app)};
    const char *since = NULL;
    char *problem =
        options_read(arguments, (struct command_option[]){{"--since", NULL, &since},
                                                          {"--changes", &view.only_changes},
                                                          {"--failed", &view.only_failed},
                                                          {"--json", &view.as_json},
                                                          {0}});
    if (problem)
        return app_fail(problem, EXIT_BAD_USAGE);
    int code = record_read(app, since, (struct log_reading){.take = print_run, .arg = &view});
    if (!code && !view.shown)
        log_write(LOG_INFO, "the log has no such command");
    log_view_free(&view);
    return app_flush_output(code);
}
