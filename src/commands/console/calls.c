#include "commands/console/calls.h"

#include <errno.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/fd.h"
#include "base/file.h"
#include "base/mem.h"
#include "base/os.h"
#include "base/path.h"
#include "base/text.h"
#include "commands/one_call.h"

enum { MAX_CALLS = 100, MAX_DETAILS = 500 };

struct calls {
    const struct app *app;
    struct journal *journal;
    json_t *list;
    struct buf fingerprint; /* of the journal's files, when the list was made */

    char *undone; /* the call of the last undo, or NULL */
    pid_t child;  /* 0 once that has ended */
    int pipe;
    struct event *watch;
    struct buf output;
    bool has_failed;
};

struct calls *calls_new(const struct app *app)
{
    struct calls *calls = mem_alloc(sizeof *calls);
    *calls = (struct calls){app, app_lasting_journal(app), .pipe = -1};
    return calls;
}

/* Takes over the problem. */
static json_t *failure(char *problem)
{
    json_t *reply = json_pack("{so}", "problem", json_text(problem));
    free(problem);
    return reply;
}

static json_t *describe_undo(const struct calls *calls)
{
    const char *text = buf_text(&calls->output);
    /* The question has been on the page. */
    if (text_starts(text, ONE_CALL_WAITS))
        text = text_after(text, "\n");
    return json_pack("{ss sb sb so}", "call", calls->undone, "is_running", calls->child != 0,
                     "has_failed", calls->has_failed, "output", json_text(text ? text : ""));
}

/* The page asks again and again, so the list is made only when the journal has changed. */
json_t *calls_list(struct calls *calls)
{
    AUTO_BUF fingerprint = {0};
    for (const char *const *name = WORDS(JOURNAL_FILE, JOURNAL_FILE "-wal"); *name; name++) {
        AUTO_FREE char *path = path_join(journal_folder(calls->journal), *name);
        file_fingerprint_content(&fingerprint, path);
    }
    char *problem = NULL;
    if (!text_equal(buf_text(&fingerprint), calls->fingerprint.data)) {
        json_decref(calls->list);
        calls->list =
            history_calls(calls->journal, (struct history_filter){0}, MAX_CALLS, &problem);
        buf_truncate(&calls->fingerprint, 0);
        buf_add_text(&calls->fingerprint, problem ? "?" : buf_text(&fingerprint));
    }
    return problem ? failure(problem)
                   : json_pack("{sO so*}", "calls", calls->list, "undo", describe_undo(calls));
}

json_t *calls_show(struct calls *calls, const char *id)
{
    char *problem = NULL;
    json_t *call = history_call(calls->journal, (struct history_filter){0}, id, &problem);
    json_t *details = json_object_get(call, "details");
    json_object_set_new(call, "count", json_integer((json_int_t)json_array_size(details)));
    while (json_array_size(details) > MAX_DETAILS)
        json_array_remove(details, json_array_size(details) - 1);
    return call ? call : failure(problem);
}

static void end_undo(struct calls *calls)
{
    int status = 0;
    clock_release(&calls->watch);
    fd_close(&calls->pipe);
    while (waitpid(calls->child, &status, 0) < 0 && errno == EINTR)
        continue;
    calls->has_failed = status != 0;
    calls->child = 0;
}

static void on_output(int fd, short what, void *arg)
{
    struct calls *calls = arg;
    ssize_t got = fd_read_some(fd, &calls->output);
    if (got == 0 || (got < 0 && !fd_would_block()))
        end_undo(calls);
}

/* With the console's own settings. Returns NULL, or an allocated message. */
static char *start_undo(struct calls *calls, const char *id, int output)
{
    AUTO_FREE char *self = os_program_path();
    AUTO_STRV argv = strv_of(WORDS("aws-mcp"));
    char *problem = settings_to_flags(&calls->app->settings, &argv);
    if (problem || !self)
        return problem ? problem : text_errno("cannot find this program's own file");
    strv_add_all(&argv, WORDS("--ask=console", "undo", id));
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, output, STDERR_FILENO);
    errno = posix_spawn(&calls->child, self, &actions, NULL, argv.items, calls->app->env.items);
    problem = errno ? text_errno("cannot start %s", self) : NULL;
    posix_spawn_file_actions_destroy(&actions);
    return problem;
}

json_t *calls_undo(struct calls *calls, const char *id)
{
    if (calls->child)
        return failure(text_copy("another undo is still running."));
    char *problem = NULL;
    AUTO_FREE char *call = history_find(calls->journal, (struct history_filter){0}, id, &problem);
    int ends[2];
    if (!call || !os_pipe(ends))
        return failure(problem ? problem : text_errno("cannot make a pipe"));
    AUTO_FD theirs = ends[1];
    calls->pipe = ends[0];
    if ((problem = start_undo(calls, call, theirs))) {
        calls->child = 0;
        fd_close(&calls->pipe);
        return failure(problem);
    }
    calls->watch = clock_watch(calls->app->base, calls->pipe, on_output, calls);
    buf_truncate(&calls->output, 0);
    free(calls->undone);
    calls->undone = text_copy(call);
    return json_object();
}

void calls_free(struct calls *calls)
{
    if (calls->child && kill(calls->child, SIGTERM) == 0)
        end_undo(calls);
    journal_free(calls->journal);
    json_decref(calls->list);
    buf_free(&calls->fingerprint);
    buf_free(&calls->output);
    free(calls->undone);
    free(calls);
}
