/* `aws-mcp approve`: the questions of all this user's servers, on a terminal or for a script. */
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "approval/control_client.h"
#include "approval/terminal_question.h"
#include "base/clock.h"
#include "base/log.h"
#include "base/mem.h"
#include "base/text.h"
#include "commands/commands.h"
#include "commands/options.h"

/* An answer that was meant for a question which has just gone must not reach the next one. */
enum { PAUSE_AFTER_WITHDRAWAL_MS = 1500 };

struct approval {
    struct control_client *client;
    struct terminal_question question;
    struct event *timer;
    char *id; /* of the question on the terminal, or NULL */
    bool has_said_waiting, cannot_ask;
};

static void forget_question(struct approval *approval)
{
    free(approval->id);
    approval->id = NULL;
}

static void on_answer(void *arg, const char *typed)
{
    struct approval *approval = arg;
    if (text_equal(typed, "dismissed")) {
        event_base_loopbreak(approval->question.base);
        return;
    }
    AUTO_FREE char *problem = control_client_answer(approval->client, approval->id, typed);
    if (problem)
        log_write(LOG_WARNING, "%s", problem);
    else
        puts(text_equal(typed, "no") ? "Declined." : "Approved.");
    fflush(stdout);
    forget_question(approval);
}

static void put_oldest(struct approval *approval)
{
    const json_t *oldest = json_array_get(approval->client->questions, 0);
    approval->cannot_ask =
        oldest && !terminal_question_ask(&approval->question, json_text_or_empty(oldest, "text"),
                                         json_object_get(oldest, "choices"));
    if (approval->cannot_ask)
        event_base_loopbreak(approval->question.base);
    else if (oldest)
        approval->id = text_copy(json_text_at(oldest, "id"));
    else if (!approval->has_said_waiting)
        puts("No question is open. Waiting for one; Ctrl-C ends this.");
    fflush(stdout);
    approval->has_said_waiting = !oldest;
}

static void on_timer(int fd, short what, void *arg)
{
    struct approval *approval = arg;
    control_client_refresh(approval->client);
    bool is_withdrawn = approval->id && !control_client_find(approval->client, approval->id);
    if (is_withdrawn) {
        terminal_question_withdraw(&approval->question);
        forget_question(approval);
    } else if (!approval->id) {
        put_oldest(approval);
    }
    clock_arm(approval->timer,
              is_withdrawn ? PAUSE_AFTER_WITHDRAWAL_MS : CONTROL_CLIENT_REFRESH_MS);
}

static int ask_on_terminal(struct app *app, struct control_client *client)
{
    AUTO_FD terminal = open("/dev/tty", O_RDWR | O_CLOEXEC | O_NOCTTY);
    char *problem = terminal < 0 ? text_copy("there is no terminal to ask on. Run this in one, or "
                                             "use aws-mcp console.")
                                 : app_open_loop(app);
    if (problem)
        return app_fail(problem, EXIT_FAILURE);
    AUTO_FREE char *lock = app_terminal_lock(app);
    struct approval approval = {client, {app->base, on_answer, &approval, lock}};
    approval.timer = clock_timer(app->base, on_timer, &approval);
    clock_arm(approval.timer, 0);
    event_base_dispatch(app->base);
    terminal_question_leave(&approval.question);
    clock_release(&approval.timer);
    forget_question(&approval);
    if (approval.cannot_ask)
        return EXIT_FAILURE;
    return app->stop_signal ? EXIT_BY_SIGNAL + app->stop_signal : EXIT_SUCCESS;
}

static int list(const struct control_client *client)
{
    size_t i;
    const json_t *question;
    json_array_foreach (client->questions, i, question) {
        AUTO_JSON *entry = json_object();
        for (const char *const *key = WORDS("id", "text", "choices", "asked", "workspace"); *key;
             key++)
            json_object_set(entry, *key, json_object_get(question, *key));
        AUTO_FREE char *line = mem_check(json_dumps(entry, JSON_COMPACT | JSON_ENSURE_ASCII));
        puts(line);
    }
    return app_flush_output(EXIT_SUCCESS);
}

int approve_main(struct app *app, const char *const *arguments)
{
    const char *id = *arguments && **arguments != '-' ? *arguments++ : NULL, *answer = NULL;
    bool lists = false;
    char *problem = options_read(
        arguments, (struct command_option[]){{"--list", &lists}, {"--answer", NULL, &answer}, {0}});
    if (!problem && (!id != !answer || (id && lists)))
        problem = text_copy("approve takes nothing, or --list, or a question's id and then "
                            "--answer with no, once, same or rest.");
    if (problem)
        return app_fail(problem, EXIT_BAD_USAGE);
    __attribute__((cleanup(control_client_free))) struct control_client client = {
        app_control_folders(app)};
    if (!id && !lists)
        return ask_on_terminal(app, &client);
    control_client_refresh(&client);
    if (lists)
        return list(&client);
    problem = control_client_answer(&client, id, answer);
    return problem ? app_fail(problem, EXIT_FAILURE) : EXIT_SUCCESS;
}
