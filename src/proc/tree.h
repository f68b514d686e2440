/* Killing what a process started. Both functions scan the system's processes and may take up to a
 * second, so they are called in a keeper or a helper process, and never in the event loop. */
#pragma once

#include <sys/types.h>

/* Kills the descendants of `parent`, which must adopt orphans and start no more children itself. */
void tree_kill_below(pid_t parent);
/* The same, but only for children that carry the mark of os_mark_process(). */
void tree_kill_marked_below(pid_t parent);
