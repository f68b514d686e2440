/* Makes the system calls that Landlock cannot judge, on behalf of a jail's processes.
 *
 * The seccomp filter holds such a call and notifies a listener, which the keeper serves from
 * outside the jail. A held call is never let through, since its arguments could change after the
 * check: the supervisor does the work itself, and gives the result. If the keeper dies, the calls
 * fail. */
#pragma once

#include "sandbox/policy.h"

/* Tries it out. Returns NULL if it works here, or an allocated reason. */
char *supervisor_obstacle(void);
/* Readies this process to serve. It gives up the capabilities that would let it do more for a
 * caller than the caller could, and enters /proc/self/fd. False and errno on failure. */
bool supervisor_begin(int listener);
/* Answers the calls that wait, for some milliseconds at most. False once no process is left under
 * the filter. */
bool supervisor_serve(int listener, const struct sandbox_policy *policy);
