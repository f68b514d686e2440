/* An actor is who a command runs as: its jails, its variables, its rules, and the CLI that is kept
 * loaded for them. A server has one for aws_cli_read, and one for everything else. */
#pragma once

#include "cli/warm_cli.h"

struct actor;

/* Takes over the options' basis. For aws_cli_read, `wider` is the other actor, which has to outlive
 * this one, and whose warm CLI is used wherever it can be. Otherwise it is NULL. */
struct actor *actor_new(const struct warm_options *options, struct actor *wider);
struct launch_basis *actor_basis(const struct actor *actor);
struct warm_cli *actor_warm_cli(const struct actor *actor);
/* Loads the CLI for aws_cli_read, if that needs one of its own and no tool has run a command yet.
 * It is let go again if another tool runs one first. */
void actor_prepare_reader(struct actor *reader);
/* Starts the actor's workers: warm if it can, and otherwise cold. */
struct launcher *actor_launcher(struct actor *actor);
/* Its runs must have ended. */
void actor_free(struct actor *actor);
