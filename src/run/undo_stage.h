/* The one stage of a call that undoes another. It starts no program: gateway/undo/undo.h does the
 * work, on a permit like the proxy's. */
#pragma once

#include "approval/plan.h"
#include "output/capture.h"
#include "proxy/program_runs.h"

/* All that it points to must outlive the stage. */
struct undo_stage_options {
    struct program_owner owner;
    const struct strv *argv; /* for the audit log */
    json_t *message;         /* as in gateway/undo/undo.h */
    const struct plan *plan; /* the call's */
    struct capture *output;
};

/* Never NULL. It ends with 1 unless all was put back. */
struct process *undo_stage_start(struct undo_stage_options options,
                                 struct process_listener listener);
