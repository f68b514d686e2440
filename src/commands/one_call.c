#include "commands/one_call.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "approval/terminal_question.h"
#include "base/clock.h"
#include "base/text.h"
#include "run/result_text.h"

struct one_call {
    struct event_base *base;
    int code; /* -1 until it is done */
    const struct run_context *context;
    struct terminal_question question;
    struct consent *consent; /* whose question that is */
    struct event *yes;       /* NULL unless it gives each answer itself */
};

static bool ask(void *arg, struct consent *consent, const char *text, json_t *choices)
{
    struct one_call *call = arg;
    call->consent = consent;
    if (call->yes) {
        fprintf(stderr, "%s\n\nYes, by --yes.\n", text);
        clock_arm(call->yes, 0);
        return true;
    }
    if (call->context->asks_client)
        return terminal_question_ask(&call->question, text, choices);
    fprintf(stderr, ONE_CALL_WAITS "%s\n", call->context->approve_line);
    return false;
}

static void withdraw(void *arg)
{
    struct one_call *call = arg;
    if (call->yes)
        event_del(call->yes);
    terminal_question_withdraw(&call->question);
}

static void on_answer(void *call, const char *answer)
{
    consent_answer(((struct one_call *)call)->consent, answer);
}

static void say_yes(int fd, short what, void *call)
{
    on_answer(call, "once");
}

/* The file goes when this program does, so what a result would leave in it is printed here. */
static bool print_output(const struct shown *output)
{
    if (!output->path)
        return fd_write_all(STDOUT_FILENO, output->text, strlen(output->text));
    AUTO_FD file = open(output->path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    return fd_copy(file, STDOUT_FILENO);
}

static void on_done(void *arg, const struct result *result)
{
    struct one_call *call = arg;
    bool printed = print_output(&result->output);
    AUTO_FREE char *remarks = result_text_remarks(result, false);
    if (*remarks)
        fprintf(stderr, "%s\n", remarks);
    call->code = result->succeeded ? !printed : result->exit_code;
    event_base_loopbreak(call->base);
}

static void on_refused(void *arg, const char *problem)
{
    struct one_call *call = arg;
    fprintf(stderr, "%s\n", problem);
    call->code = EXIT_FAILURE;
    event_base_loopbreak(call->base);
}

int one_call_make(struct app *app, struct call_request request, bool says_yes)
{
    AUTO_FREE char *lock = app_terminal_lock(app);
    struct one_call call = {app->base, -1, &app->run, {app->base, on_answer, &call, lock}};
    /* With no terminal nobody is watching, unless the settings say so. */
    request.asker = (struct consent_asker){ask, withdraw, &call, .may_wait = !app->run.asks_client};
    call.yes = says_yes ? clock_timer(app->base, say_yes, &call) : NULL;
    /* No model reads this result. */
    app->run.limits_size = false;
    registry_submit(app->tools.registry, &request,
                    (struct call_watcher){.done = on_done, .refused = on_refused, .arg = &call});
    event_base_dispatch(app->base);
    if (call.code < 0)
        registry_cancel_all(app->tools.registry);
    clock_release(&call.yes);
    return call.code < 0 ? EXIT_BY_SIGNAL + app->stop_signal : call.code;
}
