#include "gateway/threads.h"

#include <pthread.h>

#include "base/mem.h"
#include "gateway/control.h"
#include "net/wait.h"

enum { STACK_SIZE = 512 * KIB, IDLE_MS = 10000 };

struct group {
    const struct threads_service *service;
    pthread_mutex_t lock;
    pthread_cond_t one_has_ended;
    size_t running;
};

struct batch {
    struct group *group;
    struct fd_map sockets;
};

/* Frees the batch, and gives its place in the group to the next. */
static void finish(struct batch *batch)
{
    struct group *group = batch->group;
    while (batch->sockets.count)
        control_hang_up(&batch->sockets.here[--batch->sockets.count]);
    free(batch);
    pthread_mutex_lock(&group->lock);
    group->running--;
    pthread_cond_signal(&group->one_has_ended);
    pthread_mutex_unlock(&group->lock);
}

static void *serve(void *arg)
{
    struct batch *batch = arg;
    const struct threads_service *service = batch->group->service;
    service->serve(service->arg, &batch->sockets);
    finish(batch);
    return NULL;
}

/* Returns whether fewer than `limit` were running. With `waits`, it waits until they are. */
static bool take_place(struct group *group, size_t limit, bool waits)
{
    pthread_mutex_lock(&group->lock);
    while (waits && group->running >= limit)
        pthread_cond_wait(&group->one_has_ended, &group->lock);
    bool has_room = group->running++ < limit;
    pthread_mutex_unlock(&group->lock);
    return has_room;
}

static bool start_thread(struct batch *batch)
{
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    pthread_attr_setstacksize(&attributes, STACK_SIZE);
    bool is_started = pthread_create(&(pthread_t){0}, &attributes, serve, batch) == 0;
    pthread_attr_destroy(&attributes);
    return is_started;
}

static void start(struct group *group, const struct fd_map *sockets)
{
    const struct threads_service *service = group->service;
    struct batch *batch = mem_alloc(sizeof *batch);
    *batch = (struct batch){group, *sockets};
    if (take_place(group, service->limit, !service->turn_away) && start_thread(batch))
        return;
    if (service->turn_away)
        service->turn_away(service->arg, &batch->sockets);
    else if (service->takes_turns)
        service->serve(service->arg, &batch->sockets);
    finish(batch);
}

void threads_serve(const struct threads_service *service)
{
    struct group group = {service, PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER};
    struct wait_limit limit = {service->idle ? IDLE_MS : WAIT_FOR_EVER, service->cancel};
    for (enum wait_result waited;
         (waited = wait_for(service->control, POLLIN, limit)) != WAIT_CANCELLED;) {
        struct fd_map sockets = {0};
        if (waited == WAIT_TIMED_OUT && service->idle)
            service->idle(service->arg);
        else if (!control_receive(service->control, &sockets))
            break;
        if (sockets.count)
            start(&group, &sockets);
    }
    take_place(&group, 1, true);
    pthread_mutex_destroy(&group.lock);
    pthread_cond_destroy(&group.one_has_ended);
}
