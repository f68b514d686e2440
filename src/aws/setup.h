/* Where the CLI is, what the user's configuration says, and so what each jail gets. All of it can
 * change while the server runs, so it is brought up to date before each launch. */
#pragma once

#include "aws/config.h"
#include "aws/environment.h"
#include "aws/jails.h"
#include "base/scratch.h"

/* Everything that it points to must outlive the setup. */
struct setup_options {
    const struct strv *inherited; /* the server's environment, with a PATH */
    const char *home;
    const char *start_folder;
    const char *self; /* this program */
    const char *cli;  /* as the user named it, or NULL */
    const char *workspace;
    struct scratch *scratch; /* commands may write here */
    struct scratch *private; /* and never here */
    const struct strv *read_paths, *write_paths, *pass_env;
    enum credentials_mode credentials;
    enum tool_access tool_access;
};

/* Read-only to others. Pointers into it last until the next refresh. */
struct setup {
    struct setup_options options;
    char *program; /* NULL if there is no CLI */
    struct aws_config config;
    char *config_path, *credentials_path;
    char *plugin_folder;
    struct jails_cli_files files;
    struct sandbox_policy base, tool_policy, cli_policy;
    struct strv tool_env, cli_env;
    struct buf program_version; /* changes when the CLI is replaced */

    char *shim_folder;
    struct strv unguarded_cli_env;
    struct buf config_version;
};

struct setup *setup_new(const struct setup_options *options);
/* Call before starting the CLI, or reading the fields about it. */
void setup_refresh_cli(struct setup *setup);
/* Call before starting any other program. Returns NULL, or an allocated message. */
char *setup_refresh_tools(struct setup *setup);
/* The region that variables or the profile give, or NULL. */
const char *setup_region(const struct setup *setup, const struct strv *env, const char *profile);
void setup_free(struct setup *setup);
