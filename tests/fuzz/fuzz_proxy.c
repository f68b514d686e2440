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
    static const char rules[] =
        "{\"only_reads\":true,\"profile\":\"p\",\"tunnels\":[\"t.invalid\"]}\n";
    struct small_client small;
    if (!small_client_open(&small, rules, data, size))
        return 0;
    small.permit.authority = small_authority();
    pthread_t thread;
    require(pthread_create(&thread, NULL, take_reports, &small.server) == 0);
    connection_serve(&small.permit, &small.fds);
    fd_map_close(&small.fds);
    permit_free(&small.permit);
    pthread_join(thread, NULL);
    small_client_close(&small);
    return 0;
}
