#include "aws/config.h"

#include <errno.h>
#include <string.h>

#include "base/file.h"
#include "base/mem.h"
#include "base/path.h"
#include "base/text.h"
#include "base/utf8.h"

enum { MAX_FILE = 16 * MIB, MAX_VALUE = 16 * KIB };

struct parser {
    struct aws_config *config;
    const char *path;
    size_t line;
    json_t *sections;
    json_t *section;
    void *setting; /* the last one, which a line indented by more than `indent` continues */
    size_t indent;
};

static void object_to(struct parser *parser, const char *what)
{
    if (!parser->config->problem)
        parser->config->problem = text_format("%s, line %zu: %s", parser->path, parser->line, what);
}

static void start_section(struct parser *parser, const char *line)
{
    AUTO_FREE char *name = text_slice(line + 1, (size_t)(strrchr(line, ']') - line - 1));
    parser->section = json_object_get(parser->sections, name);
    if (!parser->section)
        json_object_set_new(parser->sections, name, parser->section = json_object());
    else if (!text_equal(name, "DEFAULT"))
        object_to(parser, "this section appears twice");
    parser->setting = NULL;
}

static void add_setting(struct parser *parser, const char *line)
{
    size_t len = strcspn(line, "=:");
    if (!parser->section || !line[len] || !len) {
        object_to(parser, parser->section ? "expected `key = value` or a [section]"
                                          : "expected a [section] first");
        return;
    }
    AUTO_FREE char *before = text_slice(line, len);
    AUTO_FREE char *key = text_trimmed(before);
    AUTO_FREE char *value = text_trimmed(line + len + 1);
    text_lower(key);
    if (json_object_get(parser->section, key))
        object_to(parser, "this key appears twice in its section");
    json_object_set_new(parser->section, key, json_text(value));
    parser->setting = json_object_iter_at(parser->section, key);
}

static void add_sub_key(json_t *nested, const char *line)
{
    AUTO_FREE char *before = text_slice(line, strcspn(line, "="));
    AUTO_FREE char *key = text_trimmed(before);
    AUTO_FREE char *value = strchr(line, '=') ? text_trimmed(text_after(line, "=")) : NULL;
    if (value)
        json_object_set_new(nested, key, json_text(value));
}

/* After an empty first line come the sub-keys of `s3 =` and the like. */
static void continue_value(struct parser *parser, const char *line)
{
    json_t *value = json_object_iter_value(parser->setting);
    size_t len = json_string_length(value);
    if (json_is_string(value) && !len)
        json_object_iter_set_new(parser->section, parser->setting, value = json_object());
    if (json_is_object(value)) {
        add_sub_key(value, line);
    } else if (len < MAX_VALUE) {
        AUTO_FREE char *longer = text_format("%s\n%s", json_string_value(value), line);
        json_string_set(value, longer);
    }
}

static void read_line(struct parser *parser, const char *raw)
{
    AUTO_FREE char *valid = utf8_repair(raw);
    if (!text_equal(valid, raw))
        object_to(parser, "it is not UTF-8; save the file as UTF-8");
    AUTO_FREE char *line = text_trimmed(valid);
    size_t indent = strspn(valid, " \t");
    if (!*line || strchr("#;", *line))
        return;
    if (parser->setting && indent > parser->indent) {
        continue_value(parser, line);
        return;
    }
    parser->indent = indent;
    if (*line == '[' && line[1] && strchr(line + 2, ']'))
        start_section(parser, line);
    else
        add_setting(parser, line);
}

/* The NAME of a section such as [profile NAME], or NULL if it is of another type. */
static char *name_of_section(const char *section, const char *type)
{
    AUTO_STRV words = {0};
    bool has_type = text_starts(section, type) && aws_config_split(section, &words);
    return has_type && words.count == 2 ? text_copy(words.items[1]) : NULL;
}

static char *profile_named_by(const char *section, enum aws_config_kind kind)
{
    if (text_equal(section, "DEFAULT"))
        return NULL;
    if (kind == AWS_CREDENTIALS_FILE || text_equal(section, "default"))
        return text_copy(section);
    return name_of_section(section, "profile");
}

static void add_profiles(struct aws_config *config, json_t *sections, enum aws_config_kind kind)
{
    const char *name;
    json_t *section;
    json_object_foreach (sections, name, section) {
        AUTO_FREE char *profile = profile_named_by(name, kind);
        AUTO_FREE char *services =
            kind == AWS_CONFIG_FILE ? name_of_section(name, "services") : NULL;
        if (services && !config->services)
            config->services = json_object();
        if (services)
            json_object_set(config->services, services, section);
        if (!profile)
            continue;
        json_object_update_missing(section, json_object_get(sections, "DEFAULT"));
        json_t *known = json_object_get(config->profiles, profile);
        if (known && kind == AWS_CREDENTIALS_FILE)
            json_object_update(known, section);
        else
            json_object_set(config->profiles, profile, section);
    }
    json_t *plugins = json_object_get(sections, "plugins");
    if (kind == AWS_CONFIG_FILE && json_object_size(plugins)) {
        json_decref(config->plugins);
        config->plugins = json_incref(plugins);
    }
}

void aws_config_parse(struct aws_config *config, const char *text, const char *path,
                      enum aws_config_kind kind)
{
    AUTO_JSON *sections = json_object();
    struct parser parser = {.config = config, .path = path, .sections = sections, .line = 1};
    if (!config->profiles)
        config->profiles = json_object();
    if (text_starts(text, UTF8_BOM)) {
        object_to(&parser, "it starts with a byte order mark; save it as UTF-8 without one");
        text += strlen(UTF8_BOM);
    }
    for (; *text; parser.line++) {
        size_t len = strcspn(text, "\r\n");
        AUTO_FREE char *line = text_slice(text, len);
        read_line(&parser, line);
        text += len;
        text += text_starts(text, "\r\n") ? 2 : *text != '\0';
    }
    add_profiles(config, sections, kind);
}

void aws_config_load(struct aws_config *config, const char *path, enum aws_config_kind kind)
{
    AUTO_BUF text = {0};
    if (!path_is_file(path))
        return;
    if (file_read(path, MAX_FILE, &text)) {
        aws_config_parse(config, buf_text(&text), path, kind);
        return;
    }
    config->unread = true;
    if (!config->problem)
        config->problem = text_errno("cannot read %s", path);
}

const char *aws_config_value(const struct aws_config *config, const char *profile, const char *key)
{
    const char *value = json_text_at(json_object_get(config->profiles, profile), key);
    return value && *value ? value : NULL;
}

bool aws_config_split(const char *text, struct strv *words)
{
    while (*(text += strspn(text, " \t\n"))) {
        AUTO_BUF word = {0};
        char quote = 0;
        for (; *text && (quote || !strchr(" \t\n", *text)); text++) {
            if (*text == '\\' && text[1] && (!quote || (quote == '"' && strchr("\"\\", text[1]))))
                buf_add_char(&word, *++text);
            else if (*text == quote)
                quote = 0;
            else if (!quote && strchr("\"'", *text))
                quote = *text;
            else
                buf_add_char(&word, *text);
        }
        if (quote)
            return false;
        strv_add(words, buf_text(&word));
    }
    return true;
}

char *aws_config_account(const struct aws_config *config, const char *profile)
{
    AUTO_STRV fields = strv_split(aws_config_value(config, profile, "role_arn"), ":/");
    if (text_equal(strv_at(&fields, 4), "role"))
        return text_copy(fields.items[3]);
    const char *account = aws_config_value(config, profile, "sso_account_id");
    return text_copy(account ? account : aws_config_value(config, profile, "aws_account_id"));
}

void aws_config_free(struct aws_config *config)
{
    json_decref(config->profiles);
    json_decref(config->services);
    json_decref(config->plugins);
    free(config->problem);
    *config = (struct aws_config){0};
}
