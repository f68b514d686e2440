#include "commands/console/opener.h"

#include <signal.h>
#include <unistd.h>

#include "base/env.h"
#include "base/fd.h"
#include "base/mem.h"
#include "base/path.h"
#include "base/text.h"
#include "proc/process.h"

#ifdef __APPLE__
#define DESKTOP_OPENERS WORDS("open")
#else
#define DESKTOP_OPENERS WORDS("xdg-open", "wslview")
#endif

/* In a session of its own, a browser outlives Ctrl-C, and one for text cannot take the terminal. */
static _Noreturn void become(const char *program, const char *url, int null)
{
    setsid();
    signal(SIGPIPE, SIG_DFL);
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        dup2(null, fd);
    execl(program, program, url, (char *)NULL);
    _exit(EXIT_CANNOT_RUN);
}

bool opener_start(const struct strv *env, const char *url)
{
    AUTO_STRV names = strv_split(env_value(env, "BROWSER"), ":");
    strv_add_all(&names, DESKTOP_OPENERS);
    STRV_FOREACH (name, &names) {
        AUTO_FREE char *program = path_find_program(name, env_get(env, "PATH"), "/");
        AUTO_FD null = program ? fd_open_null() : -1;
        pid_t child = null < 0 ? -1 : fork();
        if (child == 0)
            become(program, url, null);
        if (child > 0)
            return true;
    }
    return false;
}
