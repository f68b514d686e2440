/* A worker that is a new process of the CLI. It gets the command only once the plugin has reported
 * from inside it, so a CLI that does not load the plugin has seen nothing of the command. */
#pragma once

#include "cli/plugin.h"
#include "cli/worker.h"

/* What is known of whether the installed CLI loads the plugin. Workers add to it. */
struct plugin_fit {
    bool has_loaded;
    char *excuse; /* why it last did not, or NULL */
};

/* `fit` must outlive the worker. NULL and errno on failure. */
struct worker *cold_worker_start(const struct plugin_start *start, const struct launch *launch,
                                 struct plugin_fit *fit, struct worker_listener listener);
