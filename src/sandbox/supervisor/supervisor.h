/* The supervisor makes the system calls that the kernel cannot judge, for a jail's processes.
 *
 * The kernel gives a jail no right to write the workspace or /tmp. Its seccomp filter holds each
 * call that could touch them, and a thread of the keeper, outside the jail, gets it:
 *
 *   caller.h ──▶ lookup.h ──▶ jail.h ──▶ opening.c, entries.c, attributes.c
 *   reads the    finds the    allows or  make the call, on what was found
 *   arguments    file         refuses
 *
 * The arguments could change after they were read. So a call is let through to the kernel only if
 * the kernel would refuse whatever else they might become. If the keeper dies, held calls fail.
 *
 * The supervisor also notes what it refuses (refusals.h), and which writers of pipes fail
 * (pipes.h). In a jail that has the proxy, it makes every connection (sockets.h). */
#pragma once

#include "sandbox/policy.h"

/* What the backend's own confinement means for the supervisor. */
struct supervisor_options {
    /* The jail has mounts of its own. The shared folders are read-only there, and what is not
     * granted is missing. */
    bool has_own_mounts;
    /* The kernel lets the jail read nothing that the policy closes. If it did, as it must for a
     * program in /tmp to run, then no opening for reading could be let through. */
    bool kernel_judges_reads;
    bool kernel_judges_narrow_reads;  /* likewise for a process that has narrowed itself */
    const char *const *also_readable; /* devices and the like, with all beneath them */
};

/* Tries it out. Returns NULL if it works here, or an allocated reason. */
char *supervisor_obstacle(void);

/* A system call that the filter is to hold if `mask`, applied to one argument, gives `value`. */
struct supervisor_hold {
    int number;
    unsigned argument, mask, value;
};
enum supervisor_scope {
    SUPERVISE_NOTHING,
    SUPERVISE_ATTRIBUTES, /* for a jail with no shared folders */
    SUPERVISE_FILES,
    SUPERVISE_FILES_AND_STATS, /* for one with its own mounts */
};
void supervisor_list_holds(enum supervisor_scope scope, bool has_proxy,
                           void (*hold)(void *arg, struct supervisor_hold call), void *arg);

/* The supervisor's own descriptors that lead to the server. Each may be -1. */
struct supervisor_links {
    int refusals; /* a file as in refusals.h */
    int feed;     /* as in feed.h */
    int channel;  /* a copy of the program's socket to its broker */
};

/* A program that has lost that socket gets it again as the result of this ioctl(2), on any
 * descriptor. */
#define SUPERVISOR_ASK_FOR_CHANNEL 0x41574D43U

/* Starts the thread that serves `listener`, until no process is left under the filter. The process
 * enters /proc/self/fd, and its umask changes from now on. False and errno on failure. */
bool supervisor_start(int listener, const struct sandbox_policy *policy,
                      const struct supervisor_options *supervision, struct supervisor_links links);
