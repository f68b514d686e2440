#include "catalog/help_examples.h"

#include <string.h>

#include "base/mem.h"
#include "base/strv.h"
#include "base/text.h"

enum { MAX_EXAMPLES = 3, ROOM = 700, MAX_FIRST = 2000 };

/* Joins the lines of the command at `first`, and returns the index of its last. */
static size_t read_command(const struct strv *lines, size_t first, struct buf *command)
{
    size_t quotes = 0, i = first;
    for (; i < lines->count; i++) {
        const char *line = lines->items[i];
        bool continued = text_ends(line, "\\");
        buf_separate(command, " ");
        buf_add(command, line, strlen(line) - continued);
        buf_trim_end(command);
        for (; *line; line++)
            quotes += *line == '\'';
        if (command->len > MAX_FIRST ||
            !(continued || quotes % 2 || text_starts(strv_at(lines, i + 1), "--")))
            break;
    }
    return i;
}

static char *title_in(const char *line)
{
    const char *start = text_starts(line, "**Example") ? text_after(line, ": ") : NULL;
    start = start ? start : line + strlen("**");
    return text_slice(start, strcspn(start, "*"));
}

void help_examples_add(struct buf *out, const char *file)
{
    AUTO_STRV lines = {0};
    AUTO_BUF examples = {0};
    AUTO_FREE char *title = NULL;
    strv_add_split(&lines, file, "\n");
    for (size_t i = 0, count = 0; i < lines.count && count < MAX_EXAMPLES; i++) {
        if (text_starts(lines.items[i], "**")) {
            free(title);
            title = title_in(lines.items[i]);
        }
        if (!text_starts(lines.items[i], "aws "))
            continue;
        AUTO_BUF command = {0};
        i = read_command(&lines, i, &command);
        if (command.len > MAX_FIRST || (count && examples.len + command.len > ROOM))
            continue;
        if (title)
            buf_printf(&examples, "\n# %s", title);
        buf_printf(&examples, "\n%s", command.data);
        free(title);
        title = NULL;
        count++;
    }
    if (examples.len)
        buf_printf(out, "\n\nExamples:%s", examples.data);
}
