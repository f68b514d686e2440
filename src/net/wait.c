#include "net/wait.h"

#include <errno.h>

#include "base/mem.h"

enum wait_result wait_for_either(struct pollfd first, struct pollfd second, struct wait_limit limit)
{
    struct pollfd all[] = {{.fd = limit.cancel, .events = POLLIN}, first, second};
    int ready;
    while ((ready = poll(all, COUNT_OF(all), limit.ms)) < 0 && errno == EINTR)
        continue;
    if (ready < 0 || all[0].revents)
        return WAIT_CANCELLED;
    return ready ? WAIT_READY : WAIT_TIMED_OUT;
}

enum wait_result wait_for(int fd, short events, struct wait_limit limit)
{
    return wait_for_either((struct pollfd){.fd = fd, .events = events}, (struct pollfd){.fd = -1},
                           limit);
}
