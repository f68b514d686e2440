#include "sandbox/inside.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/fd.h"
#include "base/mem.h"
#include "base/os.h"
#include "base/path.h"
#include "base/text.h"
#include "sandbox/feed.h"

/* What a file's own mode forbids is no fault of the sandbox's. */
static bool is_forbidden_anyway(const char *path, int mode)
{
    return access(path, mode) < 0 && (errno == EACCES || errno == EPERM);
}

static bool can_open(const char *path, int flags, int mode)
{
    AUTO_FD fd = open(path, flags | O_NONBLOCK | O_CLOEXEC);
    int error = errno;
    bool is_fine = fd >= 0 || error == ENXIO || is_forbidden_anyway(path, mode);
    errno = error;
    return is_fine;
}

/* Tries the first file that is not hidden, since a hidden one may be closed on purpose. */
static bool can_read_a_file_in(const char *path)
{
    DIR *folder = opendir(path);
    const struct dirent *entry = NULL;
    while (folder && (entry = readdir(folder)) &&
           (entry->d_type != DT_REG || entry->d_name[0] == '.'))
        continue;
    AUTO_FREE char *file = entry ? path_join(path, entry->d_name) : NULL;
    if (folder)
        closedir(folder);
    return !file || can_open(file, O_RDONLY, R_OK) || errno == ENOENT;
}

/* A file with no name leaves no trace. Where the file system has none, reading has to do. */
static bool can_write_in(const char *path)
{
    AUTO_FD folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0 || is_forbidden_anyway(path, W_OK | X_OK))
        return true;
    errno = 0;
    AUTO_FD file = os_open_nameless(folder);
    return file >= 0 || (errno != EACCES && errno != EROFS);
}

int sandbox_trial_main(const char *const *paths)
{
    for (; *paths; paths++) {
        const char *path = *paths + 1;
        bool is_read = can_open(path, O_RDONLY, R_OK) && can_read_a_file_in(path);
        if (!is_read || (**paths == 'w' && !can_write_in(path))) {
            dprintf(STDOUT_FILENO, "%s cannot be %s in the sandbox: %s\n", path,
                    is_read ? "written" : "read", strerror(errno));
            return EXIT_FAILURE;
        }
    }
    return dprintf(STDOUT_FILENO, SANDBOX_TRIAL_PASSED "\n") < 0;
}

int sandbox_listen_main(const char *const *arguments)
{
    int feed = (int)strtol(arguments[0], NULL, 10);
    int listener = fd_listen_tcp(FEED_PROXY_HOST, &(int){FEED_PROXY_PORT});
    if (listener >= 0)
        feed_send(feed, json_pack("{sb}", "listener", true), listener);
    close(feed);
    execvp(arguments[1], (char *const *)arguments + 1);
    dprintf(STDERR_FILENO, "aws-mcp: cannot run %s: %s\n", arguments[1], strerror(errno));
    return SANDBOX_EXIT_NOT_RUN;
}
