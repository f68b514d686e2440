/* What aws_cli_help shows of a service, a command or a flag. */
#pragma once

#include "base/json.h"

/* The text for the catalog's answer to `describe` or `flag`, allocated. Descriptions give way to
 * keep it short, and within `max` bytes where they can; names never do. */
char *help_text_render(const json_t *answer, size_t max);
