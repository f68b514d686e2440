/* A job is a call that a client can come back to. It holds the call's open question until somebody
 * polls, and its result after it has ended. Every call of a tool is one, so that a cancelled call's
 * output is not lost. jobs.h has the table of them all, and owns them.
 *
 * A job starts as JOB_RUNNING, also while its call waits in the registry, and ends once, in one of
 * the other three states. It tells its watchers of each change, and they read what they need. */
#pragma once

#include <sys/queue.h>

#include "run/registry.h"

enum job_status { JOB_RUNNING, JOB_SUCCEEDED, JOB_FAILED, JOB_CANCELLED };

/* Somebody who waits for the job. */
struct job_watcher {
    struct event *wake; /* a timer, which is fired when anything about the job may have changed */
    LIST_ENTRY(job_watcher) link;
};

/* All NULL if there is none. */
struct job_question {
    char *id; /* unguessable, and never used again */
    char *text;
    json_t *choices; /* as in struct consent_asker */
};

/* Read-only to others than job.c and jobs.c. */
struct job {
    char *id;    /* unguessable */
    char *owner; /* the client, or NULL for one without a name */
    const char *tool;
    bool is_background;
    bool asks_client; /* otherwise its questions are answered through the control socket */
    bool is_kept; /* its client can find it by its id, and it stays in the table after its end */
    char *created_at, *updated_at; /* from clock_timestamp() */
    int64_t created_ms, ended_ms;  /* from clock_ms() */

    enum job_status status;
    bool is_cancelled; /* it will end as JOB_CANCELLED, if it has not yet */
    struct job_question question;
    /* Once it has ended, exactly one of these is set. */
    json_t *result;
    char *failure;

    char *command; /* what job_command() gives once the call is gone */
    bool is_unattended;
    bool is_read; /* a poll has given its result */

    struct registry_entry *entry;      /* while it runs */
    struct consent *consent;           /* while it has a question */
    LIST_HEAD(, job_watcher) watchers; /* newest first */
    struct event *tidy;                /* as given to job_new() */
    TAILQ_ENTRY(job) link;
};

/* The request's asker is not used: the job keeps the questions. `can_ask` becomes its
 * `asks_client`. `tidy` is the table's timer, fired when the job may no longer be needed. */
struct job *job_new(struct registry *registry, const struct call_request *request,
                    const char *owner, bool can_ask, struct event *tidy);
/* Only when its call is over, or the registry has stopped telling of it. */
void job_free(struct job *job);

/* The job is not freed while it is watched. The watcher must stay in place, and is woken once at
 * the start. */
void job_watch(struct job *job, struct job_watcher *watcher);
/* The job may be gone after the loop's next turn. */
void job_unwatch(struct job *job, struct job_watcher *watcher);
/* Only the newest watcher puts the question, so that the person gets it once. */
bool job_is_newest_watcher(const struct job *job, const struct job_watcher *watcher);
void job_set_kept(struct job *job, bool is_kept);
void job_set_read(struct job *job);
/* Whether its client has left with the question. If that never comes back, the job is cancelled. */
void job_set_unattended(struct job *job, bool is_unattended);
/* Its first `aws` command with the secrets hidden, or NULL. Nothing can tell which words of the
 * script itself are secret. */
const char *job_command(const struct job *job);

/* These are for a job that runs. */
/* How far the work is, as one short line, allocated. */
char *job_progress(const struct job *job);
/* As shown_so_far(). */
char *job_take_output(struct job *job, enum shown_backlog *backlog);
/* Does nothing unless `question_id` is that of the open question. */
void job_answer(struct job *job, const char *question_id, const char *answer);
/* Returns without waiting for the end. It may be called again while the job runs. */
void job_cancel(struct job *job);
