#include "sandbox/narrowing.h"

#include <stddef.h>
#include <sys/resource.h>

bool narrowing_is_marked(pid_t pid)
{
    struct rlimit limit;
    return prlimit(pid, RLIMIT_LOCKS, NULL, &limit) < 0 || limit.rlim_max == 0;
}
