/* The options of a subcommand that are no settings. */
#pragma once

#include <stdbool.h>

/* One of the two is set. In a list of them, the last has no name. */
struct command_option {
    const char *name;
    bool *is_given;
    const char **value;
};

/* Returns NULL, or an allocated message. */
char *options_read(const char *const *arguments, const struct command_option *options);
