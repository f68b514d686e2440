#include "audit/iam_patterns.h"

#include <string.h>

#include "base/mem.h"
#include "base/text.h"

enum { HEAD_FIELDS = 5 };

/* Sorted ARNs, which start alike. */
struct range {
    char *const *arns;
    size_t count;
};

/* The length of arn:PARTITION:SERVICE:REGION:ACCOUNT:, or of all of a text that is shorter. */
static size_t length_of_head(const char *arn)
{
    const char *rest = arn;
    for (int i = 0; rest && i < HEAD_FIELDS; i++)
        rest = text_after(rest, ":");
    return rest ? (size_t)(rest - arn) : strlen(arn);
}

/* An ARN is a path of steps: its head, and then each part up to and with a slash or a colon.
 * Returns where the step ends that starts at `from`. */
static size_t step(const char *arn, size_t from)
{
    if (!from)
        return length_of_head(arn);
    size_t end = from + strcspn(arn + from, "/:");
    return end + (arn[end] != '\0');
}

size_t iam_patterns_family(const char *arn)
{
    size_t head = length_of_head(arn), end = step(arn, head);
    return arn[end] ? end : head;
}

/* The length of the deepest folder within the first `max` bytes. */
static size_t folder_within(const char *arn, size_t max)
{
    size_t folder = 0;
    for (size_t end; arn[folder] && (end = step(arn, folder)) <= max && strchr("/:", arn[end - 1]);)
        folder = end;
    return folder;
}

char *iam_patterns_shorten(const char *arn, size_t max)
{
    return strlen(arn) <= max ? text_copy(arn)
                              : text_format("%.*s*", (int)folder_within(arn, max - 1), arn);
}

static bool is_under_a_pattern(const json_t *set, const char *arn)
{
    AUTO_BUF pattern = {0};
    for (size_t folder = 0; arn[folder]; folder = step(arn, folder)) {
        buf_truncate(&pattern, 0);
        buf_add(&pattern, arn, folder);
        buf_add_char(&pattern, '*');
        if (!text_equal(pattern.data, arn) && json_object_get(set, pattern.data))
            return true;
    }
    return false;
}

static size_t common_folder(struct range range)
{
    const char *first = range.arns[0], *last = range.arns[range.count - 1];
    size_t len = 0;
    while (first[len] && first[len] == last[len])
        len++;
    return folder_within(first, len);
}

/* Takes the first file or subfolder of the folder out of `rest`. */
static struct range next_child(struct range *rest, size_t folder)
{
    struct range child = {rest->arns, 1};
    const char *first = child.arns[0];
    size_t len = step(first, folder);
    while (len > folder && strchr("/:", first[len - 1]) && child.count < rest->count &&
           strncmp(child.arns[child.count], first, len) == 0)
        child.count++;
    *rest = (struct range){rest->arns + child.count, rest->count - child.count};
    return child;
}

/* How many items there are if each child may have `share` of them. */
static size_t total_with(struct range range, size_t folder, size_t share)
{
    size_t total = 0;
    while (range.count) {
        size_t count = next_child(&range, folder).count;
        total += count < share ? count : share;
    }
    return total;
}

static void cover(struct range range, size_t limit, struct strv *patterns)
{
    if (range.count <= limit) {
        for (size_t i = 0; i < range.count; i++)
            strv_add(patterns, range.arns[i]);
        return;
    }
    size_t folder = common_folder(range), share = 0;
    while (total_with(range, folder, share + 1) <= limit)
        share++;
    /* A share as large as the limit means that the range has not come apart. */
    if (!share || share == limit) {
        strv_adopt(patterns, text_format("%.*s*", (int)folder, range.arns[0]));
        return;
    }
    while (range.count)
        cover(next_child(&range, folder), share, patterns);
}

struct strv iam_patterns_cover(const json_t *set, size_t limit)
{
    AUTO_STRV arns = {0};
    const char *arn;
    json_t *value;
    json_object_foreach ((json_t *)set, arn, value)
        if (*arn && !is_under_a_pattern(set, arn))
            strv_add(&arns, arn);
    strv_sort(&arns);
    struct strv patterns = {0};
    cover((struct range){arns.items, arns.count}, limit, &patterns);
    return patterns;
}
