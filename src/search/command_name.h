/* The parts of a command's name, such as "dynamodb batch-get-item". */
#pragma once

#include "base/strv.h"

struct command_name {
    char *service;     /* "dynamodb" */
    char *verb;        /* "get"; for a command of one word, such as "login", that word */
    struct strv nouns; /* "batch", "item" */
};

/* Takes any text. */
struct command_name command_name_parse(const char *command);
void command_name_free(struct command_name *name);
#define AUTO_COMMAND_NAME __attribute__((cleanup(command_name_free))) struct command_name
