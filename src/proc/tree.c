#include "proc/tree.h"

#include <signal.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/mem.h"
#include "base/os.h"

enum { BATCH = 8192, PATIENCE_MS = 1000, PAUSE_US = 200 };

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
    /* Each round's orphans are the next round's children. */
    for (int64_t deadline = clock_ms() + PATIENCE_MS; clock_ms() < deadline; usleep(PAUSE_US)) {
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

void tree_kill_marked_below(pid_t parent)
{
    kill_children(parent, true);
}
