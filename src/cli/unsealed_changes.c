#include "cli/unsealed_changes.h"

#include "base/log.h"
#include "base/mem.h"
#include "base/text.h"
#include "journal/changes.h"

/* Its `report` is a new reference, which has only facts that are fit for the log. */
static struct change change_of(const struct unsealed_changes *changes, json_t *given)
{
    json_t *report = json_copy(given), *facts = json_pack("{ss}", "access", "write");
    for (const char *const *key = WORDS("service", "operation", "region", "account"); *key; key++) {
        const char *name = json_text_at(json_object_get(given, "request"), *key);
        json_object_set_new(facts, *key, text_is_plain_name(name) ? json_string(name) : NULL);
    }
    json_object_set_new(report, "request", facts);
    if (json_object_get(report, "error") && !text_is_plain_name(json_text_at(report, "error")))
        json_object_set_new(report, "error", json_string("unknown"));
    if (!json_is_true(json_object_get(report, "may_have_worked")))
        json_object_del(report, "may_have_worked");
    return (struct change){.run = changes->run,
                           .report = report,
                           .account = json_text_at(facts, "account"),
                           .outcome = CHANGE_UNKNOWN,
                           .why_final = "the server was not sealed, and so saved nothing"};
}

char *unsealed_changes_begin(struct unsealed_changes *changes, json_t *report)
{
    struct change change = change_of(changes, report);
    AUTO_FREE char *problem = changes->journal ? changes_add(changes->journal, &change) : NULL;
    json_decref(change.report);
    changes->ids = changes->ids ? changes->ids : json_object();
    if (change.id)
        json_object_set_new(changes->ids, json_text_or_empty(report, "number"),
                            json_integer(change.id));
    return problem ? text_format("a change was not sent, because %s.", problem) : NULL;
}

void unsealed_changes_end(struct unsealed_changes *changes, json_t *report)
{
    struct change change = change_of(changes, report);
    const char *number = json_text_or_empty(report, "number");
    change.id = json_integer_value(json_object_get(changes->ids, number));
    change.outcome =
        json_object_get(report, "error") ? changes_outcome_of_error(report) : CHANGE_DONE;
    AUTO_FREE char *problem = change.id ? changes_update(changes->journal, &change) : NULL;
    if (problem)
        log_write(LOG_WARNING, "a change's outcome is not recorded: %s", problem);
    json_object_del(changes->ids, number);
    json_decref(change.report);
}

void unsealed_changes_free(struct unsealed_changes *changes)
{
    json_decref(changes->ids);
}
