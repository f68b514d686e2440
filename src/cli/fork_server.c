/* Each process that has been started as the fork server is an instance:
 *
 * LOADING  It imports the CLI. Workers can be asked for already, and are forked before it loads
 * more. READY    It has reported so on its socket. One worker is forked ahead of need. RETIRED  Its
 * socket is closed, so it exits once its workers have ended.
 *
 * At most one is not retired. A message has a fixed size. It holds the name of a service to load
 * before the fork, and comes with the channel for the new worker. plugin/warm/fork_server.py is the
 * other side. */
#include "cli/fork_server.h"

#include <sys/queue.h>
#include <sys/socket.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/mem.h"
#include "base/os.h"
#include "base/text.h"

enum { MESSAGE_SIZE = FORK_SERVER_MAX_NAME };
/* A run has the processor to itself for this long, by when most only wait for AWS. */
enum { NEXT_WORKER_MS = 40 };

enum instance_state { INSTANCE_LOADING, INSTANCE_READY, INSTANCE_RETIRED };

struct instance {
    LIST_ENTRY(instance) link;
    struct fork_server *server;
    enum instance_state state;
    struct plugin_host host;
    int socket;
    int waiting; /* the channel of a worker that is forked ahead of need */
    struct event *watch;
};

struct fork_server {
    struct fork_server_listener listener;
    struct instance *current;
    struct event *next_worker;
    struct buf last_service;
    LIST_HEAD(, instance) instances;
};

static void retire(struct instance *instance)
{
    if (!instance || instance->state == INSTANCE_RETIRED)
        return;
    instance->state = INSTANCE_RETIRED;
    instance->server->current = NULL;
    clock_release(&instance->watch);
    fd_close(&instance->socket);
    fd_close(&instance->waiting);
}

static void instance_free(struct instance *instance)
{
    retire(instance);
    plugin_host_free(&instance->host);
    LIST_REMOVE(instance, link);
    free(instance);
}

static void on_instance_end(void *arg, const struct process_end *end)
{
    struct instance *instance = arg;
    instance->host.process = NULL;
    enum instance_state state = instance->state;
    struct fork_server_listener listener = instance->server->listener;
    AUTO_FREE char *error = plugin_host_error(&instance->host, end);
    if (state != INSTANCE_LOADING && end->code) {
        AUTO_FREE char *last_words = plugin_host_last_words(&instance->host);
        log_write(LOG_WARNING,
                  "the warm CLI died with exit status %d; commands start cold until it is back. %s",
                  end->code, last_words);
    }
    instance_free(instance);
    if (state != INSTANCE_RETIRED)
        listener.ended(listener.arg, end->code, error);
}

/* Returns the channel of a new worker, or -1. */
static int request_worker(const struct instance *instance, const char *service)
{
    AUTO_FREE char *message = text_format("%-*.*s", MESSAGE_SIZE, MESSAGE_SIZE, service);
    int ends[2];
    if (!os_socket_pair(ends))
        return -1;
    if (fd_send(instance->socket, message, MESSAGE_SIZE, &ends[1], 1) != MESSAGE_SIZE)
        fd_close(&ends[0]);
    fd_close(&ends[1]);
    return ends[0];
}

static void fork_ahead(int fd, short what, void *arg)
{
    struct fork_server *server = arg;
    struct instance *instance = server->current;
    if (instance && instance->state == INSTANCE_READY && instance->waiting < 0)
        instance->waiting = request_worker(instance, buf_text(&server->last_service));
}

static void on_message(int fd, short what, void *arg)
{
    struct instance *instance = arg;
    struct fork_server *server = instance->server;
    clock_release(&instance->watch);
    AUTO_BUF line = {0};
    struct plugin_report report = {0};
    if (fd_read_some(fd, &line) > 0 && plugin_report_parse(line.data, line.len, &report)) {
        instance->state = INSTANCE_READY;
        fork_ahead(-1, 0, server);
        server->listener.ready(server->listener.arg, &report);
    }
    plugin_report_free(&report);
}

struct fork_server *fork_server_new(struct event_base *base, struct fork_server_listener listener)
{
    struct fork_server *server = mem_alloc(sizeof *server);
    *server = (struct fork_server){listener, .next_worker = clock_timer(base, fork_ahead, server)};
    return server;
}

bool fork_server_start(struct fork_server *server, const struct plugin_start *start)
{
    struct instance *instance = mem_alloc(sizeof *instance);
    *instance = (struct instance){.server = server, .waiting = -1};
    LIST_INSERT_HEAD(&server->instances, instance, link);
    instance->socket = plugin_host_start(&instance->host, start,
                                         (struct process_listener){on_instance_end, instance});
    if (instance->socket < 0) {
        instance_free(instance);
        return false;
    }
    fd_set_nonblocking(instance->socket);
    instance->watch =
        clock_watch(spawner_base(start->spawner), instance->socket, on_message, instance);
    server->current = instance;
    return true;
}

int fork_server_take_worker(struct fork_server *server, const char *service)
{
    struct instance *instance = server->current;
    int channel = instance->waiting >= 0 ? instance->waiting : request_worker(instance, service);
    instance->waiting = -1;
    buf_free(&server->last_service);
    buf_add_text(&server->last_service, service);
    clock_arm(server->next_worker, NEXT_WORKER_MS);
    return channel;
}

void fork_server_retire(struct fork_server *server)
{
    retire(server->current);
}

void fork_server_kill(struct fork_server *server)
{
    if (server->current)
        instance_free(server->current);
}

void fork_server_free(struct fork_server *server)
{
    for (struct instance *instance = LIST_FIRST(&server->instances), *next; instance;
         instance = next) {
        next = LIST_NEXT(instance, link);
        instance_free(instance);
    }
    clock_release(&server->next_worker);
    buf_free(&server->last_service);
    free(server);
}
