#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "app/token.h"
#include "base/env.h"
#include "base/mem.h"
#include "base/os.h"
#include "base/path.h"
#include "base/text.h"
#include "broker/shim.h"
#include "commands/commands.h"
#include "commands/doctor/probe.h"
#include "gateway/gateway.h"
#include "plugin/host.h"
#include "proc/leader.h"
#include "sandbox/inside.h"
#include "search/index_file.h"
#include "terminal/job_control.h"

extern char **environ;

static int print_help(void)
{
    AUTO_BUF help = {0};
    buf_add_text(
        &help,
        "aws-mcp: the AWS CLI for AI assistants, over MCP, in a sandbox.\n\n"
        "Usage:\n"
        "  aws-mcp [SETTINGS]                  serve MCP\n"
        "  aws-mcp config CLIENT [SETTINGS]    print the set-up for claude-code,\n"
        "                                      claude-desktop, codex, cursor, gemini, kiro,\n"
        "                                      opencode, vscode, windsurf or zed\n"
        "  aws-mcp approve [--list | ID --answer no|once|same|rest]\n"
        "                                      answer the servers' questions in a terminal\n"
        "  aws-mcp console [--no-open]         answer them, and undo, in a browser\n"
        "  aws-mcp exec [SETTINGS] -- COMMAND [ARGUMENT...]\n"
        "                                      run any program with no key, and ask before\n"
        "                                      its changes: tofu, bash or a coding agent\n"
        "  aws-mcp [SETTINGS] run 'PIPELINE'   run one pipeline as the tool would\n"
        "  aws-mcp [SETTINGS] doctor [--json]  check the CLI, credentials and sandbox\n"
        "  aws-mcp log [--since 2h|today] [--profile NAME] [--changes] [--failed]\n"
        "              [--summary] [--json]    show what the assistant did\n"
        "  aws-mcp [SETTINGS] undo [CALL] [--dry-run] [--yes]\n"
        "                                      put back what a call has changed\n"
        "  aws-mcp policy [--since 7d] [--profile NAME] [--denied] [--cloudformation]\n"
        "                                      print an IAM policy for what it used\n"
        "  aws-mcp --help | --version\n\n"
        "Settings (--foo-bar is also the variable AWS_MCP_FOO_BAR; the flag wins):\n");
    settings_describe(&help);
    return fd_write_all(STDOUT_FILENO, help.data, help.len) ? EXIT_SUCCESS : EXIT_FAILURE;
}

static char *describe_bad_usage(const struct strv *rest)
{
    bool is_run = text_equal(strv_at(rest, 0), "run");
    const char *stray = strv_at(rest, text_equal(strv_at(rest, 0), "doctor") ? rest->count - 1 : 0);
    AUTO_FREE char *name = env_entry_name(stray);
    return is_run ? text_copy("run takes one pipeline, in quotes: aws-mcp run 'aws s3 ls | head'")
                  : text_format("unknown argument %s; see aws-mcp --help", name);
}

/* Without the dashes, a flag of the program's could be taken for a setting. */
static int run_exec(struct app *app, const struct strv *rest, const struct strv *literal)
{
    if (literal->count && rest->count == literal->count + 1)
        return exec_main(app, strv_items(literal));
    AUTO_FREE char *stray = env_entry_name(rest->count > literal->count + 1 ? rest->items[1] : "");
    return app_fail(
        stray[0] == '-'
            ? text_format("unknown argument %s; see aws-mcp --help", stray)
            : text_copy("exec takes its command after two dashes: aws-mcp exec -- bash"),
        EXIT_BAD_USAGE);
}

/* `rest` has every argument that is no setting, and ends with the `literal` ones. */
static int run_command(struct app *app, const struct strv *rest, const struct strv *literal)
{
    const char *command = strv_at(rest, 0);
    if (text_equal(command, "exec"))
        return run_exec(app, rest, literal);
    if (text_equal(command, "config"))
        return config_main(app, strv_items(rest) + 1);
    if (text_equal(command, "log"))
        return log_main(app, strv_items(rest) + 1);
    if (text_equal(command, "policy"))
        return policy_main(app, strv_items(rest) + 1);
    if (text_equal(command, "approve"))
        return approve_main(app, strv_items(rest) + 1);
    if (text_equal(command, "console"))
        return console_main(app, strv_items(rest) + 1);
    if (text_equal(command, "undo"))
        return undo_main(app, strv_items(rest) + 1);
    bool as_json = rest->count == 2 && text_equal(rest->items[1], "--json");
    bool is_doctor = text_equal(command, "doctor") && (rest->count == 1 || as_json);
    bool is_run = text_equal(command, "run") && rest->count == 2;
    if (rest->count && !is_doctor && !is_run)
        return app_fail(describe_bad_usage(rest), EXIT_BAD_USAGE);
    /* doctor stays readable, to show that it is the jail which keeps its probes out. */
    if (!is_doctor)
        os_hide_memory();
    char *problem = app_open(app, is_run ? APP_RUNS_ONE : APP_SERVES);
    if (problem)
        return app_fail(problem, EXIT_BAD_USAGE);
    /* Choosing the backend runs the loop, so a signal may have come and gone. */
    if (app->stop_signal)
        return rest->count ? EXIT_BY_SIGNAL + app->stop_signal : EXIT_SUCCESS;
    if (is_doctor)
        return doctor_main(app, as_json);
    if (!is_run && (problem = token_provide(&app->settings, app->folders.default_token)))
        return app_fail(problem, EXIT_BAD_USAGE);
    problem = app_check(app, !is_run);
    if (problem)
        return app_fail(problem, EXIT_FAILURE);
    return is_run ? run_main(app, rest->items[1]) : serve_main(app);
}

/* Otherwise the next file opened would become a standard stream. */
static void fill_closed_streams(void)
{
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0 && fd_open_null() != fd)
            exit(EXIT_FAILURE);
}

int main(int argc, char **argv)
{
    const char *const *arguments = (const char *const *)argv + (argc > 0);
    const char *const *env = (const char *const *)environ;
    /* These run in a jail, where a sanitizer's exit handler could not work. */
    if (argc > 0 && text_equal(path_name(argv[0]), "aws"))
        _exit(plugin_is_nested() ? plugin_exec_nested(arguments, env)
                                 : shim_main((const char *const *)argv, env));
    if (argc > 4 && text_equal(arguments[0], SANDBOX_ENTER_COMMAND))
        _exit(sandbox_enter_main(arguments + 1, env));
    if (argc > 3 && text_equal(arguments[0], SANDBOX_LISTEN_COMMAND))
        _exit(sandbox_listen_main(arguments + 1));
    if (argc > 3 && text_equal(arguments[0], LEADER_COMMAND))
        _exit(leader_main(arguments + 1));
    if (argc == 2 && text_equal(arguments[0], GATEWAY_AUTHORITY_COMMAND))
        _exit(gateway_authority_main());
    if (argc > 1 && text_equal(arguments[0], SANDBOX_TRIAL_COMMAND))
        _exit(sandbox_trial_main(arguments + 1));
    if (argc == 4 && text_equal(arguments[0], PROBE_COMMAND))
        _exit(probe_main(arguments[1], arguments[2]));
    if (argc == 3 && text_equal(arguments[0], INDEX_COMMAND))
        _exit(index_file_build(arguments[1]));
    if (argc >= 5 && text_equal(arguments[0], GATEWAY_COMMAND))
        _exit(gateway_main(arguments + 1));
    AUTO_STRV own = {0};
    const char *const *dashes = arguments;
    for (; *dashes && !text_equal(*dashes, "--"); dashes++)
        strv_add(&own, *dashes);
    if (strv_has(&own, "--help") || strv_has(&own, "-h"))
        return print_help();
    if (strv_has(&own, "--version"))
        return puts("aws-mcp " AWS_MCP_VERSION) < 0;

    fill_closed_streams();
    struct app app = {0};
    AUTO_STRV rest = {0};
    AUTO_STRV literal = strv_of(dashes + (*dashes != NULL));
    char *problem = app_configure(&app, arguments, &rest);
    int code = problem ? app_fail(problem, EXIT_BAD_USAGE) : run_command(&app, &rest, &literal);
    app_free(&app);
    job_control_end_likewise(app.programs_signal);
    return code;
}
