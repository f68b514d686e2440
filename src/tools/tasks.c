/* Jobs, as the tasks of MCP. */
#include "base/clock.h"
#include "base/text.h"
#include "tools/job_poll.h"

/* A client may send every call as a task, and most are over at once, so a young one is polled more
 * often. */
enum { YOUNG_MS = 5000, YOUNG_POLL_MS = 100, POLL_MS = 1000 };

static void *find(void *context, const char *client, const char *id)
{
    return jobs_find(((struct tools *)context)->jobs, client, id);
}

static void *next(void *context, const char *client, const void *previous)
{
    struct job *job = jobs_next_of(((struct tools *)context)->jobs, client, previous);
    return job && !job->is_background ? next(context, client, job) : job;
}

static enum mcp_task_status status_of(const struct job *job)
{
    if (job->is_cancelled)
        return MCP_TASK_CANCELLED;
    if (job->status != JOB_RUNNING)
        return job->status == JOB_SUCCEEDED ? MCP_TASK_SUCCEEDED : MCP_TASK_FAILED;
    return job->question.id && job->asks_client ? MCP_TASK_ASKING : MCP_TASK_WORKING;
}

static struct mcp_task_state describe(const void *task)
{
    const struct job *job = task;
    return (struct mcp_task_state){
        .id = job->id,
        .status = status_of(job),
        .message = job->status == JOB_RUNNING ? job_progress(job) : NULL,
        .created_at = job->created_at,
        .updated_at = job->updated_at,
        .poll_ms = clock_ms() - job->created_ms < YOUNG_MS ? YOUNG_POLL_MS : POLL_MS,
        .result = job->result,
        .failure = job->failure,
        .question_id = job->question.id,
        .question = job->question.text,
        .choices = job->question.choices,
    };
}

static void await(struct mcp_call *call, void *tools, void *job)
{
    job_poll_start(call, tools, job, POLL_LATER, POLL_TO_THE_END);
}

static void answer(void *job, const char *question_id, const char *given)
{
    job_answer(job, question_id, given);
}

static void cancel(void *job)
{
    job_cancel(job);
}

const struct mcp_tasks jobs_as_tasks = {find, next, describe, await, answer, cancel};
