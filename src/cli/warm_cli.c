/*     ABSENT --> LOADING --> READY
 *        ^----------+----------+
 *
 * ABSENT   Nothing is loaded. The start of the server, or a run, has a process started.
 * LOADING  A fork server or a spare is loading. If it finds that its kind does not work with this
 *          CLI, one of the next kind is started. After any other failure, runs start cold;
 *          spares get a few tries first, if the cause may pass.
 * READY    It waits for runs.
 *
 * It is ABSENT again when the process dies, has been idle for too long, or was started for another
 * CLI or jail, and when a run takes the spare. Only a run leads to a new process of the same kind,
 * so one that keeps dying is never restarted in a loop. */
#include "cli/warm_cli.h"

#include <string.h>

#include "aws/cli_inputs.h"
#include "aws/seal.h"
#include "base/clock.h"
#include "base/env.h"
#include "base/log.h"
#include "base/mem.h"
#include "base/os.h"
#include "base/path.h"
#include "base/text.h"
#include "base/utf8.h"
#include "cli/fork_server.h"
#include "cli/idle_workers.h"
#include "cli/warm_worker.h"
#include "shell/aws_line.h"

enum {
    LOAD_MS = 60000,
    /* A run has the processor to itself for this long, by when most only wait for AWS. A low
     * priority would not do instead, since a spare could not shed it for its own run. */
    NEXT_SPARE_MS = 150,
    MAX_SPARE_SERVICES = 6,
    /* A spare may fail for reasons that pass, such as a lack of memory. */
    MAX_LOST_SPARES = 3,
};

const char *const warm_kind_names[] = {
    [WARM_KIND_FORK] = "fork",
    [WARM_KIND_SPARE] = "spare",
    [WARM_KIND_IMPORTS] = "imports",
    [WARM_KIND_NONE] = NULL,
};

enum warm_state { WARM_ABSENT, WARM_LOADING, WARM_READY };

/* What has been learnt of one CLI in one jail. */
struct experience {
    enum warm_kind best;        /* the quicker kinds have failed */
    char *because;              /* why the last of those did */
    char *imports_only_because; /* why spares load less than they are asked to, or NULL */
    int lost_spares;            /* in a row, while they were loading */
    bool has_been_ready;
};

struct warm_cli {
    struct warm_options options;
    enum warm_state state;
    enum warm_kind kind; /* of the process that is loading or ready */
    struct fork_server *fork_server;
    struct worker *spare;
    struct strv services; /* for a spare to load, the most recently used first */

    struct buf fingerprint; /* of the CLI and the jail that the experience is about */
    struct experience experience;
    const char *last_logged;
    struct event *deadline; /* for the loading, and then for being idle */
    struct event *next_spare;
};

static void become_absent(struct warm_cli *warm)
{
    warm->state = WARM_ABSENT;
    warm->spare = NULL;
    event_del(warm->deadline);
}

static const char *spare_name(const struct warm_cli *warm)
{
    return warm->state == WARM_READY ? "a ready spare" : "a loading spare";
}

void warm_cli_let_go(struct warm_cli *warm)
{
    if (warm->spare) {
        log_write(LOG_DEBUG, "%s is let go", spare_name(warm));
        warm->spare->discard(warm->spare);
    }
    fork_server_retire(warm->fork_server);
    become_absent(warm);
}

static void log_choice(struct warm_choice choice)
{
    static const char *const starts[] = {
        [WARM_KIND_FORK] = "from the fork server",
        [WARM_KIND_SPARE] = "from spares",
        [WARM_KIND_IMPORTS] = "from spares that load only the CLI's modules",
        [WARM_KIND_NONE] = "cold",
    };
    log_write(LOG_INFO, "commands start %s: %s", starts[choice.kind], choice.because);
}

static void log_once(struct warm_cli *warm, const char *reason)
{
    if (reason != warm->last_logged)
        log_write(LOG_INFO, "starting the CLI cold: %s", reason);
    warm->last_logged = reason;
}

static void forget(struct experience *experience)
{
    free(experience->because);
    free(experience->imports_only_because);
    *experience = (struct experience){0};
}

/* It holds until the CLI or the jail changes. */
static void fall_back(struct warm_cli *warm, enum warm_kind kind, const char *reason)
{
    forget(&warm->experience);
    warm->experience = (struct experience){.best = kind, .because = text_copy(reason)};
    log_choice((struct warm_choice){kind, reason});
}

static void on_ready(void *arg, const struct plugin_report *report)
{
    struct warm_cli *warm = arg;
    warm->state = WARM_READY;
    warm->experience.has_been_ready = true;
    warm->experience.lost_spares = 0;
    clock_arm(warm->deadline, warm->options.idle_seconds * 1000);
    gateway_process_start_ahead(warm->options.gateway, report->version, report->ca_file);
    log_write(LOG_DEBUG, "the warm CLI is ready");
}

/* The process has ended, or was killed for its slowness, while it was loading. */
static void on_failed(void *arg, int code, const char *error)
{
    struct warm_cli *warm = arg;
    struct experience *experience = &warm->experience;
    bool is_fork = warm->kind == WARM_KIND_FORK, was_killed = plugin_was_killed(code);
    bool may_pass = !is_fork && (was_killed || experience->has_been_ready);
    become_absent(warm);
    if (may_pass && ++experience->lost_spares < MAX_LOST_SPARES) {
        log_write(LOG_WARNING, "a spare did not get ready: %s", error);
    } else if (code == PLUGIN_EXIT_TRY_SIMPLER || (is_fork && was_killed)) {
        fall_back(warm, warm->kind + 1, error);
        warm_cli_prepare(warm);
    } else {
        fall_back(warm, WARM_KIND_NONE, error);
    }
}

static void on_fork_server_end(void *arg, int code, const char *error)
{
    struct warm_cli *warm = arg;
    if (warm->state == WARM_LOADING)
        on_failed(warm, code, error);
    else
        become_absent(warm);
}

static void on_spare_report(void *arg, const struct plugin_report *report)
{
    struct warm_cli *warm = arg;
    if (report->event != PLUGIN_READY)
        return;
    if (report->reason && warm->kind == WARM_KIND_SPARE && !warm->experience.imports_only_because) {
        warm->experience.imports_only_because = text_copy(report->reason);
        log_choice((struct warm_choice){WARM_KIND_IMPORTS, report->reason});
    }
    on_ready(warm, report);
}

static void on_spare_end(void *arg, const struct process_end *end, bool declined)
{
    struct warm_cli *warm = arg;
    if (warm->state == WARM_LOADING) {
        on_failed(warm, end->code, end->problem ? end->problem : "a spare ended by itself");
        return;
    }
    become_absent(warm);
    log_write(LOG_WARNING, "a ready spare died with exit status %d; the next command starts cold",
              end->code);
}

static void on_deadline(int fd, short what, void *arg)
{
    struct warm_cli *warm = arg;
    if (warm->state != WARM_LOADING) {
        warm_cli_let_go(warm);
        return;
    }
    fork_server_kill(warm->fork_server);
    warm_cli_let_go(warm);
    on_failed(warm, EXIT_CANNOT_RUN, "the warm CLI did not get ready within a minute");
}

static void on_next_spare(int fd, short what, void *warm)
{
    warm_cli_prepare(warm);
}

/* The best kind that the system and the user's set-up allow. */
static struct warm_choice standing_choice(const struct warm_options *options)
{
    const struct launch_basis *basis = options->basis;
    if (options->best == WARM_KIND_NONE || !basis->install.program)
        return (struct warm_choice){WARM_KIND_NONE, basis->install.program ? "AWS_MCP_WARM is off"
                                                                           : "there is no CLI"};
    if (basis->credentials.config.plugins)
        return (struct warm_choice){WARM_KIND_IMPORTS, "the AWS config has a [plugins] section"};
    if (env_get(&basis->cli_env, "AWS_DATA_PATH") ||
        (basis->options.credentials != CREDENTIALS_ENV &&
         path_has(basis->options.home, ".aws/models")))
        return (struct warm_choice){WARM_KIND_IMPORTS,
                                    "AWS_DATA_PATH or ~/.aws/models adds service models"};
    if (options->best == WARM_KIND_FORK && !os_loaded_fork_is_safe)
        return (struct warm_choice){WARM_KIND_SPARE,
                                    "forking a loaded process is not safe on this system"};
    return (struct warm_choice){options->best, NULL};
}

static struct warm_choice kind_to_start(const struct warm_cli *warm)
{
    struct warm_choice standing = standing_choice(&warm->options);
    const struct experience *experience = &warm->experience;
    return experience->best > standing.kind
               ? (struct warm_choice){experience->best, experience->because}
               : standing;
}

struct warm_choice warm_cli_choice(const struct warm_cli *warm)
{
    struct warm_choice choice = kind_to_start(warm);
    const char *because = warm->experience.imports_only_because;
    return choice.kind == WARM_KIND_SPARE && because
               ? (struct warm_choice){WARM_KIND_IMPORTS, because}
               : choice;
}

bool warm_cli_can_narrow(const struct warm_cli *warm)
{
    const struct sandbox *sandbox = spawner_sandbox(warm->options.spawner);
    return sandbox->backend && sandbox->backend->open_narrow_ruleset && sandbox->can_narrow &&
           warm->options.basis->options.is_sealed && kind_to_start(warm).kind == WARM_KIND_FORK;
}

/* A sandbox's rules refer to inodes, so a file that is replaced needs a new jail. */
static void forget_if_changed(struct warm_cli *warm, const struct launch_context *context)
{
    struct buf fingerprint = {0};
    launch_context_fingerprint(warm->options.basis, context, &fingerprint);
    if (!text_equal(fingerprint.data, warm->fingerprint.data)) {
        warm_cli_let_go(warm);
        forget(&warm->experience);
    }
    buf_free(&warm->fingerprint);
    warm->fingerprint = fingerprint;
}

/* Lets go of a process that no longer fits, and returns the kind that does. */
static enum warm_kind review(struct warm_cli *warm, const struct launch_context *context)
{
    forget_if_changed(warm, context);
    struct warm_choice choice = kind_to_start(warm);
    if (choice.kind != warm->kind) {
        warm_cli_let_go(warm);
        if (choice.because && choice.because != warm->experience.because)
            log_choice(choice);
    }
    warm->kind = choice.kind;
    return choice.kind;
}

static void load(struct warm_cli *warm, const struct launch_context *context)
{
    if (warm->state != WARM_ABSENT || warm->kind == WARM_KIND_NONE)
        return;
    AUTO_FREE char *problem = plugin_install(warm->options.basis);
    if (problem) {
        fall_back(warm, WARM_KIND_NONE, problem);
        return;
    }
    __attribute__((cleanup(sandbox_policy_free))) struct sandbox_policy narrow = {0};
    bool can_narrow = warm_cli_can_narrow(warm);
    if (can_narrow)
        launch_context_narrow(warm->options.basis, &context->policy, &narrow);
    struct plugin_start start = {
        .narrow = can_narrow ? &narrow : NULL,
        .spawner = warm->options.spawner,
        .basis = warm->options.basis,
        .context = context,
        .env = &context->env,
        .word = warm->kind == WARM_KIND_FORK ? PLUGIN_SERVE : PLUGIN_SPARE,
        .refusals = &warm->options.refusals,
        .services = warm->kind == WARM_KIND_SPARE ? &warm->services : NULL,
    };
    bool has_started;
    if (warm->kind == WARM_KIND_FORK) {
        has_started = fork_server_start(warm->fork_server, &start);
    } else {
        warm->spare = cold_worker_start(
            &start, NULL, (struct worker_listener){on_spare_report, on_spare_end, warm});
        has_started = warm->spare != NULL;
    }
    if (has_started) {
        warm->state = WARM_LOADING;
        clock_arm(warm->deadline, LOAD_MS);
    }
}

void warm_cli_prepare(struct warm_cli *warm)
{
    if (seal_obstacle(warm->options.basis))
        return;
    AUTO_LAUNCH_CONTEXT context = launch_context_for_cli(warm->options.basis);
    review(warm, &context);
    load(warm, &context);
}

/* Why no CLI that was loaded ahead can run this, or NULL. */
static const char *obstacle_for(const struct launch *launch, const struct launch_context *context)
{
    if (aws_line_option(&launch->argv, "--debug"))
        return "--debug needs a CLI that logs all of its start";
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

/* The next command is likely to be for the same service. Allocated; "" if there is none. */
static char *service_of(const struct launch *launch)
{
    AUTO_STRV words = {0};
    aws_line_command(&launch->argv, &words);
    /* A query names it after its kind. */
    const char *service = strv_at(&words, launch->is_query ? 1 : 0);
    return text_copy(text_is_word(service, "-") && strlen(service) <= FORK_SERVER_MAX_NAME ? service
                                                                                           : "");
}

static void note_use(struct warm_cli *warm, const char *service)
{
    struct strv services = {0};
    if (*service)
        strv_add(&services, service);
    STRV_FOREACH (earlier, &warm->services)
        if (services.count < MAX_SPARE_SERVICES)
            strv_add_unique(&services, earlier);
    strv_free(&warm->services);
    warm->services = services;
}

/* The ruleset of sandbox/narrowing.h, or -1. */
static int open_narrow_ruleset(const struct warm_cli *warm, const struct launch_context *context)
{
    const struct sandbox *sandbox = spawner_sandbox(warm->options.spawner);
    __attribute__((cleanup(sandbox_policy_free))) struct sandbox_policy narrow = {0};
    launch_context_narrow(warm->options.basis, &context->policy, &narrow);
    return sandbox->backend->open_narrow_ruleset(sandbox, &narrow);
}

static struct worker *take_forked(struct warm_cli *warm, const struct warm_request *request,
                                  const char *service)
{
    int ruleset = request->only_reads ? open_narrow_ruleset(warm, request->context) : -1;
    bool can_start = warm->state != WARM_ABSENT && (ruleset >= 0 || !request->only_reads);
    int channel = can_start ? fork_server_take_worker(warm->fork_server, service) : -1;
    if (channel >= 0)
        return warm_worker_start(warm->options.spawner, channel, ruleset, request->launch,
                                 request->env, request->listener);
    fd_close(&ruleset);
    return NULL;
}

/* A spare stops loading when its command comes, so even a spare that is still loading is ahead of a
 * cold worker. But a spare behind a wrapper script declines a command whose variables differ from
 * its own, and that command would have waited for nothing. */
static struct worker *take_spare(struct warm_cli *warm, const struct warm_request *request)
{
    struct worker *spare = warm->spare;
    bool is_worth_taking = warm->state == WARM_LOADING
                               ? !cli_inputs_differ(request->env, &request->context->env, ~0U)
                               : warm->state == WARM_READY;
    bool is_taken =
        is_worth_taking && spare->assign(spare, request->launch, request->env, request->listener);
    if (is_taken) {
        log_write(LOG_DEBUG, "%s takes the command", spare_name(warm));
        become_absent(warm);
    }
    if (warm->state == WARM_ABSENT && !evtimer_pending(warm->next_spare, NULL))
        clock_arm(warm->next_spare, NEXT_SPARE_MS);
    return is_taken ? spare : NULL;
}

struct worker *warm_cli_start_worker(struct warm_cli *warm, const struct warm_request *request)
{
    const struct launch *launch = request->launch;
    if (warm->options.best == WARM_KIND_NONE)
        return NULL;
    const char *obstacle = obstacle_for(launch, request->context);
    if (obstacle) {
        log_once(warm, obstacle);
        return NULL;
    }
    enum warm_kind kind = review(warm, request->context);
    if (kind == WARM_KIND_FORK)
        load(warm, request->context);
    if (kind == WARM_KIND_NONE || launch->in_background ||
        (request->only_reads && !warm_cli_can_narrow(warm)))
        return NULL;
    if (kind == WARM_KIND_FORK && warm->state == WARM_READY)
        clock_arm(warm->deadline, warm->options.idle_seconds * 1000);

    AUTO_FREE char *service = service_of(launch);
    note_use(warm, service);
    uint64_t generation = text_hash(buf_text(&warm->fingerprint)) + kind;
    struct worker *worker = launch->idle ? idle_workers_assign(launch->idle, generation, launch,
                                                               request->env, request->listener)
                                         : NULL;
    if (!worker)
        worker = kind == WARM_KIND_FORK ? take_forked(warm, request, service)
                                        : take_spare(warm, request);
    if (worker)
        worker->generation = generation;
    return worker;
}

struct warm_cli *warm_cli_new(const struct warm_options *options)
{
    struct event_base *base = spawner_base(options->spawner);
    struct warm_cli *warm = mem_alloc(sizeof *warm);
    *warm = (struct warm_cli){
        .options = *options,
        .kind = options->best,
        .fork_server = fork_server_new(
            base, (struct fork_server_listener){on_ready, on_fork_server_end, warm}),
        .deadline = clock_timer(base, on_deadline, warm),
        .next_spare = clock_timer(base, on_next_spare, warm),
    };
    strv_add_all(&warm->services, WORDS("sts", "s3", "ec2"));
    return warm;
}

bool warm_cli_is_loading(const struct warm_cli *warm)
{
    return warm->state == WARM_LOADING;
}

void warm_cli_free(struct warm_cli *warm)
{
    if (warm->spare)
        warm->spare->discard(warm->spare);
    fork_server_free(warm->fork_server);
    clock_release(&warm->deadline);
    clock_release(&warm->next_spare);
    strv_free(&warm->services);
    buf_free(&warm->fingerprint);
    forget(&warm->experience);
    free(warm);
}
