#include "gateway/gateway.h"

#include <signal.h>
#include <stdio.h>

#include "base/mem.h"
#include "base/os.h"
#include "base/text.h"
#include "gateway/control.h"
#include "gateway/dispatch.h"
#include "gateway/threads.h"

enum { MAX_PERMITS = 4096, SWEEP_MS = 10000 };

/* The two sockets of a permit that the server has just sent. */
struct arrival {
    const struct gateway_parts *parts;
    int link, control;
};

static void serve_permit(void *arg)
{
    AUTO_FREE struct arrival *arrival = arg;
    struct permit permit;
    if (permit_open(&permit, arrival->parts, arrival->link))
        dispatch_requests(&permit, arrival->control);
    control_hang_up(&arrival->control);
    permit_free(&permit);
}

/* Starts a thread for each permit, and closes idle connections between arrivals. */
static void serve(const struct gateway_parts *parts)
{
    struct threads *threads = threads_new(MAX_PERMITS);
    for (struct fd_map fds = {0}; control_receive(CONTROL_FD, &fds); fds.count = 0) {
        struct arrival *arrival = mem_alloc(sizeof *arrival);
        *arrival = (struct arrival){parts, fds.here[0], fds.here[1]};
        if (fds.count != 2 || !threads_start(threads, serve_permit, arrival)) {
            while (fds.count)
                control_hang_up(&fds.here[--fds.count]);
            free(arrival);
        }
        while (!fd_poll(CONTROL_FD, POLLIN, SWEEP_MS))
            pool_sweep(parts->pool, false);
    }
    threads_finish(threads);
}

static int fail(char *problem, int code)
{
    fprintf(stderr, "%s\n", problem);
    free(problem);
    return code;
}

int gateway_main(const char *const *arguments)
{
    os_hide_memory();
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    fd_raise_limit();
    if (!text_equal(arguments[0], AWS_MCP_VERSION))
        return fail(text_copy("aws-mcp has been replaced by another version; restart the server"),
                    EXIT_FAILURE);
    char *problem = openssl_load();
    if (problem)
        return fail(problem, EXIT_FAILURE);
    struct gateway_parts parts = {
        .pool = pool_new(),
        .vault = vault_new(),
        .profiles = profiles_new(CONTROL_FD),
        .table = table_open(arguments[1]),
        .spool_folder = arguments[2],
    };
    if (!parts.table)
        return fail(text_format("%s is damaged", arguments[1]), GATEWAY_EXIT_BAD_TABLE);
    /* jansson would otherwise do this with its first object, by which time there are threads. */
    json_object_seed(0);
    /* A byte with no socket tells the server that all is well. */
    if (control_send(CONTROL_FD, NULL, 0))
        serve(&parts);
    return EXIT_SUCCESS;
}
