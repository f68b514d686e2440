/* Carries bytes from one descriptor to another, and never waits for either. It reads no more until
 * it has written what it has, so a slow reader holds the writer up as it would without the flow. */
#pragma once

#include <event2/event.h>
#include <stdbool.h>

#include "base/buf.h"

/* All are called from the loop. */
struct flow_listener {
    bool (*may_move)(void *arg); /* asked before each step; after a no it waits a moment */
    /* Sees what was read, and returns whether that is to be written. */
    bool (*passes)(void *arg, const char *bytes, size_t len);
    /* Called once, when `from` has ended or `to` takes no more. It may close the flow. */
    void (*broke)(void *arg);
    void *arg;
};

/* A zeroed struct is closed. It must not move while it is open. */
struct flow {
    int from, to;
    struct flow_listener listener;
    struct event *readable, *writable, *retry;
    struct buf unwritten;
    bool reads, writes;
};

/* The descriptors stay the caller's, and `from` must not block. The flow neither reads nor writes
 * until flow_allow() is called. */
void flow_open(struct flow *flow, struct event_base *base, int from, int to,
               struct flow_listener listener);
/* With `reads` alone, it reads even if it has something unwritten. The rest do nothing for a flow
 * that is closed. */
void flow_allow(struct flow *flow, bool reads, bool writes);
/* Has this written too, after what was read before, and at once if it can. `to` must not block. */
void flow_add(struct flow *flow, const char *text);
/* For a `from` whose writers have gone: carries all that it can without waiting. Returns whether
 * that was all. */
bool flow_drain(struct flow *flow);
void flow_close(struct flow *flow);
