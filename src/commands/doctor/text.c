#include "commands/doctor/parts.h"

#include <string.h>

#include "base/mem.h"
#include "base/text.h"

enum { LABEL_WIDTH = 12, INDENT = LABEL_WIDTH + 2, WIDTH = 100 };

struct page {
    struct buf text;
    bool colour;
};

static void add_heading(struct page *page, const char *title)
{
    buf_separate(&page->text, "\n");
    buf_printf(&page->text, page->colour ? "\033[1m%s\033[0m\n" : "%s\n", title);
}

static const char *colour_of(const char *label)
{
    static const char *const colours[][2] = {
        {"ok", "32"}, {"warning", "33"}, {"failed", "1;31"}, {"skipped", "2"}};
    for (size_t i = 0; i < COUNT_OF(colours); i++)
        if (text_equal(colours[i][0], label))
            return colours[i][1];
    return "36";
}

/* Wraps the value, and frees it. */
static void add_row(struct page *page, const char *label, char *value)
{
    if (page->colour)
        buf_printf(&page->text, "  \033[%sm%-*s\033[0m", colour_of(label), LABEL_WIDTH - 1, label);
    else
        buf_printf(&page->text, "  %-*s", LABEL_WIDTH - 1, label);
    AUTO_STRV words = strv_split(value, " \n\r\033");
    free(value);
    size_t column = INDENT;
    STRV_FOREACH (word, &words) {
        if (column > INDENT && column + strlen(word) > WIDTH) {
            buf_printf(&page->text, "\n%*s", INDENT - 1, "");
            column = INDENT;
        }
        buf_printf(&page->text, " %s", word);
        column += strlen(word) + 1;
    }
    buf_add_char(&page->text, '\n');
}

static char *field(const json_t *object, const char *key, const char *otherwise)
{
    const char *text = json_text_at(object, key);
    return text_copy(text ? text : otherwise);
}

/* Without those that `known` has too. */
static char *list_paths(const json_t *jail, const json_t *known, const char *key)
{
    AUTO_STRV paths = json_strings(json_object_get(jail, key), NULL);
    AUTO_STRV shared = json_strings(json_object_get(known, key), NULL);
    struct buf list = {0};
    buf_add_text(&list, known ? "the same" : "");
    STRV_FOREACH (path, &paths) {
        if (!strv_has(&shared, path)) {
            buf_separate(&list, ", ");
            buf_add_text(&list, path);
        }
    }
    return buf_take(&list);
}

static void add_jail(struct page *page, const json_t *report, const char *name, const char *title)
{
    const json_t *sandbox = json_object_get(report, "sandbox");
    const json_t *jails = json_object_get(sandbox, "jails"), *jail = json_object_get(jails, name);
    const json_t *known = text_equal(name, "tool") ? NULL : json_object_get(jails, "tool");
    add_heading(page, title);
    if (!text_equal(json_text_at(sandbox, "backend"), "none")) {
        add_row(page, "reads", list_paths(jail, known, "readable"));
        add_row(page, "writes", list_paths(jail, known, "writable"));
        add_row(page, "network",
                text_copy(json_is_true(json_object_get(jail, "network")) ? "IP" : "none"));
    }
    size_t i;
    json_t *trial;
    json_array_foreach (json_object_get(report, "trials"), i, trial) {
        const char *detail = json_text_or_empty(trial, "detail");
        if (text_equal(json_text_at(trial, "jail"), name))
            add_row(page, json_text_or_empty(trial, "status"),
                    text_format("%s%s%s", json_text_or_empty(trial, "name"), *detail ? ": " : "",
                                detail));
    }
}

static char *describe_start(const json_t *cli)
{
    const char *kind = json_text_at(cli, "warm_kind");
    if (!kind)
        return text_format("cold: %s", json_text_or_empty(cli, "cold_because"));
    const char *from = text_equal(kind, "fork")    ? "a fork server"
                       : text_equal(kind, "spare") ? "spares"
                                                   : "spares that load only the CLI's modules";
    const char *because = json_text_or_empty(cli, "warm_kind_because");
    return text_format("warm, from %s%s%s", from, *because ? ": " : "", because);
}

static void add_overview(struct page *page, const json_t *report)
{
    const json_t *cli = json_object_get(report, "cli");
    add_heading(page, "AWS CLI");
    add_row(page, "program", field(cli, "path", "not found"));
    add_row(page, "version", field(cli, "version", "unknown"));
    add_row(page, "start", describe_start(cli));
    add_row(page, "audit log", field(report, "audit_log", ""));
    add_row(page, "journal", field(report, "journal", "off"));

    const json_t *credentials = json_object_get(report, "credentials");
    add_heading(page, "Credentials");
    add_row(page, "from", field(credentials, "detail", ""));
    add_row(page, "profile", field(credentials, "profile", ""));
    add_row(page, "region", field(credentials, "region", "none configured"));
    add_row(page, "account", field(credentials, "account", "not known"));
    add_row(page, "identity", field(credentials, "identity", "not known"));

    const json_t *sandbox = json_object_get(report, "sandbox");
    const char *backend = json_text_or_empty(sandbox, "backend");
    int abi = (int)json_integer_at(sandbox, "landlock_abi");
    add_heading(page, "Sandbox");
    add_row(page, "backend", abi ? text_format("%s, ABI %d", backend, abi) : text_copy(backend));
    add_row(page, "workspace", field(sandbox, "workspace", ""));
    add_row(page, "sealed",
            text_copy(json_is_true(json_object_get(sandbox, "sealed"))
                          ? "yes: commands get no key and no network"
                          : "no: aws can print the keys; see --sealed"));
    const char *no_reading = json_text_at(sandbox, "no_read_tool_because");
    add_row(page, "read tool",
            no_reading ? text_format("aws_cli_read is not offered: %s", no_reading)
                       : text_copy("aws_cli_read is offered"));
    AUTO_STRV limits = json_strings(json_object_get(sandbox, "limits"), NULL);
    STRV_FOREACH (limit, &limits)
        add_row(page, "limit", text_copy(limit));
}

char *doctor_text(const json_t *report, bool colour)
{
    struct page page = {.colour = colour};
    add_overview(&page, report);
    add_jail(&page, report, "tool", "Tool jail (every program but aws)");
    add_jail(&page, report, "cli", "CLI jail (aws)");
    add_heading(&page, "Result");
    size_t i;
    json_t *problem;
    json_array_foreach (json_object_get(report, "problems"), i, problem)
        add_row(&page, json_text_or_empty(problem, "status"), field(problem, "text", ""));
    bool ok = json_is_true(json_object_get(report, "ok"));
    add_row(&page, ok ? "ok" : "failed",
            text_copy(ok ? "aws-mcp is ready." : "Mend what failed above, then run doctor again."));
    buf_trim_end(&page.text);
    return buf_take(&page.text);
}
