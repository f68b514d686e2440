/* A new pipe that a program gets in place of one that it was to write. What is behind that one may
 * print on the terminal, as `tee` does, so its output has to be held during a question too. */
#pragma once

#include <sys/stat.h>

#include "terminal/flow.h"

/* It must not move while it is open. */
struct piped {
    struct flow flow;
    struct flow_listener listener;
    struct stat target;
    int ours, theirs; /* the program gets the second */
    int reopened;     /* the target, so that it need not block; or -1 */
};

/* Whether `fd` is a pipe or a socket that can be written. */
bool piped_is_needed(int fd);
/* The listener's `broke` is not called: the program's next write fails, as it would have. False and
 * errno on failure. */
bool piped_open(struct piped *piped, struct event_base *base, int fd,
                struct flow_listener listener);
bool piped_leads_to(const struct piped *piped, int fd);
void piped_close(struct piped *piped);
