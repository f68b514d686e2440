#include "proc/usage.h"

#include <libproc.h>
#include <sys/resource.h>

#include "base/mem.h"
#include "base/os.h"

enum { MAX_CHILDREN = 1024 };

static void add_tree(struct usage *usage, pid_t pid)
{
    struct rusage_info_v2 info;
    if (proc_pid_rusage(pid, RUSAGE_INFO_V2, (rusage_info_t *)&info) < 0)
        return;
    usage->processes++;
    usage->memory += info.ri_phys_footprint;
    AUTO_FREE pid_t *children = mem_resize(NULL, MAX_CHILDREN, sizeof *children);
    for (size_t i = os_live_children(pid, children, MAX_CHILDREN); i--;)
        add_tree(usage, children[i]);
}

struct usage usage_of_trees(const pid_t *roots, size_t count, uint64_t exact_from)
{
    struct usage usage = {0};
    for (size_t i = 0; i < count; i++)
        add_tree(&usage, roots[i]);
    return usage;
}
