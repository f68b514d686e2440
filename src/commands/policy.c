/* `aws-mcp policy`: an IAM policy for what the assistant has used. */
#include <stdio.h>
#include <string.h>

#include "audit/iam_policy.h"
#include "audit/iam_template.h"
#include "base/log.h"
#include "base/mem.h"
#include "base/text.h"
#include "commands/commands.h"
#include "commands/options.h"
#include "commands/record.h"

/* The longest template that CloudFormation takes in a request, rather than from a bucket. */
enum { MAX_TEMPLATE_BODY = 51200 };

static char *text_of(const json_t *document)
{
    return mem_check(json_dumps(document, JSON_INDENT(2) | JSON_ENSURE_ASCII));
}

static int print_policy(const json_t *document)
{
    if (iam_template_length_of(document) > IAM_MAX_POLICY_LENGTH)
        log_write(LOG_WARNING, "It is longer than the 6,144 characters of a managed policy. "
                               "--cloudformation splits it.");
    AUTO_FREE char *text = text_of(document);
    puts(text);
    return app_flush_output(EXIT_SUCCESS);
}

static int print_template(const json_t *document)
{
    char *problem;
    AUTO_JSON *template = iam_template_of(document, &problem);
    if (!template)
        return app_fail(problem, EXIT_FAILURE);
    AUTO_FREE char *text = text_of(template);
    if (strlen(text) >= MAX_TEMPLATE_BODY)
        log_write(LOG_WARNING, "The template is too long to send in a request, so deploy it with "
                               "--s3-bucket.");
    puts(text);
    return app_flush_output(EXIT_SUCCESS);
}

static int print(struct iam_policy *policy, bool as_template)
{
    AUTO_JSON *document = iam_policy_finish(policy);
    STRV_FOREACH (doubt, &policy->doubts)
        log_write(LOG_WARNING, "%s", doubt);
    if (!document)
        return app_fail(text_copy("the log has no such operation, so there is no policy."),
                        EXIT_FAILURE);
    return as_template ? print_template(document) : print_policy(document);
}

int policy_main(struct app *app, const char *const *arguments)
{
    struct iam_policy policy = {0};
    const char *since = NULL;
    bool as_template = false;
    char *problem =
        options_read(arguments, (struct command_option[]){{"--since", NULL, &since},
                                                          {"--profile", NULL, &policy.profile},
                                                          {"--denied", &policy.with_denied},
                                                          {"--cloudformation", &as_template},
                                                          {0}});
    if (problem)
        return app_fail(problem, EXIT_BAD_USAGE);
    int code =
        record_read(app, since, (struct log_reading){.take = iam_policy_add, .arg = &policy});
    code = code ? code : print(&policy, as_template);
    iam_policy_free(&policy);
    return code;
}
