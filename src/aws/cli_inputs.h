/* What the AWS CLI takes from its surroundings. The variables that reach a jail, and the files that
 * the CLI's jail is granted, all follow from the one table in cli_inputs.inc. */
#pragma once

#include "base/strv.h"

/* Bits, so that several kinds can be asked for at once. */
enum cli_input {
    INPUT_UNKNOWN = 0,
    /* A command may set these for its `aws`. */
    INPUT_SHARED = 1 << 0,
    INPUT_SETTING = 1 << 1,
    INPUT_RESTRICTION = 1 << 2, /* unless the server has it */
    INPUT_KEY = 1 << 3,         /* only all together */
    INPUT_KEY_DETAIL = 1 << 4,  /* must not be mixed with other keys */
    INPUT_CREDENTIAL = 1 << 5,
    /* These name what the CLI reads. Folders are separated by colons. */
    INPUT_CONFIG_FILE = 1 << 6,
    INPUT_TOKEN_FILE = 1 << 7,
    INPUT_CA_FILE = 1 << 8,
    INPUT_CA_FOLDERS = 1 << 9,
    INPUT_MODEL_FOLDERS = 1 << 10,
    /* These name what it writes. */
    INPUT_CACHE_FOLDER = 1 << 11,
    INPUT_HISTORY_FILE = 1 << 12,
    INPUT_PROXY = 1 << 13,
    INPUT_WITHHELD = 1 << 14,
    /* No variables, but paths that start with ~/. */
    INPUT_HOME_READ = 1 << 15,
    INPUT_HOME_CACHE = 1 << 16,
    INPUT_HOME_HISTORY = 1 << 17,
    INPUT_HOME_CLOSED = 1 << 18,

    INPUTS_READ_FILES = INPUT_CONFIG_FILE | INPUT_TOKEN_FILE | INPUT_CA_FILE,
    INPUTS_READ_FOLDERS = INPUT_CA_FOLDERS | INPUT_MODEL_FOLDERS,
    INPUTS_NETWORK = INPUT_PROXY | INPUT_CA_FILE | INPUT_CA_FOLDERS,
};

/* The kind of the variable in a NAME=value entry, or in a name alone. */
enum cli_input cli_input_of(const char *entry);
/* Adds the paths of these kinds, under `home`. */
void cli_inputs_in_home(unsigned kinds, const char *home, struct strv *paths);
/* Sets in `env` the variables of `from` that are of these kinds. */
void cli_inputs_copy(struct strv *env, const struct strv *from, unsigned kinds);
void cli_inputs_unset(struct strv *env, unsigned kinds);
/* Whether any variable of these kinds differs between the two. */
bool cli_inputs_differ(const struct strv *a, const struct strv *b, unsigned kinds);
