#include "gateway/effect/rows.h"

#include <string.h>

#include "base/mem.h"
#include "base/text.h"

static const struct row rows[] = {
#include "gateway/effect/rows.inc"
    {0},
};

const struct row *rows_all(void)
{
    return rows;
}

const struct row *row_of(const char *service, const char *operation)
{
    const struct row *row = rows;
    while (row->service && !(text_has_words(row->service, service) &&
                             text_matches_list(operation, row->operations)))
        row++;
    return row;
}

json_t *row_value_at(json_t *value, const char *path)
{
    size_t len = strcspn(path, ".");
    for (size_t i = 0; len && i < json_array_size(value); i++) {
        json_t *found = row_value_at(json_array_get(value, i), path);
        if (found)
            return found;
    }
    AUTO_FREE char *name = text_slice(path, len);
    return len ? row_value_at(json_object_get(value, name), path + len + (path[len] == '.'))
               : value;
}

static bool holds(const char *test, json_t *parameters, json_t *now)
{
    if (*test == '!')
        return !holds(test + 1, parameters, now);
    AUTO_STRV sides = strv_split(test, "=");
    const char *path = strv_at(&sides, 0);
    const json_t *value = text_starts(path, "now.") ? row_value_at(now, text_after(path, "."))
                                                    : row_value_at(parameters, path);
    if (!value || sides.count == 1)
        return value && !json_is_false(value);
    AUTO_BUF text = {0};
    json_write(&text, value);
    return text_equal(json_is_string(value) ? json_string_value(value) : text.data, sides.items[1]);
}

const struct row_outcome *row_outcome_of(const struct row *row, json_t *parameters, json_t *now)
{
    for (size_t i = 0; i < ROW_MAX_OUTCOMES && row->outcomes[i].text; i++) {
        AUTO_STRV tests = strv_split(row->outcomes[i].when, " ");
        bool all_hold = true;
        STRV_FOREACH (test, &tests)
            all_hold &= holds(test, parameters, now);
        if (all_hold)
            return &row->outcomes[i];
    }
    return NULL;
}
