#include "audit/redact.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "base/buf.h"
#include "base/mem.h"
#include "base/path.h"
#include "base/secret_name.h"
#include "base/text.h"
#include "base/utf8.h"
#include "shell/aws_line.h"

#define HIDDEN "***"
enum { MAX_LINE = 500, MAX_NAME = 80, COMMAND_WORDS = 2, KEY_ID_LENGTH = 20 };
/* Checking a name costs some microseconds on the event loop. Past this many in one command, any
 * word with a further name in it is hidden unchecked. */
enum { MAX_NAMES_CHECKED = 5000 };
#define SPACES " \t\r\n"

static bool is_flag(const char *word)
{
    size_t len = strspn(word, "-abcdefghijklmnopqrstuvwxyz0123456789");
    return text_starts(word, "--") && len > 2 && len < MAX_NAME && strchr("=", word[len]);
}

/* Whether a name at this place in a text introduces a secret, going by what follows it. */
static bool introduces_secret(const char *name, size_t len, size_t *checked)
{
    const char *after = name + len + strspn(name + len, "\"'\\" SPACES);
    if (len >= MAX_NAME || !*after)
        return false;
    if (len == strlen("identified") && strncasecmp(name, "identified", len) == 0) /* SQL */
        return strncasecmp(after, "by", 2) == 0 || strncasecmp(after, "with", 4) == 0;
    bool is_assigned = strchr("=:,", *after) && !text_starts(name, "secretsmanager:");
    bool has_quoted_value =
        isspace((unsigned char)name[len]) && strchr("\"'", name[len + strspn(name + len, SPACES)]);
    return (is_assigned || has_quoted_value || text_starts(name, "--")) &&
           (++*checked > MAX_NAMES_CHECKED || secret_name_is(name, len));
}

/* Looks for Password=..., "password": ..., PASSWORD '...', and a password in a URL. */
static bool holds_secret(const char *value, size_t *checked)
{
    for (const char *host = value; (host = text_after(host, "://"));)
        if (memchr(host, '@', strcspn(host, "/ ")))
            return true;
    if (text_starts(value, "arn:") && !strpbrk(value, " ,="))
        return false;
    for (const char *at = value; *at;) {
        size_t len = 0;
        while (isalnum((unsigned char)at[len]) || at[len] == '_' || at[len] == '-')
            len++;
        if (len && introduces_secret(at, len, checked))
            return true;
        at += len ? len : 1;
    }
    return strstr(value, "PRIVATE KEY-----") != NULL;
}

bool redact_line_holds_secret(const char *line)
{
    size_t checked = 0;
    return holds_secret(line, &checked);
}

bool redact_command_prints_secret(const struct strv *path)
{
    AUTO_FREE char *name = strv_join(path, " ");
    return text_matches_one_of(name, secret_name_patterns) ||
           text_matches_one_of(name,
                               WORDS("configure *", "sts assume-*", "*create-*key*", "*presign*"));
}

/* `is_secret` has an element for each word. */
static void hide(const struct strv *argv, const bool *is_secret, struct strv *safe)
{
    bool after_secret_flag = false;
    size_t checked = 0;
    for (size_t i = 0; i < argv->count; i++) {
        const char *word = argv->items[i], *value = text_after(word, "=");
        if (!is_flag(word)) {
            bool hidden = is_secret[i] || after_secret_flag || holds_secret(word, &checked);
            strv_add(safe, hidden ? HIDDEN : word);
            continue;
        }
        /* Whatever follows a secret flag may be its value, even if it looks like a flag. */
        bool may_be_value =
            after_secret_flag && is_flag(argv->items[i - 1]) && !strchr(argv->items[i - 1], '=');
        after_secret_flag = secret_name_is(word, strcspn(word, "="));
        if (may_be_value || (is_secret[i] && !value))
            strv_add(safe, HIDDEN);
        else if (value && (is_secret[i] || after_secret_flag || holds_secret(value, &checked)))
            strv_adopt(safe, text_format("%.*s" HIDDEN, (int)(value - word), word));
        else
            strv_add(safe, word);
    }
}

void redact_reported(const struct strv *argv, const size_t *secret, size_t count, struct strv *safe)
{
    AUTO_FREE bool *is_secret = mem_alloc(argv->count + 1);
    for (size_t i = 0; i < count; i++)
        if (secret[i] < argv->count)
            is_secret[secret[i]] = true;
    hide(argv, is_secret, safe);
}

void redact_unreported(const struct strv *argv, struct strv *safe)
{
    AUTO_FREE bool *is_secret = mem_alloc(argv->count + 1);
    size_t i = 0, command_words = 0;
    for (; i < argv->count && !text_equal(path_name(argv->items[i]), "aws"); i++)
        is_secret[i] = strstr(argv->items[i], "aws ") != NULL; /* as in sh -c 'aws ...' */
    for (i++; i < argv->count; i++) {
        const char *word = argv->items[i];
        if (aws_line_is_global_with_value(word)) {
            i += !strchr(word, '=');
        } else if (command_words < COMMAND_WORDS && word[0] != '-' && text_is_word(word, "-")) {
            command_words++;
        } else {
            bool is_plain_flag = is_flag(word) && !strchr(word, '=');
            is_secret[i] = !is_plain_flag && !text_equal(word, "-") && !text_starts(word, "s3://");
            /* What follows an unknown flag or a value may be another value. */
            command_words = command_words || !is_flag(word) ? COMMAND_WORDS : 0;
        }
    }
    hide(argv, is_secret, safe);
}

char *redact_quote(const struct strv *safe)
{
    AUTO_FREE char *line = strv_quote(safe);
    return utf8_abridge(line, MAX_LINE);
}

const char *redact_key_id(const char *id)
{
    size_t len = id ? strspn(id, "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789") : 0;
    return !id || (len == KEY_ID_LENGTH && !id[len]) ? id : HIDDEN;
}
