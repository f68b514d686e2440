#include "base/file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/fd.h"
#include "base/mem.h"
#include "base/os.h"
#include "base/path.h"
#include "base/text.h"

enum { MAX_DEPTH = 200, BLOCK = 512 };

bool file_read(const char *path, size_t max, struct buf *out)
{
    AUTO_FD fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
    if (fd < 0)
        return false;
    ssize_t got;
    while ((got = fd_read_some(fd, out)) > 0) {
        if (out->len > max) {
            errno = EFBIG;
            return false;
        }
    }
    return got == 0;
}

bool file_replace(const char *path, const void *bytes, size_t len)
{
    AUTO_FREE char *draft = text_format("%s.XXXXXX", path);
    AUTO_FD fd = mkostemp(draft, O_CLOEXEC);
    if (fd < 0)
        return false;
    if (fd_write_all(fd, bytes, len) && rename(draft, path) == 0)
        return true;
    int error = errno;
    unlink(draft);
    errno = error;
    return false;
}

bool file_make_folders(const char *path)
{
    if (path_is_folder(path) || mkdir(path, 0700) == 0)
        return true;
    if (errno != ENOENT) /* another process may just have made it */
        return errno == EEXIST && path_is_folder(path);
    AUTO_FREE char *parent = path_parent(path);
    return file_make_folders(parent) && (mkdir(path, 0700) == 0 || errno == EEXIST);
}

static const struct dirent *next_entry(DIR *folder)
{
    const struct dirent *entry;
    while ((entry = readdir(folder)) && text_is_one_of(entry->d_name, WORDS(".", "..")))
        continue;
    return entry;
}

bool file_list(const char *folder, bool only_links, struct strv *names)
{
    DIR *stream = opendir(folder);
    if (!stream)
        return false;
    for (const struct dirent *entry; (entry = next_entry(stream));)
        if (!only_links || entry->d_type == DT_LNK || entry->d_type == DT_UNKNOWN)
            strv_add(names, entry->d_name);
    closedir(stream);
    return true;
}

bool file_is_empty_folder(const char *path)
{
    DIR *folder = opendir(path);
    bool is_empty = folder && !next_entry(folder);
    if (folder)
        closedir(folder);
    return is_empty;
}

DIR *file_open_folder_at(int parent, const char *name)
{
    int fd = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    DIR *folder = fd < 0 ? NULL : fdopendir(fd);
    if (!folder)
        fd_close(&fd);
    return folder;
}

static uint64_t size_at(int parent, const char *name, int depth)
{
    struct stat status;
    if (fstatat(parent, name, &status, AT_SYMLINK_NOFOLLOW) < 0)
        return errno == EACCES ? UINT64_MAX : 0;
    /* Even an empty file takes an inode. */
    uint64_t size = (uint64_t)(status.st_blocks ? status.st_blocks : 1) * BLOCK;
    if (!S_ISDIR(status.st_mode))
        return size / (status.st_nlink ? status.st_nlink : 1);
    DIR *folder = depth > MAX_DEPTH ? NULL : file_open_folder_at(parent, name);
    if (!folder)
        return depth > MAX_DEPTH || errno == EACCES ? UINT64_MAX : size;
    for (const struct dirent *entry; (entry = next_entry(folder));) {
        uint64_t more = size_at(dirfd(folder), entry->d_name, depth + 1);
        size = more > UINT64_MAX - size ? UINT64_MAX : size + more;
    }
    closedir(folder);
    return size;
}

uint64_t file_tree_size(const char *path)
{
    return size_at(AT_FDCWD, path, 0);
}

static void remove_at(int parent, const char *name, int depth)
{
    if (unlinkat(parent, name, 0) == 0 || depth > MAX_DEPTH)
        return;
    if (faccessat(parent, name, R_OK | W_OK | X_OK, 0) < 0 &&
        fchmodat(parent, name, 0700, AT_SYMLINK_NOFOLLOW) < 0)
        return;
    DIR *folder = file_open_folder_at(parent, name);
    if (!folder)
        return;
    for (const struct dirent *entry; (entry = next_entry(folder));)
        remove_at(dirfd(folder), entry->d_name, depth + 1);
    closedir(folder);
    unlinkat(parent, name, AT_REMOVEDIR);
}

void file_remove_tree(const char *path)
{
    remove_at(AT_FDCWD, path, 0);
}

static void add_fingerprint(struct buf *fingerprint, const char *path, bool with_content)
{
    struct stat status;
    if (stat(path, &status) < 0)
        status = (struct stat){0};
    buf_printf(fingerprint, "%s %llx %llx %llx %llx\n", path, (long long)status.st_dev,
               (long long)status.st_ino, with_content ? (long long)status.st_size : 0,
               with_content ? os_change_time_ns(&status) : 0);
}

void file_fingerprint_inode(struct buf *fingerprint, const char *path)
{
    add_fingerprint(fingerprint, path, false);
}

void file_fingerprint_content(struct buf *fingerprint, const char *path)
{
    add_fingerprint(fingerprint, path, true);
}
