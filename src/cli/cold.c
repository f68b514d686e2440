#include "cli/launcher.h"

struct process *cold_launch(struct cli_launcher *launcher, const struct cli_launch *launch,
                            struct process_listener listener)
{
    const struct setup *setup = launcher->setup;
    AUTO_STRV argv = {0};
    strv_add(&argv, setup->program);
    strv_add_all(&argv, strv_items(launch->argv) + 1);
    struct child_spec spec = {
        .program = setup->program,
        .argv = &argv,
        .env = launch->env,
        .policy = &setup->cli_policy,
        .folder = launch->folder,
        .fds = launch->fds,
        .umask = launch->umask,
        .in_background = launch->in_background,
        .interruptible = true,
    };
    return child_start(launcher->spawner, &spec, listener);
}
