#include "run/stages.h"

#include <unistd.h>

#include "base/clock.h"
#include "base/os.h"
#include "base/text.h"
#include "proc/pipe_reader.h"
#include "shell/aws_line.h"

/* After the deadline, the time that an interrupted CLI gets to print what it has. As a stage it
 * gets longer: the filters after it print only once it has exited, and that ends the wait. */
enum { LAST_WORDS_MS = 300, LAST_WORDS_OF_STAGE_MS = 1500 };

struct slot {
    struct job *job;
    struct process *process;
    int pipe; /* to the next stage, held to see whether that has closed it; or -1 */
    struct pipe_reader error_reader;
    struct excerpt errors;
};

/* The stages run in groups, each of which ends before a stage that has to wait. */
struct job {
    struct job_options options;
    struct job_result result;
    struct slot *slots;
    size_t group_end, running;
    struct pipe_reader output_reader;
    struct store_file *held; /* the running group's output, if another group follows */
    struct event *deadline;  /* also fired early, to end the job from the loop */
};

static void fail(struct job *job, char *problem)
{
    if (job->result.problem) {
        free(problem);
    } else if (problem) {
        job->result.problem = problem;
        clock_arm(job->deadline, 0);
    }
}

static void on_output(void *arg, const char *bytes, size_t len)
{
    struct job *job = arg;
    if (job->group_end == job->result.pipeline->count)
        fail(job, capture_add(&job->result.output, bytes, len));
    else if (!job->result.problem)
        fail(job, store_write(job->options.store, &job->held, bytes, len));
}

static void stop_all(struct job *job)
{
    job->options.stop_others(job->options.arg);
    for (size_t i = 0; i < job->result.pipeline->count; i++) {
        process_stop(&job->slots[i].process);
        pipe_reader_close(&job->slots[i].error_reader);
    }
    /* Only now, or a stage would take the end of its input for the real one. */
    for (size_t i = 0; i < job->result.pipeline->count; i++)
        fd_close(&job->slots[i].pipe);
    pipe_reader_close(&job->output_reader);
}

/* Discarded errors are read all the same: they tell a failure from a closed pipe. */
static char *shown_errors(const struct job *job, size_t index)
{
    bool discarded = job->result.pipeline->stages[index].errors == ERRORS_DISCARDED;
    return discarded ? text_copy("") : excerpt_text(&job->slots[index].errors);
}

static void finish(struct job *job)
{
    stop_all(job);
    fail(job, capture_finish(&job->result.output));
    event_del(job->deadline);
    for (size_t i = 0; i < job->result.pipeline->count; i++)
        if (!job->result.stages[i].errors)
            job->result.stages[i].errors = shown_errors(job, i);
    job->options.done(job->options.arg, &job->result);
}

static void on_deadline(int fd, short what, void *arg)
{
    struct job *job = arg;
    int64_t grace_ms = 0;
    if (!job->result.problem && !job->result.timed_out) {
        job->result.timed_out = true;
        if (job->options.interrupt_others(job->options.arg))
            grace_ms = LAST_WORDS_MS;
        for (size_t i = 0; i < job->group_end; i++)
            if (process_interrupt(job->slots[i].process))
                grace_ms = LAST_WORDS_OF_STAGE_MS;
    }
    if (grace_ms)
        clock_arm(job->deadline, grace_ms);
    else
        finish(job);
}

bool job_succeeded(const struct job_result *result)
{
    for (size_t i = 0; i < result->pipeline->count; i++)
        if (result->stages[i].status == STATUS_FAILED)
            return false;
    return !result->timed_out && !result->problem;
}

static void start_group(struct job *job);

static void on_stage_end(void *arg, const struct process_end *end)
{
    struct slot *slot = arg;
    struct job *job = slot->job;
    size_t index = (size_t)(slot - job->slots);
    slot->process = NULL;
    pipe_reader_close(&slot->error_reader);
    bool pipe_closed = slot->pipe >= 0 && fd_has_no_reader(slot->pipe);
    fd_close(&slot->pipe);

    const struct strv *argv = &job->result.pipeline->stages[index].argv;
    struct job_stage_result *result = &job->result.stages[index];
    AUTO_FREE char *errors = shown_errors(job, index);
    result->errors = text_format("%s%s%s", errors, *errors && end->problem ? "\n" : "",
                                 end->problem ? end->problem : "");
    result->code = end->code;
    if (!job->result.timed_out)
        result->status = exit_status_judge(argv, end, errors, pipe_closed);
    if (result->status == STATUS_CUT_SHORT) {
        AUTO_FREE char *all_errors = excerpt_text(&slot->errors);
        result->status = exit_status_judge(argv, end, all_errors, true);
    }
    job->result.had_orphans |= end->had_orphans;
    if (--job->running)
        return;
    pipe_reader_close(&job->output_reader);
    if (job->group_end < job->result.pipeline->count && job_succeeded(&job->result))
        start_group(job);
    else
        finish(job);
}

/* Starts a stage that reads `*input`, which it replaces with the input of the next one. */
static bool start_stage(struct job *job, size_t index, int *input)
{
    const struct stage *stage = &job->result.pipeline->stages[index];
    struct slot *slot = &job->slots[index];
    AUTO_FD in = *input;
    int ends[2] = {-1, -1};
    if (index + 1 == job->group_end)
        ends[1] = pipe_reader_open(&job->output_reader, job->options.base, on_output, job);
    else
        os_pipe(ends);
    *input = ends[0];
    AUTO_FD out = ends[1];
    AUTO_FD err = -1;
    if (stage->errors != ERRORS_TO_OUTPUT)
        err = pipe_reader_open(&slot->error_reader, job->options.base, excerpt_add, &slot->errors);
    struct fd_map fds = fd_map_streams(in, out, stage->errors == ERRORS_TO_OUTPUT ? out : err);
    if (in < 0 || out < 0 || fd_map_get(&fds, STDERR_FILENO) < 0)
        return false;

    slot->job = job;
    slot->process = job->options.start(job->options.arg, stage, &fds,
                                       (struct process_listener){on_stage_end, slot});
    job->result.stages[index].status = STATUS_RUNNING;
    job->running++;
    if (*input >= 0) {
        slot->pipe = out;
        out = -1;
    }
    return true;
}

static void start_group(struct job *job)
{
    const struct pipeline *pipeline = job->result.pipeline;
    size_t first = job->group_end++;
    while (job->group_end < pipeline->count &&
           !aws_line_is_named_in(&pipeline->stages[job->group_end].argv))
        job->group_end++;
    AUTO_FD input = job->held ? store_detach(job->options.store, job->held) : fd_open_null();
    job->held = NULL;
    for (size_t i = first; i < job->group_end && !job->result.problem; i++)
        if (!start_stage(job, i, &input))
            fail(job, text_errno("cannot make a pipe"));
}

struct job *job_start(const struct job_options *options)
{
    struct job *job = mem_alloc(sizeof *job);
    size_t count = options->pipeline->count;
    job->options = *options;
    job->slots = mem_alloc(count * sizeof *job->slots);
    for (size_t i = 0; i < count; i++)
        job->slots[i].pipe = -1;
    job->result = (struct job_result){
        .pipeline = options->pipeline,
        .stages = mem_alloc(count * sizeof *job->result.stages),
        .output = {.store = options->store, .cleaner.max_chars = options->max_output},
    };
    job->deadline = clock_timer(options->base, on_deadline, job);
    clock_arm(job->deadline, options->timeout_seconds * 1000);
    start_group(job);
    return job;
}

void job_free(struct job *job)
{
    if (!job)
        return;
    stop_all(job);
    clock_release(&job->deadline);
    store_discard(job->options.store, job->held);
    for (size_t i = 0; i < job->result.pipeline->count; i++) {
        excerpt_free(&job->slots[i].errors);
        free(job->result.stages[i].errors);
    }
    capture_free(&job->result.output);
    free(job->result.problem);
    free(job->result.stages);
    free(job->slots);
    free(job);
}
