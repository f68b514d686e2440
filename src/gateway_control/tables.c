#include "gateway_control/tables.h"

#include <string.h>
#include <sys/queue.h>
#include <sys/socket.h>

#include "base/clock.h"
#include "base/env.h"
#include "base/file.h"
#include "base/log.h"
#include "base/mem.h"
#include "base/path.h"
#include "base/text.h"
#include "plugin/host.h"

struct waiter {
    LIST_ENTRY(waiter) entry;
    char *path;
    void (*done)(void *arg, const char *problem);
    void *arg;
};
LIST_HEAD(waiters, waiter);

struct tables {
    struct spawner *spawner;
    struct launch_basis *basis;
    char *folder;
    unsigned plugin_hash; /* the plugin holds the classes of the operations */
    struct waiters waiters;

    /* While the builder runs. It reads the names of the parts that are wanted, a line each, and
     * writes a byte whenever it has finished one of those. */
    struct plugin_host builder;
    int channel;
    struct event *watch;
    char *mark; /* the file that is to show that its table is whole */
};

struct tables *tables_new(struct spawner *spawner, struct launch_basis *basis, const char *cache)
{
    struct tables *tables = mem_alloc(sizeof *tables);
    *tables = (struct tables){spawner, basis, path_join(cache, "tables"), .channel = -1};
    return tables;
}

static unsigned plugin_hash(struct tables *tables)
{
    for (const struct embedded_file *file = tables->plugin_hash ? NULL : plugin_files;
         file && file->name; file++)
        tables->plugin_hash ^= (unsigned)text_hash(file->text);
    return tables->plugin_hash;
}

char *tables_folder(struct tables *tables, const char *cli_version)
{
    return text_format("%s/%s.%08x", tables->folder, cli_version, plugin_hash(tables));
}

/* Only the CLI can tell its version, so the mark goes by the installed file. */
static char *mark_of_install(struct tables *tables)
{
    return text_format("%s/whole-%016llx.%08x", tables->folder,
                       (unsigned long long)text_hash(buf_text(&tables->basis->install.version)),
                       plugin_hash(tables));
}

/* Tells those whose part is there. With a `cause`, it tells the others too. */
static void tell_waiters(struct tables *tables, const char *cause)
{
    AUTO_FREE char *problem =
        cause ? text_format("the table of AWS's operations cannot be made: %s", cause) : NULL;
    /* Whoever is told may begin to wait again, and is then ahead of this walk. */
    for (struct waiter *waiter = LIST_FIRST(&tables->waiters), *next; waiter; waiter = next) {
        next = LIST_NEXT(waiter, entry);
        bool is_there = path_exists(waiter->path);
        if (!is_there && !problem)
            continue;
        LIST_REMOVE(waiter, entry);
        waiter->done(waiter->arg, is_there ? NULL : problem);
        free(waiter->path);
        free(waiter);
    }
}

static void forget_builder(struct tables *tables)
{
    plugin_host_free(&tables->builder);
    tables->builder = (struct plugin_host){0};
    clock_release(&tables->watch);
    fd_close(&tables->channel);
    free(tables->mark);
    tables->mark = NULL;
}

static void on_progress(int fd, short what, void *arg)
{
    struct tables *tables = arg;
    AUTO_BUF bytes = {0};
    if (fd_read_some(fd, &bytes) <= 0)
        clock_release(&tables->watch);
    tell_waiters(tables, NULL);
}

static void start_builder(struct tables *tables);

static void on_builder_end(void *arg, const struct process_end *end)
{
    struct tables *tables = arg;
    tables->builder.process = NULL;
    /* The user has deleted the cache under it. */
    if (!end->problem && !LIST_EMPTY(&tables->waiters) && !path_exists(tables->folder)) {
        forget_builder(tables);
        start_builder(tables);
        return;
    }
    AUTO_FREE char *cause = end->problem ? text_copy(end->problem)
                            : end->code  ? plugin_host_last_words(&tables->builder)
                                         : text_copy("the CLI has been replaced meanwhile");
    if (!end->code && !end->problem && file_replace(tables->mark, "", 0))
        log_write(LOG_DEBUG, "the gateway's table is whole");
    forget_builder(tables);
    tell_waiters(tables, cause);
}

static void start_builder(struct tables *tables)
{
    struct launch_basis *basis = tables->basis;
    AUTO_LAUNCH_CONTEXT context = launch_context_for_cli(basis);
    char *problem = plugin_install(basis);
    if (!problem && !file_make_folders(tables->folder))
        problem = text_errno("%s", tables->folder);
    sandbox_policy_allow_write(&context.policy, tables->folder);
    AUTO_FREE char *pattern = tables_folder(tables, "VERSION");
    env_set(&context.env, "_AWS_MCP_TABLE", pattern);
    tables->mark = mark_of_install(tables);
    struct plugin_start start = {tables->spawner, basis, &context, &context.env, PLUGIN_TABLE};
    struct process_listener listener = {on_builder_end, tables};
    tables->channel = problem ? -1 : plugin_host_start(&tables->builder, &start, listener);
    if (tables->channel >= 0)
        tables->watch =
            clock_watch(spawner_base(tables->spawner), tables->channel, on_progress, tables);
    else
        tables->builder.process = child_refuse(
            tables->spawner, problem ? problem : text_errno("cannot start the AWS CLI"), listener);
}

void tables_build_ahead(struct tables *tables)
{
    AUTO_FREE char *mark = mark_of_install(tables);
    if (!tables->builder.process && !path_exists(mark))
        start_builder(tables);
}

void tables_await(struct tables *tables, const char *folder, const char *part,
                  void (*done)(void *arg, const char *problem), void *arg)
{
    struct waiter *waiter = mem_alloc(sizeof *waiter);
    *waiter = (struct waiter){.path = path_join(folder, part), done, arg};
    LIST_INSERT_HEAD(&tables->waiters, waiter, entry);
    if (!tables->builder.process)
        start_builder(tables);
    /* If this is lost, the part still comes in its turn. */
    AUTO_FREE char *line = text_format("%s\n", part);
    send(tables->channel, line, strlen(line), MSG_DONTWAIT);
}

void tables_free(struct tables *tables)
{
    forget_builder(tables);
    tell_waiters(tables, "the server is ending");
    free(tables->folder);
    free(tables);
}
