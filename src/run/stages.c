/*     RUNNING --> LAST_WORDS --> STOPPING --> ENDED
 *        |                          ^           ^
 *        +--------------------------+-----------+
 *
 * RUNNING     The stages run in batches. A batch ends before a stage that may start `aws`, so only
 *             its first stage can be the CLI. The next batch starts if all so far have succeeded.
 * LAST_WORDS  The deadline has passed while the CLI was running. It alone is stopped, and when it
 *             has ended the filters behind it get a moment to print what they have.
 * STOPPING    After the deadline, a cancellation or a problem, every stage is stopped. The pipes
 *             stay open until all have ended, so none takes its writer's death for the end of data.
 * ENDED       Nothing runs, and the owner has been told. */
#include "run/stages.h"

#include <unistd.h>

#include "base/clock.h"
#include "base/os.h"
#include "base/text.h"
#include "output/excerpt.h"
#include "proc/pipe_reader.h"
#include "shell/aws_line.h"

enum { LAST_WORDS_MS = 300 };

enum stages_state { STAGES_RUNNING, STAGES_LAST_WORDS, STAGES_STOPPING, STAGES_ENDED };

struct live_stage {
    struct stages *stages;
    struct process *process;
    struct stage_runs runs;
    int pipe; /* to the next stage, held to see whether that has closed it; or -1 */
    struct pipe_reader error_reader;
    struct excerpt errors;
};

struct stages {
    struct stages_options options;
    enum stages_state state;
    struct stages_result result;
    struct live_stage *live;
    size_t batch_start, batch_end, running;
    struct pipe_reader output_reader;
    struct store_file *held; /* the running batch's output, if another batch follows */
    int64_t due_ms, left_ms; /* when the deadline is; while it is held, how far off */
    struct event *timer;     /* moves on to the next state */
};

static void begin_stopping(struct stages *stages)
{
    if (stages->state == STAGES_STOPPING || stages->state == STAGES_ENDED)
        return;
    stages->state = STAGES_STOPPING;
    stages->options.group->is_closed = true;
    event_del(stages->timer);
    for (size_t i = stages->batch_start; i < stages->batch_end; i++)
        process_stop(stages->live[i].process);
    if (!stages->running)
        clock_arm(stages->timer, 0);
}

void stages_fail(struct stages *stages, char *problem)
{
    if (stages->result.problem) {
        free(problem);
    } else if (problem) {
        stages->result.problem = problem;
        begin_stopping(stages);
    }
}

static void on_output(void *arg, const char *bytes, size_t len)
{
    struct stages *stages = arg;
    if (stages->batch_end == stages->result.pipeline->count)
        stages_fail(stages, capture_add(stages->options.output, bytes, len));
    else if (stages->state == STAGES_RUNNING)
        stages_fail(stages, store_write(stages->options.store, &stages->held, bytes, len));
}

static void finish(struct stages *stages)
{
    stages->state = STAGES_ENDED;
    event_del(stages->timer);
    pipe_reader_close(&stages->output_reader);
    for (size_t i = 0; i < stages->result.pipeline->count; i++) {
        pipe_reader_close(&stages->live[i].error_reader);
        fd_close(&stages->live[i].pipe);
        if (!stages->result.stages[i].errors)
            stages->result.stages[i].errors = text_copy("");
    }
    stages->options.done(stages->options.arg, &stages->result);
}

static void on_deadline(struct stages *stages)
{
    const struct live_stage *first = &stages->live[stages->batch_start];
    stages->result.timed_out = true;
    if (!first->process || !first->runs.is_cli) {
        begin_stopping(stages);
        return;
    }
    stages->state = STAGES_LAST_WORDS;
    stages->options.group->is_closed = true;
    process_stop(first->process);
}

static void on_timer(int fd, short what, void *arg)
{
    struct stages *stages = arg;
    if (stages->state == STAGES_RUNNING)
        on_deadline(stages);
    else if (stages->state == STAGES_LAST_WORDS)
        begin_stopping(stages);
    else
        finish(stages);
}

bool stages_succeeded(const struct stages_result *result)
{
    for (size_t i = 0; i < result->pipeline->count; i++)
        if (result->stages[i].status == STATUS_FAILED)
            return false;
    return !result->timed_out && !result->is_cancelled && !result->problem;
}

static void record_end(struct stages *stages, size_t index, const struct process_end *end)
{
    struct live_stage *live = &stages->live[index];
    const struct stage *stage = &stages->result.pipeline->stages[index];
    struct stage_result *result = &stages->result.stages[index];
    pipe_reader_close(&live->error_reader);
    AUTO_FREE char *errors = excerpt_text(&live->errors);
    const char *shown = stage->errors == ERRORS_DISCARDED ? "" : errors;
    result->errors = text_format("%s%s%s", shown, *shown && end->problem ? "\n" : "",
                                 end->problem ? end->problem : "");
    result->code = end->code;
    if (stages->state != STAGES_RUNNING)
        return;
    stages->result.had_orphans |= end->had_orphans;
    struct stage_end facts = {
        .argv = &stage->argv,
        .process = end,
        .runs = &live->runs,
        .errors = shown,
        .pipe_closed = live->pipe >= 0 && fd_has_no_reader(live->pipe),
    };
    result->lost_a_run = live->runs.any_cut_short && !live->runs.is_cli;
    result->status = exit_status_judge(&facts);
    /* Discarded errors are read all the same: they tell a failure from a closed pipe. */
    facts.errors = errors;
    if (result->status == STATUS_FAILED)
        result->status = exit_status_judge(&facts);
}

static void start_batch(struct stages *stages);

static void on_stage_end(void *arg, const struct process_end *end)
{
    struct live_stage *live = arg;
    struct stages *stages = live->stages;
    size_t index = (size_t)(live - stages->live);
    live->process = NULL;
    record_end(stages, index, end);
    if (stages->state != STAGES_STOPPING)
        fd_close(&live->pipe);
    if (stages->state == STAGES_LAST_WORDS && index == stages->batch_start)
        clock_arm(stages->timer, LAST_WORDS_MS);
    if (--stages->running)
        return;
    pipe_reader_close(&stages->output_reader);
    bool has_more =
        stages->state == STAGES_RUNNING && stages->batch_end < stages->result.pipeline->count;
    if (has_more && stages->result.had_orphans && !stages->result.problem)
        stages->result.problem =
            text_copy("a background process was killed, so the input for aws may be incomplete");
    if (has_more && stages_succeeded(&stages->result))
        start_batch(stages);
    else
        finish(stages);
}

/* Starts a stage that reads `*input`, which it replaces with the input of the next one. */
static bool start_stage(struct stages *stages, size_t index, int *input)
{
    const struct stages_options *options = &stages->options;
    const struct stage *stage = &options->pipeline->stages[index];
    struct live_stage *live = &stages->live[index];
    AUTO_FD in = *input;
    int ends[2] = {-1, -1};
    if (index + 1 == stages->batch_end)
        ends[1] = pipe_reader_open(&stages->output_reader, options->base, on_output, stages);
    else
        os_pipe(ends);
    *input = ends[0];
    AUTO_FD out = ends[1];
    AUTO_FD err = -1;
    if (stage->errors != ERRORS_TO_OUTPUT)
        err = pipe_reader_open(&live->error_reader, options->base, excerpt_add, &live->errors);
    struct fd_map fds = fd_map_streams(in, out, stage->errors == ERRORS_TO_OUTPUT ? out : err);
    if (in < 0 || out < 0 || fd_map_get(&fds, STDERR_FILENO) < 0)
        return false;

    live->process = options->start(options->arg, index, &fds, &live->runs,
                                   (struct process_listener){on_stage_end, live});
    stages->result.stages[index].status = STATUS_STOPPED; /* unless it ends by itself */
    stages->running++;
    if (*input >= 0) {
        live->pipe = out;
        out = -1;
    }
    return true;
}

static void start_batch(struct stages *stages)
{
    const struct pipeline *pipeline = stages->result.pipeline;
    stages->batch_start = stages->batch_end++;
    while (stages->batch_end < pipeline->count &&
           !aws_line_is_named_in(&pipeline->stages[stages->batch_end].argv))
        stages->batch_end++;
    AUTO_FD input =
        stages->held ? store_detach(stages->options.store, stages->held) : fd_open_null();
    stages->held = NULL;
    for (size_t i = stages->batch_start; i < stages->batch_end && !stages->result.problem; i++)
        if (!start_stage(stages, i, &input))
            stages_fail(stages, text_errno("cannot make a pipe"));
}

struct stages *stages_start(const struct stages_options *options)
{
    struct stages *stages = mem_alloc(sizeof *stages);
    size_t count = options->pipeline->count;
    stages->options = *options;
    stages->live = mem_alloc(count * sizeof *stages->live);
    for (size_t i = 0; i < count; i++)
        stages->live[i] = (struct live_stage){.stages = stages, .pipe = -1};
    stages->result = (struct stages_result){
        .pipeline = options->pipeline,
        .stages = mem_alloc(count * sizeof *stages->result.stages),
    };
    stages->timer = clock_timer(options->base, on_timer, stages);
    stages->left_ms = options->timeout_ms;
    stages_hold_deadline(stages, false);
    start_batch(stages);
    return stages;
}

void stages_hold_deadline(struct stages *stages, bool is_held)
{
    if (stages->state != STAGES_RUNNING || stages->options.timeout_ms < 0)
        return;
    if (is_held) {
        stages->left_ms = stages->due_ms > clock_ms() ? stages->due_ms - clock_ms() : 0;
        event_del(stages->timer);
    } else {
        stages->due_ms = clock_ms() + stages->left_ms;
        clock_arm(stages->timer, stages->left_ms);
    }
}

void stages_cancel(struct stages *stages)
{
    stages->result.is_cancelled = true;
    begin_stopping(stages);
}

void stages_free(struct stages *stages)
{
    if (!stages)
        return;
    clock_release(&stages->timer);
    store_discard(stages->options.store, stages->held);
    for (size_t i = 0; i < stages->result.pipeline->count; i++) {
        excerpt_free(&stages->live[i].errors);
        free(stages->result.stages[i].errors);
    }
    free(stages->result.problem);
    free(stages->result.stages);
    free(stages->live);
    free(stages);
}
