/* The system calls that change a file's mode, owner, times, extended attributes or flags. Landlock
 * checks none of them, so the supervisor makes them in the caller's place. */
#pragma once

#include "sandbox/caller.h"
#include "sandbox/policy.h"

/* One such call. For ioctl(2), `request` says which. */
struct attribute_call_id {
    int number;
    unsigned request;
};

/* Gives each in turn. False once `index` is past the last. */
bool attributes_call_at(size_t index, struct attribute_call_id *id);
/* Makes the change that the caller asks for, if the file lies in a writable grant. Returns 0, or -1
 * and errno. The current folder must be /proc/self/fd, where a descriptor has its shortest name. */
int attributes_change(const struct caller *caller, const struct sandbox_policy *policy);
