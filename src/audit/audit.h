/* The audit log: a JSON line when an `aws` run starts, and one when it ends. docs/audit-log.md
 * gives the format, which later releases must keep. */
#pragma once

#include <stdint.h>

#include "base/strv.h"

struct audit;

/* `target` is a path, "stderr" or "off". If it cannot be written and the user did not name it, the
 * lines go to stderr. Otherwise the result is NULL and `*problem` is an allocated message. */
struct audit *audit_open(const char *target, bool named_by_user, char **problem);
/* Where the lines go now. */
const char *audit_target(const struct audit *audit);
void audit_close(struct audit *audit);

struct audit_run {
    const char *tool;
    char *id; /* set from start to end */
    int64_t started_ms;
};

/* Returns NULL, or an allocated message, in which case the command must not run. */
char *audit_start(struct audit *audit, struct audit_run *run, const struct strv *argv,
                  const char *profile, const char *backend);
/* Does nothing for a run that has not started. */
void audit_end(struct audit *audit, struct audit_run *run, int exit_code);
