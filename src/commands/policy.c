/* `aws-mcp policy`: an IAM policy for what the assistant has used. */
#include <stdio.h>

#include "audit/iam_policy.h"
#include "base/log.h"
#include "base/mem.h"
#include "base/text.h"
#include "commands/commands.h"
#include "commands/options.h"
#include "commands/record.h"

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
    int code =
        record_read(app, since, (struct log_reading){.take = iam_policy_add, .arg = &policy});
    code = code ? code : print_policy(&policy);
    iam_policy_free(&policy);
    return code;
}
