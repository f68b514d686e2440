/* Reading an `aws` command line as it was typed, for hints and the log. Aliases and new flags
 * escape this, so what a command really is comes from the plugin. */
#pragma once

#include <stdbool.h>

#include "base/strv.h"

/* Adds the leading words that are neither global options nor their values: "s3", "cp", ... */
void aws_line_command(const struct strv *argv, struct strv *words);
/* Whether `word` is such an option, spelled in full, with or without =value. */
bool aws_line_is_global_with_value(const char *word);
/* Whether `word` is the flag in any form that the CLI accepts: cut short, or with =value. */
bool aws_line_word_is_flag(const char *word, const char *flag);
/* The flag's last value; "" if it has none, NULL if it is absent. */
const char *aws_line_option(const struct strv *argv, const char *flag);
/* Whether a stage of any program may start `aws`, as `xargs aws` and `sh -c 'aws ...'` do. */
bool aws_line_is_named_in(const struct strv *argv);
