#include "app/app.h"

#include <pwd.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "app/grant_warnings.h"
#include "app/guards.h"
#include "base/clock.h"
#include "base/env.h"
#include "base/file.h"
#include "base/log.h"
#include "base/mem.h"
#include "base/os.h"
#include "base/path.h"
#include "base/text.h"
#include "base/utf8.h"
#include "proc/trial.h"

extern char **environ;

int app_fail(char *problem, int code)
{
    log_write(LOG_ERROR, "%s", problem);
    free(problem);
    return code;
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

static char *read_token(struct settings *settings)
{
    if (settings->transport == TRANSPORT_STDIO || !settings->token_file)
        return NULL;
    if (settings->token)
        return text_copy("set only one of AWS_MCP_TOKEN and AWS_MCP_TOKEN_FILE.");
    AUTO_BUF content = {0};
    if (!file_read(settings->token_file, 4 * KIB, &content))
        return text_errno("cannot read AWS_MCP_TOKEN_FILE, %s", settings->token_file);
    const char *text = buf_text(&content);
    settings->token = text_trimmed(text + (text_starts(text, UTF8_BOM) ? strlen(UTF8_BOM) : 0));
    bool usable = *settings->token && strlen(text) == content.len;
    for (const char *at = settings->token; *at; at++)
        usable = usable && *at >= ' ' && *at <= '~';
    return usable ? NULL
                  : text_format("AWS_MCP_TOKEN_FILE, %s, must hold one line of ASCII text.",
                                settings->token_file);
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
    settings_warn_of_unknown(&app->env);
    return read_token(&app->settings);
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

static char *open_loop(struct app *app)
{
    event_set_log_callback(on_libevent_log);
    struct event_config *config = mem_check(event_config_new());
    event_config_set_flag(config, EVENT_BASE_FLAG_IGNORE_ENV | EVENT_BASE_FLAG_NO_CACHE_TIME);
    /* epoll refuses a file or /dev/null as stdin. */
    if (app->settings.transport == TRANSPORT_STDIO)
        event_config_avoid_method(config, "epoll");
    event_config_avoid_method(config, "kqueue");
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

static struct launch_plan *open_plan(const struct app *app)
{
    const struct settings *settings = &app->settings;
    return launch_plan_new(&(struct launch_options){
        .inherited = &app->env,
        .home = app->home,
        .start_folder = app->start_folder,
        .self = app->self,
        .cli = settings->cli,
        .workspace = app->folders.workspace,
        .scratch = app->folders.scratch,
        .private = app->folders.private,
        .read_paths = &settings->read_paths,
        .write_paths = &settings->write_paths,
        .pass_env = &settings->pass_env,
        .credentials = (enum credentials_mode)settings->sandbox_credentials,
        .tool_access = (enum tool_access)settings->tool_access,
        .is_sealed = settings->sealed,
        .profiles = &settings->profiles,
    });
}

static void choose_backend(struct app *app)
{
    const struct settings *settings = &app->settings;
    app->sandbox.search_path = env_get(&app->env, "PATH");
    app->sandbox.max_abi = (int)settings->landlock_abi;
    const char *wanted =
        settings->sandbox_backend ? settings_backend_names[settings->sandbox_backend] : NULL;
    AUTO_LAUNCH_CONTEXT tools = launch_context_for_tools(app->plan);
    app->unconfined_because = settings->sandbox == SANDBOX_DISABLED
                                  ? text_copy("AWS_MCP_SANDBOX is disabled")
                                  : trial_choose_backend(app->spawner, wanted, &tools.policy);
}

static void open_reading(struct app *app, struct cli_options options)
{
    options.beside = app->cli;
    options.plan = launch_plan_for_reading(app->plan, app->folders.reading);
    app->why_no_reading = guards_why_no_reading(app, options.plan);
    app->reading = app->run;
    app->reading.cli = app->why_no_reading ? NULL : cli_new(&options);
    app->cli->reader = app->reading.cli;
    app->cli->why_no_reader = app->why_no_reading;
    if (app->why_no_reading)
        launch_plan_free(options.plan);
}

static const enum warm_kind best_warm_kinds[] = {
    [WARM_AUTO] = WARM_KIND_FORK,
    [WARM_SPARE] = WARM_KIND_SPARE,
    [WARM_OFF] = WARM_KIND_NONE,
};

char *app_open(struct app *app, bool may_be_warm)
{
    const struct settings *settings = &app->settings;
    app->self = os_program_path();
    if (!app->self)
        return text_errno("cannot find this program's own file");
    struct settings_source source = source_of(app, NULL);
    char *problem = open_loop(app);
    if (!problem)
        problem = folders_open(&app->folders, settings, &source);
    if (!problem)
        app->audit = audit_open(
            app->base, settings->audit_log ? settings->audit_log : app->folders.default_audit_log,
            settings->audit_log != NULL, &problem);
    if (problem)
        return problem;

    app->spawner = spawner_new(app->base, &app->sandbox);
    app->plan = open_plan(app);
    choose_backend(app);
    struct cli_options cli_options = {
        .plan = app->plan,
        .spawner = app->spawner,
        .audit = app->audit,
        .max_runs = (size_t)settings->max_calls,
        .best_warm_kind = may_be_warm ? best_warm_kinds[settings->warm] : WARM_KIND_NONE,
        .warm_idle_seconds = settings->warm_idle,
        .uses_gateway = settings->gateway == GATEWAY_AUTO,
        .host_patterns = &settings->endpoints,
        .rules = &settings->rules,
        .cache = app->folders.cache,
    };
    app->cli = cli_new(&cli_options);
    app->run = (struct run_context){
        .cli = app->cli,
        .catalog = catalog_new(app->cli),
        .store = store_new(app->folders.scratch, STORE_LIMITS),
        .max_output = (size_t)settings->max_output,
        .limits_tokens = !settings->is_max_output_set,
        .private_workspace = app->folders.private_workspace,
    };
    open_reading(app, cli_options);
    app->tools = (struct tools){
        .reading = app->reading.cli ? &app->reading : NULL,
        .rules = &settings->rules,
        .cli = app->cli,
        .catalog = app->run.catalog,
        .index = index_new(app->cli, app->run.catalog, app->folders.cache),
        .registry = registry_new(&app->run, (size_t)settings->max_calls),
        .timeout_seconds = settings->timeout,
        .max_output = (size_t)settings->max_output,
        .private_workspace = app->folders.private_workspace,
    };
    app->tools.jobs = jobs_new(app->base, app->tools.registry);
    return NULL;
}

char *app_check_sandbox(struct app *app)
{
    char *problem = guards_check(app);
    if (problem)
        return problem;
    if (app->unconfined_because && app->settings.sandbox == SANDBOX_REQUIRED)
        return text_format("AWS_MCP_SANDBOX is required, but nothing can confine commands (%s). "
                           "Run `aws-mcp doctor`.",
                           app->unconfined_because);
    AUTO_STRV warnings = {0};
    grant_warnings_list(app, &warnings);
    STRV_FOREACH (warning, &warnings)
        log_write(LOG_WARNING, "%s", warning);
    return NULL;
}

/* Every wait here has a bound: a stopped run is killed when its grace time is over. */
static void close_commands(struct app *app)
{
    app->on_stop = NULL;
    registry_cancel_all(app->tools.registry);
    index_free(app->tools.index);
    struct cli *reading = app->reading.cli;
    struct launch_plan *reading_plan = reading ? reading->plan : NULL;
    while (!registry_is_idle(app->tools.registry) || !cli_is_idle(app->cli) ||
           (reading && !cli_is_idle(reading)))
        event_base_loop(app->base, EVLOOP_ONCE);
    jobs_free(app->tools.jobs);
    registry_free(app->tools.registry);
    catalog_free(app->run.catalog);
    store_free(app->run.store);
    cli_free(reading);
    cli_free(app->cli);
    while (!spawner_is_idle(app->spawner))
        event_base_loop(app->base, EVLOOP_ONCE);
    launch_plan_free(reading_plan);
    launch_plan_free(app->plan);
    spawner_free(app->spawner);
}

void app_free(struct app *app)
{
    if (app->cli)
        close_commands(app);
    audit_close(app->audit);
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
    free(app->home);
    free(app->start_folder);
    free(app->self);
}
