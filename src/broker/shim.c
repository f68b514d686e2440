#include "broker/shim.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/os.h"
#include "base/text.h"
#include "broker/wire.h"
#include "proc/process.h"
#include "sandbox/supervisor/supervisor.h"

enum { WELCOME_MS = 5000 };

static int complain(char *problem)
{
    fprintf(stderr, "aws: %s\n", problem);
    free(problem);
    return EXIT_CANNOT_RUN;
}

/* A closed standard stream becomes /dev/null, so that nothing else takes its number. */
static bool collect_fds(struct fd_map *fds)
{
    for (int fd = 0; fd < FD_NUMBER_LIMIT; fd++) {
        bool is_open = fcntl(fd, F_GETFD) >= 0 || (fd <= STDERR_FILENO && fd_open_null() == fd);
        if (!is_open || fd == WIRE_CHANNEL_FD)
            continue;
        if (fds->count == FD_MAP_MAX)
            return false;
        fd_map_set(fds, fd, fd);
    }
    return true;
}

/* Most programs close all but the standard streams before they start another. */
static int open_channel(void)
{
    int given = ioctl(STDIN_FILENO, SUPERVISOR_ASK_FOR_CHANNEL, 0);
    if (given > 0)
        return given;
    struct stat inherited;
    bool is_inherited = fstat(WIRE_CHANNEL_FD, &inherited) == 0 && S_ISSOCK(inherited.st_mode);
    return is_inherited ? WIRE_CHANNEL_FD : -1;
}

/* Returns this shim's own connection to the server, or -1. */
static int connect_by_path(void)
{
    const char *path = getenv(WIRE_SOCKET_VARIABLE);
    int fd = path ? fd_open_local(path, false) : -1;
    if (fd >= 0 && read(fd, &(char){0}, 1) != 1)
        fd_close(&fd);
    return fd;
}

/* Likewise. */
static int connect_by_channel(int channel)
{
    int ends[2];
    if (!os_socket_pair(ends))
        return -1;
    /* macOS flushes a socket whose only reference is in flight, so ours stays open until the server
     * has it. With no descriptor free the server drops it unanswered, hence the limit. */
    bool is_sent = fd_send(channel, &(char){WIRE_FROM_SHIM}, 1, &ends[1], 1) == 1;
    if (is_sent)
        fd_poll(ends[0], POLLIN, WELCOME_MS);
    fd_close(&ends[1]);
    char welcome;
    if (is_sent && read(ends[0], &welcome, 1) == 1)
        return ends[0];
    errno = is_sent ? EMFILE : errno;
    fd_close(&ends[0]);
    return -1;
}

/* A refusal may come before all is sent, so the reply is read whether or not this succeeds. */
static void send_request(int connection, const struct wire_request *request)
{
    AUTO_BUF message = {0};
    wire_encode(request, &message);
    ssize_t sent =
        fd_send(connection, message.data, message.len, request->fds.here, request->fds.count);
    if (sent > 0)
        fd_write_all(connection, message.data + sent, message.len - (size_t)sent);
}

static volatile sig_atomic_t connection_for_handler;

/* The command runs in another process, which the terminal's signal does not reach. */
static void on_ctrl_z(int number)
{
    int error = errno;
    struct sigaction handler;
    send(connection_for_handler, &(char){WIRE_PAUSED}, 1, 0);
    sigaction(SIGTSTP, &(struct sigaction){.sa_handler = SIG_DFL}, &handler);
    raise(SIGTSTP);
    sigaction(SIGTSTP, &handler, NULL);
    send(connection_for_handler, &(char){WIRE_CONTINUED}, 1, 0);
    errno = error;
}

static void pass_on_ctrl_z(int connection)
{
    connection_for_handler = connection;
    if (signal(SIGTSTP, SIG_IGN) != SIG_IGN)
        sigaction(SIGTSTP,
                  &(struct sigaction){.sa_handler = on_ctrl_z, .sa_flags = SA_RESTART | SA_NODEFER},
                  NULL);
}

static int await_exit(int connection)
{
    AUTO_BUF reply = {0};
    int notices = 0;
    while (notices < 2 || !reply.len) {
        size_t len = strlen(buf_text(&reply));
        if (notices < 2 && len < reply.len) {
            fd_write_all(STDERR_FILENO, reply.data, len);
            buf_consume(&reply, len + 1);
            if (!notices++)
                pass_on_ctrl_z(connection);
        } else if (fd_read_some(connection, &reply) <= 0) {
            return complain(text_copy("aws-mcp ended the command before it finished"));
        }
    }
    return (unsigned char)reply.data[0];
}

int shim_main(const char *const *argv, const char *const *env)
{
    signal(SIGPIPE, SIG_IGN);
    struct wire_request request = {.umask = umask(0)};
    /* The CLI uses a further descriptor only if an argument names it. */
    bool needs_all = false;
    for (const char *const *word = argv; *word; word++)
        needs_all |= strstr(*word, "/fd/") != NULL;
    int too_high = needs_all ? os_first_open_fd(FD_NUMBER_LIMIT) : -1;
    if (too_high >= 0)
        return complain(text_format("descriptor %d is open, and aws can be handed only those below "
                                    "the limit of %d. Use a lower number, or close it with %d>&-.",
                                    too_high, FD_NUMBER_LIMIT, too_high));
    if (!collect_fds(&request.fds) && needs_all)
        return complain(text_format("more than the limit of %d descriptors are open", FD_MAP_MAX));
    AUTO_FREE char *folder = getcwd(NULL, 0);
    if (!folder)
        return complain(text_errno("cannot find the current folder"));
    AUTO_FD connection = connect_by_path();
    int channel = connection < 0 ? open_channel() : -1;
    if (connection < 0 && channel < 0)
        return complain(text_format(
            "the program that started aws closed descriptor %d, its link to aws-mcp, and this "
            "sandbox has no supervisor to give it back. Run aws from bash or Python, or keep it "
            "open.",
            WIRE_CHANNEL_FD));
    if (connection < 0)
        connection = connect_by_channel(channel);
    if (connection < 0)
        return complain(text_errno("cannot reach aws-mcp"));

    request.folder = folder;
    strv_add_all(&request.argv, argv);
    for (; *env; env++)
        if (strchr(*env, '='))
            strv_add(&request.env, *env);
    send_request(connection, &request);
    strv_free(&request.argv);
    strv_free(&request.env);
    return await_exit(connection);
}
