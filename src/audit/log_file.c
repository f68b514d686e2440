#include "audit/log_file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/fd.h"
#include "base/file.h"
#include "base/mem.h"
#include "base/path.h"
#include "base/text.h"

enum { ROTATE_AT = 10 * MIB };

int log_file_open(const char *path)
{
    int flags = O_RDWR | O_APPEND | O_CREAT | O_CLOEXEC | O_NOCTTY | O_NONBLOCK;
    int fd = open(path, flags, 0600);
    if (fd >= 0 || errno != ENOENT)
        return fd;
    AUTO_FREE char *folder = path_parent(path);
    return file_make_folders(folder) ? open(path, flags, 0600) : -1;
}

static void rotate(const char *path)
{
    for (int age = LOG_FILE_OLD_FILES; age > 0; age--) {
        AUTO_FREE char *older = text_format("%s.%d", path, age);
        AUTO_FREE char *newer = age > 1 ? text_format("%s.%d", path, age - 1) : text_copy(path);
        rename(newer, older);
    }
}

/* Call with the file locked. A line is written whole or not at all. */
static bool add_line(int fd, off_t size, const struct buf *line)
{
    char last = '\n';
    if (size && pread(fd, &last, 1, size - 1) == 1 && last != '\n' && !fd_write_all(fd, "\n", 1))
        return false;
    if (fd_write_all(fd, line->data, line->len))
        return true;
    int error = errno;
    if (ftruncate(fd, size) == 0)
        errno = error;
    return false;
}

enum log_file_status log_file_stream(int fd, const struct buf *line, size_t *written)
{
    while (*written < line->len) {
        if (!fd_poll(fd, POLLOUT, 0))
            return LOG_FILE_BUSY;
        /* A pipe that is ready takes this much at once, even if it is a blocking one. */
        size_t left = line->len - *written;
        ssize_t count = write(fd, line->data + *written, left < PIPE_BUF ? left : PIPE_BUF);
        if (count < 0)
            return fd_would_block() ? LOG_FILE_BUSY : LOG_FILE_FAILED;
        *written += (size_t)count;
    }
    return LOG_FILE_WRITTEN;
}

static bool still_names(const char *path, const struct stat *held)
{
    struct stat named;
    return stat(path, &named) == 0 && named.st_ino == held->st_ino;
}

/* Several servers may share the file, and any of them may rotate it. After a rotation the open
 * file is the wrong one, which counts as busy. */
enum log_file_status log_file_append(const char *path, const struct buf *line, size_t *written)
{
    AUTO_FD fd = log_file_open(path);
    struct stat held;
    if (fd < 0)
        return LOG_FILE_FAILED;
    if (flock(fd, LOCK_EX | LOCK_NB) < 0 && errno == EWOULDBLOCK)
        return LOG_FILE_BUSY;
    if (fstat(fd, &held) < 0)
        return LOG_FILE_FAILED;
    if (!S_ISREG(held.st_mode))
        return log_file_stream(fd, line, written);
    if (!still_names(path, &held))
        return LOG_FILE_BUSY;
    if (held.st_mode & (S_IRWXG | S_IRWXO))
        fchmod(fd, 0600);
    if (held.st_size >= ROTATE_AT) {
        rotate(path);
        if (!still_names(path, &held)) /* if it does, the folder allows no rename */
            return LOG_FILE_BUSY;
    }
    return add_line(fd, held.st_size, line) ? LOG_FILE_WRITTEN : LOG_FILE_FAILED;
}
