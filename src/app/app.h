/* The whole program's state, and the wiring of its modules. */
#pragma once

#include "app/folders.h"
#include "app/journal_place.h"
#include "app/settings.h"
#include "tools/tools.h"

#define APP_NAME "AWS MCP Server"
enum { EXIT_BAD_USAGE = 2 };

struct app {
    struct strv env;
    char *home, *start_folder, *self;
    struct settings settings;
    char *program;       /* the file that `aws-mcp exec` runs, or NULL; set before app_open() */
    int programs_signal; /* the one that has killed it, or 0 */

    struct folders folders;
    struct event_base *base;
    struct event *signals[3];
    struct sandbox sandbox;
    char *unconfined_because; /* NULL when there is a backend */
    struct audit *audit;
    struct journal_place journal;
    struct spawner *spawner;
    struct actor *actor, *reader;
    struct launch_basis *basis; /* the actor's */
    struct authority_files authority;
    struct gateway_process *gateway;
    struct cli *cli;
    struct run_context run;
    char *why_no_reading; /* NULL if aws_cli_read can be enforced */
    struct tools tools;

    int stop_signal;            /* the last one received, or 0 */
    void (*on_stop)(void *arg); /* if set, it is called in place of ending the loop */
    void *on_stop_arg;
};

/* Reads the environment and the settings into the zeroed `app`. These functions return NULL or an
 * allocated message, and app_free() is due in any case. */
char *app_configure(struct app *app, const char *const *arguments, struct strv *rest);
/* Only the event loop, which SIGTERM, SIGINT and SIGHUP stop. */
char *app_open_loop(struct app *app);
enum app_use { APP_SERVES, APP_RUNS_ONE, APP_EXECS, APP_UNDOES };
/* Builds everything but a transport, and chooses the sandbox backend. */
char *app_open(struct app *app, enum app_use use);
/* Logs what the sandbox gives away. Returns a refusal if the settings cannot hold, or if no command
 * can run and there is no MCP client to tell. */
char *app_check(struct app *app, bool is_serving);
/* Starts to load what a first command will need. */
void app_warm_up(struct app *app);
/* Runs the loop until `aws WORDS` has ended. Returns an object with those members of struct
 * lookup_result that are set, or NULL after a signal. */
json_t *app_run_cli(struct app *app, const char *tool, const char *const *words,
                    int64_t timeout_ms);
/* Stops whatever still runs, and waits for it. */
void app_free(struct app *app);

/* The folders in which this user's servers may have their control sockets. */
struct strv app_control_folders(const struct app *app);
/* The file for terminal/lock.h. Allocated. */
char *app_terminal_lock(const struct app *app);
/* The journal that lasts, for a command that only reads it. The caller frees it. */
struct journal *app_lasting_journal(const struct app *app);
/* What the person types to run this program with these words. Allocated. */
char *app_own_command(const struct app *app, const char *const *words);
/* Whether stdout is a terminal that is to have colour. */
bool app_wants_colour(const struct app *app);
/* Prints and frees the problem, and returns `code`. */
int app_fail(char *problem, int code);
/* Returns `code`, or fails if not all that was printed could be written. */
int app_flush_output(int code);
