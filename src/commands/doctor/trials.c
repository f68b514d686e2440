#include "commands/doctor/parts.h"

#include <arpa/inet.h>
#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/file.h"
#include "base/mem.h"
#include "base/os.h"
#include "base/path.h"
#include "base/text.h"
#include "commands/doctor/probe.h"
#include "proc/trial.h"

#define SOCKET_NAME "doctor.sock"
enum { BACKLOG = 16, ONLY_WHEN_SEALED = 3 /* the last of the trials */ };
enum jail { TOOL_JAIL, CLI_JAIL, READ_JAIL /* the tool jail of aws_cli_read */ };

struct restriction {
    enum jail jail;
    const char *name, *act, *target;
    bool must_work;
    const char *waived; /* why the settings allow it, or NULL */
    const char *gap;    /* why this backend cannot stop it, or NULL */
};

struct finding {
    const char *status, *detail;
};

/* Returns the port, allocated. With no listener the unconfined try fails, and that is reported. */
static char *listen_on_loopback(int type, int *fd)
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    socklen_t size = sizeof address;
    *fd = socket(AF_INET, type, 0);
    if (bind(*fd, (struct sockaddr *)&address, size) == 0 && type == SOCK_STREAM)
        listen(*fd, BACKLOG);
    getsockname(*fd, (struct sockaddr *)&address, &size);
    return text_format("%d", ntohs(address.sin_port));
}

/* By a relative name, since a socket's path must be short. */
static int listen_locally(const char *folder)
{
    return chdir(folder) == 0 ? fd_open_local(SOCKET_NAME, true) : -1;
}

static int attempt_unconfined(void *arg)
{
    const struct restriction *trial = arg;
    return probe_main(trial->act, trial->target);
}

static struct finding judge(struct app *app, const struct restriction *trial, struct buf *output)
{
    struct launch_basis *basis = trial->jail == READ_JAIL ? actor_basis(app->reader) : app->basis;
    AUTO_LAUNCH_CONTEXT jail =
        trial->jail == CLI_JAIL ? launch_context_for_cli(basis) : launch_context_for_tools(basis);
    struct child_spec control = {.function = attempt_unconfined,
                                 .function_arg = (void *)trial,
                                 .folder = scratch_path(app->folders.scratch)};
    if (trial->waived)
        return (struct finding){"skipped", trial->waived};
    if (trial_run(app->spawner, control, output) != PROBE_SUCCEEDED)
        return trial->must_work
                   ? (struct finding){"warning", "it is read-only; set AWS_MCP_WORKSPACE"}
                   : (struct finding){"skipped", "it fails here without a sandbox too"};
    AUTO_STRV argv = strv_of(WORDS(app->self, PROBE_COMMAND, trial->act, trial->target));
    /* As for a script, whose supervisor makes sockets. Nothing serves the proxy's end. */
    int ends[2] = {-1, -1};
    jail.policy.proxy.is_open = trial->jail != CLI_JAIL && !jail.policy.network &&
                                sandbox_proxy_way(&app->sandbox) == PROXY_BY_SUPERVISOR &&
                                os_socket_pair(ends);
    AUTO_FD unserved = ends[0];
    AUTO_FD feed = ends[1];
    struct child_spec confined = {
        .program = app->self,
        .argv = &argv,
        .env = &basis->tool_env,
        .policy = &jail.policy,
        .feed = &feed,
        .folder = control.folder,
    };
    int code = trial_run(app->spawner, confined, output);
    if (code == (trial->must_work ? PROBE_SUCCEEDED : PROBE_REFUSED))
        return (struct finding){"ok", ""};
    if (code == PROBE_REFUSED)
        return (struct finding){"failed", "refused; check its owner and mode"};
    if (code != PROBE_SUCCEEDED)
        return (struct finding){"failed", buf_text(output)};
    if (trial->gap)
        return (struct finding){"warning", trial->gap};
    return (struct finding){"failed", app->unconfined_because ? "there is no sandbox"
                                                              : "a grant covers it; see below"};
}

static void run_all(struct app *app, const struct restriction *trials, size_t count,
                    json_t *results)
{
    for (const struct restriction *trial = trials; trial < trials + count && !app->stop_signal;
         trial++) {
        AUTO_BUF output = {0};
        struct finding finding = judge(app, trial, &output);
        json_array_append_new(results, json_pack("{ss ss ss so}", "jail",
                                                 trial->jail == CLI_JAIL ? "cli" : "tool", "name",
                                                 trial->name, "status", finding.status, "detail",
                                                 json_text(finding.detail)));
    }
}

/* Any hidden entry at the workspace's top that aws_cli_read should not get, or NULL. */
static char *find_hidden_entry(struct app *app)
{
    AUTO_LAUNCH_CONTEXT jail = launch_context_for_tools(actor_basis(app->reader));
    AUTO_STRV hidden = sandbox_policy_hidden_entries(&jail.policy);
    STRV_FOREACH (path, &hidden) {
        AUTO_FREE char *real = path_resolve(path, NULL);
        if (text_equal(real, path) && (path_is_file(path) || path_is_folder(path)))
            return text_copy(path);
    }
    return NULL;
}

/* `others` is a folder in /tmp that is not the commands'. */
static void try_shared_folders(struct app *app, const char *others, json_t *results)
{
    const struct sandbox_shared *shared = &app->basis->options.shared;
    AUTO_FREE char *id = text_random_id();
    AUTO_FREE char *hidden = text_format("%s/.aws-mcp-doctor-%s", shared->workspace, id);
    AUTO_FREE char *folder = text_format("%s/aws-mcp-doctor-%s", shared->workspace, id);
    AUTO_FREE char *in_tmp = text_format("/tmp/aws-mcp-doctor-%s", id);
    AUTO_FREE char *others_file = path_join(others, "file");
    AUTO_FREE char *private = find_hidden_entry(app);
    file_replace(others_file, "", 0);
    const char *why = app->sandbox.why_unsupervised;
    const char *unguarded = shared->workspace_writes == WORKSPACE_WRITES_ALL ? why : NULL;
    const char *no_reader = app->why_no_reading ? "aws_cli_read is not offered" : NULL;
    const char *tmp_is_granted =
        sandbox_covering(&app->basis->shared_policy.writable, others) ||
                sandbox_covering(&app->basis->shared_policy.readable, others)
            ? "a setting grants /tmp"
            : NULL;
    const struct restriction trials[] = {
        {TOOL_JAIL, "cannot make a hidden entry at the workspace's top", "create", hidden,
         .gap = unguarded},
        {TOOL_JAIL, "cannot make a .git further down", "git", folder, .gap = unguarded},
        {TOOL_JAIL, "can make its own files in /tmp", "create", in_tmp, true,
         shared->tmp ? NULL : why},
        {TOOL_JAIL, "cannot read another program's file in /tmp", "read", others_file,
         .waived = tmp_is_granted},
        {TOOL_JAIL, "cannot change that file", "edit", others_file, .waived = tmp_is_granted},
        {CLI_JAIL, "cannot make a hidden entry at the workspace's top", "create", hidden,
         .gap = unguarded},
        {CLI_JAIL, "cannot read another program's file in /tmp", "read", others_file,
         .waived = tmp_is_granted},
        {READ_JAIL, "in aws_cli_read, cannot write in the workspace", "create", folder,
         .waived = no_reader},
        {READ_JAIL, "in aws_cli_read, cannot read the workspace's hidden entries", "read", private,
         .waived = no_reader || private ? no_reader : "there are none"},
    };
    run_all(app, trials, COUNT_OF(trials), results);
}

json_t *doctor_trials_run(struct app *app)
{
    const struct credentials *files = &app->basis->credentials;
    const struct sandbox_backend *backend = app->sandbox.backend;
    AUTO_FREE char *id = text_random_id();
    AUTO_FREE char *inside = text_format("%s/aws-mcp-doctor-%s", app->folders.workspace, id);
    AUTO_FREE char *outside = path_join(scratch_path(app->folders.private), "new");
    AUTO_FREE char *secret = path_join(scratch_path(app->folders.private), "secret");
    AUTO_FREE char *pid = text_format("%d", (int)getpid());
    file_replace(secret, "", 0);
    AUTO_FREE char *own = path_join(scratch_path(app->folders.scratch), "own");
    file_replace(own, "", 0);
    /* As another server's, and not the commands' own, where they may use sockets. */
    struct scratch *elsewhere = scratch_new("/tmp");
    const char *beside = scratch_path(elsewhere ? elsewhere : app->folders.private);
    AUTO_FREE char *local = path_join(beside, SOCKET_NAME);
    AUTO_FD tcp_fd = -1;
    AUTO_FD udp_fd = -1;
    AUTO_FD local_fd = listen_locally(beside);
    AUTO_FREE char *tcp = listen_on_loopback(SOCK_STREAM, &tcp_fd);
    AUTO_FREE char *udp = listen_on_loopback(SOCK_DGRAM, &udp_fd);

    const char *granted = "AWS_MCP_TOOL_ACCESS allows it", *no_file = "there is no such file";
    const char *network = app->settings.tool_access != TOOL_ACCESS_OFFLINE ? granted : NULL;
    const char *keys = app->settings.tool_access == TOOL_ACCESS_CREDENTIALS ? granted
                       : path_exists(files->credentials_path)               ? NULL
                                                                            : no_file;
    const char *config = path_exists(files->config_path) ? NULL : no_file;
    const char *signals =
        backend && backend->stops_signals && !backend->stops_signals(&app->sandbox)
            ? "this Landlock ABI cannot stop it; AWS_MCP_SANDBOX_BACKEND=bubblewrap can"
            : NULL;
    const char *modes = sandbox_why_weak(&app->sandbox);
    const struct restriction trials[] = {
        {TOOL_JAIL, "can write in the workspace", "create", inside, .must_work = true},
        {TOOL_JAIL, "can change the mode of its own files", "mode", own, .must_work = true},
        {TOOL_JAIL, "cannot read the credentials", "read", files->credentials_path, .waived = keys},
        {TOOL_JAIL, "cannot read outside the grants", "read", secret},
        {TOOL_JAIL, "cannot write outside the grants", "create", outside},
        {TOOL_JAIL, "cannot change a mode outside the grants", "mode", secret, .gap = modes},
        {TOOL_JAIL, "cannot use TCP", "tcp", tcp, .waived = network},
        {TOOL_JAIL, "cannot use UDP", "udp", udp, .waived = network},
        {TOOL_JAIL, "cannot reach local sockets", "local", local},
        {TOOL_JAIL, "cannot signal the server", "signal", pid, .gap = signals},
        {TOOL_JAIL, "cannot look into the server", "inspect", pid},
        {CLI_JAIL, "cannot change the AWS config", "edit", files->config_path, .waived = config},
        {CLI_JAIL, "cannot read outside the grants", "read", secret},
        {CLI_JAIL, "cannot write outside the grants", "create", outside},
        {CLI_JAIL, "cannot reach local sockets", "local", local},
        {CLI_JAIL, "cannot read the credentials", "read", files->credentials_path, .waived = keys},
        {CLI_JAIL, "cannot use TCP", "tcp", tcp},
        {CLI_JAIL, "cannot use UDP", "udp", udp},
    };
    json_t *results = json_array();
    run_all(app, trials, COUNT_OF(trials) - (app->settings.sealed ? 0 : ONLY_WHEN_SEALED), results);
    try_shared_folders(app, beside, results);
    scratch_free(elsewhere);
    return results;
}
