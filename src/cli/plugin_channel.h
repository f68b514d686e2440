/* The server's end of the socket to a worker that has the plugin. The command goes out as a wire
 * request, and reports come back. One byte answers a question. Closing this side of the
 * socket stops the worker, so the death of the server does too. */
#pragma once

#include <event2/event.h>

#include "cli/worker.h"

/* The first member of a cold or a warm worker. It provides all of the worker's functions except
 * `kill` and `discard`. Other files only read it, except for the worker's listener. It must not
 * move in memory while it is open. */
struct plugin_channel {
    struct worker worker;
    int fd;
    bool started; /* the worker has taken the command */
    bool ended;   /* it has sent `last` */
    bool closed;  /* nothing more will be heard: the worker has gone, or has sent nonsense */
    struct plugin_report last;
    pid_t sender; /* of its first reports, or 0 where the kernel does not say */

    int ruleset; /* the owner may set it before a command: it goes with that, and is closed here */

    void (*changed)(struct worker *worker);
    struct event *readable, *writable;
    struct buf incoming, outgoing;
    struct fd_map unsent_fds;
};

/* What differs between the kinds of worker. */
struct plugin_channel_owner {
    void (*kill)(struct worker *worker);
    void (*discard)(struct worker *worker);
    /* Called after each batch of reports, and when the socket closes. It may close the channel. */
    void (*changed)(struct worker *worker);
};

/* Takes over `fd`. Each report goes to the worker's listener. */
void plugin_channel_open(struct plugin_channel *channel, struct event_base *base, int fd,
                         struct worker_listener listener, struct plugin_channel_owner owner);
/* If the worker has finished its command and waits for another, this hands the worker to the
 * listener's `idle` and returns true. The worker may have been freed by then. */
bool plugin_channel_become_idle(struct plugin_channel *channel);
/* Sends the command, with `env` in place of its own. If that fails, the channel closes. */
void plugin_channel_send(struct plugin_channel *channel, const struct launch *launch,
                         const struct strv *env);
/* Takes in what has already arrived, and then listens no more. `changed` is not called, and the
 * listener only if `tell` is set. */
void plugin_channel_drain(struct plugin_channel *channel, bool tell);
void plugin_channel_close(struct plugin_channel *channel);
/* Whether `pid` is still the worker's own, and so may be sent a signal. It is for as long as the
 * worker holds its end of the socket `fd`. */
bool plugin_channel_has_worker(pid_t pid, int fd);
