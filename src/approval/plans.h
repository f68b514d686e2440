/* The plans that have been rehearsed and not yet used. Each lasts an hour, and only the last twenty
 * are kept. */
#pragma once

#include "approval/plan.h"

struct plans;

struct plans *plans_new(void);
/* Takes over the plan. */
void plans_keep(struct plans *plans, struct plan *plan);
/* Hands the plan to the caller, so no other gets it. NULL if there is none with that id. */
struct plan *plans_take(struct plans *plans, const char *id);
void plans_free(struct plans *plans);
