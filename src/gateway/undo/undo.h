/* Puts back what one call has changed. The gateway does it all, so that no saved value enters a
 * command's jail. Its requests are checked, asked about, recorded and logged like any other.
 *
 * If the person can be asked, or a rule says that they must be, it first rehearses every step, and
 * then follows that plan (approval/plan.h). So the person sees the whole undo in one question, and
 * only what they saw is sent. Each step reads its thing again just before it acts. */
#pragma once

#include "gateway/program.h"

/* The message has the "call" to undo, and whether it "asks" in any case or "is_dry_run". It writes
 * one line to `socket`, with the "output", and whether it "is_whole". The program's permit must
 * serve nothing else. */
void undo_serve(struct program *program, const json_t *message, int socket);
