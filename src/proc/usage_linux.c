#include "proc/usage.h"

#include <sys/stat.h>

#include "base/file.h"
#include "base/mem.h"
#include "base/os.h"
#include "base/path.h"
#include "base/text.h"

enum { BLOCK = 512, MAX_FILE = 64 * KIB };

struct member {
    pid_t pid, parent;
    bool is_counted;
};

static uint64_t kib_after(const struct buf *text, const char *name)
{
    const char *at = text_after(buf_text(text), name);
    return at ? strtoull(at, NULL, 10) * KIB : 0;
}

/* Every process of the machine. Allocated. */
static struct member *list_processes(size_t *count)
{
    AUTO_STRV names = {0};
    file_list("/proc", false, &names);
    struct member *members = mem_alloc((names.count + 1) * sizeof *members);
    STRV_FOREACH (name, &names) {
        long pid;
        pid_t parent = text_to_number(name, 1, INT32_MAX, &pid) ? os_live_parent((pid_t)pid) : -1;
        if (parent >= 0)
            members[(*count)++] = (struct member){(pid_t)pid, parent};
    }
    return members;
}

static void mark_tree(struct member *members, size_t count, pid_t pid)
{
    for (struct member *member = members; member < members + count; member++) {
        if (!member->is_counted && (member->pid == pid || member->parent == pid)) {
            member->is_counted = true;
            mark_tree(members, count, member->pid);
        }
    }
}

/* The resident size in `status` is quick to read. The exact figure in `smaps_rollup` walks the page
 * tables, and divides each shared page among its users. */
static uint64_t memory_of(pid_t pid, bool is_exact)
{
    AUTO_FREE char *path = text_format("/proc/%d/%s", pid, is_exact ? "smaps_rollup" : "status");
    AUTO_BUF text = {0};
    if (!file_read(path, MAX_FILE, &text) || !text.len)
        return is_exact ? memory_of(pid, false) : 0;
    return is_exact ? kib_after(&text, "\nPss:") + kib_after(&text, "\nSwapPss:")
                    : kib_after(&text, "\nVmRSS:") + kib_after(&text, "\nVmSwap:");
}

static uint64_t nameless_files_of(pid_t pid, struct strv *seen)
{
    AUTO_FREE char *folder = text_format("/proc/%d/fd", pid);
    AUTO_STRV numbers = {0};
    file_list(folder, false, &numbers);
    uint64_t bytes = 0;
    STRV_FOREACH (number, &numbers) {
        AUTO_FREE char *link = path_join(folder, number);
        struct stat status;
        if (stat(link, &status) < 0 || status.st_nlink || !S_ISREG(status.st_mode))
            continue;
        AUTO_FREE char *inode =
            text_format("%llx %llx", (long long)status.st_dev, (long long)status.st_ino);
        bytes += strv_has(seen, inode) ? 0 : (uint64_t)status.st_blocks * BLOCK;
        strv_add_unique(seen, inode);
    }
    return bytes;
}

struct usage usage_of_trees(const pid_t *roots, size_t count, uint64_t exact_from)
{
    size_t total = 0;
    AUTO_FREE struct member *members = list_processes(&total);
    for (size_t i = 0; i < count; i++)
        mark_tree(members, total, roots[i]);
    struct usage usage = {0};
    AUTO_STRV seen = {0};
    for (size_t i = 0; i < total; i++) {
        if (members[i].is_counted) {
            usage.processes++;
            usage.memory += memory_of(members[i].pid, false);
            usage.nameless_files += nameless_files_of(members[i].pid, &seen);
        }
    }
    if (usage.memory <= exact_from)
        return usage;
    usage.memory = 0;
    for (size_t i = 0; i < total; i++)
        usage.memory += members[i].is_counted ? memory_of(members[i].pid, true) : 0;
    return usage;
}
