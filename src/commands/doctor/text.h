#pragma once

#include <stdbool.h>

#include "base/json.h"

/* doctor's report, laid out for a person. Allocated. */
char *doctor_text(const json_t *report, bool colour);
