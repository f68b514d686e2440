#include "app/app.h"

#include <pwd.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "app/grant_warnings.h"
#include "app/guards.h"
#include "app/token.h"
#include "aws/seal.h"
#include "base/clock.h"
#include "base/env.h"
#include "base/log.h"
#include "base/mem.h"
#include "base/os.h"
#include "base/path.h"
#include "base/text.h"
#include "cli/lookup.h"
#include "proc/trial.h"

extern char **environ;

/* Help is almost all ASCII, so with its escapes this many characters fit a result. */
enum { MAX_HELP = RESULT_MAX_BYTES * 7 / 8 };

int app_fail(char *problem, int code)
{
    log_write(LOG_ERROR, "%s", problem);
    free(problem);
    return code;
}

int app_flush_output(int code)
{
    return fflush(stdout) == 0 && !ferror(stdout)
               ? code
               : app_fail(text_errno("cannot write the output"), EXIT_FAILURE);
}

bool app_wants_colour(const struct app *app)
{
    return isatty(STDOUT_FILENO) && !env_value(&app->env, "NO_COLOR") &&
           !text_equal(env_get(&app->env, "TERM"), "dumb");
}

static char *find_home(const struct strv *env)
{
    const char *home = env_value(env, "HOME");
    const struct passwd *user = home && home[0] == '/' ? NULL : getpwuid(geteuid());
    home = user ? user->pw_dir : home;
    return text_copy(home && home[0] == '/' ? home : "/nonexistent");
}

static struct settings_source source_of(const struct app *app, const char *const *arguments)
{
    return (struct settings_source){
        .env = &app->env, .arguments = arguments, .home = app->home, .folder = app->start_folder};
}

char *app_configure(struct app *app, const char *const *arguments, struct strv *rest)
{
    for (char **entry = environ; *entry; entry++) {
        strv_add(&app->env, *entry);
        /* The original block is what /proc shows to root. */
        if (text_starts(*entry, "AWS_MCP_TOKEN="))
            memset(strchr(*entry, '=') + 1, 0, strlen(strchr(*entry, '=') + 1));
    }
    if (!env_value(&app->env, "PATH"))
        env_set(&app->env, "PATH", "/usr/local/bin:/usr/bin:/bin");
    app->home = find_home(&app->env);
    app->start_folder = getcwd(NULL, 0);
    if (!app->start_folder)
        app->start_folder = text_copy("/");
    struct settings_source source = source_of(app, arguments);
    char *problem = settings_load(&app->settings, &source, rest);
    if (problem)
        return problem;
    log_set_level((enum log_level)app->settings.log_level);
    problem = settings_check_unknown(&app->env);
    return problem ? problem : token_read(&app->settings);
}

static void on_signal(int number, short what, void *arg)
{
    struct app *app = arg;
    app->stop_signal = number;
    if (app->on_stop)
        app->on_stop(app->on_stop_arg);
    else
        event_base_loopbreak(app->base);
}

static void on_libevent_log(int severity, const char *message)
{
    log_write(severity == EVENT_LOG_ERR ? LOG_ERROR : LOG_DEBUG, "libevent: %s", message);
}

char *app_open_loop(struct app *app)
{
    event_set_log_callback(on_libevent_log);
    struct event_config *config = mem_check(event_config_new());
    event_config_set_flag(config, EVENT_BASE_FLAG_IGNORE_ENV | EVENT_BASE_FLAG_NO_CACHE_TIME);
    /* epoll refuses a file or /dev/null as stdin. */
    if (app->settings.transport == TRANSPORT_STDIO || app->program)
        event_config_avoid_method(config, "epoll");
    event_config_avoid_method(config, "kqueue");
    if (app->program && !os_can_poll_terminals)
        event_config_avoid_method(config, "poll");
    app->base = event_base_new_with_config(config);
    event_config_free(config);
    if (!app->base)
        return text_errno("cannot start the event loop");
    static const int stopping[COUNT_OF(app->signals)] = {SIGTERM, SIGINT, SIGHUP};
    for (size_t i = 0; i < COUNT_OF(stopping); i++) {
        app->signals[i] = mem_check(evsignal_new(app->base, stopping[i], on_signal, app));
        event_add(app->signals[i], NULL);
    }
    return NULL;
}

static struct launch_basis *open_basis(const struct app *app, struct sandbox_shared shared)
{
    const struct settings *settings = &app->settings;
    return launch_basis_new(&(struct launch_options){
        .inherited = &app->env,
        .home = app->home,
        .start_folder = app->start_folder,
        .self = app->self,
        .cli = settings->cli,
        .program = app->program,
        .program_home = app->folders.program_home,
        .workspace = app->folders.workspace,
        .shared = shared,
        .scratch = app->folders.scratch,
        .reading = app->folders.reading,
        .private = app->folders.private,
        .read_paths = &settings->read_paths,
        .write_paths = &settings->write_paths,
        .helper_paths = &settings->helper_paths,
        .pass_env = &settings->pass_env,
        .credentials = (enum credentials_mode)settings->sandbox_credentials,
        .tool_access = (enum tool_access)settings->tool_access,
        .is_sealed = settings->sealed,
        .may_unseal = settings->sealed && !settings_need_seal(settings),
        .profiles = &settings->profiles,
    });
}

/* The program will need it at once, and it takes longer to make than anything else in the start. */
static void begin_authority(void *arg)
{
    struct app *app = arg;
    authority_files_begin(&app->authority, app->spawner, app->basis);
}

static void choose_backend(struct app *app, bool is_workspace_named)
{
    const struct settings *settings = &app->settings;
    app->sandbox.search_path = env_get(&app->env, "PATH");
    app->sandbox.self = app->self;
    app->sandbox.max_abi = (int)settings->landlock_abi;
    const char *wanted =
        settings->sandbox_backend ? settings_backend_names[settings->sandbox_backend] : NULL;
    AUTO_LAUNCH_CONTEXT tools = launch_context_for_tools(app->basis);
    struct trial_jail jail = {&tools.policy, &settings->read_paths, is_workspace_named,
                              app->program ? begin_authority : NULL, app};
    app->unconfined_because = settings->sandbox == SANDBOX_DISABLED
                                  ? text_copy("AWS_MCP_SANDBOX is disabled")
                                  : trial_choose_backend(app->spawner, wanted, &jail);
}

/* Makes the launch basis and chooses the backend. The basis is made anew for a backend that cannot
 * guard the workspace. */
static char *open_jails(struct app *app)
{
    struct folders *folders = &app->folders;
    struct sandbox_shared shared = {.workspace = folders->workspace,
                                    .tmp = folders->tmp,
                                    .tmp_record = folders->tmp_record,
                                    .tmp_stand_in = folders->tmp_stand_in};
    bool is_named = app->settings.workspace || folders->private_workspace;
    app->basis = open_basis(app, shared);
    choose_backend(app, is_named);
    if (!app->sandbox.why_unsupervised)
        return NULL;
    launch_basis_free(app->basis);
    sandbox_adapt_shared(&app->sandbox, &shared, is_named);
    struct settings_source source = source_of(app, NULL);
    char *problem = is_named ? NULL : folders_use_private_workspace(folders, &source);
    app->basis = problem ? NULL : open_basis(app, shared);
    return problem;
}

static const enum warm_kind best_warm_kinds[] = {
    [WARM_AUTO] = WARM_KIND_FORK,
    [WARM_SPARE] = WARM_KIND_SPARE,
    [WARM_OFF] = WARM_KIND_NONE,
};

static void open_cli(struct app *app, bool may_be_warm)
{
    const struct settings *settings = &app->settings;
    struct launch_basis *reading = launch_basis_for_reading(app->basis);
    if (app->sandbox.backend) {
        launch_basis_confine(app->basis);
        launch_basis_confine(reading);
    }
    app->basis->machine_obstacle = guards_machine_obstacle(app, app->basis);
    reading->machine_obstacle = guards_machine_obstacle(app, reading);
    reading->open_journal = text_copy(app->basis->open_journal);
    app->why_no_reading = app->program ? text_copy("exec has no tools") : seal_check(reading);
    /* The read tool and the proxy are sealed even where the server is not. */
    app->gateway = gateway_process_new(&(struct gateway_options){
        app->spawner, settings->sealed ? app->basis : reading, &settings->endpoints,
        &settings->rules, app->folders.cache, &settings->tunnels, app->journal.folder,
        app->journal.saves, &app->authority});
    struct warm_options warm = {app->spawner, app->basis,
                                may_be_warm ? best_warm_kinds[settings->warm] : WARM_KIND_NONE,
                                settings->warm_idle, app->gateway};
    app->actor = actor_new(&warm, NULL);
    warm.basis = reading;
    app->reader = actor_new(&warm, app->actor);
    app->cli = cli_new(&(struct cli_options){app->actor, app->spawner, app->audit, app->gateway,
                                             (size_t)settings->max_calls, app->journal.journal});
}

/* An undo runs no command. */
static void open_journal(struct app *app, enum app_use use)
{
    const struct settings *settings = &app->settings;
    struct settings_source source = source_of(app, NULL);
    AUTO_FREE char *lasting = folders_journal(&source);
    app->journal.saves = settings_undo_names[settings->undo];
    struct journal_place_options options = {app->base, lasting, scratch_path(app->folders.private),
                                            use == APP_UNDOES ? NULL : &app->basis->shared_policy,
                                            !app->sandbox.why_unsupervised};
    /* Also if this server keeps none, since another may. */
    app->basis->open_journal = journal_place_is_open(&options) ? text_copy(lasting) : NULL;
    if (!text_equal(settings->audit_log, "off"))
        journal_place_open(&app->journal, &options);
}

struct journal *app_lasting_journal(const struct app *app)
{
    struct settings_source source = source_of(app, NULL);
    AUTO_FREE char *folder = folders_journal(&source);
    return journal_new(folder, JOURNAL_PLACE_PATIENCE_MS);
}

char *app_terminal_lock(const struct app *app)
{
    struct settings_source source = source_of(app, NULL);
    return folders_terminal_lock(&source);
}

struct strv app_control_folders(const struct app *app)
{
    struct settings_source source = source_of(app, NULL);
    return folders_for_control(&source);
}

/* In a folder where no command can read its key, or put a socket of its own. */
static struct control_socket *open_control(const struct app *app)
{
    const struct sandbox_policy *commands = &app->basis->shared_policy;
    AUTO_STRV folders = app_control_folders(app);
    for (size_t i = folders.count; i-- > 0;)
        if (sandbox_policy_can_influence(commands, folders.items[i]) ||
            sandbox_policy_reader(commands, folders.items[i]))
            strv_remove(&folders, i);
    return control_socket_new(app->base, &folders, app->folders.workspace);
}

char *app_own_command(const struct app *app, const char *const *words)
{
    AUTO_FREE char *on_path = path_find_program("aws-mcp", env_get(&app->env, "PATH"), "/");
    AUTO_FREE char *real = on_path ? path_resolve(on_path, NULL) : NULL;
    const char *state = env_value(&app->env, "XDG_STATE_HOME");
    AUTO_FREE char *assignment = state ? text_format("XDG_STATE_HOME=%s", state) : NULL;
    AUTO_STRV line = strv_of(WORDS(state ? "env" : NULL, assignment));
    strv_add(&line, text_equal(real, app->self) ? "aws-mcp" : app->self);
    strv_add_all(&line, words);
    return strv_quote(&line);
}

char *app_open(struct app *app, enum app_use use)
{
    const struct settings *settings = &app->settings;
    app->self = os_program_path();
    if (!app->self)
        return text_errno("cannot find this program's own file");
    struct settings_source source = source_of(app, NULL);
    char *problem = app_open_loop(app);
    if (!problem)
        problem = folders_open(&app->folders, settings, &source);
    if (!problem && app->program)
        problem = folders_open_program_home(&app->folders, path_name(app->program), &source);
    if (!problem)
        app->audit = audit_open(
            app->base, settings->audit_log ? settings->audit_log : app->folders.default_audit_log,
            settings->audit_log != NULL, &problem);
    if (problem)
        return problem;

    app->spawner = spawner_new(app->base, &app->sandbox);
    if ((problem = open_jails(app)))
        return problem;
    open_journal(app, use);
    open_cli(app, use == APP_SERVES || use == APP_EXECS);
    app->run = (struct run_context){
        .cli = app->cli,
        .catalog = catalog_new(app->cli),
        .store = store_new(app->folders.scratch, STORE_LIMITS),
        .plans = plans_new(),
        .control = open_control(app),
        .journal = app->journal.journal,
        .approve_line = app_own_command(app, WORDS("approve")),
        .asks_client = settings->ask == ASK_AUTO,
        .max_output = settings->max_output ? (size_t)settings->max_output : RESULT_MAX_BYTES,
        .limits_size = !settings->max_output,
        .private_workspace = app->folders.private_workspace,
    };
    app->tools = (struct tools){
        /* While nothing can run, the tool is there to say why. */
        .reader = !app->why_no_reading || seal_obstacle(app->basis) ? app->reader : NULL,
        .rules = &settings->rules,
        .run = &app->run,
        .cli = app->cli,
        .catalog = app->run.catalog,
        .index = index_new(app->cli, app->run.catalog, app->folders.cache),
        .registry = registry_new(&app->run, (size_t)settings->max_calls),
        .timeout_seconds = settings->timeout,
        .max_help = settings->max_output ? (size_t)settings->max_output : MAX_HELP,
    };
    app->tools.jobs = jobs_new(app->base, app->tools.registry);
    return NULL;
}

void app_warm_up(struct app *app)
{
    warm_cli_prepare(actor_warm_cli(app->actor));
    if (app->settings.sealed && app->settings.warm != WARM_OFF)
        gateway_process_warm_up(app->gateway, app->settings.warm_idle);
}

char *app_check(struct app *app, bool is_serving)
{
    char *problem = guards_check(app);
    if (problem)
        return problem;
    /* A client hides a server's log, so the server goes on, and each call gives the reason. */
    if (seal_obstacle(app->basis) && is_serving)
        log_write(LOG_ERROR, "no command will run: %s", app->basis->seal_obstacle);
    if (app->basis->seal_obstacle)
        return is_serving ? NULL : text_copy(app->basis->seal_obstacle);
    AUTO_STRV warnings = {0};
    grant_warnings_list(app, &warnings);
    STRV_FOREACH (warning, &warnings)
        log_write(LOG_WARNING, "%s", warning);
    return NULL;
}

static void keep_result(void *kept, const struct lookup_result *result)
{
    AUTO_FREE char *errors = text_trimmed(result->errors);
    *(json_t **)kept = json_pack(
        "{so* so* so so so*}", "succeeded", result->succeeded ? json_true() : NULL, "timed_out",
        result->timed_out ? json_true() : NULL, "output", json_text(result->output), "errors",
        json_text(errors), "findings", json_deep_copy(result->findings));
}

json_t *app_run_cli(struct app *app, const char *tool, const char *const *words, int64_t timeout_ms)
{
    json_t *result = NULL;
    struct lookup *lookup = lookup_start(app->cli, tool, words, timeout_ms, keep_result, &result);
    while (!app->stop_signal && !result)
        event_base_loop(app->base, EVLOOP_ONCE);
    if (!result)
        lookup_cancel(&lookup);
    return result;
}

/* Every wait here has a bound: a stopped run is killed when its grace time is over. */
static void close_commands(struct app *app)
{
    app->on_stop = NULL;
    registry_cancel_all(app->tools.registry);
    index_free(app->tools.index);
    while (!registry_is_idle(app->tools.registry) || !cli_is_idle(app->cli))
        event_base_loop(app->base, EVLOOP_ONCE);
    jobs_free(app->tools.jobs);
    registry_free(app->tools.registry);
    plans_free(app->run.plans);
    control_socket_free(app->run.control);
    free(app->run.approve_line);
    catalog_free(app->run.catalog);
    store_free(app->run.store);
    cli_free(app->cli);
    gateway_process_free(app->gateway);
    actor_free(app->reader);
    actor_free(app->actor);
}

void app_free(struct app *app)
{
    if (app->cli)
        close_commands(app);
    authority_files_free(&app->authority);
    while (app->spawner && !spawner_is_idle(app->spawner))
        event_base_loop(app->base, EVLOOP_ONCE);
    spawner_free(app->spawner);
    audit_close(app->audit);
    journal_place_close(&app->journal);
    sandbox_close(&app->sandbox);
    folders_close(&app->folders);
    for (size_t i = 0; i < COUNT_OF(app->signals); i++)
        clock_release(&app->signals[i]);
    if (app->base)
        event_base_free(app->base);
    settings_free(&app->settings);
    strv_free(&app->env);
    free(app->why_no_reading);
    free(app->unconfined_because);
    free(app->program);
    free(app->home);
    free(app->start_folder);
    free(app->self);
}
