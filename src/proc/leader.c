#include "proc/leader.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/select.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/fd.h"
#include "base/os.h"
#include "proc/keeper.h"
#include "proc/process.h"

static _Noreturn void become_program(const char *const *arguments, const struct leader_start *start)
{
    setpgid(0, 0);
    if (start->in_foreground)
        tcsetpgrp(LEADER_TERMINAL_FD, getpid());
    close(LEADER_TERMINAL_FD);
    close(LEADER_LINK_FD);
    for (int number = 1; number < NSIG; number++)
        signal(number, sigismember(&start->ignored, number) == 1 ? SIG_IGN : SIG_DFL);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    execvp(arguments[0], (char *const *)arguments + 1);
    int error = errno;
    dprintf(STDERR_FILENO, "aws-mcp: cannot run %s: %s\n", arguments[1], strerror(error));
    _exit(error == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN);
}

/* False if the server has gone. */
static bool obey(pid_t program)
{
    struct leader_request request;
    if (recv(LEADER_LINK_FD, &request, sizeof request, MSG_WAITALL) != sizeof request)
        return false;
    if (request.what == LEADER_SIGNAL_PROGRAM || request.what == LEADER_SIGNAL_GROUP)
        kill(request.what == LEADER_SIGNAL_GROUP ? -program : program, request.signal);
    else
        tcsetpgrp(LEADER_TERMINAL_FD, request.what == LEADER_TO_FOREGROUND ? program : getpid());
    return true;
}

/* Returns the status with which the program has ended, or -1 if the server has gone. */
static int watch(pid_t program)
{
    sigset_t all_but_children;
    sigfillset(&all_but_children);
    sigdelset(&all_but_children, SIGCHLD);
    for (int status;;) {
        while (waitpid(program, &status, WNOHANG | WUNTRACED) == program) {
            fd_write_all(LEADER_LINK_FD, &status, sizeof status);
            if (!WIFSTOPPED(status))
                return status;
        }
        fd_set link;
        FD_ZERO(&link);
        FD_SET(LEADER_LINK_FD, &link);
        if (pselect(LEADER_LINK_FD + 1, &link, NULL, NULL, NULL, &all_but_children) > 0 &&
            !obey(program))
            return -1;
    }
}

/* A keeper that cannot adopt orphans finds only those in the leader's own group. */
static void end_group(pid_t program)
{
    for (int ms = 0; ms < KEEPER_GRACE_MS && kill(-program, 0) == 0; ms += KEEPER_CHECK_MS)
        usleep(KEEPER_CHECK_MS * 1000);
    kill(-program, SIGKILL);
}

static void interrupt_wait(int number)
{
}

int leader_main(const char *const *arguments)
{
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, NULL);
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = interrupt_wait}, NULL);
    setsid(); /* the keeper has done so already, unless bubblewrap came in between */
    struct leader_start start;
    pid_t program = -1;
    bool has_terminal = fcntl(LEADER_TERMINAL_FD, F_GETFD) >= 0;
    if (recv(LEADER_LINK_FD, &start, sizeof start, MSG_WAITALL) != sizeof start ||
        (has_terminal && ioctl(LEADER_TERMINAL_FD, TIOCSCTTY, 0) < 0) || (program = fork()) < 0) {
        dprintf(STDERR_FILENO, "aws-mcp: cannot start %s: %s\n", arguments[1], strerror(errno));
        return EXIT_CANNOT_RUN;
    }
    if (program == 0)
        become_program(arguments, &start);
    setpgid(program, program);
    /* Otherwise a pipe that the program has closed would stay open. */
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        close(fd);
    int status = watch(program);
    /* At a leader's exit the kernel hangs up on the foreground, as on the tee of `cmd > >(tee)`. */
    tcsetpgrp(LEADER_TERMINAL_FD, getpid());
    if (!os_can_adopt_orphans)
        end_group(program);
    if (status < 0)
        return EXIT_KILLED;
    return process_code_of(status);
}
