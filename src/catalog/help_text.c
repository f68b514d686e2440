#include "catalog/help_text.h"

#include <string.h>

#include "base/mem.h"
#include "base/text.h"
#include "base/utf8.h"
#include "catalog/markup.h"

enum {
    COMMAND_BUDGET = 7200,
    LARGE_COMMAND_BUDGET = 11000,
    GROUP_BUDGET = 16000,
    ABOUT = 500,
    MAX_CHOICES = 16,
    MAX_KEYS = 8,
    MAX_FIELD = 600,
};
enum { MAX_EXAMPLES = 3, EXAMPLES_BUDGET = 700, LONGEST_EXAMPLE = 2000 };

static void add_joined(struct buf *out, const json_t *array, const char *key, const char *separator,
                       size_t max)
{
    AUTO_STRV names = json_strings(array, key);
    for (size_t i = 0; i < names.count && i < max; i++)
        buf_printf(out, "%s%s", i ? separator : "", names.items[i]);
    if (names.count > max)
        buf_printf(out, "%s... %zu in all", separator, names.count);
}

/* Adds nothing for an empty list. */
static void add_list(struct buf *out, const char *label, const json_t *array, const char *key)
{
    if (json_array_size(array)) {
        buf_printf(out, "\n\n%s", label);
        add_joined(out, array, key, ", ", SIZE_MAX);
    }
}

static void add_title(struct buf *out, const json_t *answer)
{
    buf_add_text(out, "aws ");
    add_joined(out, json_object_get(answer, "path"), NULL, " ", SIZE_MAX);
    buf_trim_end(out);
}

static void add_brief(struct buf *out, const char *before, char *brief)
{
    if (*brief)
        buf_printf(out, "%s%s", before, brief);
    free(brief);
}

static void add_type(struct buf *out, const json_t *flag, bool with_details)
{
    buf_printf(out, " (%s", json_text_or_empty(flag, "type"));
    if (json_is_true(json_object_get(flag, "required")))
        buf_add_text(out, ", required");
    const json_t *choices = json_object_get(flag, "choices"), *keys = json_object_get(flag, "keys");
    if (with_details && json_array_size(choices)) {
        buf_add_text(out, ": ");
        add_joined(out, choices, NULL, "|", MAX_CHOICES);
    } else if (with_details && json_array_size(keys)) {
        buf_add_text(out, ": ");
        add_joined(out, keys, NULL, ",", MAX_KEYS);
    }
    buf_add_char(out, ')');
}

/* EC2 and others list a filter's names in its description, one to a line. */
static void add_filter_names(struct buf *out, const char *doc)
{
    AUTO_FREE char *text = markup_text(doc);
    AUTO_BUF names = {0};
    for (const char *at = text; (at = text_after(at, "\n- "));) {
        size_t len = strcspn(at, " \n");
        if (text_starts(at + len, " - "))
            buf_printf(&names, " %.*s", (int)len, at);
    }
    if (names.len)
        buf_printf(out, "\n  Names:%s", names.data);
}

/* The index of the flag that is the named one with "no-" added or removed, or SIZE_MAX. */
static size_t find_opposite(const struct strv *names, const char *name)
{
    AUTO_FREE char *opposite = text_starts(name, "--no-")
                                   ? text_format("--%s", name + strlen("--no-"))
                                   : text_format("--no-%s", name + strspn(name, "-"));
    for (size_t i = 0; i < names->count; i++)
        if (text_equal(names->items[i], opposite))
            return i;
    return SIZE_MAX;
}

struct detail {
    size_t description;
    bool filter_names;
    size_t budget;
};

static void add_flags(struct buf *out, const json_t *flags, bool required, struct detail detail)
{
    AUTO_STRV names = json_strings(flags, "name");
    for (size_t i = 0; i < names.count; i++) {
        const json_t *flag = json_array_get(flags, i);
        const char *name = names.items[i], *doc = json_text_or_empty(flag, "doc");
        size_t opposite = find_opposite(&names, name);
        if (opposite < i || json_is_true(json_object_get(flag, "required")) != required)
            continue;
        buf_printf(out, name[0] == '-' ? "\n%s" : "\n<%s>", name);
        if (opposite != SIZE_MAX)
            buf_printf(out, " | %s", names.items[opposite]);
        add_type(out, flag, true);
        if (json_is_true(json_object_get(flag, "hidden")))
            buf_add_text(out, " Accepted, but left out of the CLI's own help.");
        else if (detail.description && !text_starts(name, "--cli-input-"))
            add_brief(out, " ", markup_brief(doc, detail.description));
        if (detail.filter_names && text_starts(name, "--filter"))
            add_filter_names(out, doc);
    }
}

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
        if (command->len > LONGEST_EXAMPLE ||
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

/* Adds the first few commands from one of the CLI's example files, each on one line under its
 * title. Adds nothing if there are none. */
static void add_examples(struct buf *out, const char *file)
{
    AUTO_STRV lines = strv_split(file, "\n");
    AUTO_BUF examples = {0};
    AUTO_FREE char *title = NULL;
    for (size_t i = 0, count = 0; i < lines.count && count < MAX_EXAMPLES; i++) {
        if (text_starts(lines.items[i], "**")) {
            free(title);
            title = title_in(lines.items[i]);
        }
        if (!text_starts(lines.items[i], "aws "))
            continue;
        AUTO_BUF command = {0};
        i = read_command(&lines, i, &command);
        if (command.len > LONGEST_EXAMPLE ||
            (count && examples.len + command.len > EXAMPLES_BUDGET))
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

static void render_command(struct buf *out, const json_t *answer, struct detail detail)
{
    add_title(out, answer);
    add_brief(out, " ", text_copy(json_text_or_empty(answer, "usage")));
    add_brief(out, "\n", markup_brief(json_text_or_empty(answer, "doc"), ABOUT));
    buf_add_text(out, "\n\nFlags:");
    add_flags(out, json_object_get(answer, "flags"), true, detail);
    add_flags(out, json_object_get(answer, "flags"), false, detail);
    add_list(out, "Global flags: ", json_object_get(answer, "global_flags"), NULL);
    add_list(out, "Output keys: ", json_object_get(answer, "outputs"), NULL);
    add_list(out, "Subcommands: ", json_object_get(answer, "commands"), "name");
    add_examples(out, json_text_or_empty(answer, "examples"));
    buf_add_text(out, "\n\nPass `parameter` for one flag in full.");
}

static void render_group(struct buf *out, const json_t *answer, struct detail detail)
{
    add_title(out, answer);
    add_brief(out, "\n", markup_brief(json_text_or_empty(answer, "doc"), ABOUT));
    buf_add_text(out, "\n\nCommands:");
    const json_t *commands = json_object_get(answer, "commands");
    for (size_t i = 0; i < json_array_size(commands); i++) {
        const json_t *command = json_array_get(commands, i);
        buf_printf(out, "\n%s", json_text_or_empty(command, "name"));
        if (detail.description)
            add_brief(out, ": ",
                      markup_sentence(json_text_or_empty(command, "doc"), detail.description));
    }
}

static void render_flag(struct buf *out, const json_t *flag, size_t max)
{
    add_title(out, flag);
    buf_printf(out, " %s", json_text_or_empty(flag, "name"));
    add_type(out, flag, false);
    add_brief(out, "\n", markup_text(json_text_or_empty(flag, "doc")));
    add_list(out, "Choices: ", json_object_get(flag, "choices"), NULL);
    add_brief(out, "\n\nShorthand: ", text_copy(json_text_or_empty(flag, "shorthand")));
    if (json_object_get(flag, "json")) {
        buf_add_text(out, "\n\nJSON: ");
        json_write(out, json_object_get(flag, "json"));
    }
    const json_t *fields = json_object_get(flag, "fields");
    for (size_t i = 0; i < json_array_size(fields); i++) {
        const json_t *field = json_array_get(fields, i);
        buf_printf(out, "%s\n%s%s", i ? "" : "\n\nKeys:", json_text_or_empty(field, "name"),
                   json_is_true(json_object_get(field, "required")) ? " (required)" : "");
        add_brief(out, ": ", markup_brief(json_text_or_empty(field, "doc"), MAX_FIELD));
    }
    if (out->len > max) {
        buf_truncate(out, utf8_floor(out->data, max));
        buf_add_text(out, "\n... (output truncated)");
    }
}

/* Tried in order. The last is used whatever its size. */
static const struct detail command_details[] = {
    {300, true, COMMAND_BUDGET},  {140, true, COMMAND_BUDGET},       {70, true, COMMAND_BUDGET},
    {140, false, COMMAND_BUDGET}, {90, false, COMMAND_BUDGET},       {60, false, COMMAND_BUDGET},
    {40, false, COMMAND_BUDGET},  {60, false, LARGE_COMMAND_BUDGET}, {0, false, 0},
};
static const struct detail group_details[] = {
    {120, false, GROUP_BUDGET}, {60, false, GROUP_BUDGET}, {0, false, 0}};

char *help_text_render(const json_t *answer, size_t max)
{
    struct buf out = {0};
    if (json_object_get(answer, "name")) {
        render_flag(&out, answer, max);
        return buf_take(&out);
    }
    bool is_group = json_array_size(json_object_get(answer, "commands")) &&
                    !(json_array_size(json_object_get(answer, "flags")) &&
                      json_array_size(json_object_get(answer, "path")));
    for (const struct detail *detail = is_group ? group_details : command_details;; detail++) {
        buf_truncate(&out, 0);
        (is_group ? render_group : render_command)(&out, answer, *detail);
        if (!detail->budget || (out.len <= detail->budget && out.len <= max))
            return buf_take(&out);
    }
}
