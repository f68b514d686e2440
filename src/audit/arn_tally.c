/* A tally has these members:
 *
 *   "listed"     item -> how many times it was counted
 *   "unlisted"   how many times other items were counted
 *   "groups"     those others, as a set of ARNs for each group. A group is what stands round the
 *                ARN in an item, which a pattern must not swallow: the action and the version mark
 */
#include "audit/arn_tally.h"

#include <string.h>

#include "audit/iam_patterns.h"
#include "base/mem.h"
#include "base/text.h"

enum { MAX_ARN = 2 * KIB, MAX_ACTION = 128, MAX_GROUPS = 20, MAX_IN_GROUP = 256 };

json_t *arn_tally_new(void)
{
    return json_pack("{s{} s{}}", "listed", "groups");
}

void arn_tally_add_to(json_t *counts, const char *key, json_int_t change)
{
    json_int_t total = json_integer_at(counts, key) + change;
    if (total > 0)
        json_object_set_new(counts, key, json_integer(total));
    else
        json_object_del(counts, key);
}

static void replace_with_patterns(json_t *set)
{
    AUTO_STRV patterns = iam_patterns_cover(set, ARN_TALLY_MAX_LISTED);
    AUTO_JSON *before = json_copy(set);
    json_object_clear(set);
    STRV_FOREACH (pattern, &patterns) {
        json_int_t count = json_integer_at(before, pattern);
        arn_tally_add_to(set, pattern, count && !text_ends(pattern, "*") ? count : INT32_MAX);
    }
}

static void add_to_groups(json_t *groups, const char *item, json_int_t change, size_t max_arn)
{
    bool has_action = !text_starts(item, "arn:") && !text_equal(item, "*");
    size_t action_len = has_action ? strcspn(item, " ") : 0;
    action_len += has_action && item[action_len];
    const char *mark = text_ends(item + action_len, IAM_VERSION_MARK) ? IAM_VERSION_MARK : "";
    AUTO_FREE char *group = text_format("%.*s%s", (int)action_len, item, mark);
    AUTO_FREE char *arn = text_slice(item + action_len, strlen(item + action_len) - strlen(mark));
    AUTO_FREE char *shortened = iam_patterns_shorten(arn, max_arn);
    if (!json_object_get(groups, group) && json_object_size(groups) < MAX_GROUPS &&
        action_len <= MAX_ACTION)
        json_object_set_new(groups, group, json_object());
    json_t *set = json_object_get(groups, group);
    arn_tally_add_to(set, shortened, change);
    if (json_object_size(set) > MAX_IN_GROUP)
        replace_with_patterns(set);
}

void arn_tally_count(json_t *tally, const char *item, json_int_t change)
{
    json_t *listed = json_object_get(tally, "listed");
    bool has_room =
        change > 0 && json_object_size(listed) < ARN_TALLY_MAX_LISTED && strlen(item) <= MAX_ARN;
    if (has_room || json_object_get(listed, item)) {
        arn_tally_add_to(listed, item, change);
    } else {
        arn_tally_add_to(tally, "unlisted", change);
        add_to_groups(json_object_get(tally, "groups"), item, change, MAX_ARN);
    }
}

static void describe_group(const char *group, const json_t *set, struct arn_tally_room room,
                           struct strv *others)
{
    const char *mark = text_ends(group, IAM_VERSION_MARK) ? IAM_VERSION_MARK : "";
    int action_len = (int)(strlen(group) - strlen(mark));
    if (json_object_get(set, "") && *group)
        strv_add(others, group);
    AUTO_STRV patterns = iam_patterns_cover(set, room.items ? room.items : 1);
    STRV_FOREACH (pattern, &patterns) {
        AUTO_FREE char *shortened = iam_patterns_shorten(pattern, room.length);
        AUTO_FREE char *item = text_format("%.*s%s%s", action_len, group, shortened, mark);
        strv_add_unique(others, item);
    }
}

json_int_t arn_tally_describe(const json_t *tally, struct arn_tally_room room, struct strv *listed,
                              struct strv *others)
{
    json_int_t unlisted = json_integer_at(tally, "unlisted");
    AUTO_JSON *groups = unlisted ? json_deep_copy(json_object_get(tally, "groups")) : json_object();
    const char *key;
    json_t *value;
    json_object_foreach (json_object_get(tally, "listed"), key, value) {
        if (listed->count < room.items && strlen(key) <= room.length) {
            strv_add(listed, key);
        } else {
            unlisted += json_integer_value(value);
            add_to_groups(groups, key, 1, room.length);
        }
    }
    json_object_foreach (groups, key, value)
        describe_group(key, value, room, others);
    return unlisted;
}
