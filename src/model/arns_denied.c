/* Reads "... is not authorized to perform: ACTION on resource: ARN because ...". The result goes
 * into a policy, so only the first such sentence counts, and only plain characters do. */
#include <string.h>

#include "base/mem.h"
#include "base/text.h"
#include "model/arn_template.h"
#include "model/arns.h"

#define LOWER "abcdefghijklmnopqrstuvwxyz0123456789"
#define LETTERS LOWER "ABCDEFGHIJKLMNOPQRSTUVWXYZ"

enum { MAX_ACTION = 128, MAX_ARN = 2 * KIB };

/* S3 puts the ARN in quotes, which XML or JSON may have escaped. */
static const char *const quotes[] = {"\"", "\\\"", "&quot;", "&#34;", NULL};

static const char *after_any(const char *text, const char *const *starts)
{
    for (; *starts; starts++)
        if (text_starts(text, *starts))
            return text + strlen(*starts);
    return NULL;
}

/* 0 if the text starts with no action. */
static size_t length_of_action(const char *text)
{
    size_t prefix = strspn(text, LOWER "-");
    size_t name = prefix && text[prefix] == ':' ? strspn(text + prefix + 1, LETTERS) : 0;
    size_t len = prefix + 1 + name;
    return name && len <= MAX_ACTION && strchr(" .,\"<", text[len]) ? len : 0;
}

/* Allocated. NULL if the text starts with no whole ARN. */
static char *resource_at(const char *text)
{
    const char *quoted = after_any(text, quotes), *start = quoted ? quoted : text;
    size_t len = strspn(start, LETTERS "-_/:.+=,@*");
    const char *end = start + len;
    bool is_whole = quoted ? after_any(end, quotes) != NULL
                           : !*end || after_any(end, WORDS("\"", "<", " because", " with "));
    if (!is_whole || len > MAX_ARN)
        return NULL;
    /* A full stop at the very end is the sentence's. */
    AUTO_FREE char *arn =
        text_slice(start, len - (!quoted && len && end[-1] == '.' && *end != ' '));
    /* In an S3 key, a star is a character of the key. In any other ARN it is AWS's own, and stands
     * for a resource that has no id yet. */
    if (text_matches_one_of(arn, WORDS("arn:*:s3:::?*")))
        return arn_literal(arn);
    return text_matches_one_of(arn, WORDS("arn:*:*:*:*:?*", "[*]")) ? text_copy(arn) : NULL;
}

json_t *arns_denied(const char *error_body)
{
    const char *start = error_body ? text_after(error_body, "not authorized to perform") : NULL;
    start = start ? after_any(start, WORDS(": ", " ")) : NULL;
    size_t len = start ? length_of_action(start) : 0;
    if (!len)
        return NULL;
    const char *resource = after_any(start + len, WORDS(" on resource: ", " on resource "));
    /* An action that takes no resource is denied without one. */
    AUTO_FREE char *arn = resource                           ? resource_at(resource)
                          : text_starts(start + len, " on ") ? NULL
                                                             : text_copy("*");
    AUTO_FREE char *item = text_format("%.*s%s%s", (int)len, start, arn ? " " : "", arn ? arn : "");
    return json_pack("[s]", item);
}
