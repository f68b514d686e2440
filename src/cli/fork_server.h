/* The warm launcher: one loaded copy of the user's CLI, the parent, forks for each command. */
#pragma once

#include "cli/launcher.h"

struct warm;

/* The parent is let go after `idle_seconds` without a command. */
struct warm *warm_new(struct spawner *spawner, const struct setup *setup, long idle_seconds);
struct cli_launcher *warm_launcher(struct warm *warm);
/* Starts a parent if one is needed and possible. The setup must be fresh. */
void warm_up(struct warm *warm);
/* Whether a parent is on its way. */
bool warm_is_starting(const struct warm *warm);
/* Why commands start cold, or NULL. */
const char *warm_obstacle(const struct warm *warm);
void warm_free(struct warm *warm);
