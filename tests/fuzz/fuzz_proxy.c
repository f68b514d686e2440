/* A whole connection to the proxy, for aws_cli_read: the server's line, and then all that the
 * program sends. No resolver answers and nothing can be logged, so nothing may be sent. */
#include "small_gateway.h"

#include <fcntl.h>
#include <pthread.h>

#include "gateway/proxy/connection.h"

static struct authority *small_authority(void)
{
    static struct authority *authority;
    if (!authority) {
        AUTO_FD nothing = open("/dev/null", O_WRONLY);
        FILE *secret = tmpfile();
        require(secret && authority_create(nothing, fileno(secret)));
        authority = authority_open(fileno(secret));
        fclose(secret);
    }
    return authority;
}

/* Plays the server, which turns down each run by closing its socket. */
static void *take_reports(void *arg)
{
    int link = *(int *)arg;
    AUTO_BUF lines = {0};
    for (ssize_t got = 1; got != 0;) {
        struct fd_map sockets = {0};
        fd_poll(link, POLLIN, -1);
        got = fd_receive(link, &lines, MIB, &sockets);
        for (size_t i = 0; i < sockets.count; i++)
            shutdown(sockets.here[i], SHUT_RDWR);
        fd_map_close(&sockets);
    }
    require(!strstr(buf_text(&lines), "{\"request\":{"));
    return NULL;
}

int LLVMFuzzerTestOneInput(const char *data, size_t size)
{
    const char *newline = memchr(data, '\n', size);
    if (!newline || size > 64 * KIB)
        return 0;
    static const char rules[] =
        "{\"only_reads\":true,\"profile\":\"p\",\"tunnels\":[\"t.invalid\"]}\n";
    size_t first = (size_t)(newline + 1 - data);
    int link[2];
    require(os_socket_pair(link) && fd_write_all(link[0], rules, strlen(rules)));
    AUTO_FD server = link[0];
    AUTO_FD conversation = -1;
    AUTO_FD client = -1;
    struct fd_map fds = {2,
                         {filled_socket(data, first, &conversation),
                          filled_socket(newline + 1, size - first, &client)}};
    struct permit permit;
    require(permit_open(&permit, small_parts(), link[1]));
    permit.authority = small_authority();
    pthread_t thread;
    require(pthread_create(&thread, NULL, take_reports, &server) == 0);
    connection_serve(&permit, &fds);
    fd_map_close(&fds);
    permit_free(&permit);
    pthread_join(thread, NULL);
    return 0;
}
