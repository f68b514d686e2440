#include "proc/tree.h"

#include <signal.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/mem.h"
#include "base/os.h"

enum { BATCH = 8192, PATIENCE_MS = 1000, PAUSE_US = 200, MIN_TRIES = 20 };

/* A process can take very long to die, so a wait for that has to end. The tries are counted too,
 * since a machine that is short of memory or processors can let the time pass within one. */
static bool may_try(int tries, int64_t begun_ms)
{
    if (tries)
        usleep(PAUSE_US);
    return tries < MIN_TRIES || clock_ms() < begun_ms + PATIENCE_MS;
}

static void kill_one(pid_t pid)
{
    if (!os_can_adopt_orphans) {
        /* Its children would be lost to init, so they go first. */
        kill(pid, SIGSTOP);
        tree_kill_below(pid);
    }
    kill(-pid, SIGKILL);
    kill(pid, SIGKILL);
}

static void kill_children(pid_t parent, bool only_marked)
{
    AUTO_FREE pid_t *children = mem_resize(NULL, BATCH, sizeof *children);
    int64_t begun_ms = clock_ms();
    /* Each round's orphans are the next round's children. */
    for (int tries = 0; may_try(tries, begun_ms); tries++) {
        size_t found = os_live_children(parent, children, BATCH), killed = 0;
        for (size_t i = 0; i < found; i++) {
            if (!only_marked || os_is_marked(children[i])) {
                kill_one(children[i]);
                killed++;
            }
        }
        if (!killed)
            return;
    }
}

void tree_kill_below(pid_t parent)
{
    kill_children(parent, false);
}

void tree_kill_orphans_of(pid_t keeper, pid_t parent)
{
    /* A dying process closes its files, which is how its death is noticed, before it hands over
     * its children. */
    int64_t begun_ms = clock_ms();
    for (int tries = 0; may_try(tries, begun_ms) && kill(keeper, 0) == 0; tries++)
        continue;
    kill_children(parent, true);
}
