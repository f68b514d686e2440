/* The leader of the session in which `aws-mcp exec` runs its program. It is this program, started
 * inside the jail, and it does for that one program what a shell does for a job: it gives it a
 * process group and the terminal, passes signals on, and reports each stop and the end.
 *
 * The keeper could not do this. Under bubblewrap its child is bwrap, which Ctrl-C would kill.
 * The program can interfere with the leader, so a report is no more than the program's own word. */
#pragma once

#include <signal.h>
#include <stdbool.h>

/* Its arguments are the program's file, and then the program's own words. */
#define LEADER_COMMAND "--internal-lead"
/* A socket to the server, and the pseudo-terminal if there is one. Both follow WIRE_CHANNEL_FD. */
enum { LEADER_LINK_FD = 42, LEADER_TERMINAL_FD = 43 };

/* The server sends this first, and then requests. The leader sends each status from waitpid(2). */
struct leader_start {
    sigset_t ignored; /* the signals that the program is to start with ignored */
    bool in_foreground;
};

struct leader_request {
    enum {
        LEADER_SIGNAL_PROGRAM,
        LEADER_SIGNAL_GROUP,
        LEADER_TO_FOREGROUND,
        LEADER_TO_BACKGROUND,
    } what;
    int signal;
};

/* Returns the program's exit status, as a shell gives it. */
int leader_main(const char *const *arguments);
