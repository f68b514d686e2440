/* The bound on CLI runs at once, first come first served.
 *
 * A run that waits on a pipe does not count, since the run at the other end may be in the queue.
 * That is what keeps `aws ... | aws ...` and a loop fed by `aws` from deadlocking. */
#pragma once

#include <event2/event.h>
#include <sys/queue.h>

#include "base/fd.h"
#include "base/strv.h"

/* The caller fills in the first four, and keeps all in place until slots_leave(). */
struct slot {
    const struct strv *argv;
    const struct fd_map *fds;
    void (*admitted)(void *arg); /* may be called from within slots_enter() */
    void *arg;

    TAILQ_ENTRY(slot) link;
    bool running;
};

struct slots;

struct slots *slots_new(struct event_base *base, size_t limit);
void slots_enter(struct slots *slots, struct slot *slot);
void slots_leave(struct slots *slots, struct slot *slot);
size_t slots_running(const struct slots *slots);
void slots_free(struct slots *slots);
