#include "gateway/control.h"

#include <string.h>
#include <sys/socket.h>

#include "base/mem.h"
#include "base/os.h"
#include "net/downstream.h"

enum { READ_SIZE = 64 * KIB };

bool control_send(int control, const int *fds, size_t count)
{
    return fd_send(control, "+", 1, fds, count) == 1;
}

bool control_receive(int control, struct fd_map *fds)
{
    AUTO_BUF byte = {0};
    ssize_t got = fd_receive(control, &byte, 1, fds);
    bool is_open = got > 0 || (got < 0 && fd_would_block());
    if (got <= 0)
        fd_map_close(fds);
    for (size_t i = 0; i < fds->count; i++)
        fd_set_nonblocking(fds->here[i]);
    return is_open;
}

bool control_tell(int fd, json_t *message, int passed)
{
    AUTO_BUF line = {0};
    json_write_line(&line, message);
    json_decref(message);
    return fd_send_now(fd, line.data, line.len, &passed, passed >= 0) == (ssize_t)line.len;
}

static bool read_some(int fd, struct buf *input, int cancel)
{
    ssize_t got;
    while ((got = recv(fd, buf_reserve(input, READ_SIZE), READ_SIZE, MSG_DONTWAIT)) < 0 &&
           fd_would_block() &&
           wait_for(fd, POLLIN, (struct wait_limit){WAIT_FOR_EVER, cancel}) == WAIT_READY)
        continue;
    buf_extend(input, got > 0 ? (size_t)got : 0);
    return got > 0;
}

bool control_say(int fd, json_t *message, int cancel)
{
    AUTO_BUF line = {0};
    json_write_line(&line, message);
    json_decref(message);
    return downstream_write(&(struct downstream){fd, cancel}, line.data, line.len);
}

json_t *control_hear(int fd, size_t max, int cancel)
{
    AUTO_BUF input = {0};
    const char *end = NULL;
    for (size_t seen = 0; !end; seen = input.len) {
        if (seen > max || !read_some(fd, &input, cancel))
            return NULL;
        end = memchr(input.data + seen, '\n', input.len - seen);
    }
    AUTO_JSON *message = json_loadb(input.data, (size_t)(end - input.data), 0, NULL);
    return json_is_object(message) ? json_incref(message) : NULL;
}

json_t *control_ask_server(int control, const json_t *question, size_t max)
{
    enum { ACCEPT_MS = 5000 };
    int ends[2] = {-1, -1};
    bool is_asked = os_socket_pair(ends) && control_say(ends[0], json_deep_copy(question), -1) &&
                    control_send(control, &ends[1], 1);
    AUTO_FD ours = ends[0];
    /* macOS drops a socket whose only reference is in flight. */
    if (is_asked)
        fd_poll(ours, POLLIN, ACCEPT_MS);
    fd_close(&ends[1]);
    return is_asked ? control_hear(ours, max, -1) : NULL;
}

void control_hang_up(int *fd)
{
    if (*fd >= 0)
        shutdown(*fd, SHUT_RDWR);
    fd_close(fd);
}

json_t *control_refusal(char *reason)
{
    json_t *answer = json_pack("{ss so}", "outcome", "refused", "reason", json_text(reason));
    free(reason);
    return answer;
}
