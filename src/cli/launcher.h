/* Chooses the kind of worker for each run: warm if it can, else cold, and bare only if this CLI
 * cannot have the plugin. */
#pragma once

#include "cli/warm_cli.h"

/* The owner fills in the first four, of which `launcher.start` is cli_launcher_start. */
struct cli_launcher {
    struct launcher launcher;
    struct spawner *spawner;
    struct launch_plan *plan;
    struct warm_cli *warm; /* NULL when every run starts cold */

    char *version; /* of the install that the rest is about */
    struct plugin_state state;
    struct strv declined_env; /* the variables with which it last did not load the plugin */
    int64_t declined_until;
};

struct worker *cli_launcher_start(struct launcher *launcher, const struct launch *launch,
                                  struct worker_listener listener, char **problem);
/* Starts to load the CLI ahead of the first run, unless every run is to be cold. */
void cli_launcher_warm_up(struct cli_launcher *launcher);
/* Why commands run without the plugin, as far as is known so far, or NULL. */
const char *cli_launcher_why_bare(const struct cli_launcher *launcher);
void cli_launcher_free(struct cli_launcher *launcher);
