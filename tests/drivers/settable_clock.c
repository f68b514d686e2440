/* Preloaded into a server on Linux, it lets a test move that server's monotonic clock forward, so
 * that the program needs no switch of its own for this. tests/harness/clock.py is the test's side.
 *
 * TEST_CLOCK_FILE names a file whose size is the number of milliseconds by which the clock is
 * ahead. A jump takes effect at the end of the event loop's wait, with one more poll. So what came
 * before the jump is handled before any timer fires, and what came after it is timed from then. */
#include <poll.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum { CHECK_MS = 50, NS_PER_MS = 1000000, NS_PER_SECOND = 1000000000 };

static const char *file;
static pid_t server; /* the copies that it forks keep the time that they inherit */
static int64_t ahead_ms;

static int64_t wanted_ms(void)
{
    struct stat status;
    return file && stat(file, &status) == 0 ? status.st_size : ahead_ms;
}

__attribute__((constructor)) static void begin(void)
{
    file = getenv("TEST_CLOCK_FILE");
    server = getpid();
    ahead_ms = wanted_ms();
}

int clock_gettime(clockid_t clock, struct timespec *now)
{
    int result = (int)syscall(SYS_clock_gettime, clock, now);
    if (result == 0 && (clock == CLOCK_MONOTONIC || clock == CLOCK_MONOTONIC_COARSE)) {
        int64_t ns = now->tv_nsec + ahead_ms * NS_PER_MS;
        now->tv_sec += ns / NS_PER_SECOND;
        now->tv_nsec = ns % NS_PER_SECOND;
    }
    return result;
}

/* Either of the two calls in which libevent waits. */
struct wait {
    struct pollfd *fds;
    nfds_t fd_count;
    int epoll;
    struct epoll_event *events;
    int max_events;
};

static int wait_for(const struct wait *wait, int ms)
{
    if (wait->events)
        return epoll_pwait(wait->epoll, wait->events, wait->max_events, ms, NULL);
    struct timespec limit = {.tv_sec = ms / 1000, .tv_nsec = (long)(ms % 1000) * NS_PER_MS};
    return ppoll(wait->fds, wait->fd_count, ms < 0 ? NULL : &limit, NULL);
}

/* It ends early, as if its time were up, when the clock jumps. */
static int wait_or_jump(const struct wait *wait, int ms)
{
    if (getpid() != server)
        return wait_for(wait, ms);
    for (;;) {
        int slice = ms >= 0 && ms < CHECK_MS ? ms : CHECK_MS;
        int ready = wait_for(wait, slice);
        int64_t wanted = wanted_ms();
        if (wanted != ahead_ms) {
            ahead_ms = wanted;
            return wait_for(wait, 0);
        }
        if (ready || slice == ms)
            return ready;
        if (ms > 0)
            ms -= slice;
    }
}

int poll(struct pollfd *fds, nfds_t count, int ms)
{
    return wait_or_jump(&(struct wait){.fds = fds, .fd_count = count}, ms);
}

int epoll_wait(int epoll, struct epoll_event *events, int max_events, int ms)
{
    return wait_or_jump(&(struct wait){.epoll = epoll, .events = events, .max_events = max_events},
                        ms);
}
