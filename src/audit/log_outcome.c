#include "audit/log_outcome.h"

#include "base/mem.h"
#include "base/text.h"

const char *const log_outcome_names[] = {"CHANGED",  "MAY HAVE CHANGED", "URL GIVEN OUT",
                                         "DECLINED", "REFUSED",          "failed",
                                         "SECRET",   "rehearsed",        "ok"};

/* A log from an older release has only the error's code. */
static bool may_have_worked(const struct logged_operation *entry)
{
    AUTO_FREE char *code = json_scan_text(entry->error);
    return entry->may_have_worked.start ||
           (code && text_matches_list(code, "NoAnswer 5?? Internal*"));
}

enum log_outcome log_outcome_of(const struct logged_operation *entry)
{
    if (logged_operation_was_held_back(entry))
        return json_scan_is(entry->decision, "declined")  ? LOG_DECLINED
               : json_scan_is(entry->decision, "refused") ? LOG_REFUSED
                                                          : LOG_REHEARSED;
    bool is_write = json_scan_is(entry->access, "write");
    if (entry->error.start && !may_have_worked(entry))
        return LOG_FAILED;
    if (is_write)
        return entry->error.start          ? LOG_MAY_HAVE_CHANGED
               : entry->is_presigned.start ? LOG_URL_GIVEN
                                           : LOG_CHANGED;
    return json_scan_is(entry->access, "secret") ? LOG_SECRET : LOG_OK;
}
