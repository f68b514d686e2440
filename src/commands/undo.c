/* `aws-mcp undo`: puts back what a call has changed, once the person has seen what that takes. */
#include <fcntl.h>

#include "base/fd.h"
#include "base/mem.h"
#include "base/os.h"
#include "base/text.h"
#include "commands/commands.h"
#include "commands/one_call.h"
#include "commands/options.h"
#include "journal/expiry.h"

struct undo_options {
    const char *call; /* the start of its id, or NULL */
    bool is_dry_run, says_yes;
};

static char *read_options(const char *const *arguments, struct undo_options *options)
{
    AUTO_STRV flags = {0};
    for (; *arguments; arguments++)
        if (**arguments == '-' || options->call)
            strv_add(&flags, *arguments);
        else
            options->call = *arguments;
    return options_read(strv_items(&flags),
                        (struct command_option[]){{"--dry-run", &options->is_dry_run},
                                                  {"--yes", &options->says_yes},
                                                  {0}});
}

static char *check_terminal(const struct app *app, const struct undo_options *options)
{
    AUTO_FD terminal = open("/dev/tty", O_RDWR | O_CLOEXEC | O_NOCTTY);
    return terminal >= 0 || options->is_dry_run || options->says_yes ||
                   app->settings.ask != ASK_AUTO
               ? NULL
               : text_copy("there is no terminal to ask on. See what would be put back with "
                           "--dry-run, and then pass --yes.");
}

static char *find_call(const struct app *app, const char *start, char **problem)
{
    struct journal *journal = app_lasting_journal(app);
    free(expiry_by_age(journal));
    char *id = history_find(journal, (struct history_filter){0}, start, problem);
    journal_free(journal);
    return id;
}

int undo_main(struct app *app, const char *const *arguments)
{
    struct undo_options options = {0};
    char *problem = read_options(arguments, &options);
    if (!problem && text_equal(app->settings.audit_log, "off"))
        problem = text_copy("AWS_MCP_AUDIT_LOG is off, so there is no journal.");
    if (problem)
        return app_fail(problem, EXIT_BAD_USAGE);
    AUTO_FREE char *call = find_call(app, options.call, &problem);
    if (!call)
        return app_fail(problem, EXIT_FAILURE);
    os_hide_memory();
    if ((problem = check_terminal(app, &options)) || (problem = app_open(app, APP_UNDOES)))
        return app_fail(problem, EXIT_BAD_USAGE);
    if (app->stop_signal)
        return EXIT_BY_SIGNAL + app->stop_signal;
    problem = app->journal.why_temporary
                  ? text_format("the journal cannot be written, so nothing is undone.")
                  : app_check(app, false);
    if (problem)
        return app_fail(problem, EXIT_FAILURE);
    struct call_request request = {.tool = "undo",
                                   .text = call,
                                   .rehearses = options.is_dry_run,
                                   .kind = CALL_UNDO,
                                   .shows_undo = !options.says_yes,
                                   .timeout_seconds = TOOLS_MAX_TIMEOUT};
    return one_call_make(app, request, options.says_yes);
}
