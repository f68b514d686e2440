/* The time, and libevent's timers and watches in the few forms that this program uses. */
#pragma once

#include <event2/event.h>
#include <stdint.h>

/* Milliseconds that only ever go forward. */
int64_t clock_ms(void);
/* The time as in 2026-01-31T09:30:00.000Z, allocated. */
char *clock_timestamp(void);

/* A timer that is not yet running. */
struct event *clock_timer(struct event_base *base, event_callback_fn fire, void *arg);
/* Starts or restarts it. With 0 it fires in the loop's next turn. */
void clock_arm(struct event *timer, int64_t ms);
/* Calls `ready` whenever `fd` can be read. */
struct event *clock_watch(struct event_base *base, int fd, event_callback_fn ready, void *arg);
/* Frees a timer or watch, if there is one, and clears the pointer. */
void clock_release(struct event **event);
