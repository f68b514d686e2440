#include "cli/fork_server.h"

#include <string.h>
#include <sys/queue.h>
#include <sys/socket.h>

#include "base/clock.h"
#include "base/env.h"
#include "base/log.h"
#include "base/mem.h"
#include "base/os.h"
#include "base/path.h"
#include "base/text.h"
#include "base/utf8.h"
#include "cli/plugin.h"
#include "cli/worker.h"
#include "output/capture.h"
#include "proc/pipe_reader.h"
#include "shell/aws_line.h"

/* The parent's control socket. It says "R" when it is ready. The server sends orders of a fixed
 * size, each with a socket for a new copy and the name of a service to load before the fork. */
enum { CONTROL_FD = 3, ORDER_SIZE = 64, START_MS = 60000 };

struct parent {
    LIST_ENTRY(parent) link;
    struct warm *warm;
    struct process *process;
    int control;
    int spare; /* the socket of a copy that is forked ahead of need */
    struct event *watch;
    struct pipe_reader reader;
    struct excerpt output;
    bool ready;
};

struct warm {
    struct cli_launcher launcher;
    struct parent *current;
    LIST_HEAD(, parent) parents; /* with the retired ones that still finish commands */
    struct buf identity;         /* of the CLI and jail that the last parent was started for */
    char *failure;               /* why that one never got ready */
    const char *last_logged;
    struct event *timer;
    long idle_seconds;
};

/* Without its control socket it exits, once its commands have ended. */
static void retire(struct parent *parent)
{
    if (!parent)
        return;
    clock_release(&parent->watch);
    fd_close(&parent->control);
    fd_close(&parent->spare);
    if (parent->warm->current == parent)
        parent->warm->current = NULL;
}

static void parent_free(struct parent *parent)
{
    retire(parent);
    process_stop(&parent->process);
    pipe_reader_close(&parent->reader);
    excerpt_free(&parent->output);
    LIST_REMOVE(parent, link);
    free(parent);
}

static void give_up(struct warm *warm, const char *reason)
{
    free(warm->failure);
    warm->failure = text_copy(reason);
    log_write(LOG_INFO, "commands start cold: %s", reason);
}

static void on_parent_end(void *arg, const struct process_end *end)
{
    struct parent *parent = arg;
    struct warm *warm = parent->warm;
    parent->process = NULL;
    pipe_reader_close(&parent->reader);
    AUTO_FREE char *output = excerpt_text(&parent->output);
    const char *last_line = strrchr(output, '\n') ? strrchr(output, '\n') + 1 : output;
    if (warm->current == parent && !parent->ready) {
        const char *said = text_after(output, "aws-mcp: ");
        AUTO_FREE char *reason =
            said ? text_copy(said)
                 : text_format("this CLI is not recognised: it did not load the plugin (%s)",
                               end->problem ? end->problem : last_line);
        give_up(warm, reason);
    } else if (end->code) {
        log_write(LOG_WARNING,
                  "the warm CLI died with exit status %d; commands start cold until it is back. %s",
                  end->code, last_line);
    }
    parent_free(parent);
}

/* Returns the socket of a new copy, or -1. */
static int order_copy(const struct parent *parent, const char *service)
{
    AUTO_FREE char *order = text_format("%-*.*s", ORDER_SIZE, ORDER_SIZE, service);
    int ends[2];
    if (!os_socket_pair(ends))
        return -1;
    if (fd_send(parent->control, order, ORDER_SIZE, &ends[1], 1) != ORDER_SIZE)
        fd_close(&ends[0]);
    fd_close(&ends[1]);
    return ends[0];
}

static void on_control(int fd, short what, void *arg)
{
    struct parent *parent = arg;
    char said = 0;
    clock_release(&parent->watch);
    if (recv(fd, &said, 1, MSG_DONTWAIT) != 1 || said != 'R')
        return;
    parent->ready = true;
    clock_arm(parent->warm->timer, parent->warm->idle_seconds * 1000);
    log_write(LOG_DEBUG, "the warm CLI is ready");
}

static void on_timer(int fd, short what, void *arg)
{
    struct warm *warm = arg;
    if (warm_is_starting(warm)) {
        give_up(warm, "the warm CLI did not get ready within a minute");
        parent_free(warm->current);
    }
    retire(warm->current);
}

static void start_parent(struct warm *warm, const struct strv *env)
{
    int ends[2];
    if (!os_socket_pair(ends))
        return;
    struct event_base *base = spawner_base(warm->launcher.spawner);
    struct parent *parent = mem_alloc(sizeof *parent);
    *parent = (struct parent){.warm = warm, .control = ends[0], .spare = -1};
    LIST_INSERT_HEAD(&warm->parents, parent, link);
    AUTO_FD theirs = ends[1];
    AUTO_FD output = pipe_reader_open(&parent->reader, base, excerpt_add, &parent->output);
    AUTO_FD nothing = fd_open_null();
    if (output < 0 || nothing < 0) {
        parent_free(parent);
        return;
    }
    struct fd_map fds = fd_map_streams(nothing, output, output);
    fd_map_set(&fds, CONTROL_FD, theirs);
    AUTO_STRV argv = {0};
    strv_add_all(&argv, WORDS("aws", PLUGIN_SERVE));
    struct cli_launch launch = {.argv = &argv, .env = env, .folder = "/", .fds = &fds};
    parent->process =
        cold_launch(&warm->launcher, &launch, (struct process_listener){on_parent_end, parent});
    fd_set_nonblocking(parent->control);
    parent->watch = clock_watch(base, parent->control, on_control, parent);
    parent->spare = order_copy(parent, "");
    warm->current = parent;
    clock_arm(warm->timer, START_MS);
}

static const char *standing_obstacle(const struct setup *setup)
{
    if (!os_loaded_fork_is_safe)
        return "forking a loaded process is not safe on this system";
    if (!setup->program)
        return "there is no CLI";
    if (setup->config.has_plugins)
        return "the AWS config has a [plugins] section";
    if (env_get(&setup->cli_env, "AWS_DATA_PATH") ||
        path_has(env_get(&setup->cli_env, "HOME"), ".aws/models"))
        return "AWS_DATA_PATH or ~/.aws/models adds service models";
    if (setup->options.tool_access != TOOL_ACCESS_CREDENTIALS &&
        sandbox_policy_can_influence(&setup->base, setup->plugin_folder))
        return "every folder that could hold the plugin is writable by commands";
    return NULL;
}

static void log_once(struct warm *warm, const char *reason)
{
    if (reason != warm->last_logged)
        log_write(LOG_INFO, "starting the CLI cold: %s", reason);
    warm->last_logged = reason;
}

void warm_up(struct warm *warm)
{
    const struct setup *setup = warm->launcher.setup;
    const char *obstacle = standing_obstacle(setup);
    if (obstacle) {
        log_once(warm, obstacle);
        retire(warm->current);
        return;
    }
    /* A jail holds on to the files that it was granted, not to their names. */
    struct buf identity = {0};
    buf_add_text(&identity, buf_text(&setup->program_version));
    sandbox_policy_fingerprint(&setup->cli_policy, &identity);
    if (!text_equal(identity.data, warm->identity.data)) {
        retire(warm->current);
        free(warm->failure);
        warm->failure = NULL;
    }
    buf_free(&warm->identity);
    warm->identity = identity;
    if (warm->current || warm->failure)
        return;
    AUTO_STRV env = {0};
    AUTO_FREE char *problem = plugin_prepare(setup, &env);
    if (problem)
        give_up(warm, problem);
    else
        start_parent(warm, &env);
}

static const char *obstacle_for(const struct cli_launch *launch, const struct setup *setup)
{
    if (aws_line_option(launch->argv, "--debug"))
        return "--debug needs a logging thread that a forked copy lacks";
    STRV_FOREACH (word, launch->argv)
        if (!utf8_is_valid(word))
            return "an argument is not UTF-8, which each build of the CLI treats in its own way";
    for (const char *const *name = WORDS("LANG", "LC_ALL", "TZ"); *name; name++)
        if (!text_equal(env_value(launch->env, *name), env_value(&setup->cli_env, *name)))
            return "the command sets its own locale or time zone";
    return NULL;
}

static struct process *warm_launch(struct cli_launcher *launcher, const struct cli_launch *launch,
                                   struct process_listener listener)
{
    struct warm *warm = (struct warm *)launcher;
    const char *obstacle = obstacle_for(launch, launcher->setup);
    if (obstacle) {
        log_once(warm, obstacle);
        return NULL;
    }
    warm_up(warm);
    struct parent *parent = warm->current;
    /* One run is done sooner cold than by waiting for the parent; several are not. */
    if (!parent || launch->in_background || (!parent->ready && !launch->in_a_crowd))
        return NULL;
    if (parent->ready)
        clock_arm(warm->timer, warm->idle_seconds * 1000);

    AUTO_STRV words = {0};
    aws_line_command(launch->argv, &words);
    const char *service = strv_at(&words, text_equal(strv_at(&words, 0), PLUGIN_QUERY) ? 2 : 0);
    int channel = parent->spare >= 0 ? parent->spare : order_copy(parent, "");
    struct process *run =
        channel < 0 ? NULL
                    : warm_run_start(spawner_base(launcher->spawner), channel, launch, listener);
    parent->spare = order_copy(parent, text_is_word(service, "-") ? service : "");
    return run;
}

struct warm *warm_new(struct spawner *spawner, const struct setup *setup, long idle_seconds)
{
    struct warm *warm = mem_alloc(sizeof *warm);
    warm->launcher =
        (struct cli_launcher){.launch = warm_launch, .setup = setup, .spawner = spawner};
    warm->timer = clock_timer(spawner_base(spawner), on_timer, warm);
    warm->idle_seconds = idle_seconds;
    return warm;
}

struct cli_launcher *warm_launcher(struct warm *warm)
{
    return &warm->launcher;
}

bool warm_is_starting(const struct warm *warm)
{
    return warm->current && !warm->current->ready;
}

const char *warm_obstacle(const struct warm *warm)
{
    const char *obstacle = standing_obstacle(warm->launcher.setup);
    return obstacle ? obstacle : warm->failure;
}

void warm_free(struct warm *warm)
{
    if (!warm)
        return;
    for (struct parent *parent = LIST_FIRST(&warm->parents), *next; parent; parent = next) {
        next = LIST_NEXT(parent, link);
        parent_free(parent);
    }
    clock_release(&warm->timer);
    buf_free(&warm->identity);
    free(warm->failure);
    free(warm);
}
