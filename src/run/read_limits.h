/* Holds one call of aws_cli_read to its limits, since nobody is asked before that tool runs.
 *
 * No system gives an ordinary user a limit for a whole tree of processes. So a helper process
 * measures the call ten times a second, and a call that is over a limit is stopped. A quick call is
 * over before the first measure. */
#pragma once

#include "cli/run_group.h"
#include "proc/child.h"

struct read_limits;

/* The group's `roots` are the call's processes, and `folder` is its TMPDIR, which is emptied if it
 * holds too much. Both must outlive the limits. `exceeded` is called at most once, from the
 * loop, and takes over the reason. */
struct read_limits *read_limits_start(struct spawner *spawner, const struct run_group *group,
                                      const char *folder, void (*exceeded)(void *arg, char *reason),
                                      void *arg);
/* Does nothing for NULL. */
void read_limits_free(struct read_limits *limits);
