/* A pipe whose contents are handed to a function as they arrive. */
#pragma once

#include <event2/event.h>
#include <stdbool.h>

#include "base/buf.h"

/* It must not close the reader. */
typedef void pipe_reader_fn(void *arg, const char *bytes, size_t len);

/* A zeroed struct is closed. It must not move while it is open. */
struct pipe_reader {
    struct event *event;
    pipe_reader_fn *take;
    void *arg;
};

/* Returns the end to write to, which the caller closes, or -1 and errno. */
int pipe_reader_open(struct pipe_reader *reader, struct event_base *base, pipe_reader_fn *take,
                     void *arg);
/* Hands over what the pipe still holds, and closes it. */
void pipe_reader_close(struct pipe_reader *reader);

/* A pipe_reader_fn for a `struct buf`. It drops what comes after PIPE_READER_BUF_MAX bytes. */
enum { PIPE_READER_BUF_MAX = 32 << 20 };
void pipe_reader_into_buf(void *buf, const char *bytes, size_t len);
