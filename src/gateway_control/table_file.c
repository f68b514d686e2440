#include "gateway_control/table_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "base/file.h"
#include "base/log.h"
#include "base/mem.h"
#include "base/path.h"
#include "base/text.h"
#include "plugin/host.h"

struct table_file {
    struct plugin_host host;
    char *path, *draft;
    void (*done)(void *arg, const char *problem);
    void *arg;
};

/* The plugin is part of the name, since it holds the classes of the operations. */
char *table_file_path(const char *cache, const char *cli_version)
{
    static unsigned plugin_hash;
    for (const struct embedded_file *file = plugin_hash ? NULL : plugin_files; file && file->name;
         file++)
        plugin_hash ^= (unsigned)text_hash(file->text);
    return text_format("%s/operations-%s.%08x.table", cache, cli_version, plugin_hash);
}

void table_file_cancel(struct table_file *build)
{
    if (!build)
        return;
    plugin_host_free(&build->host);
    unlink(build->draft);
    free(build->draft);
    free(build->path);
    free(build);
}

static void on_end(void *arg, const struct process_end *end)
{
    struct table_file *build = arg;
    build->host.process = NULL;
    AUTO_FREE char *cause = NULL;
    if (end->code)
        cause = end->problem ? text_copy(end->problem) : plugin_host_last_words(&build->host);
    /* Another server may have been quicker, and its gateway be about to open that file. */
    else if (link(build->draft, build->path) < 0 && errno != EEXIST &&
             rename(build->draft, build->path) < 0)
        cause = text_errno("%s", build->path);
    else
        log_write(LOG_DEBUG, "built the gateway's table %s", build->path);
    AUTO_FREE char *problem =
        cause ? text_format("the table of AWS's operations cannot be made: %s", cause) : NULL;
    struct table_file ended = *build;
    table_file_cancel(build);
    ended.done(ended.arg, problem);
}

struct table_file *table_file_build(struct spawner *spawner, struct launch_plan *plan,
                                    const char *path, void (*done)(void *arg, const char *problem),
                                    void *arg)
{
    struct table_file *build = mem_alloc(sizeof *build);
    *build = (struct table_file){
        .path = text_copy(path), .draft = text_format("%s.XXXXXX", path), .done = done, .arg = arg};
    AUTO_LAUNCH_CONTEXT context = launch_context_for_cli(plan);
    struct plugin_start start = {spawner, plan, &context, &context.env, PLUGIN_TABLE};
    struct process_listener listener = {on_end, build};
    AUTO_FREE char *folder = path_parent(path);
    char *problem = context.program ? plugin_install(plan) : install_advice(plan->options.cli);
    AUTO_FD file = !problem && file_make_folders(folder) ? mkostemp(build->draft, O_CLOEXEC) : -1;
    if (file < 0 || !plugin_host_start_on(&build->host, &start, file, listener))
        build->host.process =
            child_refuse(spawner, problem ? problem : text_errno("%s", folder), listener);
    return build;
}
