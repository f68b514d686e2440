/* poll(2) with a time limit, for a thread that another can tell to stop waiting. */
#pragma once

#include <poll.h>

enum { WAIT_FOR_EVER = -1 };

struct wait_limit {
    int ms;     /* for each single wait */
    int cancel; /* a descriptor that ends the wait by becoming readable, or -1 */
};

enum wait_result { WAIT_READY, WAIT_TIMED_OUT, WAIT_CANCELLED };

/* Waits until either of the two is ready. A negative descriptor is passed over. */
enum wait_result wait_for_either(struct pollfd first, struct pollfd second,
                                 struct wait_limit limit);
enum wait_result wait_for(int fd, short events, struct wait_limit limit);
