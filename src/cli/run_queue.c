#include "cli/run_queue.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/mem.h"
#include "shell/aws_line.h"

enum { RECHECK_MS = 25 };

struct slots {
    size_t limit, running_count;
    TAILQ_HEAD(, slot) running, waiting;
    struct event *recheck;
};

static bool waits_on_pipe(const struct slot *slot, int here, int there)
{
    struct stat status;
    if (fstat(here, &status) < 0 || !(S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode)))
        return false;
    int mode = fcntl(here, F_GETFL) & O_ACCMODE;
    if (mode != O_RDONLY && !fd_poll(here, POLLOUT, 0))
        return true;
    /* Every command in a `while read` loop inherits its pipe, and few of them read it. */
    return mode != O_WRONLY && aws_line_uses_fd(slot->argv, there) && !fd_poll(here, POLLIN, 0);
}

static size_t count_stalled(const struct slots *slots)
{
    size_t count = 0;
    const struct slot *slot;
    TAILQ_FOREACH (slot, &slots->running, link) {
        size_t i = 0;
        while (i < slot->fds->count &&
               !waits_on_pipe(slot, slot->fds->here[i], slot->fds->there[i]))
            i++;
        count += i < slot->fds->count;
    }
    return count;
}

static void admit(struct slots *slots, size_t limit)
{
    for (struct slot *slot;
         slots->running_count < limit && (slot = TAILQ_FIRST(&slots->waiting));) {
        TAILQ_REMOVE(&slots->waiting, slot, link);
        TAILQ_INSERT_TAIL(&slots->running, slot, link);
        slots->running_count++;
        slot->running = true;
        slot->admitted(slot->arg);
    }
    if (!TAILQ_EMPTY(&slots->waiting) && !evtimer_pending(slots->recheck, NULL))
        clock_arm(slots->recheck, RECHECK_MS);
}

static void on_recheck(int fd, short what, void *arg)
{
    struct slots *slots = arg;
    /* One more at a time: it may be the one that the others wait for. */
    bool all_used = slots->running_count >= slots->limit;
    bool stuck = all_used && slots->running_count - count_stalled(slots) < slots->limit;
    admit(slots, stuck ? slots->running_count + 1 : slots->limit);
}

struct slots *slots_new(struct event_base *base, size_t limit)
{
    struct slots *slots = mem_alloc(sizeof *slots);
    slots->limit = limit;
    TAILQ_INIT(&slots->running);
    TAILQ_INIT(&slots->waiting);
    slots->recheck = clock_timer(base, on_recheck, slots);
    return slots;
}

void slots_enter(struct slots *slots, struct slot *slot)
{
    TAILQ_INSERT_TAIL(&slots->waiting, slot, link);
    admit(slots, slots->limit);
}

void slots_leave(struct slots *slots, struct slot *slot)
{
    if (!slot->running) {
        TAILQ_REMOVE(&slots->waiting, slot, link);
        return;
    }
    TAILQ_REMOVE(&slots->running, slot, link);
    slots->running_count--;
    /* From the loop, so that a call which is being cancelled does not start its own next run. */
    if (!TAILQ_EMPTY(&slots->waiting) && slots->running_count < slots->limit)
        clock_arm(slots->recheck, 0);
}

size_t slots_running(const struct slots *slots)
{
    return slots->running_count;
}

void slots_free(struct slots *slots)
{
    clock_release(&slots->recheck);
    free(slots);
}
