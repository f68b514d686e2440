/* What came of the requests of one entry in the log. */
#pragma once

#include "audit/log_reader.h"

/* An earlier one says more about a run than a later one. */
enum log_outcome {
    LOG_CHANGED,
    LOG_MAY_HAVE_CHANGED,
    LOG_URL_GIVEN, /* with which anyone can make a change */
    LOG_DECLINED,
    LOG_REFUSED,
    LOG_FAILED,
    LOG_SECRET,
    LOG_REHEARSED,
    LOG_OK,
};
extern const char *const log_outcome_names[];

enum log_outcome log_outcome_of(const struct logged_operation *entry);
