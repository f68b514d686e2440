/* `aws-mcp console`: the questions of all this user's servers, and the history, on a page. page/
 * has its files, which anyone may fetch. The page then sends these, with a secret of sessions.h as
 * a bearer token:
 *
 *   POST /session               with a link's code: gives the token for the others
 *   GET  /questions/VERSION     the open questions, as soon as their version is another
 *   POST /answer/ID/ANSWER
 *   GET  /history, /history/CALL, and POST /undo/CALL     as in calls.h */
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>

#include "approval/control_client.h"
#include "base/clock.h"
#include "base/embedded.h"
#include "base/log.h"
#include "base/os.h"
#include "base/text.h"
#include "commands/commands.h"
#include "commands/console/calls.h"
#include "commands/console/opener.h"
#include "commands/console/sessions.h"
#include "commands/console/web.h"
#include "commands/options.h"

extern const struct embedded_file page_files[];

struct console {
    struct control_client client;
    struct sessions *sessions;
    struct calls *calls;
    struct web *web;
    struct event *timer;
    int port;
    long version; /* of the questions; a page that has none yet sends 0 */
};

static char *new_link(const struct console *console, bool is_for_command_line)
{
    return text_format("http://127.0.0.1:%d/#%s", console->port,
                       sessions_add_code(console->sessions, is_for_command_line));
}

static void print_link(const struct console *console, const char *label)
{
    AUTO_FREE char *link = new_link(console, false);
    printf("%s %s\n", label, link);
    fflush(stdout);
}

/* Takes over `value`. */
static void respond(struct http_connection *request, enum http_status status, json_t *value)
{
    AUTO_BUF text = {0};
    json_write(&text, value);
    json_decref(value);
    web_respond(request, status, "application/json", text.data);
}

static void refuse(struct http_connection *request, enum http_status status, const char *problem)
{
    respond(request, status, json_pack("{so}", "problem", json_text(problem)));
}

/* False if the target is none of the page's files. */
static bool send_file(struct http_connection *request, const char *target)
{
    static const char *const types[][2] = {{".html", "text/html"},
                                           {".css", "text/css"},
                                           {".js", "text/javascript"},
                                           {".svg", "image/svg+xml"}};
    const char *name = text_equal(target, "/") ? "index.html" : target + 1;
    for (const struct embedded_file *file = page_files; file->name; file++) {
        for (size_t i = 0; i < COUNT_OF(types); i++) {
            if (text_equal(file->name, name) && text_ends(name, types[i][0])) {
                web_respond(request, HTTP_OK, types[i][1], file->text);
                return true;
            }
        }
    }
    return false;
}

static void start_session(struct console *console, struct http_connection *request,
                          const char *code)
{
    struct session_start start = sessions_start(console->sessions, code);
    if (start.token)
        respond(request, HTTP_OK, json_pack("{ss}", "token", start.token));
    else
        refuse(request, HTTP_UNAUTHORIZED, "This link has been used, or is too old.");
    if (start.token && !start.was_on_command_line)
        print_link(console, "For another tab:");
    if (start.is_second_use) {
        log_write(LOG_WARNING,
                  "a link was used twice, so the page that used it first is locked out");
        web_retry_held(console->web);
    }
}

static void send_questions(const struct console *console, struct http_connection *request,
                           const char *known)
{
    long version;
    if (text_to_number(known, 0, LONG_MAX, &version) && version == console->version)
        web_hold(console->web, request);
    else
        respond(request, HTTP_OK,
                json_pack("{sI sO}", "version", (json_int_t)console->version, "questions",
                          console->client.questions));
}

static void refresh(struct console *console)
{
    if (!control_client_refresh(&console->client))
        return;
    console->version++;
    web_retry_held(console->web);
}

static void pass_answer(struct console *console, struct http_connection *request, const char *id,
                        const char *answer)
{
    AUTO_FREE char *problem = control_client_answer(&console->client, id, answer);
    if (problem)
        refuse(request, HTTP_CONFLICT, problem);
    else
        respond(request, HTTP_OK, json_object());
    refresh(console);
}

static void handle(void *arg, struct http_connection *request, const struct http_head *head)
{
    struct console *console = arg;
    const char *sent = http_head_get(head, "Authorization");
    const char *secret = sent && text_starts(sent, "Bearer ") ? text_after(sent, " ") : "";
    bool is_get = text_equal(head->method, "GET"), is_post = text_equal(head->method, "POST");
    AUTO_STRV path = strv_split(head->target, "/");
    if (is_get && send_file(request, head->target))
        return;
    if (is_post && text_equal(head->target, "/session"))
        start_session(console, request, secret);
    else if (!sessions_have(console->sessions, secret))
        refuse(request, HTTP_UNAUTHORIZED, "This page is locked.");
    else if (is_get && text_equal(strv_at(&path, 0), "questions"))
        send_questions(console, request, strv_at(&path, 1));
    else if (is_post && text_equal(strv_at(&path, 0), "answer"))
        pass_answer(console, request, strv_at(&path, 1), strv_at(&path, 2));
    else if (is_get && text_equal(strv_at(&path, 0), "history"))
        respond(request, HTTP_OK,
                path.count > 1 ? calls_show(console->calls, strv_at(&path, 1))
                               : calls_list(console->calls));
    else if (is_post && text_equal(strv_at(&path, 0), "undo"))
        respond(request, HTTP_OK, calls_undo(console->calls, strv_at(&path, 1)));
    else
        refuse(request, HTTP_NOT_FOUND, "There is no such page.");
}

static void on_timer(int fd, short what, void *arg)
{
    struct console *console = arg;
    refresh(console);
    clock_arm(console->timer, CONTROL_CLIENT_REFRESH_MS);
}

static void serve(struct app *app, struct console *console, bool opens)
{
    console->client.folders = app_control_folders(app);
    console->sessions = sessions_new();
    console->calls = calls_new(app);
    console->timer = clock_timer(app->base, on_timer, console);
    on_timer(-1, 0, console);
    AUTO_FREE char *link = opens ? new_link(console, true) : NULL;
    bool is_opened = link && opener_start(&app->env, link);
    puts("The console runs until Ctrl-C. Each link works once.");
    print_link(console, is_opened ? "If no browser opens:" : "Open:");
    event_base_dispatch(app->base);
    clock_release(&console->timer);
    calls_free(console->calls);
    sessions_free(console->sessions);
    control_client_free(&console->client);
}

int console_main(struct app *app, const char *const *arguments)
{
    bool only_prints = false;
    char *problem =
        options_read(arguments, (struct command_option[]){{"--no-open", &only_prints}, {0}});
    if (problem)
        return app_fail(problem, EXIT_BAD_USAGE);
    if ((problem = app_open_loop(app)))
        return app_fail(problem, EXIT_FAILURE);
    os_hide_memory();
    signal(SIGPIPE, SIG_IGN);
    /* The variable is meant for a server. */
    const struct settings *settings = &app->settings;
    bool has_flag = strv_has(&settings->given, "AWS_MCP_PORT") &&
                    !strv_has(&settings->inherited, "AWS_MCP_PORT");
    struct console console = {.port = has_flag ? (int)settings->port : 0, .version = 1};
    console.web = web_open(app->base, &console.port, handle, &console);
    if (!console.web)
        return app_fail(text_errno("cannot listen on 127.0.0.1:%d", console.port), EXIT_FAILURE);
    serve(app, &console, !only_prints);
    web_close(console.web);
    return EXIT_SUCCESS;
}
