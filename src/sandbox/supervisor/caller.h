/* A confined thread that waits in a system call for the supervisor. It is not trusted: its other
 * threads can change its memory, its descriptors and any link at any moment. So each thing is read
 * from it once, and the supervisor checks and uses only its own copy. Failures leave errno. */
#pragma once

#include <linux/seccomp.h>
#include <sched.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

/* The processor on which the supervisor stays while one thread makes call after call. A zeroed
 * struct holds it to none. */
struct processor {
    bool is_held;
    pid_t thread;
    cpu_set_t here, usual;
};

struct caller {
    int listener;
    struct processor *processor; /* NULL in any thread but the supervisor's own */
    struct seccomp_notif call;
    const void *details; /* from the entry that lists this call, in calls.h */
    bool is_stat;        /* it only asks about a file */
};

/* What serving a call gives, besides the call's own result from 0 up. */
enum {
    CALL_FAILS = -1,       /* with errno */
    CALL_CONTINUES = -2,   /* the kernel makes it, and judges it */
    CALL_IS_ANSWERED = -3, /* already, or by another thread */
};

/* Sets errno, and returns CALL_FAILS. */
int call_fails_with(int error);

/* For each call that the supervisor takes. */
void caller_begin(const struct caller *caller);

bool caller_read(const struct caller *caller, uint64_t address, void *bytes, size_t len);
bool caller_write(const struct caller *caller, uint64_t address, const void *bytes, size_t len);
/* A string of fewer than `limit` bytes, allocated. */
char *caller_read_text(const struct caller *caller, uint64_t address, size_t limit);

struct caller_status {
    pid_t process, parent;
    pid_t process_in_jail; /* as the jail's /proc numbers it */
    mode_t umask;
    bool has_signal; /* one waits to be delivered to this very thread */
};
bool caller_read_status(const struct caller *caller, struct caller_status *status);
/* The name of the program's file, allocated. A script has its interpreter's. */
char *caller_program(const struct caller *caller);
/* The path of its terminal in /dev/pts, allocated, or NULL. */
char *caller_terminal(const struct caller *caller);
/* Whether it still waits. If so, all that was read so far came from it, and not from a later
 * process with the same id. */
bool caller_still_waits(const struct caller *caller);
/* Gives this process the caller's umask. */
bool caller_adopt_umask(const struct caller *caller);

void caller_answer(const struct caller *caller, int result);
/* Makes a copy of `fd` the call's result. `flags` are those of the call, for O_CLOEXEC. Returns a
 * result for caller_answer(). */
int caller_give(const struct caller *caller, int fd, int flags);
/* For a call that has to wait: a new thread runs `serve`, and answers with its result. If there is
 * no thread, `serve` gets NULL as its caller, and only frees `arg`. Returns a result for
 * caller_answer(). */
int caller_serve_in_thread(const struct caller *caller,
                           int (*serve)(const struct caller *caller, void *arg), void *arg);
