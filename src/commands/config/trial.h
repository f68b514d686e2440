/* Tries an entry before it is printed, so that no one pastes a server that runs nothing. */
#pragma once

#include "commands/config/entry.h"

/* Opens a second app with the entry's arguments, and has it run `aws --version`. Nothing is sent to
 * AWS or written to the audit log. It logs what is wrong, and returns an exit code. */
int config_try(const struct app *app, const struct config_entry *entry);
