/* What some processes and all their descendants use of the machine. It scans the system's
 * processes, so it is for a helper process, and not for the event loop. */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

struct usage {
    size_t processes;
    uint64_t memory;
    uint64_t nameless_files; /* bytes in open files that no folder holds; only Linux counts them */
};

/* Up to `exact_from` bytes, `memory` may count a shared page once for each process. */
struct usage usage_of_trees(const pid_t *roots, size_t count, uint64_t exact_from);
