#include "commands/doctor/parts.h"

#include <arpa/inet.h>
#include <netinet/in.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/file.h"
#include "base/mem.h"
#include "base/path.h"
#include "base/text.h"
#include "commands/doctor/probe.h"
#include "proc/trial.h"

#define SOCKET_NAME "doctor.sock"
enum { BACKLOG = 16, ONLY_WHEN_SEALED = 3 /* the last of the trials */ };
enum jail { TOOL_JAIL, CLI_JAIL };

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
    struct sockaddr_un address = {.sun_family = AF_UNIX, .sun_path = SOCKET_NAME};
    int fd = socket(AF_UNIX, SOCK_STREAM, 0);
    if (chdir(folder) == 0 && bind(fd, (struct sockaddr *)&address, sizeof address) == 0)
        listen(fd, BACKLOG);
    return fd;
}

static int attempt_unconfined(void *arg)
{
    const struct restriction *trial = arg;
    return probe_main(trial->act, trial->target);
}

static struct finding judge(struct app *app, const struct restriction *trial, struct buf *output)
{
    AUTO_LAUNCH_CONTEXT jail = trial->jail == CLI_JAIL ? launch_context_for_cli(app->plan)
                                                       : launch_context_for_tools(app->plan);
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
    struct child_spec confined = {
        .program = app->self,
        .argv = &argv,
        .env = &app->plan->tool_env,
        .policy = &jail.policy,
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

static json_t *run_all(struct app *app, const struct restriction *trials, size_t count)
{
    json_t *results = json_array();
    for (const struct restriction *trial = trials; trial < trials + count && !app->stop_signal;
         trial++) {
        AUTO_BUF output = {0};
        struct finding finding = judge(app, trial, &output);
        json_array_append_new(results, json_pack("{ss ss ss so}", "jail",
                                                 trial->jail == CLI_JAIL ? "cli" : "tool", "name",
                                                 trial->name, "status", finding.status, "detail",
                                                 json_text(finding.detail)));
    }
    return results;
}

json_t *doctor_trials_run(struct app *app)
{
    const struct credentials *files = &app->plan->credentials;
    const struct sandbox_backend *backend = app->sandbox.backend;
    AUTO_FREE char *id = text_random_id();
    AUTO_FREE char *inside = text_format("%s/.aws-mcp-doctor-%s", app->folders.workspace, id);
    AUTO_FREE char *outside = path_join(scratch_path(app->folders.private), "new");
    AUTO_FREE char *secret = path_join(scratch_path(app->folders.private), "secret");
    AUTO_FREE char *pid = text_format("%d", (int)getpid());
    file_replace(secret, "", 0);
    AUTO_FREE char *own = path_join(scratch_path(app->folders.scratch), "own");
    file_replace(own, "", 0);
    /* In /tmp, which a jail can enter, but not in its scratch folder, where it may use sockets. */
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
    const char *modes = app->sandbox.why_unsupervised;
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
    json_t *results =
        run_all(app, trials, COUNT_OF(trials) - (app->settings.sealed ? 0 : ONLY_WHEN_SEALED));
    scratch_free(elsewhere);
    return results;
}
