#include "base/text.h"
#include "base/utf8.h"
#include "output/budget.h"
#include "tools/job_poll.h"

enum { USUAL_WAIT = 20, MAX_WAIT = 50, BRIEF_BYTES = 160, OVERHEAD_OF_THE_LIST = 500 };

static const char *const status_names[] = {
    [JOB_RUNNING] = "running",
    [JOB_SUCCEEDED] = "success",
    [JOB_FAILED] = "failed",
    [JOB_CANCELLED] = "cancelled",
};

/* NULL gives NULL. */
static json_t *brief(const char *text)
{
    AUTO_FREE char *whole = text ? utf8_repair(text) : NULL;
    AUTO_FREE char *shortened = whole ? budget_abridge(whole, BRIEF_BYTES) : NULL;
    return shortened ? json_text(shortened) : NULL;
}

static json_t *describe(const struct job *job)
{
    AUTO_FREE char *progress = job->status == JOB_RUNNING ? job_progress(job) : NULL;
    return json_pack("{ss ss ss so* ss so*}", "job", job->id, "status", status_names[job->status],
                     "tool", job->tool, "command", brief(job_command(job)), "started",
                     job->created_at, "progress", brief(progress));
}

/* The longest list would not fit a result, so the oldest jobs go without their commands. */
static void fit_into_result(json_t *listed)
{
    size_t size = budget_cost_of_json(listed);
    for (size_t i = 0;
         i < json_array_size(listed) && size + OVERHEAD_OF_THE_LIST > RESULT_MAX_BYTES; i++) {
        json_t *entry = json_array_get(listed, i);
        size -= budget_cost_of_json(entry);
        json_object_del(entry, "command");
        size += budget_cost_of_json(entry);
    }
}

static void list(struct mcp_call *call, const struct jobs *jobs)
{
    const char *client = mcp_call_client(call);
    json_t *listed = json_array();
    for (const struct job *job = NULL; (job = jobs_next_of(jobs, client, job));)
        json_array_append_new(listed, describe(job));
    fit_into_result(listed);
    const char *note = client ? NULL
                              : "This client has no session, so the server cannot tell which jobs "
                                "are its own. Each can still be reached by its id.";
    mcp_tool_succeed(call,
                     json_pack("{ss so ss*}", "status", "success", "jobs", listed, "note", note));
}

static void job_call(struct mcp_call *call, void *context)
{
    struct tools *tools = context;
    const char *id = mcp_tool_string(call, "job");
    bool cancels = mcp_tool_boolean(call, "cancel");
    struct job *job = jobs_find(tools->jobs, mcp_call_client(call), id);
    if (!id && !cancels) {
        list(call, tools->jobs);
    } else if (!id) {
        mcp_tool_fail(call, "`cancel` needs a `job`. Without either, this tool lists the jobs.");
    } else if (!job) {
        mcp_tool_fail(call, "This client has no job with that id. Jobs end with the server, and "
                            "only the last 100 results are kept. Without `job`, this tool lists "
                            "those that there are.");
    } else if (cancels && job->status != JOB_RUNNING) {
        mcp_tool_fail(call, "That job has already ended, so nothing was cancelled. Without "
                            "`cancel`, this tool gives its result.");
    } else {
        if (cancels)
            job_cancel(job);
        job_poll_start(call, tools, job, POLL_LATER,
                       mcp_tool_integer(call, "wait", USUAL_WAIT) * 1000);
    }
}

static const struct mcp_parameter job_parameters[] = {
    {.name = "job", .description = "Its id. Leave it out to list jobs and cancelled calls."},
    {.name = "wait",
     .description = "Seconds to wait for its end. Default: 20.",
     .type = MCP_INTEGER,
     .max = MAX_WAIT},
    {.name = "cancel", .description = "Stop it.", .type = MCP_BOOLEAN},
    {0},
};

const struct mcp_tool job_tool = {
    .name = "aws_cli_job",
    .title = "Follow a background job",
    .description =
        "Follow a job that was started with background: true. Gives the output since the last "
        "poll; call it again while status is running or waiting. Then it gives the final result, "
        "as often as you ask. It also has the output of a call that you gave up on.",
    .parameters = job_parameters,
    .output_schema = "{\"type\":\"object\",\"required\":[\"status\"],\"properties\":{"
                     "\"status\":{\"type\":\"string\"},\"job\":{\"type\":\"string\"},"
                     "\"output\":{\"type\":\"string\"},\"jobs\":{\"type\":\"array\","
                     "\"items\":{\"type\":\"object\"}}}}",
    /* It starts nothing, and can stop only what the same client started. */
    .hints = MCP_READ_ONLY,
    .call = job_call,
};
