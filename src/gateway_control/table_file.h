/* The gateway's table (gateway/table.h) in the cache, made once for each version of the CLI. */
#pragma once

#include "aws/launch_plan.h"
#include "proc/child.h"

struct table_file;

/* Allocated. */
char *table_file_path(const char *cache, const char *cli_version);
/* `done` is called once, from the loop, with NULL or why it failed. The build has been freed. */
struct table_file *table_file_build(struct spawner *spawner, struct launch_plan *plan,
                                    const char *path, void (*done)(void *arg, const char *problem),
                                    void *arg);
/* Does nothing for NULL. */
void table_file_cancel(struct table_file *build);
