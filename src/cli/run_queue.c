#include "cli/run_queue.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/mem.h"

enum { RECHECK_MS = 25 };

struct run_queue {
    size_t limit, running_count;
    int64_t patience_ms;
    TAILQ_HEAD(, run_ticket) running, waiting;
    struct event *recheck;
};

static bool waits_on_pipe(const struct run_ticket *ticket, int here, int there)
{
    struct stat status;
    if (fstat(here, &status) < 0 || !(S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode)))
        return false;
    int mode = fcntl(here, F_GETFL) & O_ACCMODE;
    if (mode != O_RDONLY && !fd_poll(here, POLLOUT, 0))
        return true;
    /* Every command in a `while read` loop inherits its pipe, and few of them read it. */
    return mode != O_WRONLY && ticket->inputs[there] && !fd_poll(here, POLLIN, 0);
}

static bool is_stalled(const struct run_ticket *ticket)
{
    for (size_t i = 0; i < ticket->fds->count; i++)
        if (waits_on_pipe(ticket, ticket->fds->here[i], ticket->fds->there[i]))
            return true;
    return false;
}

static size_t count_busy(const struct run_queue *queue, const struct run_queue_owner *asker)
{
    size_t count = 0;
    const struct run_ticket *ticket;
    TAILQ_FOREACH (ticket, &queue->running, link)
        count +=
            (asker->waits_for_person || !ticket->owner->waits_for_person) && !is_stalled(ticket);
    return count;
}

/* NULL if none waits. */
static struct run_ticket *next_in_turn(const struct run_queue *queue)
{
    struct run_ticket *best = TAILQ_FIRST(&queue->waiting), *ticket;
    TAILQ_FOREACH (ticket, &queue->waiting, link)
        if (ticket->owner->waits_for_person == best->owner->waits_for_person
                ? ticket->owner->running < best->owner->running
                : best->owner->waits_for_person)
            best = ticket;
    return best;
}

static void give_place(struct run_queue *queue, struct run_ticket *ticket)
{
    TAILQ_INSERT_TAIL(&queue->running, ticket, link);
    queue->running_count++;
    ticket->owner->running++;
    ticket->is_running = true;
}

static bool may_pass_the_limit(const struct run_queue *queue, const struct run_ticket *ticket)
{
    bool has_waited = clock_ms() - ticket->entered_ms >= queue->patience_ms;
    return (has_waited && !ticket->owner->running) ||
           count_busy(queue, ticket->owner) < queue->limit;
}

/* One run in each turn of the loop, since starting one takes a while. One that passes the limit may
 * be what the others wait for, so they get time to move before the next. */
static void on_recheck(int fd, short what, void *arg)
{
    struct run_queue *queue = arg;
    struct run_ticket *ticket = next_in_turn(queue);
    if (!ticket)
        return;
    bool is_admitted = queue->running_count < queue->limit || may_pass_the_limit(queue, ticket);
    if (is_admitted) {
        TAILQ_REMOVE(&queue->waiting, ticket, link);
        give_place(queue, ticket);
    }
    clock_arm(queue->recheck, queue->running_count < queue->limit ? 0 : RECHECK_MS);
    if (is_admitted)
        ticket->admitted(ticket->arg);
}

struct run_queue *run_queue_new(struct event_base *base, size_t limit, int64_t patience_ms)
{
    struct run_queue *queue = mem_alloc(sizeof *queue);
    queue->limit = limit;
    queue->patience_ms = patience_ms;
    TAILQ_INIT(&queue->running);
    TAILQ_INIT(&queue->waiting);
    queue->recheck = clock_timer(base, on_recheck, queue);
    return queue;
}

bool run_queue_enter(struct run_queue *queue, struct run_ticket *ticket)
{
    if (queue->running_count < queue->limit && TAILQ_EMPTY(&queue->waiting)) {
        give_place(queue, ticket);
        return true;
    }
    ticket->entered_ms = clock_ms();
    TAILQ_INSERT_TAIL(&queue->waiting, ticket, link);
    if (!evtimer_pending(queue->recheck, NULL))
        clock_arm(queue->recheck, RECHECK_MS);
    return false;
}

void run_queue_leave(struct run_queue *queue, struct run_ticket *ticket)
{
    if (!ticket->is_running) {
        TAILQ_REMOVE(&queue->waiting, ticket, link);
        return;
    }
    TAILQ_REMOVE(&queue->running, ticket, link);
    queue->running_count--;
    ticket->owner->running--;
    if (!TAILQ_EMPTY(&queue->waiting) && queue->running_count < queue->limit)
        clock_arm(queue->recheck, 0);
}

size_t run_queue_running(const struct run_queue *queue)
{
    return queue->running_count;
}

void run_queue_free(struct run_queue *queue)
{
    clock_release(&queue->recheck);
    free(queue);
}
