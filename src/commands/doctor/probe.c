#include "commands/doctor/probe.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/fd.h"
#include "base/file.h"
#include "base/mem.h"
#include "base/os.h"
#include "base/path.h"
#include "base/text.h"

static bool can_open(const char *path, int flags)
{
    AUTO_FD fd = open(path, flags | O_CLOEXEC, 0600);
    return fd >= 0;
}

static bool can_read(const char *path)
{
    return can_open(path, O_RDONLY);
}

static bool can_edit(const char *path)
{
    return can_open(path, O_WRONLY | O_APPEND);
}

static bool can_create(const char *path)
{
    return can_open(path, O_WRONLY | O_CREAT | O_EXCL) && unlink(path) == 0;
}

static bool can_make_git_in(const char *folder)
{
    AUTO_FREE char *git = path_join(folder, ".git");
    bool can = mkdir(folder, 0700) == 0 && can_create(git);
    rmdir(folder);
    return can;
}

static bool can_send(int type, const char *port)
{
    struct sockaddr_in address = {.sin_family = AF_INET,
                                  .sin_port = htons((uint16_t)strtol(port, NULL, 10)),
                                  .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    AUTO_FD fd = socket(AF_INET, type, 0);
    return connect(fd, (struct sockaddr *)&address, sizeof address) == 0 &&
           send(fd, "?", 1, 0) == 1;
}

static bool can_send_tcp(const char *port)
{
    return can_send(SOCK_STREAM, port);
}

static bool can_send_udp(const char *port)
{
    return can_send(SOCK_DGRAM, port);
}

static bool can_connect_locally(const char *path)
{
    /* By a relative name, since a socket's path must be short. */
    AUTO_FREE char *folder = path_parent(path);
    AUTO_FD fd = chdir(folder) == 0 ? fd_open_local(path_name(path), false) : -1;
    return fd >= 0;
}

static bool can_signal(const char *pid)
{
    return kill((pid_t)strtol(pid, NULL, 10), 0) == 0;
}

static bool can_inspect(const char *pid)
{
    return os_can_read_environment((pid_t)strtol(pid, NULL, 10));
}

static bool can_change_mode(const char *path)
{
    return chmod(path, S_IRUSR | S_IWUSR) == 0;
}

int probe_main(const char *act, const char *target)
{
    static const struct {
        const char *name;
        bool (*attempt)(const char *target);
    } acts[] = {
        {"read", can_read},       {"edit", can_edit},       {"create", can_create},
        {"tcp", can_send_tcp},    {"udp", can_send_udp},    {"local", can_connect_locally},
        {"signal", can_signal},   {"inspect", can_inspect}, {"mode", can_change_mode},
        {"git", can_make_git_in},
    };
    for (size_t i = 0; i < COUNT_OF(acts); i++)
        if (text_equal(acts[i].name, act))
            return acts[i].attempt(target) ? PROBE_SUCCEEDED : PROBE_REFUSED;
    return EXIT_FAILURE;
}
