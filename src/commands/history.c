/* `aws-mcp log` and `aws-mcp policy`: the two readers of the audit log. */
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "audit/iam_policy.h"
#include "audit/log_view.h"
#include "base/log.h"
#include "base/mem.h"
#include "base/text.h"
#include "commands/commands.h"
#include "commands/options.h"

/* Returns an exit code. */
static int read_log(const struct app *app, const char *since, struct log_reading reading)
{
    const char *named = app->settings.audit_log;
    if (named && named[0] != '/')
        return app_fail(text_format("AWS_MCP_AUDIT_LOG is %s, so there is no file to read. Name "
                                    "one with --audit-log.",
                                    named),
                        EXIT_BAD_USAGE);
    AUTO_FREE char *moment = since ? log_reader_since(since) : NULL;
    if (since && !moment)
        return app_fail(text_format("--since is \"%s\", but takes a span such as 30m, 2h or 7d, or "
                                    "a day such as 2026-01-31.",
                                    since),
                        EXIT_BAD_USAGE);
    AUTO_FREE char *usual =
        folders_default_audit_log(&(struct settings_source){.env = &app->env, .home = app->home});
    reading.path = named ? named : usual;
    reading.since = moment;
    char *problem = log_reader_read(&reading);
    if (reading.unreadable_lines)
        log_write(LOG_WARNING,
                  "%zu lines of the log are damaged or from a later release, and are "
                  "passed over",
                  reading.unreadable_lines);
    return problem ? app_fail(problem, EXIT_FAILURE) : EXIT_SUCCESS;
}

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
    int code = read_log(app, since, (struct log_reading){.take = print_run, .arg = &view});
    if (!code && !view.shown)
        log_write(LOG_INFO, "the log has no such command");
    log_view_free(&view);
    return app_flush_output(code);
}

static int print_policy(struct iam_policy *policy)
{
    AUTO_JSON *document = iam_policy_finish(policy);
    STRV_FOREACH (doubt, &policy->doubts)
        log_write(LOG_WARNING, "%s", doubt);
    if (!document)
        return app_fail(text_copy("the log has no such operation, so there is no policy."),
                        EXIT_FAILURE);
    AUTO_FREE char *text = mem_check(json_dumps(document, JSON_INDENT(2) | JSON_ENSURE_ASCII));
    puts(text);
    return app_flush_output(EXIT_SUCCESS);
}

int policy_main(struct app *app, const char *const *arguments)
{
    struct iam_policy policy = {0};
    const char *since = NULL;
    char *problem =
        options_read(arguments, (struct command_option[]){{"--since", NULL, &since},
                                                          {"--profile", NULL, &policy.profile},
                                                          {"--denied", &policy.with_denied},
                                                          {0}});
    if (problem)
        return app_fail(problem, EXIT_BAD_USAGE);
    int code = read_log(app, since, (struct log_reading){.take = iam_policy_add, .arg = &policy});
    code = code ? code : print_policy(&policy);
    iam_policy_free(&policy);
    return code;
}
