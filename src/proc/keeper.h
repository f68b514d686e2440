/* The process between the server and each program. It adopts the program's orphans, so that it can
 * kill all of them when the program ends, when the server says so and when the server dies. Where
 * the sandbox needs a supervisor, that is a thread of the keeper. */
#pragma once

#include "proc/child.h"

/* Orphans get this long, for the tail of `cmd > >(tee file)` to finish after its shell has gone. */
enum { KEEPER_GRACE_MS = 250, KEEPER_CHECK_MS = 2 };

enum keeper_status {
    KEEPER_ENDED,
    KEEPER_HOLDS_ORPHANS, /* the program has ended, and the keeper waits for the order to kill */
    KEEPER_CANNOT_FORK,
    KEEPER_CANNOT_ENTER_FOLDER,
    KEEPER_CANNOT_CONFINE,
    KEEPER_CANNOT_PASS_FDS,
    KEEPER_CANNOT_EXEC,
};

/* Any report but KEEPER_HOLDS_ORPHANS is the last that counts. */
struct keeper_report {
    int status;
    int value; /* the exit code for KEEPER_ENDED, otherwise errno */
};

struct keeper_spec {
    int channel; /* its end means: kill everything */
    const struct child_spec *spec;
    const struct sandbox_backend *backend; /* NULL when unconfined */
    const struct sandbox_launch *launch;
    unsigned long fd_limit;
};

/* Call in a new process, with all signals blocked. */
_Noreturn void keeper_main(const struct keeper_spec *keeper);
