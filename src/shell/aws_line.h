/* Reading an `aws` command line. Nothing here decides whether a command may run. */
#pragma once

#include <stdbool.h>

#include "base/strv.h"

/* Adds the leading words that are neither global options nor their values: "s3", "cp", ... */
void aws_line_command(const struct strv *argv, struct strv *words);
/* Adds all words after "aws" but the global options that have values. */
void aws_line_without_globals(const struct strv *argv, struct strv *words);
bool aws_line_is(const struct strv *argv, const char *service, const char *command);
/* Whether `word` is the flag in any form that the CLI accepts: cut short, or with =value. */
bool aws_line_word_is_flag(const char *word, const char *flag);
/* The value of the flag at `index`: what follows its =, or else the next word. */
const char *aws_line_value_at(const struct strv *argv, size_t index);
/* The flag's last value; "" if it has none, NULL if it is absent. */
const char *aws_line_option(const struct strv *argv, const char *flag);
/* Whether the line names the descriptor as a file: "-" or /dev/stdin, or /dev/fd/N. */
bool aws_line_uses_fd(const struct strv *argv, int number);
/* Whether a stage of any program may start `aws`, as `xargs aws` and `sh -c 'aws ...'` do. */
bool aws_line_is_named_in(const struct strv *argv);
