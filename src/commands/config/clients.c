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

/* Adds the entry to the fields that `server` has, and frees it. */
static void write_json(const struct config_entry *entry, const char *section, json_t *server,
                       struct buf *out)
{
    json_object_set_new(server, "command", json_text(entry->command));
    json_object_set_new(server, "args", json_texts(&entry->flags));
    AUTO_JSON *env = json_object();
    STRV_FOREACH (variable, &entry->env) {
        AUTO_FREE char *name = env_entry_name(variable);
        json_object_set_new(env, name, json_text(text_after(variable, "=")));
    }
    if (entry->env.count)
        json_object_set(server, "env", env);
    AUTO_JSON *document = json_pack("{s{so}}", section, SERVER_NAME, server);
    AUTO_FREE char *text = mem_check(json_dumps(document, JSON_INDENT(2)));
    buf_printf(out, "%s\n", text);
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
    json_int_t seconds = entry->timeout + TIMEOUT_MARGIN;
    if (seconds > GEMINI_DEFAULT_TIMEOUT)
        json_object_set_new(server, "timeout", json_integer(seconds * 1000));
    write_json(entry, "mcpServers", server, out);
}

/* With no control character in it, a JSON string is also a TOML one. */
static void add_toml_string(struct buf *out, const char *text)
{
    AUTO_JSON *string = json_text(text);
    AUTO_FREE char *quoted = mem_check(json_dumps(string, JSON_ENCODE_ANY));
    buf_add_text(out, quoted);
}

static void write_codex(const struct config_entry *entry, struct buf *out)
{
    buf_add_text(out, "[mcp_servers." SERVER_NAME "]\ncommand = ");
    add_toml_string(out, entry->command);
    buf_add_text(out, "\nargs = [");
    for (size_t i = 0; i < entry->flags.count; i++) {
        buf_add_text(out, i ? ", " : "");
        add_toml_string(out, entry->flags.items[i]);
    }
    buf_printf(out, "]\ntool_timeout_sec = %ld\n", entry->timeout + TIMEOUT_MARGIN);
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
     .variable_mark = "${", .can_ask = true, .write = write_claude_code},
    {"claude-desktop", "Claude Desktop",
     "Merge this into " CLAUDE_DESKTOP_FOLDER "/claude_desktop_config.json, and restart Claude "
     "Desktop.",
     .variable_mark = "${", .is_desktop = true, .write = write_mcp_servers},
    {"cursor", "Cursor", "Merge this into ~/.cursor/mcp.json, or a project's .cursor/mcp.json.",
     .variable_mark = "${", .can_ask = true, .is_desktop = true, .write = write_mcp_servers},
    {"vscode", "VS Code",
     "Merge this into the file that \"MCP: Open User Configuration\" opens, or a project's "
     ".vscode/mcp.json.",
     .variable_mark = "${", .can_ask = true, .is_desktop = true, .write = write_vscode},
    {"codex", "Codex", "Add this to the end of ~/.codex/config.toml.", .can_ask = true,
     .write = write_codex},
    {"gemini", "Gemini CLI",
     "Merge this into ~/.gemini/settings.json, or a project's .gemini/settings.json.",
     .variable_mark = "$", .write = write_gemini},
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

/* Neither the clients nor the server have an escape for the $ of a variable. */
static char *why_not_literal(const struct config_client *client, const char *word, bool is_setting)
{
    if (!utf8_is_valid(word))
        return text_copy("it is not UTF-8");
    if (text_matches_one_of(word, WORDS("*[\001-\037\177]*")))
        return text_copy("it has a line break or another control character");
    if (client->variable_mark && strstr(word, client->variable_mark))
        return text_format("%s takes %s for the start of a variable", client->title,
                           client->variable_mark);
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
