/* `aws-mcp`: serves MCP on the chosen transport. */
#include <stdio.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/mem.h"
#include "commands/commands.h"
#include "tools/features.h"
#include "transport/http.h"
#include "transport/stdio.h"

/* One after another, from the handshake on, and the index only in a quiet moment. */
enum { WARM_UP_MS = 40, READER_MS = 2000, CHORES_MS = 5000 };

struct background {
    struct app *app;
    struct mcp_server *server;
    struct event *warm_up, *reader, *chores;
};

static void on_warm_up(int fd, short what, void *arg)
{
    app_warm_up(((struct background *)arg)->app);
}

static void on_reader(int fd, short what, void *arg)
{
    struct actor *reader = ((struct background *)arg)->app->tools.reader;
    if (reader)
        actor_prepare_reader(reader);
}

static void on_chores(int fd, short what, void *arg)
{
    struct background *background = arg;
    if (!mcp_server_is_idle(background->server))
        clock_arm(background->chores, CHORES_MS);
    else if (background->app->basis->install.program)
        index_prepare(background->app->tools.index);
}

static int serve_stdio(struct app *app, struct mcp_server *server)
{
    if (isatty(STDIN_FILENO))
        fputs(
            "aws-mcp: serving MCP on stdin and stdout, for a client to use. See aws-mcp --help.\n",
            stderr);
    struct stdio_transport *transport = stdio_transport_new(app->base, server);
    event_base_dispatch(app->base);
    stdio_transport_free(transport);
    return EXIT_SUCCESS;
}

static void drain(void *transport)
{
    http_transport_drain(transport);
}

static int serve_http(struct app *app, struct mcp_server *server)
{
    const struct settings *settings = &app->settings;
    struct http_options options = {
        .host = settings->host,
        .port = settings->port,
        .sse = settings->transport == TRANSPORT_SSE,
        .guard = {.token = settings->token,
                  .hosts = &settings->allowed_hosts,
                  .origins = &settings->allowed_origins},
        .idle_seconds = settings->http_idle,
        .grace_seconds = settings->shutdown_grace,
    };
    char *problem = NULL;
    struct http_transport *transport = http_transport_new(app->base, server, &options, &problem);
    if (!transport)
        return app_fail(problem, EXIT_FAILURE);
    app->on_stop = drain;
    app->on_stop_arg = transport;
    event_base_dispatch(app->base);
    http_transport_free(transport);
    return EXIT_SUCCESS;
}

int serve_main(struct app *app)
{
    struct mcp_features features = features_of(&app->tools);
    AUTO_FREE const char *instructions = features.instructions;
    features.name = APP_NAME;
    features.version = AWS_MCP_VERSION;
    struct background background = {
        .app = app,
        .server = mcp_server_new(app->base, &features, (size_t)app->settings.max_calls),
        .warm_up = clock_timer(app->base, on_warm_up, &background),
        .reader = clock_timer(app->base, on_reader, &background),
        .chores = clock_timer(app->base, on_chores, &background),
    };
    clock_arm(background.warm_up, WARM_UP_MS);
    clock_arm(background.reader, READER_MS);
    clock_arm(background.chores, CHORES_MS);
    log_write(LOG_INFO, "version %s, sandbox %s, workspace %s", AWS_MCP_VERSION,
              cli_backend_name(app->cli), app->folders.workspace);
    int code = app->settings.transport == TRANSPORT_STDIO ? serve_stdio(app, background.server)
                                                          : serve_http(app, background.server);
    clock_release(&background.warm_up);
    clock_release(&background.reader);
    clock_release(&background.chores);
    mcp_server_free(background.server);
    return code;
}
