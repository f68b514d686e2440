/* The jail and the variables for one launch, as things stand at this moment. A context owns all
 * that it holds and never changes, so a slow launch is not affected by a later one. */
#pragma once

#include "aws/launch_basis.h"

struct launch_context {
    struct sandbox_policy policy;
    struct strv env;

    /* Only for the CLI. */
    char *program;       /* NULL if there is no CLI */
    struct strv trusted; /* the code that gets the credentials: the CLI, helpers and plugins */
};

/* For the CLI when it runs commands. It refreshes the basis. */
struct launch_context launch_context_for_cli(struct launch_basis *basis);
/* For the CLI when it finds the credentials of sealed commands. It runs apart from them: it can
 * read the home folder and reach local sockets, as helpers need to, and writes nothing that they
 * read. */
struct launch_context launch_context_for_resolver(struct launch_basis *basis);
/* For the gateway, which may read the `files` and write the `folder`, unless that is NULL. */
struct launch_context launch_context_for_gateway(const struct launch_basis *basis,
                                                 const struct strv *files, const char *folder);
/* For every other program. */
struct launch_context launch_context_for_tools(struct launch_basis *basis);
/* Fills `narrow` with what is left of `policy` in aws_cli_read. */
void launch_context_narrow(const struct launch_basis *basis, const struct sandbox_policy *policy,
                           struct sandbox_policy *narrow);
/* Fills the empty `env` for a command of the CLI's that has variables of its own, `wanted`. Where
 * the CLI finds its files and programs is the context's to say, whatever the command wants. */
void launch_context_env(const struct launch_context *context, const struct strv *wanted,
                        struct strv *env);
/* Adds a fingerprint that changes when the CLI or the jail would differ. */
void launch_context_fingerprint(const struct launch_basis *basis,
                                const struct launch_context *context, struct buf *fingerprint);
void launch_context_free(struct launch_context *context);
#define AUTO_LAUNCH_CONTEXT __attribute__((cleanup(launch_context_free))) struct launch_context
