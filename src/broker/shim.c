#include "broker/shim.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/os.h"
#include "base/text.h"
#include "broker/wire.h"
#include "proc/process.h"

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

/* Returns this shim's own connection to the server, or -1. */
static int connect_to_server(void)
{
    int ends[2];
    if (!os_socket_pair(ends))
        return -1;
    /* macOS flushes a socket whose only reference is in flight, so ours stays open until the server
     * has it. With no descriptor free the server drops it unanswered, hence the limit. */
    bool is_sent = fd_send(WIRE_CHANNEL_FD, &(char){WIRE_FROM_SHIM}, 1, &ends[1], 1) == 1;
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

static int await_exit(int connection)
{
    AUTO_BUF reply = {0};
    int notices = 0;
    while (notices < 2 || !reply.len) {
        size_t len = strlen(buf_text(&reply));
        if (notices < 2 && len < reply.len) {
            fd_write_all(STDERR_FILENO, reply.data, len);
            buf_consume(&reply, len + 1);
            notices++;
        } else if (fd_read_some(connection, &reply) <= 0) {
            return complain(text_copy("aws-mcp ended the command before it finished"));
        }
    }
    return (unsigned char)reply.data[0];
}

int shim_main(const char *const *argv, const char *const *env)
{
    struct stat channel;
    if (fstat(WIRE_CHANNEL_FD, &channel) < 0 || !S_ISSOCK(channel.st_mode))
        return complain(text_format(
            "the program that started aws closed descriptor %d, its link to aws-mcp. Run aws from "
            "bash, or keep the descriptor open. Python 3.8 and later does, unless PYTHONPATH was "
            "replaced or it has -I, -E or -S; then pass close_fds=False to subprocess.",
            WIRE_CHANNEL_FD));
    signal(SIGPIPE, SIG_IGN);
    struct wire_request request = {.umask = umask(0)};
    int too_high = os_first_open_fd(FD_NUMBER_LIMIT);
    if (too_high >= 0)
        return complain(text_format("descriptor %d is open, and aws can be handed only those below "
                                    "the limit of %d. Use a lower number, or close it with %d>&-.",
                                    too_high, FD_NUMBER_LIMIT, too_high));
    if (!collect_fds(&request.fds))
        return complain(text_format("more than the limit of %d descriptors are open", FD_MAP_MAX));
    AUTO_FREE char *folder = getcwd(NULL, 0);
    if (!folder)
        return complain(text_errno("cannot find the current folder"));
    AUTO_FD connection = connect_to_server();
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
