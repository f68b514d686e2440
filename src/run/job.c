#include "run/job.h"

#include "base/clock.h"
#include "base/mem.h"
#include "base/text.h"
#include "run/result_text.h"

static void wake_watchers(const struct job *job)
{
    const struct job_watcher *watcher;
    LIST_FOREACH (watcher, &job->watchers, link)
        clock_arm(watcher->wake, 0);
}

static void note_change(struct job *job)
{
    free(job->updated_at);
    job->updated_at = clock_timestamp();
    wake_watchers(job);
}

static void forget_question(struct job *job)
{
    free(job->question.id);
    free(job->question.text);
    json_decref(job->question.choices);
    job->question = (struct job_question){0};
    job->consent = NULL;
}

static bool keep_question(void *arg, struct consent *consent, const char *text, json_t *choices)
{
    struct job *job = arg;
    job->question = (struct job_question){text_random_id(), text_copy(text), json_incref(choices)};
    job->consent = consent;
    registry_note_question(job->entry, true);
    note_change(job);
    return job->asks_client;
}

static void close_question(void *arg)
{
    struct job *job = arg;
    registry_note_question(job->entry, false);
    forget_question(job);
    note_change(job);
}

void job_answer(struct job *job, const char *question_id, const char *answer)
{
    struct consent *consent = job->consent;
    if (!consent || !text_equal(question_id, job->question.id))
        return;
    close_question(job);
    consent_answer(consent, answer);
}

static void end(struct job *job, enum job_status status)
{
    job->status = status;
    job->entry = NULL;
    job->ended_ms = clock_ms();
    note_change(job);
    clock_arm(job->tidy, 0);
}

static void on_done(void *arg, const struct result *result)
{
    struct job *job = arg;
    job->command = text_copy(result->first_command);
    if (result->succeeded || job->is_cancelled) {
        job->result = result_text_as_json(result);
        end(job, job->is_cancelled ? JOB_CANCELLED : JOB_SUCCEEDED);
    } else {
        job->failure = result_text_remarks(result, true);
        end(job, JOB_FAILED);
    }
}

static void on_refused(void *arg, const char *problem)
{
    struct job *job = arg;
    job->failure = text_copy(problem);
    end(job, JOB_FAILED);
}

void job_cancel(struct job *job)
{
    job->is_cancelled = true;
    note_change(job);
    if (registry_cancel(job->entry))
        return;
    job->result = json_pack("{ss ss ss}", "status", "cancelled", "output", "", "note",
                            "The call was cancelled before it started. Nothing was run.");
    end(job, JOB_CANCELLED);
}

static void on_silence(void *job)
{
    if (((struct job *)job)->is_unattended)
        job_cancel(job);
}

void job_set_unattended(struct job *job, bool is_unattended)
{
    job->is_unattended = is_unattended;
}

char *job_progress(const struct job *job)
{
    const struct call *call = registry_call(job->entry);
    if (job->question.id)
        return text_copy(job->asks_client ? "waiting for the user's answer"
                                          : "waiting for the user's answer in `aws-mcp approve`");
    if (job->is_cancelled)
        return text_copy("stopping");
    return call ? call_progress(call) : text_copy("waiting for earlier calls to finish");
}

char *job_take_output(struct job *job, enum shown_backlog *backlog)
{
    struct call *call = registry_call(job->entry);
    *backlog = BACKLOG_NONE;
    return call ? call_take_output(call, backlog) : text_copy("");
}

void job_watch(struct job *job, struct job_watcher *watcher)
{
    LIST_INSERT_HEAD(&job->watchers, watcher, link);
    wake_watchers(job);
}

void job_unwatch(struct job *job, struct job_watcher *watcher)
{
    LIST_REMOVE(watcher, link);
    wake_watchers(job);
    clock_arm(job->tidy, 0);
}

bool job_is_newest_watcher(const struct job *job, const struct job_watcher *watcher)
{
    return LIST_FIRST(&job->watchers) == watcher;
}

void job_set_kept(struct job *job, bool is_kept)
{
    job->is_kept = is_kept;
}

void job_set_read(struct job *job)
{
    job->is_read = true;
}

const char *job_command(const struct job *job)
{
    const struct call *call = job->entry ? registry_call(job->entry) : NULL;
    return call ? call_first_command(call) : job->command;
}

struct job *job_new(struct registry *registry, const struct call_request *request,
                    const char *owner, bool can_ask, struct event *tidy)
{
    struct job *job = mem_alloc(sizeof *job);
    *job = (struct job){
        .id = text_random_id(),
        .owner = text_copy(owner),
        .tool = request->tool,
        .is_background = request->is_background,
        .asks_client = can_ask,
        .is_kept = request->is_background,
        .created_at = clock_timestamp(),
        .created_ms = clock_ms(),
        .tidy = tidy,
    };
    job->updated_at = text_copy(job->created_at);
    struct call_request ours = *request;
    ours.asker =
        (struct consent_asker){keep_question, close_question, job, on_silence, .may_wait = true};
    job->entry = registry_submit(registry, &ours, (struct call_watcher){on_done, on_refused, job});
    return job;
}

void job_free(struct job *job)
{
    forget_question(job);
    free(job->id);
    free(job->owner);
    free(job->command);
    free(job->created_at);
    free(job->updated_at);
    json_decref(job->result);
    free(job->failure);
    free(job);
}
