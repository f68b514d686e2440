/* A look is woken whenever its job changes, and when its time is up. on_wake() then does one of:
 *
 *   wait    the person has the look's question, or there is nothing to say yet
 *   ask     the job has a question, and this is its newest look and may put it
 *   finish  the job has ended, the time is up, or there is a question for a later look to put
 *
 * Finishing answers the request and frees the look. So does the request's cancellation, but with no
 * answer. */
#include "tools/look.h"

#include "base/clock.h"
#include "base/mem.h"
#include "base/text.h"

struct look {
    struct mcp_call *call;
    struct job *job;
    enum look_kind kind;
    struct job_watcher watcher;
    struct event *patience; /* fires when the time is up */
    bool is_time_up;
    char *question_id; /* of the question that the person has from this look, or NULL */
};

static void look_free(struct look *look)
{
    job_unwatch(look->job, &look->watcher);
    clock_release(&look->watcher.wake);
    clock_release(&look->patience);
    free(look->question_id);
    free(look);
}

static void withdraw_question(struct look *look)
{
    mcp_call_withdraw_question(look->call);
    free(look->question_id);
    look->question_id = NULL;
}

static void on_answer(void *arg, const char *answer)
{
    struct look *look = arg;
    AUTO_FREE char *question_id = look->question_id;
    look->question_id = NULL;
    /* A client that gave up on a look has not dismissed the question: the next look puts it. */
    if (look->kind == LOOK_FOREGROUND || mcp_call_is_heard(look->call))
        job_answer(look->job, question_id, answer);
    clock_arm(look->watcher.wake, 0);
}

static void put_question(struct look *look)
{
    const struct job_question *question = &look->job->question;
    if (mcp_call_ask(look->call, question->text, question->choices, on_answer, look))
        look->question_id = text_copy(question->id);
    else
        job_answer(look->job, question->id, "cannot_ask");
}

/* NULL if there is nothing to say. */
static char *note_on(const struct job *job, const char *output, enum shown_backlog backlog)
{
    if (job->question.id)
        return text_copy("It needs the user's confirmation. Call aws_cli_job now, which asks.");
    if (backlog == BACKLOG_BINARY)
        return text_copy("The output is binary, so the rest waits for the job's end, and will be "
                         "in its output_file.");
    if (backlog == BACKLOG_TEXT)
        return text_copy("More output is waiting. Call aws_cli_job with wait 0.");
    AUTO_FREE char *progress = *output ? NULL : job_progress(job);
    return progress && !text_equal(progress, CALL_NO_PROGRESS)
               ? text_format("Progress: %s", progress)
               : NULL;
}

/* Output that nobody would get stays for the next look. */
static json_t *so_far(const struct look *look)
{
    enum shown_backlog backlog = BACKLOG_NONE;
    AUTO_FREE char *output =
        mcp_call_is_heard(look->call) ? job_take_output(look->job, &backlog) : text_copy("");
    AUTO_FREE char *note = note_on(look->job, output, backlog);
    return json_pack("{ss ss so ss*}", "status", "running", "job", look->job->id, "output",
                     json_text(output), "note", note);
}

static void finish(struct look *look)
{
    struct job *job = look->job;
    /* The request that started the job has its result, so the job is kept only if that is lost. */
    if (job->status != JOB_RUNNING && look->kind != LOOK_LATER)
        job_set_kept(job, job->owner && !mcp_call_is_heard(look->call));
    if (job->status != JOB_RUNNING && mcp_call_is_heard(look->call))
        job_set_read(job);
    if (job->result)
        mcp_tool_succeed(look->call, json_incref(job->result));
    else if (job->failure)
        mcp_tool_fail(look->call, job->failure);
    else if (look->kind == LOOK_FIRST && mcp_tool_task_wish(look->call) == MCP_TASK_ALLOWED)
        mcp_tool_become_task(look->call, job);
    else
        mcp_tool_succeed(look->call, so_far(look));
    look_free(look);
}

static void on_wake(int fd, short what, void *arg)
{
    struct look *look = arg;
    const struct job *job = look->job;
    const char *wanted = job_is_newest_watcher(job, &look->watcher) ? job->question.id : NULL;
    if (look->question_id && !text_equal(look->question_id, wanted))
        withdraw_question(look);
    /* While the person thinks, the look goes on even if its time is up. */
    if (look->question_id)
        return;
    bool may_ask = look->kind == LOOK_FOREGROUND ||
                   (look->kind == LOOK_LATER && mcp_call_is_heard(look->call));
    if (wanted && may_ask)
        put_question(look);
    else if (wanted || look->is_time_up || job->status != JOB_RUNNING)
        finish(look);
}

static void on_time_up(int fd, short what, void *arg)
{
    struct look *look = arg;
    look->is_time_up = true;
    on_wake(fd, what, look);
}

static void on_cancel(void *arg)
{
    struct look *look = arg;
    if (look->kind != LOOK_LATER) {
        job_set_kept(look->job, look->job->owner != NULL);
        if (look->job->status == JOB_RUNNING)
            job_cancel(look->job);
    }
    look_free(look);
}

static char *describe_progress(void *arg)
{
    const struct job *job = ((struct look *)arg)->job;
    return job->status == JOB_RUNNING ? job_progress(job) : NULL;
}

void look_start(struct mcp_call *call, struct tools *tools, struct job *job, enum look_kind kind,
                int64_t wait_ms)
{
    struct event_base *base = spawner_base(tools->cli->spawner);
    struct look *look = mem_alloc(sizeof *look);
    *look = (struct look){
        .call = call,
        .job = job,
        .kind = kind,
        .watcher.wake = clock_timer(base, on_wake, look),
        .patience = clock_timer(base, on_time_up, look),
    };
    if (wait_ms != LOOK_TO_THE_END)
        clock_arm(look->patience, wait_ms);
    job_watch(job, &look->watcher);
    mcp_call_on_cancel(call, on_cancel, look);
    mcp_call_on_progress(call, describe_progress, look);
}
