#include "sandbox/supervisor/lookup.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <linux/openat2.h>
#include <string.h>
#include <sys/statfs.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "base/fd.h"
#include "base/mem.h"
#include "base/path.h"
#include "base/text.h"
#include "sandbox/narrowing.h"

enum { MAX_LINKS = 40, PROC_ROOT_INODE = 1 };

/* A lookup under way. `found->folder` is where it has got to. */
struct walk {
    const struct lookup_start *start;
    struct lookup *found;
    char *todo;
    int links_followed;
};

void lookup_free(struct lookup *found)
{
    fd_close(&found->file);
    fd_close(&found->folder);
    free(found->name);
    free(found->path);
    free(found->first_link);
}

char *lookup_name_of(int fd)
{
    return text_format("%d", fd);
}

int lookup_open_exactly(int folder, const char *path, int flags)
{
    struct open_how how = {.flags = (unsigned)flags | O_PATH | O_CLOEXEC,
                           .resolve = RESOLVE_NO_SYMLINKS};
    return (int)syscall(SYS_openat2, folder, path, &how, sizeof how);
}

static bool fail(int error)
{
    errno = error;
    return false;
}

static char *path_of(int fd)
{
    AUTO_FREE char *name = lookup_name_of(fd);
    errno = ENAMETOOLONG;
    return path_read_link(name);
}

static bool is_in_proc(int fd, const struct stat *status)
{
    struct statfs system;
    return !major(status->st_dev) && fstatfs(fd, &system) == 0 && system.f_type == PROC_SUPER_MAGIC;
}

/* The kernel lets a process into its own part of /proc, and the supervisor's has a copy of the
 * server's memory. */
static bool is_supervisors_own(const struct lookup_start *start, const char *path_in_proc)
{
    AUTO_STRV names = strv_split(start->shares_processes ? path_in_proc : NULL, "/");
    STRV_FOREACH (name, &names)
        if (path_has("/proc/self/task", name))
            return true;
    return false;
}

/* `info` names the descriptor's entry in a folder fdinfo, which gives its flags and its inode at
 * one and the same moment. */
static void note_how_it_is_open(struct lookup *found, int folder, const char *info)
{
    AUTO_FD file = found->status.st_nlink ? -1 : openat(folder, info, O_RDONLY | O_CLOEXEC);
    AUTO_BUF text = {0};
    if (file < 0 || fd_read_some(file, &text) <= 0)
        return;
    const char *flags = text_after(text.data, "\nflags:"), *inode = text_after(text.data, "\nino:");
    if (!flags || !inode || strtoull(inode, NULL, 10) != found->status.st_ino)
        return;
    long mode = strtol(flags, NULL, 8) & (O_ACCMODE | O_PATH);
    found->is_open_to_read = mode == O_RDONLY || mode == O_RDWR;
    found->is_open_to_write = mode == O_WRONLY || mode == O_RDWR;
}

static int open_start(const struct lookup_start *start)
{
    unsigned thread = start->caller->call.pid;
    AUTO_FREE char *link = start->at == AT_FDCWD ? text_format("/proc/%u/cwd", thread)
                                                 : text_format("/proc/%u/fd/%d", thread, start->at);
    int opened = open(link, O_PATH | O_CLOEXEC);
    if (opened < 0 && errno == ENOENT)
        errno = EBADF;
    return opened;
}

bool lookup_descriptor(struct lookup *found, const struct lookup_start *start)
{
    found->file = open_start(start);
    if (found->file < 0 || fstat(found->file, &found->status) < 0)
        return false;
    AUTO_FREE char *info = text_format("/proc/%u/fdinfo/%d", start->caller->call.pid, start->at);
    note_how_it_is_open(found, AT_FDCWD, info);
    found->path = path_of(found->file);
    return found->path != NULL;
}

/* Takes over `folder`. */
static bool move_to(struct walk *walk, int folder)
{
    fd_close(&walk->found->folder);
    walk->found->folder = folder;
    return folder >= 0;
}

/* Takes over `todo`. */
static void go_on_with(struct walk *walk, char *todo)
{
    free(walk->todo);
    walk->todo = todo;
}

static const char *last_name(const char *path)
{
    const char *at = path + strlen(path);
    while (at > path && at[-1] == '/')
        at--;
    while (at > path && at[-1] != '/')
        at--;
    return at;
}

/* Most paths have no link among their folders, and then the kernel walks those in one call. Returns
 * what is left of the path, or NULL. */
static const char *pass_folders(struct walk *walk)
{
    bool is_absolute = walk->todo[0] == '/';
    int from = is_absolute ? walk->start->root : walk->found->folder;
    const char *rest = walk->todo + strspn(walk->todo, "/"), *last = last_name(rest);
    if (last > rest) {
        AUTO_FREE char *folders = text_slice(rest, (size_t)(last - rest));
        int folder = lookup_open_exactly(from, folders, O_DIRECTORY);
        /* With the text of links put in, a path can be longer than one call takes. */
        if (folder >= 0 || (errno != ELOOP && errno != ENAMETOOLONG))
            return move_to(walk, folder) ? last : NULL;
    }
    return !is_absolute || move_to(walk, fcntl(from, F_DUPFD_CLOEXEC, 0)) ? rest : NULL;
}

/* What the link holds. For /proc/self that is the caller, and not the supervisor. Allocated. */
static char *target_of(const struct walk *walk, const char *name, bool is_proc)
{
    struct caller_status status;
    if (is_proc && text_is_one_of(name, WORDS("self", "thread-self")))
        return caller_read_status(walk->start->caller, &status)
                   ? text_format("%d", status.process_in_jail)
                   : NULL;
    AUTO_FREE char *target = mem_resize(NULL, PATH_MAX, 1);
    ssize_t len = readlinkat(walk->found->file, "", target, PATH_MAX);
    return len < 0 ? NULL : text_slice(target, (size_t)len);
}

/* The supervisor can reach the descriptors of every process in the jail. The kernel would not let a
 * narrowed caller reach those of a wider process, whose folder in /proc this may be. */
static bool is_of_wider_process(const struct lookup_start *start, const char *folder)
{
    pid_t owner =
        text_starts(folder, "/proc/") ? (pid_t)strtol(folder + strlen("/proc/"), NULL, 10) : 0;
    return start->is_narrow && (owner <= 0 || !narrowing_is_marked(owner));
}

/* The links of a process in /proc lead straight to a file, which may have no path. */
static bool jump(struct walk *walk, const char *name)
{
    struct lookup *found = walk->found;
    AUTO_FREE char *folder = path_of(found->folder);
    if (!folder || is_supervisors_own(walk->start, folder) ||
        is_of_wider_process(walk->start, folder))
        return fail(EACCES);
    fd_close(&found->file);
    found->file = openat(found->folder, name, O_PATH | O_CLOEXEC);
    if (found->file < 0 || fstat(found->file, &found->status) < 0)
        return false;
    AUTO_FREE char *info = path_join("../fdinfo", name);
    note_how_it_is_open(found, found->folder, info);
    fd_close(&found->folder);
    return true;
}

/* Replaces `found->file` by what it leads to, or closes it and puts its text before `after`. */
static bool follow(struct walk *walk, const char *name, const char *after)
{
    struct lookup *found = walk->found;
    struct stat folder;
    if (++walk->links_followed > MAX_LINKS)
        return fail(ELOOP);
    if (fstat(found->folder, &folder) < 0)
        return false;
    bool is_proc = is_in_proc(found->file, &found->status);
    if (is_proc && folder.st_ino != PROC_ROOT_INODE)
        return jump(walk, name);
    /* As fs.protected_symlinks has it: another user may have planted this one in /tmp. */
    if ((folder.st_mode & (S_ISVTX | S_IWOTH)) == (S_ISVTX | S_IWOTH) &&
        found->status.st_uid != geteuid() && found->status.st_uid != folder.st_uid)
        return fail(EACCES);
    if (!found->first_link)
        found->first_link = path_of(found->file);
    AUTO_FREE char *target = target_of(walk, name, is_proc);
    if (!target)
        return false;
    fd_close(&found->file);
    go_on_with(walk, text_format("%s%s", target, after));
    return true;
}

/* `name` is the last name without its slashes. */
static bool finish(struct walk *walk, const char *name, const char *after, enum lookup_end end)
{
    struct lookup *found = walk->found;
    if (found->folder >= 0)
        found->name = text_format("%s%s", name, after);
    if (found->file < 0 || end == LOOKUP_ENTRY) {
        AUTO_FREE char *folder = path_of(found->folder);
        found->path = folder ? path_join(folder, name) : NULL;
        return found->path != NULL;
    }
    if (*after && end != LOOKUP_TO_CREATE && !S_ISDIR(found->status.st_mode))
        return fail(ENOTDIR);
    found->path = path_of(found->file);
    if (found->path && is_in_proc(found->file, &found->status) &&
        is_supervisors_own(walk->start, found->path))
        return fail(EACCES);
    return found->path != NULL;
}

static bool is_missing(struct lookup *found)
{
    found->why_missing = errno;
    return errno == ENOENT || errno == ENAMETOOLONG;
}

static bool follows_last(enum lookup_end end, bool has_slash)
{
    return end == LOOKUP_FOLLOW || end == (has_slash ? LOOKUP_NO_FOLLOW : LOOKUP_TO_CREATE);
}

static bool walk_to_end(struct walk *walk, enum lookup_end end)
{
    struct lookup *found = walk->found;
    for (const char *rest; (rest = pass_folders(walk));) {
        const char *after = rest + strcspn(rest, "/"), *next = after + strspn(after, "/");
        AUTO_FREE char *name = *rest ? text_slice(rest, (size_t)(after - rest)) : text_copy(".");
        found->is_open_to_read = found->is_open_to_write = false;
        found->file = openat(found->folder, name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
        if (found->file < 0)
            return !*next && is_missing(found) && finish(walk, name, after, end);
        if (fstat(found->file, &found->status) < 0)
            return false;
        bool follows = *next || follows_last(end, *after);
        if (S_ISLNK(found->status.st_mode) && follows && !follow(walk, name, after))
            return false;
        if (found->file < 0)
            continue;
        if (!*next)
            return finish(walk, name, after, end);
        move_to(walk, found->file);
        found->file = -1;
        go_on_with(walk, text_copy(next));
    }
    return false;
}

/* Most opens are of libraries and modules, by an absolute path that has no link or dots in it. */
static bool find_plain(struct lookup *found, const struct lookup_start *start, const char *path)
{
    if (path[0] != '/' || text_ends(path, "/") ||
        text_has_one_of(path, WORDS("//", "/./", "/../")) || text_ends(path, "/.") ||
        text_ends(path, "/.."))
        return false;
    found->file = lookup_open_exactly(start->root, path + 1, 0);
    if (found->file >= 0 && fstat(found->file, &found->status) == 0 &&
        !is_in_proc(found->file, &found->status))
        found->path = text_copy(path);
    else
        fd_close(&found->file);
    return found->path != NULL;
}

bool lookup_path(struct lookup *found, const struct lookup_start *start, const char *path,
                 enum lookup_end end)
{
    if (!*path)
        return fail(ENOENT);
    if (end != LOOKUP_ENTRY && find_plain(found, start, path))
        return true;
    struct walk walk = {.start = start, .found = found, .todo = text_copy(path)};
    bool is_found =
        (path[0] == '/' || move_to(&walk, open_start(start))) && walk_to_end(&walk, end);
    free(walk.todo);
    return is_found;
}
