#include "approval/view.h"

#include <string.h>

#include "base/mem.h"
#include "base/text.h"

enum { MAX_GROUPS = 40, MAX_DEPTH = 8 };

void view_add_facts(json_t *view, const json_t *facts)
{
    for (const char *const *key = WORDS("account", "region", "profile", "command"); *key; key++)
        if (*json_text_or_empty(facts, *key))
            json_object_set(view, *key, json_object_get(facts, *key));
    json_object_set_new(view, "operation",
                        json_sprintf("%s %s", json_text_or_empty(facts, "service"),
                                     json_text_or_empty(facts, "operation")));
}

/* The items by their folders, of which at most `depth` levels count. A new reference. */
static json_t *by_folder(const json_t *items, int depth)
{
    json_t *groups = json_object(), *item;
    size_t i;
    json_array_foreach (items, i, item) {
        const char *name = json_is_string(item) ? json_string_value(item) : "", *end = name;
        /* A copy's source follows its key. */
        const char *source = strstr(name, " from "), *slash;
        for (int level = 0;
             level < depth && (slash = strchr(end, '/')) && (!source || slash < source); level++)
            end = slash + 1;
        AUTO_FREE char *folder = text_slice(name, (size_t)(end - name));
        if (!json_object_get(groups, folder))
            json_object_set_new(groups, folder, json_array());
        json_array_append(json_object_get(groups, folder), item);
    }
    return groups;
}

/* As fine as gives few enough. The small groups come first, since the odd one out is what a reader
 * has to see. A new reference. */
static json_t *groups_of(const json_t *items)
{
    int depth = MAX_DEPTH;
    AUTO_JSON *folders = by_folder(items, depth);
    while (json_object_size(folders) > MAX_GROUPS && depth > 1) {
        json_decref(folders);
        folders = by_folder(items, --depth);
    }
    json_t *groups = json_array(), *members;
    const char *name;
    json_object_foreach (folders, name, members) {
        size_t place = json_array_size(groups);
        while (place && json_array_size(json_object_get(json_array_get(groups, place - 1),
                                                        "items")) > json_array_size(members))
            place--;
        json_array_insert_new(groups, place, json_pack("{ss sO}", "name", name, "items", members));
    }
    return groups;
}

void view_group_items(json_t *view)
{
    size_t i;
    json_t *section;
    json_array_foreach (json_object_get(view, "sections"), i, section) {
        if (json_object_get(section, "items"))
            json_object_set_new(section, "groups", groups_of(json_object_get(section, "items")));
        json_object_del(section, "items");
    }
}
