/* The gateway's own requests for an undo. Unlike its reads, they pass admission.h as a command's
 * do, and so may wait for the person. */
#pragma once

#include "gateway/own_request.h"

/* Sends a change under the rules, and records it. Its error may be the reason for a refusal. In a
 * rehearsal it has neither parameters nor an error. */
struct effect_reply own_change(struct sender *sender, const char *operation, json_t *parameters);
/* Asks STS for a role's keys, as a command might. Empty, with an allocated `*error`, on failure. */
struct credential own_assume_role(struct sender *sender, json_t *parameters, char **error);
