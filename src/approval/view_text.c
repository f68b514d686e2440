/* What comes from a request stands in indented lines, which Markdown takes for code. Otherwise the
 * stars of a policy would turn into emphasis, and vanish. */
#include <string.h>

#include "approval/view.h"
#include "base/mem.h"
#include "base/text.h"

enum { MAX_SECTIONS = 30000, MAX_VALUE = 12000, MAX_SENTENCE = 1000, MAX_WARNINGS = 20 };
/* A list is shown whole up to the first of these, and beyond it by the start of each group. */
enum { MAX_WHOLE_LIST = 100, SAMPLES = 5, REAL_DIGITS = 15 };
#define INDENT "    "

struct writing {
    struct buf text;
    size_t lines_left_out;
    bool has_cut; /* a line */
};

/* `ascii` is JSON in ASCII, so that no letter can pass for another. Markdown can hide what follows
 * the characters that are escaped here. Returns false if it was cut. */
static bool add_escaped(struct buf *out, const char *ascii, size_t len, size_t max)
{
    for (size_t i = 0; i < len && i < max; i++)
        if (strchr("<`\x7F", ascii[i]) ||
            (ascii[i] == ']' && i + 1 < len && strchr("([:", ascii[i + 1])))
            buf_printf(out, "\\u%04x", ascii[i]);
        else
            buf_add_char(out, ascii[i]);
    if (len > max)
        buf_printf(out, " ... and %zu more characters, which are NOT shown", len - max);
    return len <= max;
}

static char *as_ascii(const json_t *value)
{
    char *ascii = json_dumps(value, JSON_ENCODE_ANY | JSON_ENSURE_ASCII |
                                        (size_t)JSON_REAL_PRECISION(REAL_DIGITS));
    return ascii ? ascii : text_copy("null");
}

void view_add_safely(struct buf *out, const char *text)
{
    AUTO_JSON *string = json_text(text);
    AUTO_FREE char *quoted = as_ascii(string);
    AUTO_BUF bare = {0};
    /* Whoever wrote the sentence has already quoted the names in it. */
    for (const char *at = quoted + 1; at[0] && at[1]; at++) {
        bool is_escape = at[0] == '\\';
        if (is_escape && !strchr("\"\\", at[1]))
            buf_add_char(&bare, *at);
        buf_add_char(&bare, *(at += is_escape));
    }
    add_escaped(out, buf_text(&bare), bare.len, MAX_SENTENCE);
}

static void add_value(struct writing *writing, const json_t *value)
{
    AUTO_FREE char *ascii = as_ascii(value);
    writing->has_cut |= !add_escaped(&writing->text, ascii, strlen(ascii), MAX_VALUE);
}

/* Starts an indented line, if there is room for one. */
static bool start_line(struct writing *writing, const char *start)
{
    bool has_room = writing->text.len < MAX_SECTIONS;
    writing->lines_left_out += !has_room;
    if (has_room)
        buf_printf(&writing->text, "\n" INDENT "%s", start);
    return has_room;
}

static void add_row(struct writing *writing, const json_t *row)
{
    const json_t *before = json_object_get(row, "before"), *after = json_object_get(row, "after");
    if (!start_line(writing, before && after ? "changed: "
                             : after         ? "added: "
                             : before        ? "REMOVED: "
                                             : ""))
        return;
    view_add_safely(&writing->text, json_text_or_empty(row, "name"));
    buf_add_text(&writing->text, " = ");
    add_value(writing, before ? before : after ? after : json_object_get(row, "value"));
    if (before && after) {
        buf_add_text(&writing->text, " -> ");
        add_value(writing, after);
    }
}

static void add_group(struct writing *writing, const json_t *group, bool is_whole, bool is_alone)
{
    const json_t *items = json_object_get(group, "items");
    size_t count = json_array_size(items),
           shown = is_whole || count <= SAMPLES + 1 ? count : SAMPLES;
    bool has_folder = *json_text_or_empty(group, "name");
    if ((has_folder || !is_alone) && start_line(writing, "")) {
        buf_printf(&writing->text, "%zu in ", count);
        if (has_folder)
            add_value(writing, json_object_get(group, "name"));
        buf_add_text(&writing->text, has_folder ? ":" : "no folder:");
    }
    for (size_t i = 0; i < shown; i++)
        if (start_line(writing, has_folder || !is_alone ? "  " : ""))
            add_value(writing, json_array_get(items, i));
    if (shown < count && start_line(writing, "  "))
        buf_printf(&writing->text, "and %zu more, which aws-mcp console lists", count - shown);
}

static void add_section(struct writing *writing, const json_t *section)
{
    const json_t *groups = json_object_get(section, "groups"), *each;
    size_t i, items = 0;
    json_array_foreach (groups, i, each)
        items += json_array_size(json_object_get(each, "items"));
    if (writing->text.len < MAX_SECTIONS) {
        buf_add_text(&writing->text, "\n\n");
        view_add_safely(&writing->text, json_text_or_empty(section, "title"));
        buf_add_text(&writing->text, ":\n");
    }
    json_array_foreach (json_object_get(section, "rows"), i, each)
        add_row(writing, each);
    json_array_foreach (groups, i, each)
        add_group(writing, each, items <= MAX_WHOLE_LIST, json_array_size(groups) == 1);
}

static void add_paragraph(struct buf *text, const char *start, const char *sentence)
{
    buf_separate(text, "\n\n");
    buf_add_text(text, start);
    view_add_safely(text, sentence);
}

static void add_place(struct buf *text, const json_t *view)
{
    static const char *const lines[][2] = {{"region", "Region"},
                                           {"profile", "Profile"},
                                           {"endpoint", "Endpoint"},
                                           {"operation", "Operation"}};
    const char *account = json_text_at(view, "account"), *alias = json_text_at(view, "alias");
    add_paragraph(text, "- Account: ", account ? account : "not known");
    if (alias) {
        buf_add_text(text, " (");
        view_add_safely(text, alias);
        buf_add_text(text, ")");
    }
    for (size_t i = 0; i < COUNT_OF(lines); i++) {
        if (json_text_at(view, lines[i][0])) {
            buf_printf(text, "\n- %s: ", lines[i][1]);
            view_add_safely(text, json_text_at(view, lines[i][0]));
        }
    }
}

char *view_text(const json_t *view)
{
    struct writing sections = {0};
    size_t i;
    const json_t *each;
    json_array_foreach (json_object_get(view, "sections"), i, each)
        add_section(&sections, each);
    struct buf text = {0};
    add_paragraph(&text, "", json_text_or_empty(view, "title"));
    buf_add_char(&text, '?');
    add_paragraph(&text, "", json_text_or_empty(view, "undo"));
    AUTO_STRV warnings = json_strings(json_object_get(view, "warnings"), NULL);
    AUTO_STRV remarks = json_strings(json_object_get(view, "remarks"), NULL);
    strv_add_all(&warnings, strv_items(&remarks));
    for (i = 0; i < warnings.count && i < MAX_WARNINGS; i++)
        add_paragraph(&text, "Note: ", warnings.items[i]);
    size_t left_out = sections.lines_left_out + warnings.count - i;
    if (left_out || sections.has_cut)
        add_paragraph(&text, "",
                      "THIS TEXT IS NOT THE WHOLE REQUEST. Run aws-mcp console to see all of it.");
    add_place(&text, view);
    buf_add_text(&text, buf_text(&sections.text));
    buf_free(&sections.text);
    if (left_out)
        buf_printf(&text, "\n\n%zu more lines are NOT shown.", left_out);
    if (json_text_at(view, "command"))
        add_paragraph(&text, "Asked by:\n\n" INDENT, json_text_at(view, "command"));
    return buf_take(&text);
}
