/* The bound on CLI runs at once, shared fairly among the calls that want them.
 *
 * A free place goes to the longest-waiting run of the owner that has the fewest running. Three
 * rules go past the limit, so that nothing waits for ever:
 *
 * - A run that waits on a pipe does not count, since the run at the other end may be in the queue.
 *   That keeps `aws ... | aws ...` and a loop fed by `aws` from deadlocking.
 * - The runs of an owner that waits for the person count only against other such owners.
 * - An owner that has nothing running gets one place when it has waited `patience_ms`. */
#pragma once

#include <event2/event.h>
#include <stdint.h>
#include <sys/queue.h>

#include "base/fd.h"

/* A zeroed struct. It must outlive its tickets. */
struct run_queue_owner {
    size_t running;
    bool waits_for_person;
};

/* The caller fills in the first five, and keeps all in place until run_queue_leave(). */
struct run_ticket {
    struct run_queue_owner *owner;
    const struct fd_map *fds;
    const bool *inputs;          /* by descriptor number: whether the run may wait to read it */
    void (*admitted)(void *arg); /* called from the loop */
    void *arg;

    TAILQ_ENTRY(run_ticket) link;
    int64_t entered_ms;
    bool is_running;
};

struct run_queue;

struct run_queue *run_queue_new(struct event_base *base, size_t limit, int64_t patience_ms);
/* Returns true if the run may start at once, in which case `admitted` is not called. */
bool run_queue_enter(struct run_queue *queue, struct run_ticket *ticket);
void run_queue_leave(struct run_queue *queue, struct run_ticket *ticket);
size_t run_queue_running(const struct run_queue *queue);
/* It must be empty. */
void run_queue_free(struct run_queue *queue);
