#include "plugin/host.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/env.h"
#include "base/file.h"
#include "base/mem.h"
#include "base/os.h"
#include "base/path.h"
#include "base/text.h"

#define PLUGIN_NESTED "aws-mcp-nested"
#define SETTING(name) "_AWS_MCP_" name
#define LIST_SEPARATOR "\x1f"
enum { CHANNEL_FD = 3 };

/* The hooks use the modules at the top too. */
static bool is_for_hooks(const char *name)
{
    return !strchr(name, '/') || text_starts(name, "script/");
}

/* `last` is written after the files, and so shows that they are there. */
static bool write_part(const char *folder, bool for_hooks, const char *last, const char *text)
{
    AUTO_FREE char *last_path = path_join(folder, last);
    if (path_exists(last_path))
        return true;
    for (const struct embedded_file *file = plugin_files; file->name; file++) {
        AUTO_FREE char *path = text_format("%s/aws_mcp/%s", folder, file->name);
        AUTO_FREE char *parent = path_parent(path);
        if (is_for_hooks(file->name) == for_hooks &&
            (!file_make_folders(parent) || !file_replace(path, file->text, strlen(file->text))))
            return false;
    }
    return file_replace(last_path, text, strlen(text));
}

bool plugin_install_hooks(const struct launch_basis *basis)
{
    return write_part(basis->plugin_folder, true, "hooks", "");
}

char *plugin_install(const struct launch_basis *basis)
{
    if (!basis->install.program)
        return install_advice(basis->options.cli);
    AUTO_FREE char *config = text_format(
        "[plugins]\naws_mcp = aws_mcp\ncli_legacy_plugin_path = %s\n", basis->plugin_folder);
    return plugin_install_hooks(basis) && write_part(basis->plugin_folder, false, "config", config)
               ? NULL
               : text_errno("cannot write to %s", basis->plugin_folder);
}

static void swap_variable(struct strv *env, const char *name, const char *value,
                          const char *keep_as)
{
    AUTO_FREE char *before = text_copy(env_get(env, name));
    env_set(env, keep_as, before);
    env_set(env, name, value);
}

/* The plugin undoes this as soon as it is loaded. */
static void point_at_plugin(struct strv *env, const char *folder)
{
    AUTO_FREE char *config = path_join(folder, "config");
    swap_variable(env, "AWS_CONFIG_FILE", config, SETTING("CONFIG_FILE"));
    swap_variable(env, "AWS_SHARED_CREDENTIALS_FILE", "/dev/null", SETTING("CREDENTIALS_FILE"));
    /* Version 1 has no cli_legacy_plugin_path. */
    const char *more = env_get(env, "PYTHONPATH");
    AUTO_FREE char *modules = text_format("%s%s%s", folder, more ? ":" : "", more ? more : "");
    env_set(env, "PYTHONPATH", modules);
}

static void set_list(struct strv *env, const char *name, const struct strv *items)
{
    AUTO_FREE char *list = strv_join(items, LIST_SEPARATOR);
    env_set(env, name, list);
}

static void build_env(const struct plugin_start *start, struct strv *env)
{
    const struct launch_basis *basis = start->basis;
    const struct sandbox_backend *backend = spawner_sandbox(start->spawner)->backend;
    strv_add_all(env, strv_items(start->env));
    point_at_plugin(env, basis->plugin_folder);
    env_set(env, SETTING("PLUGIN_FOLDER"), basis->plugin_folder);
    env_set(env, SETTING("SHIM_FOLDER"), basis->shim_folder);
    env_set(env, SETTING("CLI"), start->context->program);
    bool runs_commands = text_is_one_of(start->word, WORDS(PLUGIN_SERVE, PLUGIN_SPARE, PLUGIN_RUN));
    env_set(env, SETTING("SEALED"), basis->options.is_sealed && runs_commands ? "1" : NULL);
    if (backend) {
        AUTO_STRV readable = sandbox_policy_list(&start->context->policy, SANDBOX_READ);
        AUTO_STRV writable = sandbox_policy_list(&start->context->policy, SANDBOX_WRITE);
        strv_add_all(&readable, strv_items(&writable));
        set_list(env, SETTING("READABLE"), &readable);
        env_set(env, SETTING("HIDES_UNGRANTED"), backend->hides_ungranted ? "1" : NULL);
    }
    if (start->services)
        set_list(env, SETTING("SERVICES"), start->services);
    if (text_is_one_of(start->word, WORDS(PLUGIN_SERVE, PLUGIN_SPARE))) {
        /* With these the plugin can tell whether a wrapper has changed any. */
        AUTO_STRV given = {0};
        env_copy_matching(&given, env, WORDS("AWS_*", "KUBECONFIG", "TMPDIR"));
        set_list(env, SETTING("VARIABLES"), &given);
    }
}

bool plugin_host_spawn(struct plugin_host *host, struct spawner *spawner, struct child_spec spec,
                       int number, int socket, struct process_listener listener)
{
    AUTO_FD nothing = fd_open_null();
    AUTO_FD output =
        pipe_reader_open(&host->reader, spawner_base(spawner), excerpt_add, &host->output);
    if (nothing < 0 || output < 0)
        return false;
    struct fd_map fds = fd_map_streams(nothing, output, output);
    fd_map_set(&fds, number, socket);
    spec.program = spec.argv->items[0];
    spec.folder = "/";
    spec.fds = &fds;
    host->process = child_start(spawner, &spec, listener);
    return true;
}

static bool start_on(struct plugin_host *host, const struct plugin_start *start, int channel,
                     struct process_listener listener)
{
    AUTO_STRV argv = strv_of(WORDS(start->context->program, start->word));
    AUTO_STRV env = {0};
    build_env(start, &env);
    struct sandbox_policy policy = start->context->policy;
    policy.narrow = start->narrow;
    struct child_spec spec = {.argv = &argv,
                              .env = &env,
                              .policy = &policy,
                              .refusals = start->refusals,
                              .in_background = start->in_background};
    return plugin_host_spawn(host, start->spawner, spec, CHANNEL_FD, channel, listener);
}

int plugin_host_start(struct plugin_host *host, const struct plugin_start *start,
                      struct process_listener listener)
{
    int ends[2];
    if (!os_socket_pair(ends))
        return -1;
    if (!start_on(host, start, ends[1], listener))
        fd_close(&ends[0]);
    fd_close(&ends[1]);
    return ends[0];
}

char *plugin_host_last_words(struct plugin_host *host)
{
    pipe_reader_close(&host->reader);
    AUTO_FREE char *output = excerpt_text(&host->output);
    const char *newline = strrchr(output, '\n');
    return text_copy(newline ? newline + 1 : output);
}

bool plugin_was_killed(int code)
{
    return code > EXIT_BY_SIGNAL && code < EXIT_BY_SIGNAL + NSIG;
}

char *plugin_host_error(struct plugin_host *host, const struct process_end *end)
{
    AUTO_FREE char *last_words = plugin_host_last_words(host);
    const char *from_plugin = text_after(last_words, "aws-mcp: ");
    if (from_plugin)
        return text_copy(from_plugin);
    if (!end->problem && plugin_was_killed(end->code))
        return text_format("the CLI was killed by signal %d as it loaded",
                           end->code - EXIT_BY_SIGNAL);
    return text_format("this CLI did not load the server's plugin (%s). If it is a wrapper, or not "
                       "the AWS CLI, the user has to set AWS_MCP_CLI to the real one.",
                       end->problem ? end->problem : last_words);
}

void plugin_host_free(struct plugin_host *host)
{
    process_abandon(&host->process);
    pipe_reader_close(&host->reader);
    excerpt_free(&host->output);
}

bool plugin_is_nested(void)
{
    return getenv(SETTING("CLI")) && getenv(SETTING("PLUGIN_FOLDER"));
}

int plugin_exec_nested(const char *const *arguments, const char *const *inherited)
{
    AUTO_STRV env = strv_of(inherited);
    /* The gateway would sign with the user's profile, whatever these files say. */
    if (getenv(SETTING("SEALED")) &&
        (!text_equal(getenv("AWS_CONFIG_FILE"), getenv(SETTING("CONFIG_FILE"))) ||
         !text_equal(getenv("AWS_SHARED_CREDENTIALS_FILE"), getenv(SETTING("CREDENTIALS_FILE"))))) {
        fputs("aws-mcp: not run: an alias cannot choose other AWS files. Use --profile.\n", stderr);
        return EXIT_CANNOT_RUN;
    }
    /* Or a wrapper that looks `aws` up would come back here for ever. */
    AUTO_STRV folders = strv_split(env_get(&env, "PATH"), ":");
    for (size_t i = folders.count; i--;)
        if (text_equal(folders.items[i], getenv(SETTING("SHIM_FOLDER"))))
            strv_remove(&folders, i);
    AUTO_FREE char *search_path = strv_join(&folders, ":");
    env_set(&env, "PATH", search_path);
    point_at_plugin(&env, getenv(SETTING("PLUGIN_FOLDER")));

    AUTO_STRV argv = strv_of(WORDS(getenv(SETTING("CLI")), PLUGIN_NESTED));
    strv_add_all(&argv, arguments);
    execve(argv.items[0], argv.items, env.items);
    AUTO_FREE char *problem = text_errno("cannot run %s", argv.items[0]);
    fprintf(stderr, "aws: %s\n", problem);
    return EXIT_CANNOT_RUN;
}
