/* Decides what the two jails allow. */
#pragma once

#include "sandbox/policy.h"

enum tool_access { TOOL_ACCESS_OFFLINE, TOOL_ACCESS_NETWORK, TOOL_ACCESS_CREDENTIALS };
extern const char *const tool_access_names[];

/* What the two jails share. */
struct jails_options {
    const char *home;
    const char *search_path;
    struct sandbox_shared shared;
    const struct strv *own_folders; /* the server's, which commands may write */
    const struct strv *read_paths, *write_paths;
};

/* What only the CLI needs. It changes while the server runs. */
struct jails_cli_files {
    struct strv programs;    /* the CLI and the credential helpers */
    struct strv credentials; /* files and folders to read */
    struct strv caches;      /* folders to write */
};

/* Allows only to read the system's folders. */
void jails_build_system(struct sandbox_policy *policy);
/* Allows to read what `other` can read or write, but for the workspace's hidden entries, and to
 * write nothing. */
void jails_build_reader(struct sandbox_policy *reader, const struct sandbox_policy *other);
/* Likewise for the user's own credential helpers, which get the shared folders whole. */
void jails_build_helper(struct sandbox_policy *helper, const struct sandbox_policy *commands);
void jails_allow_network(struct sandbox_policy *policy);

/* Each of these three fills a policy that the caller frees. The base is what both jails allow. The
 * tool jail takes `cli` in its place only with TOOL_ACCESS_CREDENTIALS. */
void jails_build_base(struct sandbox_policy *base, const struct jails_options *options);
void jails_build_tool(struct sandbox_policy *tool, const struct sandbox_policy *base,
                      enum tool_access access, const struct sandbox_policy *cli);
void jails_build_cli(struct sandbox_policy *cli, const struct sandbox_policy *base,
                     const char *home, const struct jails_cli_files *files);
void jails_cli_files_free(struct jails_cli_files *files);
