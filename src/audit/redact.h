/* Hides the secrets in a command line.
 *
 * Which arguments of an `aws` command are secret is the CLI's knowledge, and the plugin reports it.
 * On top of that, any word is hidden that has the name or the look of a secret, since the models do
 * not mark them all. Where there is no report, every value is hidden. */
#pragma once

#include "base/strv.h"

/* Adds the words of `argv` to `safe`, with *** for each that may hold a secret. `secret` has the
 * indexes that the plugin named, and may hold any numbers. */
void redact_reported(const struct strv *argv, const size_t *secret, size_t count,
                     struct strv *safe);
/* The same without a report, for `aws` or any other program. From the word `aws` on, only the
 * command's name, flags, the values of global flags and s3:// addresses stay. */
void redact_unreported(const struct strv *argv, struct strv *safe);
/* Whether a line of output has the name of a secret and a value. */
bool redact_line_holds_secret(const char *line);
/* Whether an `aws` command of this name may print a key or a token that has no name beside it. */
bool redact_command_prints_secret(const struct strv *path);
/* Words that are already safe, quoted as one line of moderate length. Allocated. */
char *redact_quote(const struct strv *safe);
/* An access key's id, which is no secret, or *** if this may be something else. NULL gives NULL. */
const char *redact_key_id(const char *id);
