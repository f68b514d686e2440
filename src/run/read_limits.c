#include "run/read_limits.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/mem.h"
#include "base/path.h"
#include "base/text.h"
#include "proc/usage.h"

enum { INTERVAL_MS = 100, MAX_PROCESSES = 256 };
#define MAX_BYTES (2ULL << 30) /* of memory, and of files */

/* The helper's exit status. */
enum finding { WITHIN_LIMITS, TOO_MANY_PROCESSES = 10, TOO_MUCH_MEMORY, TOO_MUCH_ON_DISK };

struct read_limits {
    struct spawner *spawner;
    const struct run_group *group;
    const char *folder;
    void (*exceeded)(void *arg, char *reason);
    void *arg;
    struct event *timer;
    struct process *helper;
};

static void empty(const char *folder)
{
    AUTO_STRV names = {0};
    file_list(folder, false, &names);
    STRV_FOREACH (name, &names) {
        AUTO_FREE char *path = path_join(folder, name);
        file_remove_tree(path);
    }
}

/* In the helper. */
static int measure(void *arg)
{
    const struct read_limits *limits = arg;
    const struct run_group *group = limits->group;
    struct usage usage = usage_of_trees(group->roots, group->root_count, MAX_BYTES);
    if (usage.processes > MAX_PROCESSES)
        return TOO_MANY_PROCESSES;
    if (usage.memory > MAX_BYTES)
        return TOO_MUCH_MEMORY;
    uint64_t in_folder = file_tree_size(limits->folder);
    if (in_folder <= MAX_BYTES && usage.nameless_files <= MAX_BYTES - in_folder)
        return WITHIN_LIMITS;
    empty(limits->folder); /* or every later call would be stopped too */
    return TOO_MUCH_ON_DISK;
}

static void on_measured(void *arg, const struct process_end *end)
{
    struct read_limits *limits = arg;
    limits->helper = NULL;
    const char *limit = end->code == TOO_MANY_PROCESSES ? "256 processes"
                        : end->code == TOO_MUCH_MEMORY  ? "2 GiB of memory"
                        : end->code == TOO_MUCH_ON_DISK ? "2 GiB in $TMPDIR, which has been emptied"
                                                        : NULL;
    if (end->code == WITHIN_LIMITS)
        clock_arm(limits->timer, INTERVAL_MS);
    else if (limit)
        limits->exceeded(limits->arg,
                         text_format("it passed aws_cli_read's limit of %s. aws_cli_script has "
                                     "no such limit",
                                     limit));
    else
        limits->exceeded(limits->arg,
                         text_format("its use of this machine could not be measured (%s)",
                                     end->problem ? end->problem : "the helper died"));
}

static void on_timer(int fd, short what, void *arg)
{
    struct read_limits *limits = arg;
    limits->helper = child_start_helper(limits->spawner, measure, limits, -1,
                                        (struct process_listener){on_measured, limits});
}

struct read_limits *read_limits_start(struct spawner *spawner, const struct run_group *group,
                                      const char *folder, void (*exceeded)(void *arg, char *reason),
                                      void *arg)
{
    struct read_limits *limits = mem_alloc(sizeof *limits);
    *limits =
        (struct read_limits){spawner,  group, folder,
                             exceeded, arg,   clock_timer(spawner_base(spawner), on_timer, limits)};
    /* The folder lasts from call to call, so many quick ones could fill it unmeasured. */
    clock_arm(limits->timer, file_is_empty_folder(folder) ? INTERVAL_MS : 0);
    return limits;
}

void read_limits_free(struct read_limits *limits)
{
    if (!limits)
        return;
    if (limits->helper) /* it is left to finish, for the folder's sake */
        limits->helper->listener = (struct process_listener){0};
    clock_release(&limits->timer);
    free(limits);
}
