/* One run in a forked copy of the warm CLI, as seen through the socket that the copy holds.
 *
 * The server sends a wire request. The copy answers in two-byte messages: "S" and a zero just
 * before it starts the command, then "X" and the exit status, or "L" and the status if it has left
 * processes behind. */
#pragma once

#include "cli/launcher.h"

struct warm_news {
    bool started, ended, left_processes, garbled;
    int code;
    char kind; /* of a message whose second byte has not come yet */
};

/* Takes in what the copy sent, in any pieces. Start with a zeroed struct. */
void warm_news_add(struct warm_news *news, const char *bytes, size_t len);

/* Takes over `channel`. NULL if the request could not be sent, so that nothing has run. */
struct process *warm_run_start(struct event_base *base, int channel,
                               const struct cli_launch *launch, struct process_listener listener);
