/* The functions of os.h that read about other processes in /proc. */
#include <fcntl.h>
#include <string.h>

#include "base/fd.h"
#include "base/file.h"
#include "base/mem.h"
#include "base/os.h"
#include "base/text.h"

bool os_can_read_environment(pid_t pid)
{
    AUTO_FREE char *path = text_format("/proc/%d/environ", (int)pid);
    AUTO_FD fd = open(path, O_RDONLY | O_CLOEXEC);
    return fd >= 0;
}

pid_t os_live_parent(pid_t pid)
{
    enum { THREADS = 17 };
    AUTO_FREE char *path = text_format("/proc/%d/stat", pid);
    AUTO_BUF stat = {0};
    /* The name before the fields may hold anything, brackets too. */
    const char *name_end = file_read(path, 4 * KIB, &stat) ? strrchr(buf_text(&stat), ')') : NULL;
    if (!name_end || strlen(name_end) < 4)
        return -1;
    pid_t parent = (pid_t)strtol(name_end + 3, NULL, 10);
    if (!strchr("ZX", name_end[2]))
        return parent;
    /* A process whose first thread has exited looks dead while the others run. */
    AUTO_STRV fields = strv_split(name_end + 1, " ");
    return strtol(strv_at(&fields, THREADS), NULL, 10) > 1 ? parent : -1;
}

size_t os_live_children(pid_t parent, pid_t *pids, size_t max)
{
    AUTO_STRV names = {0};
    file_list("/proc", false, &names);
    size_t count = 0;
    STRV_FOREACH (name, &names) {
        long pid;
        if (count < max && text_to_number(name, 1, 1L << 30, &pid) &&
            os_live_parent((pid_t)pid) == parent)
            pids[count++] = (pid_t)pid;
    }
    return count;
}
