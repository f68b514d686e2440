#include "base/scratch.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/fd.h"
#include "base/file.h"
#include "base/mem.h"
#include "base/os.h"
#include "base/path.h"
#include "base/text.h"

enum { ID_DIGITS = 12, ATTEMPTS = 5 };

struct scratch {
    char *path;
    int fd;
};

/* Succeeds only for a folder of this user's that no live server holds. */
static int lock_folder(const char *path)
{
    struct stat status;
    int fd = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (fd < 0)
        return -1;
    errno = EPERM;
    if (fstat(fd, &status) < 0 || status.st_uid != geteuid() || flock(fd, LOCK_EX | LOCK_NB) < 0)
        fd_close(&fd);
    return fd;
}

static void clear_stale(const char *parent)
{
    AUTO_STRV names = {0};
    file_list(parent, false, &names);
    STRV_FOREACH (name, &names) {
        if (!text_matches_one_of(name, WORDS(SCRATCH_PREFIX "????????????")))
            continue;
        AUTO_FREE char *path = path_join(parent, name);
        AUTO_FD lock = lock_folder(path);
        if (lock >= 0)
            file_remove_tree(path);
    }
}

static bool is_in_place(const struct scratch *scratch)
{
    struct stat held, named;
    return scratch->fd >= 0 && fstat(scratch->fd, &held) == 0 &&
           lstat(scratch->path, &named) == 0 && held.st_ino == named.st_ino &&
           held.st_dev == named.st_dev;
}

int scratch_folder(struct scratch *scratch)
{
    /* Another server may take a new folder for stale in the moment before it is locked. */
    for (int attempt = 0; !is_in_place(scratch); attempt++) {
        fd_close(&scratch->fd);
        if (attempt == ATTEMPTS)
            return -1;
        if (attempt)
            usleep(1000);
        unlink(scratch->path);
        if (!file_make_folders(scratch->path))
            return -1;
        scratch->fd = lock_folder(scratch->path);
    }
    return scratch->fd;
}

struct scratch *scratch_new(const char *parent)
{
    AUTO_FREE char *real = path_resolve(parent, NULL);
    if (!real)
        return NULL;
    clear_stale(real);
    AUTO_FREE char *id = text_random_id();
    AUTO_FREE char *name = text_format(SCRATCH_PREFIX "%.*s", ID_DIGITS, id);
    struct scratch made = {.path = path_join(real, name), .fd = -1};
    if (scratch_folder(&made) < 0) {
        free(made.path);
        return NULL;
    }
    struct scratch *scratch = mem_alloc(sizeof *scratch);
    *scratch = made;
    return scratch;
}

const char *scratch_path(const struct scratch *scratch)
{
    return scratch->path;
}

int scratch_open_nameless(struct scratch *scratch)
{
    int folder = scratch_folder(scratch);
    if (folder < 0)
        return -1;
    int fd = os_open_nameless(folder);
    if (fd >= 0)
        return fd;
    AUTO_FREE char *name = text_random_id();
    fd = openat(folder, name, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd >= 0)
        unlinkat(folder, name, 0);
    return fd;
}

bool scratch_give_name(struct scratch *scratch, int fd, const char *name)
{
    int folder = scratch_folder(scratch);
    if (folder < 0)
        return false;
    if (os_give_name(fd, folder, name))
        return true;
    AUTO_FD copy = openat(folder, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    return copy >= 0 && lseek(fd, 0, SEEK_SET) == 0 && fd_copy(fd, copy);
}

void scratch_free(struct scratch *scratch)
{
    if (!scratch)
        return;
    file_remove_tree(scratch->path);
    fd_close(&scratch->fd);
    free(scratch->path);
    free(scratch);
}
