/* The system calls that the supervisor serves, by the file that serves them. A call that has an
 * older form with no folder argument is listed in its newer form alone: see supervisor.c. */
#pragma once

#include "sandbox/supervisor/jail.h"

enum { CALL_FACCESSAT2 = 439 }; /* too new for some headers, and the same on every processor */

/* A list ends with an entry that has no function. */
struct held_call {
    struct supervisor_hold when;
    int (*serve)(struct jail *jail, const struct caller *caller); /* for caller_answer() */
    const void *details;
};

/* Changing a file's mode, owner, times, extended attributes or flags, which Landlock never checks;
 * and opening the other end of a new pseudo-terminal. */
extern const struct held_call attribute_calls[];
extern const struct held_call opening_calls[]; /* opening and truncating */
extern const struct held_call entry_calls[];   /* making, moving and removing entries */
/* Starting a program, waiting for one, exiting, and finding the broker. */
extern const struct held_call process_calls[];
/* Asking about a file, and entering a folder. They are held only in a jail with its own mounts. */
extern const struct held_call stat_calls[];

extern const struct held_call socket_calls[];

/* Serves any of them, in either form. Returns a result for caller_answer(). */
int supervisor_serve(struct jail *jail, struct caller *caller);
