/* An actor is who a command runs as: its jails, its variables, its rules, and the CLI that is kept
 * loaded for them. A server has one for aws_cli_read, and one for everything else. */
#pragma once

#include "cli/warm_cli.h"

struct actor;

/* Takes over the options' plan. */
struct actor *actor_new(const struct warm_options *options);
struct launch_plan *actor_plan(const struct actor *actor);
struct warm_cli *actor_warm_cli(const struct actor *actor);
/* Starts the actor's workers: warm if it can, and otherwise cold. */
struct launcher *actor_launcher(struct actor *actor);
/* Its runs must have ended. */
void actor_free(struct actor *actor);
