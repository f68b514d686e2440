/* Killing what a process started. Both functions scan the system's processes and may take seconds,
 * so they are called in a keeper or a helper process, and never in the event loop. */
#pragma once

#include <sys/types.h>

/* Kills the descendants of `parent`, which must adopt orphans and start no more children itself. */
void tree_kill_below(pid_t parent);
/* Kills what falls to `parent` from its dying child `keeper`: each child of `parent` that carries
 * the mark of os_mark_process(), with its descendants. `parent` must not leave zombies. */
void tree_kill_orphans_of(pid_t keeper, pid_t parent);
