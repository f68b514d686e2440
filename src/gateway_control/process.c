/* Each process that has been started as the gateway is an instance. At most one is current. Any
 * other has had its control socket closed, and exits when its last permit has ended. */
#include "gateway_control/process.h"

#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "aws/launch_context.h"
#include "aws/sdk_files.h"
#include "aws/seal.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/log.h"
#include "base/mem.h"
#include "base/os.h"
#include "base/path.h"
#include "base/text.h"
#include "gateway/control.h"
#include "gateway/gateway.h"
#include "gateway/permit.h"
#include "gateway_control/resolver.h"
#include "gateway_control/tables.h"
#include "model/table.h"
#include "plugin/host.h"

LIST_HEAD(clients, gateway_client);

struct instance {
    LIST_ENTRY(instance) entry;
    struct gateway_process *gateway;
    struct plugin_host host; /* no CLI, but likewise a process whose last words are kept */
    int control;
    struct event *watch;
    bool has_been_ready;
    char *table;
    struct clients clients;
};

struct gateway_process {
    struct gateway_options options;
    struct instance *current;
    LIST_HEAD(, instance) instances;
    struct buf fingerprint; /* of the files that the current one was granted */
    char *failure;
    uint64_t files_fingerprint;
    json_int_t files_version;
    int nothing; /* sent in place of a file that a permit lacks */
    struct resolvers *resolvers;
    struct tables *tables;
    struct clients waiting; /* for the table's index */
    bool awaits_table, is_to_start_ahead;
};

void gateway_process_detach(struct gateway_client *client)
{
    if (client->is_listed)
        LIST_REMOVE(client, entry);
    client->is_listed = false;
}

void gateway_process_turn_away(struct gateway_client *client, const char *reason)
{
    gateway_process_detach(client);
    send(client->control, reason, strlen(reason), MSG_DONTWAIT);
    control_hang_up(&client->control);
}

static void enlist(struct clients *list, struct gateway_client *client)
{
    LIST_INSERT_HEAD(list, client, entry);
    client->is_listed = true;
}

static void turn_all_away(struct clients *list, const char *reason)
{
    while (!LIST_EMPTY(list))
        gateway_process_turn_away(LIST_FIRST(list), reason);
}

static void instance_free(struct instance *instance)
{
    if (instance->gateway->current == instance)
        instance->gateway->current = NULL;
    clock_release(&instance->watch);
    fd_close(&instance->control);
    plugin_host_free(&instance->host);
    LIST_REMOVE(instance, entry);
    free(instance->table);
    free(instance);
}

/* Takes over `reason`. */
static void give_up(struct gateway_process *gateway, char *reason)
{
    if (!text_equal(reason, gateway->failure))
        log_write(LOG_WARNING, "the gateway cannot start: %s", reason);
    free(gateway->failure);
    gateway->failure = reason;
}

static void on_part(void *arg, const char *problem)
{
    AUTO_FREE int *socket = arg;
    control_tell(*socket, json_pack("{so*}", "problem", problem ? json_text(problem) : NULL), -1);
    fd_close(socket);
}

/* The gateway wants a part of the table, or a profile's credentials. Takes over `socket`. */
static void take_question(struct instance *instance, int socket)
{
    AUTO_BUF line = {0};
    AUTO_JSON *question =
        fd_read_some(socket, &line) > 0 ? json_loadb(line.data, line.len, 0, NULL) : NULL;
    const char *part = json_text_at(question, "part");
    if (!part) {
        resolvers_start(instance->gateway->resolvers, question, socket);
        return;
    }
    int *kept = mem_alloc(sizeof *kept);
    *kept = socket;
    tables_await(instance->gateway->tables, instance->table, part, on_part, kept);
}

static void on_control(int fd, short what, void *arg)
{
    struct instance *instance = arg;
    struct gateway_process *gateway = instance->gateway;
    struct fd_map fds = {0};
    if (!control_receive(fd, &fds)) {
        clock_release(&instance->watch);
        gateway->current = gateway->current == instance ? NULL : gateway->current;
        return;
    }
    instance->has_been_ready = true;
    free(gateway->failure);
    gateway->failure = NULL;
    for (size_t i = 0; i < fds.count; i++)
        take_question(instance, fds.here[i]);
}

static void on_instance_end(void *arg, const struct process_end *end)
{
    struct instance *instance = arg;
    struct gateway_process *gateway = instance->gateway;
    instance->host.process = NULL;
    AUTO_FREE char *last_words = plugin_host_last_words(&instance->host);
    if (end->code == GATEWAY_EXIT_BAD_TABLE)
        file_remove_tree(instance->table);
    if (!instance->has_been_ready && end->code)
        give_up(gateway, text_copy(end->problem ? end->problem : last_words));
    else if (end->code)
        log_write(LOG_WARNING, "the gateway died with exit status %d. %s", end->code, last_words);
    AUTO_FREE char *reason = instance->has_been_ready || !end->code
                                 ? text_copy("the gateway has died")
                                 : text_format("the gateway cannot start: %s", gateway->failure);
    turn_all_away(&instance->clients, reason);
    instance_free(instance);
}

static bool launch(struct instance *instance, const struct strv *files, const char *ca_file,
                   int control)
{
    const struct gateway_options *options = &instance->gateway->options;
    AUTO_FREE char *spool = path_join(scratch_path(options->basis->options.private), "spool");
    if (!file_make_folders(spool))
        return false;
    AUTO_LAUNCH_CONTEXT context = launch_context_for_gateway(options->basis, files, spool);
    sandbox_policy_allow_read(&context.policy, instance->table);
    if (options->journal)
        sandbox_policy_allow_write(&context.policy, options->journal);
    AUTO_STRV argv =
        strv_of(WORDS(context.program, GATEWAY_COMMAND, AWS_MCP_VERSION, instance->table, spool,
                      options->journal ? options->journal : "", ca_file));
    struct child_spec spec = {.argv = &argv, .env = &context.env, .policy = &context.policy};
    return plugin_host_spawn(&instance->host, options->spawner, spec, CONTROL_FD, control,
                             (struct process_listener){on_instance_end, instance});
}

/* Returns NULL, or an allocated message. */
static char *start_instance(struct gateway_process *gateway, const struct strv *files,
                            const char *table, const char *ca_file)
{
    int ends[2];
    if (!os_socket_pair(ends))
        return text_errno("cannot make a socket");
    AUTO_FD theirs = ends[1];
    struct instance *instance = mem_alloc(sizeof *instance);
    *instance =
        (struct instance){.gateway = gateway, .control = ends[0], .table = text_copy(table)};
    LIST_INSERT_HEAD(&gateway->instances, instance, entry);
    if (!launch(instance, files, ca_file, theirs)) {
        char *problem = text_errno("cannot start a process");
        instance_free(instance);
        return problem;
    }
    fd_set_nonblocking(instance->control);
    instance->watch = clock_watch(spawner_base(gateway->options.spawner), instance->control,
                                  on_control, instance);
    gateway->current = instance;
    return NULL;
}

/* Its runs may still need resolvers, so the control socket is closed only in one direction. */
static void retire(struct gateway_process *gateway)
{
    if (gateway->current)
        shutdown(gateway->current->control, SHUT_WR);
    gateway->current = NULL;
}

/* A sandbox's rules refer to inodes, so a file that is replaced needs a new jail. */
static void keep_current(struct gateway_process *gateway, const char *cli_ca_file,
                         const char *table)
{
    const struct launch_basis *basis = gateway->options.basis;
    AUTO_STRV files = strv_of(strv_items(&basis->credentials.ca_files));
    strv_add_all(&files, WORDS("/etc/resolv.conf", "/etc/hosts", cli_ca_file));
    struct buf fingerprint = {0};
    STRV_FOREACH (file, &files)
        file_fingerprint_inode(&fingerprint, file);
    buf_add_text(&fingerprint, table);
    file_fingerprint_inode(&fingerprint, table);
    file_fingerprint_inode(&fingerprint, scratch_path(basis->options.private));
    if (gateway->options.journal && file_make_folders(gateway->options.journal))
        file_fingerprint_inode(&fingerprint, gateway->options.journal);
    if (!text_equal(fingerprint.data, gateway->fingerprint.data))
        retire(gateway);
    buf_free(&gateway->fingerprint);
    gateway->fingerprint = fingerprint;
    if (gateway->current)
        return;
    AUTO_FREE char *configured =
        sdk_files_upstream_ca(basis, credentials_profile(&basis->credentials));
    char *problem = start_instance(gateway, &files, table, configured ? configured : cli_ca_file);
    if (problem)
        give_up(gateway, problem);
}

static void on_table(void *arg, const char *problem)
{
    struct gateway_process *gateway = arg;
    gateway->awaits_table = false;
    if (problem)
        turn_all_away(&gateway->waiting, problem);
    struct clients waiting = LIST_HEAD_INITIALIZER(waiting);
    struct gateway_client *client;
    while ((client = LIST_FIRST(&gateway->waiting))) {
        gateway_process_detach(client);
        enlist(&waiting, client);
    }
    while ((client = LIST_FIRST(&waiting))) {
        gateway_process_detach(client);
        gateway_process_attach(gateway, client);
    }
}

void gateway_process_attach(struct gateway_process *gateway, struct gateway_client *client)
{
    AUTO_FREE char *table = tables_folder(gateway->tables, client->cli_version);
    if (!path_has(table, TABLE_INDEX)) {
        enlist(&gateway->waiting, client);
        if (!gateway->awaits_table)
            tables_await(gateway->tables, table, TABLE_INDEX, on_table, gateway);
        gateway->awaits_table = true;
        return;
    }
    keep_current(gateway, client->cli_ca_file, table);
    struct instance *instance = gateway->current;
    /* If it has just died, the client hears of that with the others. */
    int fds[] = {
        [PERMIT_LINK] = client->link,
        [PERMIT_CONTROL] = client->control,
        [PERMIT_AUTHORITY] = gateway->options.authority->certificate
                                 ? gateway->options.authority->secret
                                 : gateway->nothing,
        [PERMIT_ALARM] = client->alarm < 0 ? gateway->nothing : client->alarm,
    };
    size_t count = client->is_proxy ? PERMIT_FDS_OF_PROXY : PERMIT_CONTROL + 1;
    if (instance &&
        (control_send(instance->control, fds, count) || fd_has_no_reader(instance->control))) {
        enlist(&instance->clients, client);
        return;
    }
    AUTO_FREE char *reason = instance
                                 ? text_errno("the gateway takes no more")
                                 : text_format("the gateway cannot start: %s", gateway->failure);
    gateway_process_turn_away(client, reason);
}

struct gateway_process *gateway_process_new(const struct gateway_options *options)
{
    struct gateway_process *gateway = mem_alloc(sizeof *gateway);
    gateway->options = *options;
    gateway->nothing = fd_open_null();
    gateway->resolvers = resolvers_new(options->spawner, options->basis, options->rules);
    gateway->tables = tables_new(options->spawner, options->basis, options->cache);
    return gateway;
}

void gateway_process_warm_up(struct gateway_process *gateway, long idle_seconds)
{
    if (seal_obstacle(gateway->options.basis) || gateway->current)
        return;
    resolvers_start_ahead(gateway->resolvers, idle_seconds);
    tables_build_ahead(gateway->tables);
    gateway->is_to_start_ahead = true;
}

bool gateway_process_accepts(const char *cli_version, const char *cli_ca_file)
{
    return cli_version && text_is_word(cli_version, ".-+") && cli_ca_file && cli_ca_file[0] == '/';
}

void gateway_process_start_ahead(struct gateway_process *gateway, const char *cli_version,
                                 const char *cli_ca_file)
{
    if (!gateway->is_to_start_ahead || !gateway_process_accepts(cli_version, cli_ca_file))
        return;
    gateway->is_to_start_ahead = false;
    AUTO_FREE char *table = tables_folder(gateway->tables, cli_version);
    if (path_has(table, TABLE_INDEX))
        keep_current(gateway, cli_ca_file, table);
}

const struct gateway_options *gateway_process_options(const struct gateway_process *gateway)
{
    return &gateway->options;
}

bool gateway_process_is_running(const struct gateway_process *gateway)
{
    return gateway->current != NULL;
}

const char *gateway_process_failure(const struct gateway_process *gateway)
{
    return gateway->failure;
}

json_int_t gateway_process_files_version(struct gateway_process *gateway)
{
    uint64_t fingerprint = credentials_fingerprint(&gateway->options.basis->credentials);
    gateway->files_version += fingerprint != gateway->files_fingerprint;
    gateway->files_fingerprint = fingerprint;
    return gateway->files_version;
}

const char *gateway_process_authority(struct gateway_process *gateway)
{
    authority_files_make(gateway->options.authority, gateway->options.spawner,
                         gateway->options.basis);
    return gateway->options.authority->certificate;
}

char *gateway_process_awaited(const struct gateway_process *gateway, const char *profile)
{
    return resolvers_awaited(gateway->resolvers, profile);
}

void gateway_process_free(struct gateway_process *gateway)
{
    for (struct instance *instance = LIST_FIRST(&gateway->instances), *next; instance;
         instance = next) {
        next = LIST_NEXT(instance, entry);
        instance_free(instance);
    }
    fd_close(&gateway->nothing);
    resolvers_free(gateway->resolvers);
    tables_free(gateway->tables);
    buf_free(&gateway->fingerprint);
    free(gateway->failure);
    free(gateway);
}
