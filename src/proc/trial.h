/* Short runs that are waited for: trying a sandbox backend, and doctor's checks. */
#pragma once

#include "proc/child.h"

/* Runs the event loop until the program ends or ten seconds pass, and returns its exit code. The
 * spec's descriptors are not used: both outputs, and any problem, are added to `output`. */
int trial_run(struct spawner *spawner, struct child_spec spec, struct buf *output);

/* The jail that commands will have. */
struct trial_jail {
    const struct sandbox_policy *policy;
    const struct strv *read_paths; /* the grants that the user has named */
    bool is_workspace_named;       /* as for sandbox_adapt_shared() */
    /* If set, it is called before each backend's trial, to start what can run beside that. */
    void (*beside)(void *arg);
    void *arg;
};

/* Gives the spawner's sandbox the backend that holds most, among those under which a program really
 * starts and can use the workspace and the named grants. It tries only `wanted` unless that is
 * NULL. Returns NULL, or why each one failed. */
char *trial_choose_backend(struct spawner *spawner, const char *wanted,
                           const struct trial_jail *jail);
