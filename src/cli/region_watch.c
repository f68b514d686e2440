#include "cli/region_watch.h"

#include <string.h>
#include <unistd.h>

#include "base/os.h"
#include "base/text.h"

#define MESSAGE "You must specify a region."
enum { MAX_HELD = 1024 };

/* The CLI prints the message on one line, with nothing but blank lines round it. */
static bool could_be_the_message(const struct buf *held)
{
    const char *line = buf_text(held) + strspn(buf_text(held), "\n");
    return held->len < MAX_HELD && (!strchr(line, '\n') || strstr(line, MESSAGE));
}

static int watch(void *unused)
{
    AUTO_BUF held = {0};
    bool holding = true;
    while (fd_read_some(STDIN_FILENO, &held) > 0) {
        holding = holding && could_be_the_message(&held);
        if (holding)
            continue;
        if (!fd_write_all(STDERR_FILENO, held.data, held.len))
            return REGION_WATCH_LOST_READER;
        buf_truncate(&held, 0);
    }
    if (strstr(buf_text(&held), MESSAGE))
        return REGION_WATCH_SAW_NO_REGION;
    return fd_write_all(STDERR_FILENO, held.data, held.len) ? 0 : REGION_WATCH_LOST_READER;
}

struct process *region_watch_start(struct spawner *spawner, int errors, int *input,
                                   struct process_listener listener)
{
    int ends[2];
    if (!os_pipe(ends))
        return NULL;
    AUTO_FD in = ends[0];
    *input = ends[1];
    struct fd_map fds = fd_map_streams(in, errors, errors);
    return child_start(spawner, &(struct child_spec){.function = watch, .folder = "/", .fds = &fds},
                       listener);
}
