/* Serves a control socket, with a thread for each batch of sockets that arrives on it. */
#pragma once

#include "base/fd.h"

struct threads_service {
    int control;
    int cancel;       /* as in struct wait_limit */
    size_t limit;     /* further batches wait at the control socket */
    bool takes_turns; /* if the system has no thread to give, serve a batch and do not drop it */
    /* The sockets are hung up afterwards, but for any that it has replaced with -1. */
    void (*serve)(void *arg, struct fd_map *sockets);
    void (*idle)(void *arg); /* called after each ten seconds with no batch; may be NULL */
    void *arg;
    /* If set, it gets each batch that has no place or no thread, and none waits. */
    void (*turn_away)(void *arg, struct fd_map *sockets);
};

/* Returns once the control socket is closed or the wait cancelled, and all threads have ended. */
void threads_serve(const struct threads_service *service);
