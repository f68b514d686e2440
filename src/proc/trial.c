#include "proc/trial.h"

#include <unistd.h>

#include "base/clock.h"
#include "base/mem.h"
#include "base/path.h"
#include "base/text.h"
#include "proc/pipe_reader.h"
#include "sandbox/inside.h"

enum { TRIAL_MS = 10000 };

struct trial {
    struct process *process;
    struct buf *output;
    int code;
};

static void on_end(void *arg, const struct process_end *end)
{
    struct trial *trial = arg;
    trial->process = NULL;
    trial->code = end->code;
    if (end->problem)
        buf_add_text(trial->output, end->problem);
}

static void on_timeout(int fd, short what, void *arg)
{
    struct trial *trial = arg;
    process_stop(trial->process);
    buf_add_text(trial->output, "no answer in time");
}

int trial_run(struct spawner *spawner, struct child_spec spec, struct buf *output)
{
    struct event_base *base = spawner_base(spawner);
    struct trial trial = {.output = output, .code = EXIT_CANNOT_RUN};
    struct pipe_reader reader = {0};
    AUTO_FD nothing = fd_open_null();
    AUTO_FD out = nothing < 0 ? -1 : pipe_reader_open(&reader, base, pipe_reader_into_buf, output);
    if (out < 0) {
        AUTO_FREE char *problem = text_errno("cannot make a pipe");
        buf_add_text(output, problem);
        return trial.code;
    }
    struct fd_map fds = fd_map_streams(nothing, out, out);
    spec.fds = &fds;
    trial.process = child_start(spawner, &spec, (struct process_listener){on_end, &trial});
    struct event *timer = clock_timer(base, on_timeout, &trial);
    clock_arm(timer, TRIAL_MS);
    while (trial.process)
        event_base_loop(base, EVLOOP_ONCE);
    clock_release(&timer);
    pipe_reader_close(&reader);
    buf_trim_end(output);
    return trial.code;
}

/* The jail is asked for no more than the server can do. */
static void add_paths(struct strv *argv, bool writes, const char *const *paths)
{
    for (; *paths; paths++)
        if (path_exists(*paths))
            strv_adopt(argv,
                       text_format("%c%s", writes && !access(*paths, W_OK) ? 'w' : 'r', *paths));
}

static int launch_in(struct spawner *spawner, const struct trial_jail *jail, bool has_network,
                     struct buf *output)
{
    const struct sandbox *sandbox = spawner_sandbox(spawner);
    __attribute__((cleanup(sandbox_policy_free))) struct sandbox_policy policy;
    sandbox_policy_copy(&policy, jail->policy);
    sandbox_adapt_shared(sandbox, &policy.shared, jail->is_workspace_named);
    sandbox_policy_allow_read(&policy, "/proc"); /* for a build with a sanitizer */
    policy.network |= has_network;
    AUTO_STRV argv = strv_of(WORDS(sandbox->self, SANDBOX_TRIAL_COMMAND));
    add_paths(&argv, policy.shared.workspace_writes != WORKSPACE_WRITES_NONE,
              WORDS(policy.shared.workspace));
    add_paths(&argv, true, strv_items(&policy.writable));
    add_paths(&argv, false, strv_items(jail->read_paths));
    AUTO_STRV env = {0};
    buf_truncate(output, 0);
    return trial_run(
        spawner,
        (struct child_spec){
            .program = sandbox->self, .argv = &argv, .env = &env, .policy = &policy, .folder = "/"},
        output);
}

static char *try_backend(struct spawner *spawner, const struct trial_jail *jail)
{
    struct sandbox *sandbox = spawner_sandbox(spawner);
    const struct sandbox_backend *backend = sandbox->backend;
    if (sandbox->helper && sandbox_policy_can_influence(jail->policy, sandbox->helper))
        return text_format("commands could replace %s, which starts unconfined", sandbox->helper);
    if (jail->beside)
        jail->beside(jail->arg);
    AUTO_BUF output = {0};
    int code = launch_in(spawner, jail, false, &output);
    while (code && backend->ask_for_less && backend->ask_for_less(sandbox))
        code = launch_in(spawner, jail, false, &output);
    if (!code && backend->network_needs_trial)
        code = launch_in(spawner, jail, true, &output);
    if (code == 0 && text_ends(buf_text(&output), SANDBOX_TRIAL_PASSED))
        return NULL;
    return text_format("a trial launch failed with exit status %d (%s)", code, buf_text(&output));
}

char *trial_choose_backend(struct spawner *spawner, const char *wanted,
                           const struct trial_jail *jail)
{
    struct sandbox *sandbox = spawner_sandbox(spawner);
    AUTO_BUF reasons = {0};
    /* A backend that turns out weak here gets its turn after all the others. */
    for (int is_last_resort = false; is_last_resort <= true; is_last_resort++) {
        for (const struct sandbox_backend *const *at = sandbox_backends; *at; at++) {
            if (wanted && !text_equal(wanted, (*at)->name))
                continue;
            sandbox->backend = *at;
            AUTO_FREE char *problem = sandbox->backend->open(sandbox);
            bool has_turn = (sandbox_why_weak(sandbox) != NULL) == is_last_resort;
            if (has_turn && !problem && !(problem = try_backend(spawner, jail)))
                return NULL;
            if (has_turn) {
                buf_separate(&reasons, "; ");
                buf_printf(&reasons, "%s: %s", (*at)->name, problem);
            }
            sandbox_close(sandbox);
        }
    }
    return reasons.len ? buf_take(&reasons)
                       : text_format("%s does not exist on this system", wanted);
}
