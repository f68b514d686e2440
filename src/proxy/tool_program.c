#include "proxy/tool_program.h"

#include <string.h>

#include "aws/script_variables.h"
#include "aws/sdk_files.h"
#include "aws/seal.h"
#include "base/env.h"
#include "base/mem.h"
#include "base/os.h"
#include "base/text.h"
#include "broker/broker.h"
#include "gateway/hosts.h"
#include "plugin/host.h"
#include "proc/leader.h"
#include "proxy/entrance.h"
#include "sandbox/feed.h"

struct started {
    struct process process;
    struct tool_program spec;
    struct process *broker;
    struct entrance *entrance; /* NULL where programs have the keys, and so need none */
    struct strv added;         /* the variables that lead to it */
    bool was_stopped;
};

/* The variables and the policy of one launch. The policy borrows all but its `proxy`. */
struct setup {
    struct sandbox_policy policy;
    int feed;
    char *proxy_url;
};

/* `aws` has a way to the gateway of its own, and would refuse a script that names a proxy. */
static struct process *start_run(void *arg, const struct wire_request *asked, struct buf *notice,
                                 struct process_listener listener)
{
    struct started *started = arg;
    const struct strv *given = &actor_basis(started->spec.owner.actor)->tool_env;
    struct wire_request request = *asked;
    request.env = strv_of(strv_items(&asked->env));
    STRV_FOREACH (entry, &started->added) {
        AUTO_FREE char *name = env_entry_name(entry);
        if (strv_has(&request.env, entry))
            env_set(&request.env, name, env_get(given, name));
        else if (text_equal(name, "AWS_PROFILE") && env_value(&request.env, name))
            env_set(&request.env, SCRIPT_NAMES_PROFILE, "1"); /* though it may be the given one */
    }
    struct process *run = started->spec.start_run(started->spec.arg, &request, notice, listener);
    strv_free(&request.env);
    return run;
}

static void take_feed(void *arg, int feed)
{
    struct started *started = arg;
    if (started->entrance)
        entrance_add_feed(started->entrance, feed, false);
    else
        fd_close(&feed);
}

static void on_stopping(void *arg)
{
    struct started *started = arg;
    if (started->entrance)
        entrance_close(started->entrance);
}

static void stop(struct process *process)
{
    struct started *started = (struct started *)process;
    started->was_stopped = true;
    process_stop(started->broker);
}

static void on_end(void *arg, const struct process_end *end)
{
    struct started *started = arg;
    if (started->entrance)
        entrance_free(started->entrance, started->was_stopped ? EXIT_KILLED : end->code);
    struct process_listener listener = started->process.listener;
    strv_free(&started->added);
    free(started);
    process_tell(listener, end);
}

/* Go never uses a proxy for loopback, so the supervisor leads these ports to the gateway too. */
static void list_loopback_ports(const struct gateway_options *gateway,
                                const struct launch_basis *sealed, struct strv *ports)
{
    AUTO_STRV patterns = strv_of(strv_items(gateway->host_patterns));
    strv_add_all(&patterns, strv_items(gateway->tunnels));
    STRV_FOREACH (endpoint, &sealed->endpoints) {
        AUTO_URL url = {0};
        if (url_parse(endpoint, &url))
            strv_adopt(&patterns, text_format("%s:%d", url.host, url.port));
    }
    STRV_FOREACH (pattern, &patterns) {
        const char *port = hosts_loopback_port(pattern);
        if (port)
            strv_add_unique(ports, port);
    }
}

/* Leaves `proxy_url` NULL if programs cannot reach the proxy here. */
static void open_way(struct started *started, enum sandbox_proxy_way way, struct setup *setup)
{
    struct entrance *entrance = started->entrance;
    int ends[2], listener = -1;
    if (way == PROXY_BY_LISTENER &&
        (listener = fd_listen_tcp("127.0.0.1", &setup->policy.proxy.listener_port)) >= 0) {
        entrance_add_listener(entrance, listener);
        setup->proxy_url = text_format("http://%s@127.0.0.1:%d", entrance_login(entrance),
                                       setup->policy.proxy.listener_port);
    } else if (way != PROXY_BY_LISTENER && way != PROXY_OUT_OF_REACH && os_socket_pair(ends)) {
        bool has_listener = way == PROXY_BY_OWN_LOOPBACK;
        entrance_add_feed(entrance, ends[0], has_listener);
        setup->feed = ends[1];
        setup->proxy_url = text_format("http://%s%s" FEED_PROXY_HOST ":%d",
                                       has_listener ? entrance_login(entrance) : "",
                                       has_listener ? "@" : "", FEED_PROXY_PORT);
    }
    setup->policy.proxy.is_open = setup->proxy_url != NULL;
}

static void open_entrance(struct started *started, struct setup *setup)
{
    const struct tool_program *spec = &started->spec;
    struct cli *cli = spec->owner.cli;
    struct launch_basis *own = actor_basis(spec->owner.actor);
    const struct sandbox *sandbox = spawner_sandbox(cli->spawner);
    if (!sandbox->backend || own->options.tool_access == TOOL_ACCESS_CREDENTIALS)
        return;
    const struct gateway_options *gateway = gateway_process_options(cli->runs.gateway);
    /* A sealed basis has just been brought up to date, for the call. */
    struct launch_basis *sealed = own->options.is_sealed ? own : gateway->basis;
    bool has_network = own->options.tool_access == TOOL_ACCESS_NETWORK;
    if (sealed != own && seal_obstacle(sealed) && has_network)
        return;
    const char *authority = gateway_process_authority(cli->runs.gateway);
    sdk_files_write_trust(sealed, authority ? authority : "");
    started->entrance = entrance_new(spec->owner, spec->argv, spec->alarm);
    enum sandbox_proxy_way way = has_network ? PROXY_OUT_OF_REACH : sandbox_proxy_way(sandbox);
    open_way(started, way, setup);
    list_loopback_ports(gateway, sealed, &setup->policy.proxy.ports);
    sdk_files_variables(
        sealed, &spec->jail->env,
        (struct sdk_route){setup->proxy_url, way == PROXY_BY_SUPERVISOR, has_network},
        &started->added);
}

/* Where no supervisor can give a shim the channel again, it may be able to connect to this. */
static char *socket_path_for(const struct tool_program *spec)
{
    const struct sandbox *sandbox = spawner_sandbox(spec->owner.cli->spawner);
    if (sandbox->backend && sandbox_proxy_way(sandbox) != PROXY_BY_LISTENER)
        return NULL;
    AUTO_FREE char *id = text_random_id();
    return text_format("%s/%.8s", scratch_path(actor_basis(spec->owner.actor)->options.private),
                       id);
}

struct process *tool_program_start(const struct tool_program *spec,
                                   struct process_listener listener)
{
    struct started *started = mem_alloc(sizeof *started);
    *started = (struct started){.process = {stop, listener}, .spec = *spec};
    plugin_install_hooks(actor_basis(spec->owner.actor)); /* scripts can start without */
    struct setup setup = {spec->jail->policy, .feed = -1};
    open_entrance(started, &setup);
    AUTO_FREE char *socket_path = socket_path_for(spec);
    setup.policy.proxy.broker_socket = socket_path;
    env_set(&started->added, WIRE_SOCKET_VARIABLE, socket_path);
    AUTO_STRV env = strv_of(strv_items(&spec->jail->env));
    env_merge(&env, &started->added);
    env_merge(&env, spec->assignments);
    const char *self = actor_basis(spec->owner.actor)->options.self;
    AUTO_STRV argv = strv_of(WORDS(spec->is_led ? self : NULL, LEADER_COMMAND, spec->program));
    strv_add_all(&argv, strv_items(spec->argv));
    struct child_spec child = {
        .program = spec->is_led ? self : spec->program,
        .argv = &argv,
        .leads_session = spec->is_led,
        .env = &env,
        .policy = &setup.policy,
        .refusals = &spec->refusals,
        .feed = &setup.feed,
        .folder = spec->folder,
        .fds = spec->fds,
    };
    struct broker_runs served = {start_run, take_feed, on_stopping, started, socket_path};
    started->broker = broker_start(spec->owner.cli->spawner, &child, served,
                                   (struct process_listener){on_end, started});
    started->process.keeper = started->broker->keeper;
    fd_close(&setup.feed);
    free(setup.proxy_url);
    strv_free(&setup.policy.proxy.ports);
    return &started->process;
}
