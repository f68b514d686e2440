/* A private folder that lasts as long as the server. Each is locked while its server lives, which
 * is how a later one tells what a killed server left behind. */
#pragma once

#include <stdbool.h>

#define SCRATCH_PREFIX "aws-mcp-scratch-"

struct scratch;

/* Makes one under `parent`, after clearing the stale ones there. NULL and errno on failure. */
struct scratch *scratch_new(const char *parent);
const char *scratch_path(const struct scratch *scratch);
/* A descriptor of the folder, which is made again, with its parents, if it was deleted.
 * -1 and errno on failure. */
int scratch_folder(struct scratch *scratch);
/* A new file in it with no name. -1 and errno on failure. */
int scratch_open_nameless(struct scratch *scratch);
/* Makes the contents of such a file appear in the folder. False and errno on failure. */
bool scratch_give_name(struct scratch *scratch, int fd, const char *name);
/* Removes the folder and all in it. */
void scratch_free(struct scratch *scratch);
