/* Each call is made on the judged folder's descriptor and the judged name, and none of them follows
 * a link at that name. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/fs.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/fd.h"
#include "base/file.h"
#include "base/mem.h"
#include "base/path.h"
#include "base/text.h"
#include "sandbox/supervisor/calls.h"
#include "sandbox/workspace_rules.h"

enum { MAX_DEPTH = 200 };

/* `arguments` starts with the folder's descriptor and the path. */
static bool find_entry(struct jail *jail, const struct caller *caller, const __u64 *arguments,
                       struct lookup *entry)
{
    struct jail_name name = {(int)arguments[0], arguments[1], LOOKUP_ENTRY,
                             .access = SANDBOX_WRITE};
    return jail_find(jail, caller, name, entry) && entry->name;
}

/* No such call can succeed, and the kernel knows best which error it deserves. */
static bool is_dots(const struct lookup *entry)
{
    return text_is_one_of(path_name(entry->path), WORDS(".", ".."));
}

/* A link there would redirect the grant when the next server starts. */
static int refuse_link(struct jail *jail, const struct caller *caller, const struct lookup *entry)
{
    jail_refuse(jail, caller, entry, SANDBOX_WRITE, SANDBOX_PROTECTED);
    return CALL_FAILS;
}

struct making {
    int folder;
    const char *name;
    const char *source;  /* of a link, or else "" */
    const __u64 *values; /* the arguments after the path */
};

static int make_folder(const struct making *making)
{
    return mkdirat(making->folder, making->name, (mode_t)making->values[0]);
}

static int make_node(const struct making *making)
{
    return (int)syscall(SYS_mknodat, making->folder, making->name, making->values[0],
                        making->values[1]);
}

static int make_link(const struct making *making)
{
    return symlinkat(making->source, making->folder, making->name);
}

static int make_hard_link(const struct making *making)
{
    return linkat(AT_FDCWD, making->source, making->folder, making->name, AT_SYMLINK_FOLLOW);
}

static int make_entry(struct jail *jail, const struct caller *caller, const __u64 *arguments,
                      int (*make)(const struct making *making), const char *source, bool is_link)
{
    AUTO_LOOKUP(entry);
    if (!find_entry(jail, caller, arguments, &entry))
        return CALL_FAILS;
    if (entry.file >= 0)
        return call_fails_with(EEXIST);
    if (is_link && jail_is_named(jail, &entry))
        return refuse_link(jail, caller, &entry);
    enum jail_use use = *source ? JAIL_RELINKS : JAIL_CHANGES;
    if (make != make_hard_link && jail_leaves_to_kernel(jail, &entry, use))
        return CALL_CONTINUES;
    if (!jail_allows(jail, caller, &entry, use) || (!*source && !caller_adopt_umask(caller)))
        return CALL_FAILS;
    AUTO_FD folder = jail_open_to_change(jail, entry.folder);
    jail_begin_making(jail, &entry);
    int result = make(&(struct making){folder, entry.name, source, arguments + 2});
    jail_end_making(jail, &entry, result == 0);
    return result;
}

static int serve_mkdir(struct jail *jail, const struct caller *caller)
{
    return make_entry(jail, caller, caller->call.data.args, make_folder, "", false);
}

static int serve_mknod(struct jail *jail, const struct caller *caller)
{
    return make_entry(jail, caller, caller->call.data.args, make_node, "", false);
}

static int serve_symlink(struct jail *jail, const struct caller *caller)
{
    const __u64 *arguments = caller->call.data.args;
    AUTO_FREE char *target = caller_read_text(caller, arguments[0], PATH_MAX);
    if (target && !*target)
        return call_fails_with(ENOENT);
    return target ? make_entry(jail, caller, arguments + 1, make_link, target, true) : CALL_FAILS;
}

/* A second name would let the file be changed, so it must be one that may be changed already. */
static int serve_link(struct jail *jail, const struct caller *caller)
{
    const __u64 *arguments = caller->call.data.args;
    int flags = (int)arguments[4];
    if (flags & ~(AT_SYMLINK_FOLLOW | AT_EMPTY_PATH))
        return call_fails_with(EINVAL);
    struct jail_name name = {(int)arguments[0], arguments[1],
                             flags & AT_SYMLINK_FOLLOW ? LOOKUP_FOLLOW : LOOKUP_NO_FOLLOW,
                             flags & AT_EMPTY_PATH};
    AUTO_LOOKUP(source);
    if (!jail_find(jail, caller, name, &source))
        return CALL_FAILS;
    if (source.file < 0)
        return call_fails_with(source.why_missing);
    /* With this error, a program that links from a folder which it can only read copies instead. */
    if (sandbox_policy_judge(jail->policy, source.path, SANDBOX_WRITE) == SANDBOX_CLOSED)
        return call_fails_with(EXDEV);
    if (!jail_allows(jail, caller, &source, JAIL_CHANGES))
        return CALL_FAILS;
    AUTO_FD file = jail_open_to_change(jail, source.file);
    AUTO_FREE char *file_name = lookup_name_of(file);
    return make_entry(jail, caller, arguments + 2, make_hard_link, file_name,
                      S_ISLNK(source.status.st_mode));
}

static void review_if_in_tmp(const struct jail *jail, const struct lookup *entry)
{
    const char *name = jail_tmp_entry(jail, entry);
    if (name)
        tmp_record_review(&jail->tmp_record, name);
}

static int serve_unlink(struct jail *jail, const struct caller *caller)
{
    const __u64 *arguments = caller->call.data.args;
    AUTO_LOOKUP(entry);
    if (!find_entry(jail, caller, arguments, &entry))
        return CALL_FAILS;
    if (is_dots(&entry) || jail_leaves_to_kernel(jail, &entry, JAIL_RELINKS))
        return CALL_CONTINUES;
    if (entry.file < 0)
        return call_fails_with(entry.why_missing);
    if (!jail_allows(jail, caller, &entry, JAIL_RELINKS))
        return CALL_FAILS;
    AUTO_FD folder = jail_open_to_change(jail, entry.folder);
    int result = unlinkat(folder, entry.name, (int)arguments[2]);
    review_if_in_tmp(jail, &entry);
    return result;
}

/* Whether the workspace's rules hold beneath this path. */
static bool is_guarded(const struct jail *jail, const char *path)
{
    AUTO_FREE char *beneath = path_join(path, ".git");
    return sandbox_policy_judge(jail->policy, beneath, SANDBOX_WRITE) == SANDBOX_PROTECTED;
}

/* The first protected entry beneath the folder `name`, whose path is `path`; or the first folder
 * that cannot be searched for one. Allocated, or NULL. */
static char *find_protected(int parent, const char *name, const char *path, int depth)
{
    if (depth == MAX_DEPTH)
        return text_copy(path);
    DIR *folder = file_open_folder_at(parent, name);
    if (!folder)
        return errno == ENOTDIR || errno == ELOOP || errno == ENOENT ? NULL : text_copy(path);
    char *found = NULL;
    for (const struct dirent *entry; !found && (entry = readdir(folder));) {
        AUTO_FREE char *below = path_join(path, entry->d_name);
        if (workspace_protects_name(entry->d_name))
            found = text_copy(below);
        else if ((entry->d_type == DT_DIR || entry->d_type == DT_UNKNOWN) &&
                 !text_is_one_of(entry->d_name, WORDS(".", "..")))
            found = find_protected(dirfd(folder), entry->d_name, below, depth + 1);
    }
    closedir(folder);
    return found;
}

/* In the workspace, a folder that holds a protected entry can neither come about nor move. So what
 * this finds stays true until the rename. */
static bool may_move(struct jail *jail, const struct caller *caller, const struct lookup *entry)
{
    AUTO_FREE char *name = text_slice(entry->name, strcspn(entry->name, "/"));
    AUTO_LOOKUP(found);
    found.path =
        is_guarded(jail, entry->path) ? find_protected(entry->folder, name, entry->path, 0) : NULL;
    if (found.path)
        jail_refuse(jail, caller, &found, SANDBOX_WRITE, SANDBOX_PROTECTED);
    return !found.path;
}

static int rename_at(int from_folder, const char *from, int to_folder, const char *to,
                     unsigned flags)
{
    return (int)syscall(SYS_renameat2, from_folder, from, to_folder, to, flags);
}

/* Outside the workspace a folder can gain a .git at any moment, and anywhere a file can be swapped
 * for a folder or a link. Where that matters, the very file that was judged moves, by a hard link,
 * which no folder can have. For a folder the answer is that of two file systems, and mv then copies
 * it. */
static int move_file_only(const struct jail *jail, const struct lookup *from,
                          const struct lookup *to, unsigned flags)
{
    AUTO_FD from_folder = jail_open_to_change(jail, from->folder);
    AUTO_FD to_folder = jail_open_to_change(jail, to->folder);
    AUTO_FD file = jail_open_to_change(jail, from->file);
    AUTO_FREE char *source = lookup_name_of(file);
    AUTO_FREE char *passing = text_random_id();
    if (flags & ~(unsigned)RENAME_NOREPLACE || S_ISDIR(from->status.st_mode))
        return call_fails_with(EXDEV);
    if (text_ends(from->name, "/"))
        return call_fails_with(ENOTDIR);
    if (to->file >= 0 && to->status.st_ino == from->status.st_ino &&
        to->status.st_dev == from->status.st_dev && !text_ends(to->name, "/"))
        return 0; /* as rename() does with two names of one file */
    if (faccessat(from_folder, ".", W_OK, 0) < 0)
        return CALL_FAILS;
    if (make_hard_link(&(struct making){to_folder, passing, source}) < 0)
        return call_fails_with(errno == EACCES ? EACCES : EXDEV);
    jail_begin_making(jail, to);
    bool has_arrived = rename_at(to_folder, passing, to_folder, to->name, flags) == 0;
    jail_end_making(jail, to, has_arrived);
    if (has_arrived)
        return unlinkat(from_folder, from->name, 0);
    int error = errno;
    unlinkat(to_folder, passing, 0);
    return call_fails_with(error);
}

static int move(const struct jail *jail, const struct lookup *from, const struct lookup *to,
                unsigned flags)
{
    bool is_exchange = flags & RENAME_EXCHANGE;
    bool leaves = is_guarded(jail, from->path), enters = is_guarded(jail, to->path);
    if ((enters != leaves && (enters || is_exchange)) || jail_is_named(jail, to) ||
        (is_exchange && jail_is_named(jail, from)))
        return move_file_only(jail, from, to, flags);
    AUTO_FD from_folder = jail_open_to_change(jail, from->folder);
    AUTO_FD to_folder = jail_open_to_change(jail, to->folder);
    jail_begin_making(jail, jail_tmp_entry(jail, to) || !is_exchange ? to : from);
    int result = rename_at(from_folder, from->name, to_folder, to->name, flags);
    if (is_exchange)
        jail_end_making(jail, from, result == 0);
    jail_end_making(jail, to, result == 0);
    return result;
}

static int serve_rename(struct jail *jail, const struct caller *caller)
{
    const __u64 *arguments = caller->call.data.args;
    unsigned flags = (unsigned)arguments[4];
    bool is_exchange = flags & RENAME_EXCHANGE;
    if (flags && flags != RENAME_NOREPLACE && flags != RENAME_EXCHANGE)
        return call_fails_with(EINVAL);
    AUTO_LOOKUP(from);
    AUTO_LOOKUP(to);
    if (!find_entry(jail, caller, arguments, &from) ||
        !find_entry(jail, caller, arguments + 2, &to))
        return CALL_FAILS;
    if (is_dots(&from) || is_dots(&to))
        return CALL_CONTINUES;
    if (from.file < 0 || (is_exchange && to.file < 0))
        return call_fails_with(from.file < 0 ? from.why_missing : to.why_missing);
    if (flags == RENAME_NOREPLACE && to.file >= 0)
        return call_fails_with(EEXIST);
    if (!jail_allows(jail, caller, &from, JAIL_RELINKS) ||
        !jail_allows(jail, caller, &to, JAIL_RELINKS) || !may_move(jail, caller, &from) ||
        (is_exchange && !may_move(jail, caller, &to)))
        return CALL_FAILS;
    if (jail_is_named(jail, &to) && S_ISLNK(from.status.st_mode))
        return refuse_link(jail, caller, &to);
    int result = move(jail, &from, &to, flags);
    review_if_in_tmp(jail, &from);
    return result;
}

const struct held_call entry_calls[] = {
    {{SYS_mkdirat}, serve_mkdir},
    {{SYS_mknodat}, serve_mknod},
    {{SYS_symlinkat}, serve_symlink},
    {{SYS_linkat}, serve_link},
    {{SYS_unlinkat}, serve_unlink},
    {{SYS_renameat2}, serve_rename},
    {{0}},
};
