#include "cli/idle_workers.h"

#include "base/clock.h"
#include "base/log.h"
#include "base/mem.h"

enum { IDLE_MS = 10000 };

struct idle_worker {
    LIST_ENTRY(idle_worker) entry;
    struct worker *worker;
    struct event *deadline;
};

static void forget(struct idle_worker *idle)
{
    LIST_REMOVE(idle, entry);
    clock_release(&idle->deadline);
    free(idle);
}

static void discard(struct idle_worker *idle)
{
    idle->worker->discard(idle->worker);
    forget(idle);
}

static void on_deadline(int fd, short what, void *idle)
{
    discard(idle);
}

static void on_end(void *idle, const struct process_end *end, bool declined)
{
    forget(idle);
}

void idle_workers_add(struct idle_workers *all, struct event_base *base, struct worker *worker)
{
    struct idle_worker *idle = mem_alloc(sizeof *idle);
    *idle =
        (struct idle_worker){.worker = worker, .deadline = clock_timer(base, on_deadline, idle)};
    worker->listener = (struct worker_listener){.ended = on_end, .arg = idle};
    worker->is_reused = true;
    clock_arm(idle->deadline, IDLE_MS);
    LIST_INSERT_HEAD(all, idle, entry);
}

struct worker *idle_workers_assign(struct idle_workers *all, uint64_t generation,
                                   const struct launch *launch, const struct strv *env,
                                   struct worker_listener listener)
{
    for (struct idle_worker *idle = LIST_FIRST(all), *next; idle; idle = next) {
        next = LIST_NEXT(idle, entry);
        struct worker *worker = idle->worker;
        if (worker->generation == generation && worker->assign(worker, launch, env, listener)) {
            log_write(LOG_DEBUG, "an idle worker takes the command");
            forget(idle);
            return worker;
        }
        discard(idle);
    }
    return NULL;
}

void idle_workers_free(struct idle_workers *all)
{
    for (struct idle_worker *idle = LIST_FIRST(all), *next; idle; idle = next) {
        next = LIST_NEXT(idle, entry);
        discard(idle);
    }
}
