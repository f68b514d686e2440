/* A way to start the CLI in its jail. */
#pragma once

#include "aws/setup.h"
#include "proc/child.h"

/* Nothing in it is used after the launch, and the descriptors stay the caller's. */
struct cli_launch {
    const struct strv *argv;
    const struct strv *env;
    const char *folder;
    const struct fd_map *fds;
    const mode_t *umask; /* NULL keeps the server's */
    bool in_background;
    bool in_a_crowd; /* other runs are under way */
};

/* The setup is fresh, and has a program. */
struct cli_launcher {
    /* NULL if this launcher does not take the run. */
    struct process *(*launch)(struct cli_launcher *launcher, const struct cli_launch *launch,
                              struct process_listener listener);
    const struct setup *setup;
    struct spawner *spawner;
};

/* A new process for each run. It takes every run. */
struct process *cold_launch(struct cli_launcher *launcher, const struct cli_launch *launch,
                            struct process_listener listener);
