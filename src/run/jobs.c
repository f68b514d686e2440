#include "run/jobs.h"

#include "base/clock.h"
#include "base/mem.h"
#include "base/text.h"

TAILQ_HEAD(job_list, job);

struct jobs {
    struct registry *registry;
    struct job_list all; /* oldest first */
    struct event *tidy;
};

static void remove_job(struct jobs *jobs, struct job *job)
{
    TAILQ_REMOVE(&jobs->all, job, link);
    job_free(job);
}

static bool is_idle(const struct job *job)
{
    return job->status != JOB_RUNNING && LIST_EMPTY(&job->watchers);
}

/* Each kind has its own limit, so that many quick jobs do not push out a result that nobody has
 * had yet. */
enum result_kind { READ_RESULT, UNREAD_RESULT, UNDELIVERED_CALL };

static enum result_kind kind_of(const struct job *job)
{
    if (!job->is_background)
        return UNDELIVERED_CALL;
    return job->is_read ? READ_RESULT : UNREAD_RESULT;
}

/* The one that ended first goes first. By their starts, a long job's result would go at once. */
static void keep_only_last(struct jobs *jobs, enum result_kind kind, size_t max)
{
    for (;;) {
        size_t count = 0;
        struct job *job, *oldest = NULL;
        TAILQ_FOREACH (job, &jobs->all, link) {
            if (!is_idle(job) || kind_of(job) != kind)
                continue;
            count++;
            if (!oldest || job->ended_ms < oldest->ended_ms)
                oldest = job;
        }
        if (!oldest || count <= max)
            return;
        remove_job(jobs, oldest);
    }
}

static void on_tidy(int fd, short what, void *arg)
{
    struct jobs *jobs = arg;
    for (struct job *job = TAILQ_FIRST(&jobs->all), *next; job; job = next) {
        next = TAILQ_NEXT(job, link);
        if (is_idle(job) && !job->is_kept)
            remove_job(jobs, job);
    }
    keep_only_last(jobs, READ_RESULT, JOBS_MAX_RESULTS);
    keep_only_last(jobs, UNREAD_RESULT, JOBS_MAX_RESULTS);
    keep_only_last(jobs, UNDELIVERED_CALL, JOBS_MAX_UNDELIVERED);
}

struct jobs *jobs_new(struct event_base *base, struct registry *registry)
{
    struct jobs *jobs = mem_alloc(sizeof *jobs);
    jobs->registry = registry;
    jobs->tidy = clock_timer(base, on_tidy, jobs);
    TAILQ_INIT(&jobs->all);
    return jobs;
}

static size_t count_in_background(const struct jobs *jobs)
{
    size_t count = 0;
    const struct job *job;
    TAILQ_FOREACH (job, &jobs->all, link)
        count += job->is_background && job->status == JOB_RUNNING;
    return count;
}

struct job *jobs_start(struct jobs *jobs, const struct call_request *request, const char *owner,
                       bool can_ask)
{
    if (request->is_background && count_in_background(jobs) >= JOBS_MAX_RUNNING)
        return NULL;
    struct job *job = job_new(jobs->registry, request, owner, can_ask, jobs->tidy);
    TAILQ_INSERT_TAIL(&jobs->all, job, link);
    return job;
}

static bool belongs_to(const struct job *job, const char *owner)
{
    return job->is_kept && text_equal(job->owner, owner);
}

struct job *jobs_find(const struct jobs *jobs, const char *owner, const char *id)
{
    struct job *job;
    TAILQ_FOREACH (job, &jobs->all, link)
        if (belongs_to(job, owner) && text_equal(job->id, id))
            break;
    return job;
}

struct job *jobs_next_of(const struct jobs *jobs, const char *owner, const struct job *previous)
{
    struct job *job = previous ? TAILQ_NEXT(previous, link) : TAILQ_FIRST(&jobs->all);
    while (job && !(owner && belongs_to(job, owner)))
        job = TAILQ_NEXT(job, link);
    return job;
}

void jobs_free(struct jobs *jobs)
{
    for (struct job *job = TAILQ_FIRST(&jobs->all), *next; job; job = next) {
        next = TAILQ_NEXT(job, link);
        job_free(job);
    }
    clock_release(&jobs->tidy);
    free(jobs);
}
