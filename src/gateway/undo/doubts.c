#include "gateway/undo/doubts.h"

#include <string.h>

#include "base/text.h"
#include "gateway/undo/kinds.h"
#include "gateway/undo/quirks.h"
#include "journal/changes.h"
#include "journal/saved.h"

#define MAY_BE_THE_ONLY_COPY "it may be the only copy of what a later change deleted for good"

const char *doubts_container_of(json_t *step)
{
    json_t *key = json_object_get(step, "key");
    const char *first = json_string_value(json_object_iter_value(json_object_iter(key)));
    return first ? first : "";
}

/* Whether one may hold the other. One may name that by its ARN, and the other by its name. */
static bool are_related(json_t *step, json_t *other)
{
    const struct thing_kind *kind = kinds_of(step), *its = kinds_of(other);
    return its && its != kind && text_equal(its->service, kind->service) &&
           (strstr(doubts_container_of(step), doubts_container_of(other)) ||
            strstr(doubts_container_of(other), doubts_container_of(step)));
}

bool doubts_depends_on_rehearsed(const struct undo *undo, json_t *step, const json_t *now)
{
    const char *name;
    json_t *earlier;
    bool may_depend = json_is_null(now) || json_is_null(json_object_get(step, "before"));
    json_object_foreach (may_depend ? undo->rehearsed : NULL, name, earlier)
        if (are_related(step, earlier))
            return true;
    return false;
}

static bool is_a_resource(const struct thing_kind *kind)
{
    for (size_t i = 0; i < THING_MAX_CHANGES; i++)
        if (kind->changes[i].is_new || kind->changes[i].only_in_undo)
            return true;
    return false;
}

bool doubts_is_surely_back(const struct undo *undo, json_t *step)
{
    const json_t *ids = json_object_get(step, "ids");
    if (text_is_one_of(kinds_of(step)->name, WORDS("object", "item")) ||
        doubts_depends_on_rehearsed(undo, step, json_object_get(step, "before")) ||
        !text_equal(json_text_at(step, "outcome"), CHANGE_DONE) ||
        saved_has_later(undo->journal, json_text_or_empty(step, "name"),
                        json_integer_value(json_array_get(ids, json_array_size(ids) - 1))))
        return true;
    size_t i;
    json_t *other;
    json_array_foreach (undo->steps, i, other)
        if (json_is_null(json_object_get(other, "after")) && are_related(step, other) &&
            is_a_resource(kinds_of(other)))
            return true;
    return false;
}

static char *check_moved_file(struct undo *undo, const json_t *step)
{
    char *problem = NULL;
    AUTO_JSON *later = saved_losses(undo->journal, json_text_or_empty(step, "name"),
                                    json_integer_at(step, "change"), &problem);
    AUTO_STRV reasons = json_strings(later, "why_final");
    return !problem && strv_has(&reasons, QUIRKS_MOVED_FILE) ? text_copy(QUIRKS_MOVED_FILE)
                                                             : problem;
}

char *doubts_check_copy(struct undo *undo, struct state_reader *reader, json_t *step)
{
    if (undo->has_lost_data && kinds_of(step)->data)
        return text_copy(MAY_BE_THE_ONLY_COPY);
    const char *source = json_text_at(step, "source");
    char *problem = kinds_of(step)->data ? check_moved_file(undo, step) : NULL;
    AUTO_JSON *losses = source && !problem ? saved_losses(undo->journal, source,
                                                          json_integer_at(step, "change"), &problem)
                                           : NULL;
    for (size_t i = 0; !problem && i < json_array_size(losses); i++) {
        AUTO_FREE char *id = text_format("%lld", json_integer_at(json_array_get(losses, i), "id"));
        if (!json_object_get(undo->back, id))
            return text_copy(MAY_BE_THE_ONLY_COPY);
    }
    if (problem || (source && json_object_get(undo->back, source)))
        return problem;
    return objects_has_its_source(reader, step) ? NULL : text_copy(reader->problem);
}
