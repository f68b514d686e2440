/* The basis is what every launch of a program starts from: the part that the settings fix for the
 * life of the server, and the two parts that can change under it, the install and the credentials.
 * launch_context.h turns the basis into the jail and the variables of one launch. */
#pragma once

#include "aws/credentials.h"
#include "aws/install.h"
#include "aws/jails.h"
#include "base/scratch.h"

/* Everything that it points to must outlive the basis. */
struct launch_options {
    const struct strv *inherited; /* the server's environment, with a PATH */
    const char *home;
    const char *start_folder;
    const char *self; /* this program */
    const char *cli;  /* as the user named it, or NULL */
    /* For `aws-mcp exec`: what it runs, and the home that the tool jail has. Otherwise NULL. */
    const char *program, *program_home;
    const char *workspace; /* where commands start: the shared one, unless that is read-only */
    struct sandbox_shared shared;
    struct scratch *scratch, *reading; /* commands may write here; the second is aws_cli_read's */
    struct scratch *private;           /* and never here */
    const struct strv *read_paths, *write_paths, *helper_paths, *pass_env;
    enum credentials_mode credentials;
    enum tool_access tool_access;
    bool is_sealed;
    bool may_unseal; /* --sealed=false is a way out, since no other setting needs the seal */
    const struct strv *profiles; /* AWS_MCP_PROFILES; empty for all */
    /* For aws_cli_read: `reading` is its commands' TMPDIR, and all that they may write. The other
     * grants still count as writable, since other commands can write them. */
    bool only_reads;
};

/* Read-only to others. */
struct launch_basis {
    struct launch_options options;
    char *shim_folder, *plugin_folder;
    char *sealed_config;                 /* the config file of a sealed CLI */
    struct sandbox_policy shared_policy; /* what both jails allow, but for `only_reads` */
    struct strv tool_env;
    struct strv cli_env; /* with the credentials */
    struct strv run_env; /* for the CLI when it runs commands: the same, unless they are sealed */

    struct install install;
    struct credentials credentials;

    char *machine_obstacle;    /* set by app/: why this machine can seal nothing, or NULL */
    char *open_journal;        /* likewise: the journal's folder if a grant covers it, or NULL */
    const char *needs_restart; /* likewise: what stops commands once nothing else does, or NULL */

    /* Kept by seal.c. */
    struct buf sealed_version;
    char *seal_obstacle;
    struct strv endpoints;

    struct buf trust_version; /* kept by sdk_files.c */
};

struct launch_basis *launch_basis_new(const struct launch_options *options);
/* The basis for aws_cli_read. Its commands are sealed and write only their TMPDIR. All other
 * settings are those of `main`. */
struct launch_basis *launch_basis_for_reading(const struct launch_basis *main);
/* For when it is known that a sandbox will confine the basis's commands. */
void launch_basis_confine(struct launch_basis *basis);
/* Lets commands open this pseudo-terminal. Call it before any starts. */
void launch_basis_allow_terminal(struct launch_basis *basis, const char *path);
/* Whether commands know of this profile. */
bool launch_basis_shows(const struct launch_basis *basis, const char *profile);
/* Whether it is also one that the user has. Keys in variables count as the current profile. */
bool launch_basis_offers(const struct launch_basis *basis, const char *profile);
/* Brings the install and the credentials up to date. */
void launch_basis_refresh(struct launch_basis *basis);
/* Makes the server's folders and the shim, or makes them again if they were deleted. Returns NULL,
 * or an allocated message. */
char *launch_basis_make_folders(const struct launch_basis *basis);
void launch_basis_free(struct launch_basis *basis);
