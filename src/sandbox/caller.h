/* A confined thread that waits in a system call for the supervisor. It is not trusted: its other
 * threads can change its memory, its descriptors and any link at any moment. So each thing is read
 * from it once, and the supervisor checks and uses only its own copy. Failures leave errno. */
#pragma once

#include <linux/seccomp.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct caller {
    int listener;
    struct seccomp_notif call;
};

bool caller_read(const struct caller *caller, uint64_t address, void *bytes, size_t len);
/* A string of fewer than `limit` bytes, allocated. */
char *caller_read_text(const struct caller *caller, uint64_t address, size_t limit);
/* An O_PATH descriptor for what the caller has open as `fd`. AT_FDCWD is its current folder. */
int caller_open_fd(const struct caller *caller, int fd);
/* The same for a path as the caller would resolve it, from the folder that it has open as `at`. */
int caller_open_path(const struct caller *caller, int at, const char *path, bool follow);
/* Whether it still waits. If so, all that was read so far came from it, and not from a later
 * process with the same id. */
bool caller_still_waits(const struct caller *caller);
