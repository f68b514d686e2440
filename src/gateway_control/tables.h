/* The gateway's tables (model/table.h) in the cache: a folder for each version of the CLI.
 *
 * A whole table takes seconds to build, so plugin/table/ writes it one part at a time, and the
 * parts that someone waits for come first. A build that was cut short goes on where it stopped. */
#pragma once

#include "aws/launch_basis.h"
#include "proc/child.h"

struct tables;

struct tables *tables_new(struct spawner *spawner, struct launch_basis *basis, const char *cache);
/* Allocated. */
char *tables_folder(struct tables *tables, const char *cli_version);
/* Starts to build the installed CLI's table, unless that is known to be whole. */
void tables_build_ahead(struct tables *tables);
/* Has one part of a table built. `done` is called once, from the loop or from tables_free(), with
 * NULL or why the part is still missing. */
void tables_await(struct tables *tables, const char *folder, const char *part,
                  void (*done)(void *arg, const char *problem), void *arg);
void tables_free(struct tables *tables);
