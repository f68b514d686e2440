#include "commands/config/clients.h"

#include <string.h>

#include "base/env.h"
#include "base/json.h"
#include "base/mem.h"
#include "base/text.h"
#include "base/utf8.h"

/* The assistant's tools get their names from it, as in mcp__aws__aws_cli_read. */
#define SERVER_NAME "aws"

#ifdef __APPLE__
#define CLAUDE_DESKTOP_FOLDER "~/Library/Application Support/Claude"
#else
#define CLAUDE_DESKTOP_FOLDER "~/.config/Claude"
#endif

/* In seconds. A client should wait longer than the server, to get its account of a timeout. */
enum { TIMEOUT_MARGIN = 10, GEMINI_DEFAULT_TIMEOUT = 600 };

static long seconds_to_wait(const struct config_entry *entry)
{
    return entry->timeout + TIMEOUT_MARGIN;
}

static json_int_t milliseconds_to_wait(const struct config_entry *entry)
{
    return (json_int_t)seconds_to_wait(entry) * 1000;
}

static void write_claude_code(const struct config_entry *entry, struct buf *out)
{
    AUTO_STRV words = strv_of(WORDS("claude", "mcp", "add", "--scope", "user", SERVER_NAME));
    STRV_FOREACH (variable, &entry->env)
        strv_add_all(&words, WORDS("--env", variable));
    strv_add_all(&words, WORDS("--", entry->command));
    strv_add_all(&words, strv_items(&entry->flags));
    AUTO_FREE char *line = strv_quote(&words);
    buf_printf(out, "%s\n", line);
}

static void add_json_variables(json_t *server, const char *key, const struct config_entry *entry)
{
    AUTO_JSON *env = json_object();
    STRV_FOREACH (variable, &entry->env) {
        AUTO_FREE char *name = env_entry_name(variable);
        json_object_set_new(env, name, json_text(text_after(variable, "=")));
    }
    if (entry->env.count)
        json_object_set(server, key, env);
}

/* Frees `server`. */
static void write_json_section(const char *section, json_t *server, struct buf *out)
{
    AUTO_JSON *document = json_pack("{s{so}}", section, SERVER_NAME, server);
    AUTO_FREE char *text = mem_check(json_dumps(document, JSON_INDENT(2)));
    buf_printf(out, "%s\n", text);
}

/* Adds "command", "args" and "env" to the fields that `server` has, and frees it. */
static void write_json(const struct config_entry *entry, const char *section, json_t *server,
                       struct buf *out)
{
    json_object_set_new(server, "command", json_text(entry->command));
    json_object_set_new(server, "args", json_texts(&entry->flags));
    add_json_variables(server, "env", entry);
    write_json_section(section, server, out);
}

static void write_mcp_servers(const struct config_entry *entry, struct buf *out)
{
    write_json(entry, "mcpServers", json_object(), out);
}

static void write_vscode(const struct config_entry *entry, struct buf *out)
{
    write_json(entry, "servers", json_pack("{ss}", "type", "stdio"), out);
}

static void write_gemini(const struct config_entry *entry, struct buf *out)
{
    json_t *server = json_object();
    if (seconds_to_wait(entry) > GEMINI_DEFAULT_TIMEOUT)
        json_object_set_new(server, "timeout", json_integer(milliseconds_to_wait(entry)));
    write_json(entry, "mcpServers", server, out);
}

static void write_kiro(const struct config_entry *entry, struct buf *out)
{
    write_json(entry, "mcpServers", json_pack("{sI}", "timeout", milliseconds_to_wait(entry)), out);
}

static void write_zed(const struct config_entry *entry, struct buf *out)
{
    json_t *server = json_pack("{sI}", "timeout", (json_int_t)seconds_to_wait(entry));
    write_json(entry, "context_servers", server, out);
}

static void write_opencode(const struct config_entry *entry, struct buf *out)
{
    AUTO_STRV words = strv_of(WORDS(entry->command));
    strv_add_all(&words, strv_items(&entry->flags));
    json_t *server = json_pack("{ss sI so}", "type", "local", "timeout",
                               milliseconds_to_wait(entry), "command", json_texts(&words));
    add_json_variables(server, "environment", entry);
    write_json_section("mcp", server, out);
}

/* With no control character in it, a JSON string is also a TOML one. */
static void add_toml_string(struct buf *out, const char *text)
{
    AUTO_JSON *string = json_text(text);
    AUTO_FREE char *quoted = mem_check(json_dumps(string, JSON_ENCODE_ANY));
    buf_add_text(out, quoted);
}

static void add_toml_list(struct buf *out, const char *key, const struct strv *texts)
{
    buf_printf(out, "%s = [", key);
    for (size_t i = 0; i < texts->count; i++) {
        buf_add_text(out, i ? ", " : "");
        add_toml_string(out, texts->items[i]);
    }
    buf_add_text(out, "]\n");
}

static void write_codex(const struct config_entry *entry, struct buf *out)
{
    buf_add_text(out, "[mcp_servers." SERVER_NAME "]\ncommand = ");
    add_toml_string(out, entry->command);
    buf_add_char(out, '\n');
    add_toml_list(out, "args", &entry->flags);
    AUTO_STRV passed = config_entry_names_to_pass(entry);
    if (passed.count)
        add_toml_list(out, "env_vars", &passed);
    buf_printf(out, "tool_timeout_sec = %ld\n", seconds_to_wait(entry));
    if (entry->env.count)
        buf_add_text(out, "\n[mcp_servers." SERVER_NAME ".env]\n");
    STRV_FOREACH (variable, &entry->env) {
        AUTO_FREE char *name = env_entry_name(variable);
        buf_printf(out, "%s = ", name);
        add_toml_string(out, text_after(variable, "="));
        buf_add_char(out, '\n');
    }
}

static const struct config_client clients[] = {
    {"claude-code", "Claude Code",
     "Run this line in a shell. It adds the server to all of your projects, or with --scope local "
     "to this one.",
     .variable_marks = WORDS("${"),
     .may_decline = "In an editor or in Desktop, Claude Code is reported to decline questions "
                    "without showing them",
     .write = write_claude_code},
    {"claude-desktop", "Claude Desktop",
     "Merge this into " CLAUDE_DESKTOP_FOLDER "/claude_desktop_config.json, and restart Claude "
     "Desktop.",
     .variable_marks = WORDS("${"),
     .cannot_ask = "Claude Desktop may not show the server's questions", .is_desktop = true,
     .write = write_mcp_servers},
    {"cursor", "Cursor", "Merge this into ~/.cursor/mcp.json, or a project's .cursor/mcp.json.",
     .variable_marks = WORDS("${"), .is_desktop = true, .write = write_mcp_servers},
    {"vscode", "VS Code",
     "Merge this into the file that \"MCP: Open User Configuration\" opens, or a project's "
     ".vscode/mcp.json.",
     .variable_marks = WORDS("${"), .is_desktop = true, .write = write_vscode},
    {"codex", "Codex", "Add this to the end of ~/.codex/config.toml.",
     .may_decline = "With approval_policy=never, Codex declines every question",
     .passes_by_name = true, .write = write_codex},
    {"gemini", "Gemini CLI",
     "Merge this into ~/.gemini/settings.json, or a project's .gemini/settings.json.",
     .variable_marks = WORDS("$"), .cannot_ask = "Gemini CLI does not show the server's questions",
     .write = write_gemini},
    {"kiro", "Kiro",
     "Merge this into ~/.kiro/settings/mcp.json, or a project's .kiro/settings/mcp.json.",
     .variable_marks = WORDS("$"),
     .cannot_ask = "Kiro's editor shows the server's questions, but its CLI may not",
     .is_desktop = true, .write = write_kiro},
    {"opencode", "opencode",
     "Merge this into ~/.config/opencode/opencode.json, or a project's opencode.json.",
     .variable_marks = WORDS("{env:", "{file:"),
     .cannot_ask = "opencode does not show the server's questions", .write = write_opencode},
    {"windsurf", "Windsurf",
     "Merge this into ~/.codeium/windsurf/mcp_config.json. If your Windsurf is called Devin "
     "Desktop, the file is ~/.config/devin/mcp_config.json.",
     .variable_marks = WORDS("${"), .cannot_ask = "Windsurf may not show the server's questions",
     .is_desktop = true, .write = write_mcp_servers},
    {"zed", "Zed", "Merge this into ~/.config/zed/settings.json.",
     .cannot_ask = "Zed does not show the server's questions", .longest_wait = 600,
     .is_desktop = true, .write = write_zed},
};

const struct config_client *config_client_find(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(clients); i++)
        if (text_equal(clients[i].name, name))
            return &clients[i];
    return NULL;
}

char *config_client_names(void)
{
    AUTO_BUF names = {0};
    for (size_t i = 0; i < COUNT_OF(clients); i++) {
        buf_separate(&names, i + 1 < COUNT_OF(clients) ? ", " : " or ");
        buf_add_text(&names, clients[i].name);
    }
    return buf_take(&names);
}

/* Neither the clients nor the server have an escape for the start of a variable. */
static char *why_not_literal(const struct config_client *client, const char *word, bool is_setting)
{
    if (!utf8_is_valid(word))
        return text_copy("it is not UTF-8");
    if (text_matches_one_of(word, WORDS("*[\001-\037\177]*")))
        return text_copy("it has a line break or another control character");
    for (const char *const *mark = client->variable_marks; mark && *mark; mark++)
        if (strstr(word, *mark))
            return text_format("%s takes %s for the start of a variable", client->title, *mark);
    if (is_setting && text_matches_one_of(word, WORDS("*$[A-Za-z0-9_{]*")))
        return text_copy("the server takes $ for the start of a variable");
    return NULL;
}

char *config_client_check(const struct config_client *client, const struct config_entry *entry)
{
    AUTO_STRV words = strv_of(WORDS(entry->command));
    strv_add_all(&words, strv_items(&entry->flags));
    strv_add_all(&words, strv_items(&entry->env));
    for (size_t i = 0; i < words.count; i++) {
        AUTO_FREE char *reason = why_not_literal(client, words.items[i], i > 0);
        if (!reason)
            continue;
        AUTO_FREE char *shown = utf8_repair(words.items[i]);
        return text_format("cannot write \"%s\" for %s, because %s. Use a plainer name.", shown,
                           client->title, reason);
    }
    return NULL;
}
