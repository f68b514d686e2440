/* Where the server keeps things. */
#pragma once

#include "app/settings.h"
#include "base/scratch.h"

struct folders {
    char *workspace;
    bool private_workspace;
    char *read_only_project; /* the current folder, if it cannot be the workspace; or NULL */
    /* /tmp with no link in its path, and the three folders of sandbox/policy.h and tmp_record.h. */
    char *tmp, *tmp_record, *tmp_stand_in, *tmp_left;
    struct scratch *scratch; /* TMPDIR for commands, and the kept outputs */
    struct scratch *reading; /* TMPDIR for aws_cli_read */
    struct scratch *private; /* the shim and the plugin: outside every writable grant if possible */
    char *cache;             /* likewise; it outlasts the server if it can */
    char *program_home;      /* for `aws-mcp exec`, or NULL */
    char *default_audit_log, *default_token;
};

/* Fills the zeroed `folders`, which the caller frees in any case. Returns NULL, or an allocated
 * message. */
char *folders_open(struct folders *folders, const struct settings *settings,
                   const struct settings_source *source);
/* Makes the workspace so far the `read_only_project`, and the private one the workspace. Returns as
 * folders_open() does. */
char *folders_use_private_workspace(struct folders *folders, const struct settings_source *source);
/* Finds or makes the home of the program with this name in this workspace. Returns likewise. */
char *folders_open_program_home(struct folders *folders, const char *name,
                                const struct settings_source *source);
/* Where the audit log is unless the settings say otherwise. Allocated. */
char *folders_default_audit_log(const struct settings_source *source);
/* Where the journal is if it can last. Allocated. */
char *folders_journal(const struct settings_source *source);
/* The file for terminal/lock.h. Allocated. */
char *folders_terminal_lock(const struct settings_source *source);
/* Where a server may have its control socket, from the best place to the last resort. */
struct strv folders_for_control(const struct settings_source *source);
void folders_close(struct folders *folders);
