/* Each process that has been started as the fork server is an instance:
 *
 * LOADING  It imports the CLI. Workers can be ordered already, and are forked when it is ready.
 * READY    It has said "R" on its control socket.
 * RETIRED  Its control socket is closed, so it exits once its workers have ended.
 *
 * At most one is not retired. An order has a fixed size. It holds the name of a service to load
 * before the fork, and comes with the channel for the new worker. plugin/fork_server.py is the
 * other side. */
#include "cli/fork_server.h"

#include <sys/queue.h>
#include <sys/socket.h>

#include "aws/cli_inputs.h"
#include "base/clock.h"
#include "base/env.h"
#include "base/log.h"
#include "base/mem.h"
#include "base/os.h"
#include "base/path.h"
#include "base/text.h"
#include "base/utf8.h"
#include "cli/plugin.h"
#include "shell/aws_line.h"

enum { ORDER_SIZE = 64, LOAD_MS = 60000 };

enum instance_state { INSTANCE_LOADING, INSTANCE_READY, INSTANCE_RETIRED };

struct instance {
    LIST_ENTRY(instance) link;
    struct fork_server *server;
    enum instance_state state;
    struct plugin_host host;
    int control;
    int spare; /* the channel of a worker that is forked ahead of need */
    struct event *watch;
};

struct fork_server {
    struct spawner *spawner;
    const struct launch_plan *plan;
    struct instance *current;
    LIST_HEAD(, instance) instances;
    struct buf fingerprint; /* of the CLI and the jail that the last instance was started for */
    char *failure;          /* why that one never got ready */
    const char *last_logged;
    struct event *timer; /* for the loading, and then for being idle */
    long idle_seconds;
};

static void retire(struct instance *instance)
{
    if (!instance || instance->state == INSTANCE_RETIRED)
        return;
    instance->state = INSTANCE_RETIRED;
    instance->server->current = NULL;
    clock_release(&instance->watch);
    fd_close(&instance->control);
    fd_close(&instance->spare);
}

static void instance_free(struct instance *instance)
{
    retire(instance);
    plugin_host_free(&instance->host);
    LIST_REMOVE(instance, link);
    free(instance);
}

static void give_up(struct fork_server *server, char *reason)
{
    free(server->failure);
    server->failure = reason;
    log_write(LOG_INFO, "commands start cold: %s", reason);
}

static void on_instance_end(void *arg, const struct process_end *end)
{
    struct instance *instance = arg;
    instance->host.process = NULL;
    if (instance->state == INSTANCE_LOADING) {
        give_up(instance->server, plugin_host_excuse(&instance->host, end));
    } else if (end->code) {
        AUTO_FREE char *last_words = plugin_host_last_words(&instance->host);
        log_write(LOG_WARNING,
                  "the warm CLI died with exit status %d; commands start cold until it is back. %s",
                  end->code, last_words);
    }
    instance_free(instance);
}

/* Returns the channel of a new worker, or -1. */
static int order_worker(const struct instance *instance, const char *service)
{
    AUTO_FREE char *order = text_format("%-*.*s", ORDER_SIZE, ORDER_SIZE, service);
    int ends[2];
    if (!os_socket_pair(ends))
        return -1;
    if (fd_send(instance->control, order, ORDER_SIZE, &ends[1], 1) != ORDER_SIZE)
        fd_close(&ends[0]);
    fd_close(&ends[1]);
    return ends[0];
}

static void on_control(int fd, short what, void *arg)
{
    struct instance *instance = arg;
    char said = 0;
    clock_release(&instance->watch);
    if (recv(fd, &said, 1, MSG_DONTWAIT) != 1 || said != 'R')
        return;
    instance->state = INSTANCE_READY;
    clock_arm(instance->server->timer, instance->server->idle_seconds * 1000);
    log_write(LOG_DEBUG, "the warm CLI is ready");
}

static void on_timer(int fd, short what, void *arg)
{
    struct fork_server *server = arg;
    if (fork_server_is_starting(server)) {
        give_up(server, text_copy("the warm CLI did not get ready within a minute"));
        instance_free(server->current);
    } else {
        retire(server->current);
    }
}

static void start_instance(struct fork_server *server, const struct launch_context *context)
{
    struct instance *instance = mem_alloc(sizeof *instance);
    *instance = (struct instance){.server = server, .spare = -1};
    LIST_INSERT_HEAD(&server->instances, instance, link);
    struct plugin_start start = {
        .spawner = server->spawner,
        .plan = server->plan,
        .context = context,
        .env = &context->env,
        .word = PLUGIN_SERVE,
    };
    instance->control = plugin_host_start(&instance->host, &start,
                                          (struct process_listener){on_instance_end, instance});
    if (instance->control < 0) {
        instance_free(instance);
        return;
    }
    fd_set_nonblocking(instance->control);
    instance->watch =
        clock_watch(spawner_base(server->spawner), instance->control, on_control, instance);
    instance->spare = order_worker(instance, "");
    server->current = instance;
    clock_arm(server->timer, LOAD_MS);
}

static const char *standing_obstacle(const struct fork_server *server)
{
    const struct launch_plan *plan = server->plan;
    if (!os_loaded_fork_is_safe)
        return "forking a loaded process is not safe on this system";
    if (!plan->install.program)
        return "there is no CLI";
    if (plan->credentials.config.plugins)
        return "the AWS config has a [plugins] section";
    if (env_get(&plan->cli_env, "AWS_DATA_PATH") || (plan->options.credentials != CREDENTIALS_ENV &&
                                                     path_has(plan->options.home, ".aws/models")))
        return "AWS_DATA_PATH or ~/.aws/models adds service models";
    return plugin_obstacle(plan, server->spawner);
}

static void log_once(struct fork_server *server, const char *reason)
{
    if (reason != server->last_logged)
        log_write(LOG_INFO, "starting the CLI cold: %s", reason);
    server->last_logged = reason;
}

void fork_server_prepare(struct fork_server *server, const struct launch_context *context)
{
    const char *obstacle = standing_obstacle(server);
    if (obstacle) {
        log_once(server, obstacle);
        retire(server->current);
        return;
    }
    /* A jail holds on to the files that it was granted, not to their names. */
    struct buf fingerprint = {0};
    buf_add_text(&fingerprint, buf_text(&server->plan->install.version));
    sandbox_policy_fingerprint(&context->policy, &fingerprint);
    if (!text_equal(fingerprint.data, server->fingerprint.data)) {
        retire(server->current);
        free(server->failure);
        server->failure = NULL;
    }
    buf_free(&server->fingerprint);
    server->fingerprint = fingerprint;
    if (server->current || server->failure)
        return;
    char *problem = plugin_install(server->plan);
    if (problem)
        give_up(server, problem);
    else
        start_instance(server, context);
}

static const char *obstacle_for(const struct launch *launch, const struct launch_context *context)
{
    if (aws_line_option(&launch->argv, "--debug"))
        return "--debug needs a logging thread that a forked copy lacks";
    STRV_FOREACH (word, &launch->argv)
        if (!utf8_is_valid(word))
            return "an argument is not UTF-8, which each build of the CLI treats in its own way";
    for (const char *const *name = WORDS("LANG", "LC_ALL", "TZ"); *name; name++)
        if (!text_equal(env_value(&launch->env, *name), env_value(&context->env, *name)))
            return "the command sets its own locale or time zone";
    if (cli_inputs_differ(&launch->env, &context->env, INPUT_SETTING))
        return "the command changes a setting that the CLI may read as it loads";
    return NULL;
}

int fork_server_take_worker(struct fork_server *server, const struct launch_context *context,
                            const struct launch *launch)
{
    const char *obstacle = obstacle_for(launch, context);
    if (obstacle) {
        log_once(server, obstacle);
        return -1;
    }
    fork_server_prepare(server, context);
    struct instance *instance = server->current;
    bool is_ready = fork_server_is_ready(server);
    /* One run is done sooner cold than by waiting for the loading; several are not. */
    if (!instance || launch->in_background || (!is_ready && !launch->in_a_crowd))
        return -1;
    if (is_ready)
        clock_arm(server->timer, server->idle_seconds * 1000);

    /* The next command is likely to be for the same service. A query names it after its kind. */
    AUTO_STRV words = {0};
    aws_line_command(&launch->argv, &words);
    const char *service = strv_at(&words, launch->is_query ? 1 : 0);
    int channel = instance->spare >= 0 ? instance->spare : order_worker(instance, "");
    instance->spare = order_worker(instance, text_is_word(service, "-") ? service : "");
    return channel;
}

struct fork_server *fork_server_new(struct spawner *spawner, const struct launch_plan *plan,
                                    long idle_seconds)
{
    struct fork_server *server = mem_alloc(sizeof *server);
    *server = (struct fork_server){
        .spawner = spawner,
        .plan = plan,
        .timer = clock_timer(spawner_base(spawner), on_timer, server),
        .idle_seconds = idle_seconds,
    };
    return server;
}

bool fork_server_is_starting(const struct fork_server *server)
{
    return server->current && server->current->state == INSTANCE_LOADING;
}

bool fork_server_is_ready(const struct fork_server *server)
{
    return server->current && server->current->state == INSTANCE_READY;
}

const char *fork_server_obstacle(const struct fork_server *server)
{
    const char *obstacle = standing_obstacle(server);
    return obstacle ? obstacle : server->failure;
}

void fork_server_free(struct fork_server *server)
{
    if (!server)
        return;
    for (struct instance *instance = LIST_FIRST(&server->instances), *next; instance;
         instance = next) {
        next = LIST_NEXT(instance, link);
        instance_free(instance);
    }
    clock_release(&server->timer);
    buf_free(&server->fingerprint);
    free(server->failure);
    free(server);
}
