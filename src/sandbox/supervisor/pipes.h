/* Tells the reader of a pipe that its writer has failed. In `tar c photos | aws s3 cp - s3://b/k`,
 * the upload would otherwise take the end of its input for the end of the archive.
 *
 * When a program starts with a pipe of its own as its output, the supervisor holds that pipe open
 * until it knows how the program has ended. If the program failed, was killed, or had a spoilt pipe
 * as its input, the pipe is spoilt as base/fd.h describes, before the reader can see its end.
 *
 * As with bash's pipefail, only the members of a pipeline count, and not the programs that those
 * start. A member is a process whose parent has another output. */
#pragma once

#include "sandbox/supervisor/caller.h"

/* A zeroed struct is empty. */
struct pipes {
    struct pipe_writer *writers;
    size_t count;
    int64_t next_check_ms;
};

void pipes_note_start(struct pipes *pipes, const struct caller *caller);
void pipes_note_exit(struct pipes *pipes, const struct caller *caller, int status);
/* For a caller that was refused data, and may well go on as if there had been none. It spoils
 * the caller's output. */
void pipes_tell_of_loss(const struct caller *caller);
/* Waits until `listener` is ready, and meanwhile attends to the writers that die or close their
 * output. With no writer to attend to, it returns at once. */
void pipes_watch_until_ready(struct pipes *pipes, int listener);
void pipes_free(struct pipes *pipes);
