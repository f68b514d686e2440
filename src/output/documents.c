#include "output/documents.h"

#include <string.h>

#include "base/text.h"

/* Each may have cost a pass over the whole text. */
enum { MAX_FALSE_STARTS = 8 };

bool documents_may_be_in(const char *text)
{
    return *text == '{' || *text == '[' || text_has_one_of(text, WORDS("\n{", "\n["));
}

static const char *next_line(const char *at, const char *end)
{
    const char *line_end = memchr(at, '\n', (size_t)(end - at));
    return line_end ? line_end + 1 : end;
}

static bool ends_a_line(const char *at, const char *end)
{
    while (at < end && (*at == ' ' || *at == '\t' || *at == '\r'))
        at++;
    return at == end || *at == '\n';
}

bool documents_next(struct documents *documents, struct json_slice *document)
{
    struct json_slice *rest = &documents->rest;
    while (rest->start < rest->end && documents->false_starts < MAX_FALSE_STARTS) {
        struct json_slice line = {rest->start, next_line(rest->start, rest->end)};
        rest->start = line.end;
        if (*line.start != '{' && *line.start != '[')
            continue;
        bool stands_alone = line.end == line.start + 2;
        if (json_scan_value((struct json_slice){line.start, stands_alone ? rest->end : line.end},
                            document) &&
            ends_a_line(document->end, rest->end)) {
            rest->start = next_line(document->end, rest->end);
            return true;
        }
        documents->false_starts += stands_alone;
    }
    return false;
}
