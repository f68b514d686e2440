#include "sandbox/feed.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <sys/socket.h>

#include "base/fd.h"

bool feed_send(int feed, json_t *message, int passed)
{
    AUTO_BUF line = {0};
    json_write_line(&line, message);
    json_decref(message);
    return fd_send(feed, line.data, line.len, &passed, passed >= 0) == (ssize_t)line.len;
}

int feed_listen(const char *host, int *port)
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_port = htons((uint16_t)*port)};
    inet_pton(AF_INET, host, &address.sin_addr);
    int fd = socket(AF_INET, SOCK_STREAM, 0); /* macOS has no SOCK_CLOEXEC */
    if (fd < 0 || fcntl(fd, F_SETFD, FD_CLOEXEC) < 0 ||
        bind(fd, (struct sockaddr *)&address, sizeof address) < 0 || listen(fd, SOMAXCONN) < 0 ||
        getsockname(fd, (struct sockaddr *)&address, &(socklen_t){sizeof address}) < 0)
        fd_close(&fd);
    *port = ntohs(address.sin_port);
    return fd;
}
