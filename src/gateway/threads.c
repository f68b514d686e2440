#include "gateway/threads.h"

#include <pthread.h>

#include "base/mem.h"

enum { STACK_SIZE = 512 * KIB };

struct threads {
    pthread_mutex_t lock;
    pthread_cond_t one_has_ended;
    size_t running, limit;
};

struct thread {
    struct threads *group;
    void (*work)(void *arg);
    void *arg;
};

struct threads *threads_new(size_t limit)
{
    struct threads *threads = mem_alloc(sizeof *threads);
    threads->limit = limit;
    pthread_mutex_init(&threads->lock, NULL);
    pthread_cond_init(&threads->one_has_ended, NULL);
    return threads;
}

static void *run(void *arg)
{
    struct thread thread = *(struct thread *)arg;
    free(arg);
    thread.work(thread.arg);
    pthread_mutex_lock(&thread.group->lock);
    thread.group->running--;
    pthread_cond_signal(&thread.group->one_has_ended);
    pthread_mutex_unlock(&thread.group->lock);
    return NULL;
}

/* Returns with the lock held. */
static void wait_until_below(struct threads *threads, size_t count)
{
    pthread_mutex_lock(&threads->lock);
    while (threads->running >= count)
        pthread_cond_wait(&threads->one_has_ended, &threads->lock);
}

bool threads_start(struct threads *threads, void (*work)(void *arg), void *arg)
{
    struct thread *thread = mem_alloc(sizeof *thread);
    *thread = (struct thread){threads, work, arg};
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    pthread_attr_setstacksize(&attributes, STACK_SIZE);
    wait_until_below(threads, threads->limit);
    pthread_t id;
    bool is_started = pthread_create(&id, &attributes, run, thread) == 0;
    threads->running += is_started;
    pthread_mutex_unlock(&threads->lock);
    pthread_attr_destroy(&attributes);
    if (!is_started)
        free(thread);
    return is_started;
}

void threads_finish(struct threads *threads)
{
    wait_until_below(threads, 1);
    pthread_mutex_unlock(&threads->lock);
    pthread_mutex_destroy(&threads->lock);
    pthread_cond_destroy(&threads->one_has_ended);
    free(threads);
}
