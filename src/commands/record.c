#include "commands/record.h"

#include "base/log.h"
#include "base/mem.h"
#include "base/text.h"
#include "journal/merge.h"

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
        return app_fail(
            text_format("--since is \"%s\", but takes " LOG_READER_SINCE_FORMS ".", since),
            EXIT_BAD_USAGE);
    AUTO_FREE char *usual =
        folders_default_audit_log(&(struct settings_source){.env = &app->env, .home = app->home});
    reading.path = named ? named : usual;
    reading.since = moment;
    struct journal *journal = app_lasting_journal(app);
    char *problem = merge_read(journal, &reading);
    journal_free(journal);
    if (reading.unreadable_lines)
        log_write(LOG_WARNING,
                  "%zu lines of the log are damaged or from a later release, and are "
                  "passed over",
                  reading.unreadable_lines);
    return problem ? app_fail(problem, EXIT_FAILURE) : EXIT_SUCCESS;
}
