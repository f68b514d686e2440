#include "gateway/gateway.h"

#include <signal.h>
#include <stdio.h>

#include "base/os.h"
#include "base/text.h"
#include "gateway/control.h"
#include "gateway/dispatch.h"
#include "gateway/permit.h"
#include "gateway/threads.h"

enum { MAX_PERMITS = 4096, MAX_REQUESTS_OF_A_PERMIT = 128 };

/* The server has sent the permit's link and its control socket. */
static void serve_permit(void *parts, struct fd_map *sockets)
{
    struct permit permit;
    if (permit_open(&permit, parts, sockets->here[0]) && sockets->count == 2)
        threads_serve(&(struct threads_service){sockets->here[1], permit.link,
                                                MAX_REQUESTS_OF_A_PERMIT, .takes_turns = true,
                                                dispatch_request, .arg = &permit});
    permit_free(&permit);
    sockets->here[0] = -1;
}

static void close_idle_connections(void *parts)
{
    pool_sweep(((struct gateway_parts *)parts)->pool, false);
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
        threads_serve(&(struct threads_service){CONTROL_FD, -1, MAX_PERMITS, .serve = serve_permit,
                                                close_idle_connections, &parts});
    return EXIT_SUCCESS;
}
