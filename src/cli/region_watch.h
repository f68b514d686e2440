/* Tells whether the CLI stopped for want of a region, without letting that message through. The
 * watch is a process of its own, because writing to a command's stderr can block. */
#pragma once

#include "proc/child.h"

#define REGION_FALLBACK "us-east-1"
/* The watch's exit codes when it saw the message, and when it could not pass something else on. */
enum { REGION_WATCH_SAW_NO_REGION = 3, REGION_WATCH_LOST_READER = 4 };

/* Starts a watch that passes everything else on to `errors`. It ends when `*input`, the CLI's new
 * stderr, is closed. NULL if there is no pipe to be had. */
struct process *region_watch_start(struct spawner *spawner, int errors, int *input,
                                   struct process_listener listener);
