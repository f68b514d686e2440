/* The subcommands. Each returns an exit code. `arguments` are those after the command's name. */
#pragma once

#include "app/app.h"

int serve_main(struct app *app);
int run_main(struct app *app, const char *pipeline);
int doctor_main(struct app *app, bool as_json);
/* For the rest, the app is configured, but not open. */
int config_main(struct app *app, const char *const *arguments);
int log_main(struct app *app, const char *const *arguments);
/* `command` is what follows the two dashes. */
int exec_main(struct app *app, const char *const *command);
int undo_main(struct app *app, const char *const *arguments);
int policy_main(struct app *app, const char *const *arguments);
int approve_main(struct app *app, const char *const *arguments);
int console_main(struct app *app, const char *const *arguments);
