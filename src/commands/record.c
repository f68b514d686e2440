#include "commands/record.h"

#include "base/log.h"
#include "base/mem.h"
#include "base/text.h"

int record_read(const struct app *app, const char *since, struct log_reading reading)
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
