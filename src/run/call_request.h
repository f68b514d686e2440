/* What a tool or a command asks call.h to run. */
#pragma once

#include "approval/consent.h"
#include "base/fd.h"
#include "cli/actor.h"

enum call_kind {
    CALL_PIPELINE, /* `text` is one command line */
    CALL_SCRIPT,   /* `text` is a bash script */
    CALL_UNDO,     /* `text` is the id of the call to undo */
    CALL_EXEC,     /* `program` runs on the user's descriptors, with no deadline; `text` is "" */
};

/* What `aws-mcp exec` runs. */
struct call_program {
    const char *file, *folder;
    const char *const *words;
    struct fd_map fds; /* with those of proc/leader.h */
};

/* The text, the plan and the program are not used after the call has started. */
struct call_request {
    enum call_kind kind;
    const char *text;
    const struct call_program *program;
    const char *tool;    /* for the audit log; a literal */
    struct actor *actor; /* or NULL for the cli's own */
    struct consent_asker asker;
    const char *plan;   /* the id of the one to follow, or NULL */
    bool rehearses;     /* for an undo, that is a dry run */
    bool shows_undo;    /* the person is asked before an undo, even where no rule says so */
    bool is_background; /* it does not count towards MAX_CALLS */
    long timeout_seconds;
};
