/* Reads the messages of one feed, which sandbox/feed.h lists, and trusts nothing in them. */
#pragma once

#include "base/fd.h"
#include "base/json.h"

/* A zeroed struct is empty. */
struct feed_reader {
    struct buf incoming;
    struct fd_map sockets; /* each has come with the start of its message */
};

enum feed_event { FEED_CONNECTION, FEED_EXIT, FEED_REFUSAL, FEED_LISTENER };

/* It lasts until the function that gets it returns. */
struct feed_message {
    enum feed_event event;
    json_int_t program;
    struct strv argv;
    const char *address;     /* of a connection, where it may be NULL; or of a refusal */
    const json_t *variables; /* NULL if they are not known */
    bool awaits_welcome;
    int code;
    int socket; /* of a connection or a listener. The function may take it, and leave -1 */
};

enum feed_state { FEED_HAS_MORE, FEED_IS_QUIET, FEED_HAS_ENDED };

/* Reads once, without waiting. Anything that is no message ends the feed. */
enum feed_state feed_reader_read(struct feed_reader *reader, int fd,
                                 void (*take)(void *arg, struct feed_message *message), void *arg);
void feed_reader_free(struct feed_reader *reader);
