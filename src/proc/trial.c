#include "proc/trial.h"

#include "base/clock.h"
#include "base/mem.h"
#include "base/text.h"
#include "proc/pipe_reader.h"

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

static char *try_backend(struct spawner *spawner, const struct sandbox_policy *policy)
{
    struct sandbox *sandbox = spawner_sandbox(spawner);
    char *problem = sandbox->backend->open(sandbox);
    if (problem)
        return problem;
    if (sandbox->helper && sandbox_policy_can_influence(policy, sandbox->helper))
        return text_format("commands could replace %s, which starts unconfined", sandbox->helper);
    AUTO_STRV argv = strv_of(WORDS("/bin/sh", "-c", "echo started"));
    AUTO_STRV env = {0};
    AUTO_BUF output = {0};
    struct child_spec spec = {
        .program = "/bin/sh", .argv = &argv, .env = &env, .policy = policy, .folder = "/"};
    int code = trial_run(spawner, spec, &output);
    if (code && sandbox->backend->ask_for_less && sandbox->backend->ask_for_less(sandbox)) {
        buf_truncate(&output, 0);
        code = trial_run(spawner, spec, &output);
    }
    struct sandbox_policy online = *policy;
    online.network = true;
    if (!code && sandbox->backend->network_needs_trial) {
        spec.policy = &online;
        code = trial_run(spawner, spec, &output);
    }
    if (code == 0 && text_ends(buf_text(&output), "started"))
        return NULL;
    return text_format("a trial launch failed with exit status %d (%s)", code, buf_text(&output));
}

char *trial_choose_backend(struct spawner *spawner, const char *wanted,
                           const struct sandbox_policy *policy)
{
    struct sandbox *sandbox = spawner_sandbox(spawner);
    AUTO_BUF reasons = {0};
    for (const struct sandbox_backend *const *at = sandbox_backends; *at; at++) {
        if (wanted && !text_equal(wanted, (*at)->name))
            continue;
        sandbox->backend = *at;
        AUTO_FREE char *problem = try_backend(spawner, policy);
        if (!problem)
            return NULL;
        buf_separate(&reasons, "; ");
        buf_printf(&reasons, "%s: %s", (*at)->name, problem);
        sandbox_close(sandbox);
    }
    return reasons.len ? buf_take(&reasons)
                       : text_format("%s does not exist on this system", wanted);
}
