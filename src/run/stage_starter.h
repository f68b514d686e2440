/* Starts the stages of one call, and what those start in turn. `aws` runs in the CLI jail. Every
 * other program runs in the tool jail, with a broker for the `aws` commands that it starts. */
#pragma once

#include "aws/launch_context.h"
#include "proxy/program_runs.h"
#include "run/call_input.h"
#include "run/losses.h"
#include "run/outcome.h"

/* All that it points to must outlive the starter. */
struct stage_starter_options {
    struct program_owner owner;
    const struct call_input *input;
    const struct launch_context *tool_jail;
    struct losses *losses;   /* which may keep a run from starting */
    struct outcome *outcome; /* hears how each run went */
};

struct stage_starter;

struct stage_starter *stage_starter_new(const struct stage_starter_options *options);
/* Returns NULL if each stage names a program that exists, or else an allocated message. Call it
 * before anything runs, so that a typo in the last stage does not come after a deletion. */
char *stage_starter_check(const struct stage_starter *starter);
/* As `start` in struct stages_options. */
struct process *stage_starter_start(struct stage_starter *starter, size_t index,
                                    const struct fd_map *fds, struct stage_runs *runs,
                                    struct process_listener listener);
/* Only once all that it has started has ended. Does nothing for NULL. */
void stage_starter_free(struct stage_starter *starter);
