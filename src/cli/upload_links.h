/* `aws s3 sync` skips a link that the jail does not let it follow, and --delete then removes the
 * link's objects. So the source is searched for such links first, in a process of its own, since a
 * large tree would stall the event loop. */
#pragma once

#include "proc/child.h"

/* NULL if the command, run in `folder`, needs no check. The process ends with 0 if the command may
 * run, and otherwise writes the reason to `errors`. */
struct process *upload_links_check(struct spawner *spawner, const struct sandbox_policy *jail,
                                   const struct strv *argv, const char *folder, int errors,
                                   struct process_listener listener);
