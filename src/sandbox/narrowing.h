/* A process can narrow its own jail, for itself and all that it starts. That is how one fork server
 * serves both aws_cli_read and the other tools. It takes two steps, and neither can be undone:
 *
 * 1. The process sets its hard limit on file locks to zero. Linux has ignored that limit for twenty
 *    years, but still passes it on to children and lets no one in a jail raise it. The supervisor
 *    reads it for each call, and judges the call by the narrow policy if it is zero.
 * 2. The process adds the narrow policy's Landlock ruleset to the one that it has.
 *
 * plugin/warm/fork_server.py takes both steps. Only Linux has this file's functions. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/* Whether a process, or with 0 this one, has taken the first step. True if that cannot be told. */
bool narrowing_is_marked(pid_t pid);
