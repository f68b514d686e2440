#include "gateway/gateway.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "base/mem.h"
#include "base/os.h"
#include "base/text.h"
#include "gateway/control.h"
#include "gateway/conversation.h"
#include "gateway/permit.h"
#include "gateway/proxy/connection.h"
#include "gateway/threads.h"

enum {
    MAX_PERMITS = 4096,
    MAX_REQUESTS_OF_A_PERMIT = 128,
    JOURNAL_MS = 10000,
    MAX_ANSWER = 64 * KIB
};

/* A server has only one, which comes with each of the proxy's permits. */
static struct authority *authority_in(int secret)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static struct authority *known;
    pthread_mutex_lock(&lock);
    struct authority *authority = known = known ? known : authority_open(secret);
    pthread_mutex_unlock(&lock);
    return authority;
}

static void serve_permit(void *parts, struct fd_map *fds)
{
    struct permit permit;
    bool is_open = permit_open(&permit, parts, fds->here[PERMIT_LINK]);
    struct threads_service service = {fds->here[PERMIT_CONTROL], permit.link, .arg = &permit};
    if (fds->count == PERMIT_FDS_OF_PROXY) {
        permit.authority = authority_in(fds->here[PERMIT_AUTHORITY]);
        permit.alarm = fds->here[PERMIT_ALARM];
        service.limit = CONNECTION_MAX_OPEN;
        service.serve = connection_serve;
        service.turn_away = connection_turn_away;
    } else {
        service.limit = MAX_REQUESTS_OF_A_PERMIT;
        service.serve = conversation_serve;
        service.takes_turns = true;
    }
    if (is_open && fds->count > PERMIT_CONTROL)
        threads_serve(&service);
    permit_free(&permit);
    fds->here[PERMIT_LINK] = -1;
}

static void close_idle_connections(void *parts)
{
    pool_sweep(((struct gateway_parts *)parts)->pool, false);
}

struct preparation {
    struct pool *pool;
    const char *ca_file;
};

static void *prepare_connections(void *arg)
{
    const struct preparation *preparation = arg;
    pool_prepare(preparation->pool, preparation->ca_file);
    return NULL;
}

static int fail(char *problem, int code)
{
    fprintf(stderr, "%s\n", problem);
    free(problem);
    return code;
}

static void await_part(const char *name)
{
    AUTO_JSON *question = json_pack("{ss}", "part", name);
    AUTO_JSON *answer = control_ask_server(CONTROL_FD, question, MAX_ANSWER);
    if (json_text_at(answer, "problem"))
        _exit(fail(text_copy(json_text_at(answer, "problem")), EXIT_FAILURE));
}

static void give_up_on_part(const char *name)
{
    if (errno)
        _exit(fail(text_errno("the part %s of the gateway's table cannot be read", name),
                   EXIT_FAILURE));
    _exit(fail(text_format("the part %s of the gateway's table is damaged", name),
               GATEWAY_EXIT_BAD_TABLE));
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
        .table = table_open((struct table_source){arguments[1], await_part, give_up_on_part}),
        .given_urls = given_urls_new(),
        .spool_folder = arguments[2],
        .journal = *arguments[3] ? journal_new(arguments[3], JOURNAL_MS) : NULL,
    };
    if (!parts.table)
        return fail(text_format("%s is damaged", arguments[1]), GATEWAY_EXIT_BAD_TABLE);
    /* jansson would otherwise do this with its first object, by which time there are threads. */
    json_object_seed(0);
    pthread_t preparer;
    struct preparation preparation = {parts.pool, arguments[4]};
    bool is_preparing = pthread_create(&preparer, NULL, prepare_connections, &preparation) == 0;
    /* A byte with no socket tells the server that all is well. */
    if (control_send(CONTROL_FD, NULL, 0))
        threads_serve(&(struct threads_service){CONTROL_FD, -1, MAX_PERMITS, .serve = serve_permit,
                                                close_idle_connections, &parts});
    if (is_preparing)
        pthread_join(preparer, NULL);
    journal_free(parts.journal);
    return EXIT_SUCCESS;
}

int gateway_authority_main(void)
{
    os_hide_memory();
    AUTO_FREE char *problem = openssl_load();
    return !problem && authority_create(STDOUT_FILENO, CONTROL_FD) ? EXIT_SUCCESS : EXIT_FAILURE;
}
