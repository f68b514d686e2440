/* A poll is woken whenever its job changes, and when its time is up. on_wake() then does one of:
 *
 *   wait    the person has the poll's question, or there is nothing to say yet
 *   ask     the job has a question, and this is its newest poll and may put it
 *   finish  the job has ended, the time is up, or there is a question that the assistant has to
 *           hear of: one for a later poll to put, or for the person to answer outside the client
 *
 * Finishing answers the request and frees the poll. So does the request's cancellation, but with no
 * answer. */
#include "tools/job_poll.h"

#include "base/clock.h"
#include "base/mem.h"
#include "base/text.h"

struct job_poll {
    struct mcp_call *call;
    struct job *job;
    enum job_poll_kind kind;
    struct job_watcher watcher;
    struct event *patience; /* fires when the time is up */
    const char *approve_line;
    bool is_time_up;
    bool can_ask;      /* its client can, as far as is known */
    char *known_id;    /* of the question that was open when the poll started, or NULL */
    char *question_id; /* of the question that the person has from this poll, or NULL */
};

static void job_poll_free(struct job_poll *poll)
{
    job_unwatch(poll->job, &poll->watcher);
    clock_release(&poll->watcher.wake);
    clock_release(&poll->patience);
    free(poll->question_id);
    free(poll->known_id);
    free(poll);
}

static void withdraw_question(struct job_poll *poll)
{
    mcp_call_withdraw_question(poll->call);
    free(poll->question_id);
    poll->question_id = NULL;
}

static void on_answer(void *arg, const char *answer)
{
    struct job_poll *poll = arg;
    AUTO_FREE char *question_id = poll->question_id;
    poll->question_id = NULL;
    /* A client that gave up on a poll has not dismissed the question: the next poll puts it. */
    if (poll->kind == POLL_FOREGROUND || mcp_call_is_heard(poll->call))
        job_answer(poll->job, question_id, answer);
    clock_arm(poll->watcher.wake, 0);
}

static void put_question(struct job_poll *poll)
{
    const struct job_question *question = &poll->job->question;
    poll->can_ask = mcp_call_ask(poll->call, question->text, question->choices, on_answer, poll);
    if (poll->can_ask)
        poll->question_id = text_copy(question->id);
    else
        clock_arm(poll->watcher.wake, 0);
    job_set_unattended(poll->job, poll->kind == POLL_FOREGROUND && !mcp_call_is_heard(poll->call));
}

/* NULL if there is nothing to say. */
static char *note_on(const struct job_poll *poll, const char *output, enum shown_backlog backlog)
{
    const struct job *job = poll->job;
    if (job->question.id && !poll->can_ask)
        return text_format("The call is held until the user answers a question. Tell them to type "
                           "this in a terminal of their own, and never run it yourself:\n%s\nThen "
                           "follow the job with aws_cli_job, and do not start it again. With no "
                           "answer in ten minutes, it fails.",
                           poll->approve_line);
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

/* Output that nobody would get stays for the next poll. */
static json_t *so_far(const struct job_poll *poll)
{
    enum shown_backlog backlog = BACKLOG_NONE;
    AUTO_FREE char *output =
        mcp_call_is_heard(poll->call) ? job_take_output(poll->job, &backlog) : text_copy("");
    AUTO_FREE char *note = note_on(poll, output, backlog);
    return json_pack("{ss ss so ss*}", "status",
                     poll->job->question.id && !poll->can_ask ? "waiting" : "running", "job",
                     poll->job->id, "output", json_text(output), "note", note);
}

static void finish(struct job_poll *poll)
{
    struct job *job = poll->job;
    /* The request that started the job has its result, so the job is kept only if that is lost. */
    if (poll->kind != POLL_LATER)
        job_set_kept(job,
                     job->status == JOB_RUNNING || (job->owner && !mcp_call_is_heard(poll->call)));
    if (job->status != JOB_RUNNING && mcp_call_is_heard(poll->call))
        job_set_read(job);
    if (job->result)
        mcp_tool_succeed(poll->call, json_incref(job->result));
    else if (job->failure)
        mcp_tool_fail(poll->call, job->failure);
    else if (poll->kind == POLL_FIRST && (poll->can_ask || !job->question.id) &&
             mcp_tool_task_wish(poll->call) == MCP_TASK_ALLOWED)
        mcp_tool_become_task(poll->call, job);
    else
        mcp_tool_succeed(poll->call, so_far(poll));
    job_poll_free(poll);
}

static void on_wake(int fd, short what, void *arg)
{
    struct job_poll *poll = arg;
    const struct job *job = poll->job;
    const char *wanted = job_is_newest_watcher(job, &poll->watcher) ? job->question.id : NULL;
    if (poll->question_id && !text_equal(poll->question_id, wanted))
        withdraw_question(poll);
    /* While the person thinks, the poll goes on even if its time is up. */
    if (poll->question_id)
        return;
    bool may_ask = poll->kind == POLL_FOREGROUND ||
                   (poll->kind == POLL_LATER && mcp_call_is_heard(poll->call));
    /* A task's result cannot say that it waits. Its status does. */
    bool is_news =
        poll->can_ask || (!text_equal(wanted, poll->known_id) &&
                          (poll->kind != POLL_LATER || evtimer_pending(poll->patience, NULL)));
    if (wanted && may_ask && poll->can_ask)
        put_question(poll);
    else if ((wanted && is_news) || poll->is_time_up || job->status != JOB_RUNNING)
        finish(poll);
}

static void on_time_up(int fd, short what, void *arg)
{
    struct job_poll *poll = arg;
    poll->is_time_up = true;
    on_wake(fd, what, poll);
}

static void on_cancel(void *arg)
{
    struct job_poll *poll = arg;
    if (poll->kind != POLL_LATER) {
        job_set_kept(poll->job, poll->job->owner != NULL);
        if (poll->job->status == JOB_RUNNING)
            job_cancel(poll->job);
    }
    job_poll_free(poll);
}

static char *describe_progress(void *arg)
{
    const struct job *job = ((struct job_poll *)arg)->job;
    return job->status == JOB_RUNNING ? job_progress(job) : NULL;
}

void job_poll_start(struct mcp_call *call, struct tools *tools, struct job *job,
                    enum job_poll_kind kind, int64_t wait_ms)
{
    struct event_base *base = spawner_base(tools->cli->spawner);
    struct job_poll *poll = mem_alloc(sizeof *poll);
    *poll = (struct job_poll){
        .call = call,
        .job = job,
        .kind = kind,
        .approve_line = tools->run->approve_line,
        .can_ask = job->asks_client && mcp_call_can_ask(call),
        .known_id = text_copy(job->question.id),
        .watcher.wake = clock_timer(base, on_wake, poll),
        .patience = clock_timer(base, on_time_up, poll),
    };
    if (wait_ms != POLL_TO_THE_END)
        clock_arm(poll->patience, wait_ms);
    job_watch(job, &poll->watcher);
    mcp_call_on_cancel(call, on_cancel, poll);
    mcp_call_on_progress(call, describe_progress, poll);
}
