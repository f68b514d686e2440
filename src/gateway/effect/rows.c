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
    if (json_is_array(value) && *path >= '0' && *path <= '9')
        return row_value_at(json_array_get(value, strtoul(path, NULL, 10)),
                            path + len + (path[len] == '.'));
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
    return text_matches_list(json_is_string(value) ? json_string_value(value) : text.data,
                             sides.items[1]);
}

bool row_tests_hold(const char *tests, json_t *parameters, json_t *now)
{
    AUTO_STRV each = strv_split(tests, " ");
    STRV_FOREACH (test, &each)
        if (!holds(test, parameters, now))
            return false;
    return true;
}

const struct row_outcome *row_outcome_of(const struct row *row, json_t *parameters, json_t *now)
{
    for (size_t i = 0; i < ROW_MAX_OUTCOMES && row->outcomes[i].text; i++)
        if (row_tests_hold(row->outcomes[i].when, parameters, now))
            return &row->outcomes[i];
    return NULL;
}

bool row_says_absent(const char *code)
{
    return text_matches_one_of(code,
                               WORDS("404", "*NotFound*", "NoSuch*", "*NotExist*", "*NonExistent*",
                                     "ClientException", "InvalidResourceId"));
}
