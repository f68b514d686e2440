#include "audit/redact.h"

#include <ctype.h>
#include <string.h>

#include "base/buf.h"
#include "base/mem.h"
#include "base/text.h"
#include "base/utf8.h"
#include "shell/aws_line.h"

#define HIDDEN "***"
enum { MAX_LINE = 500, MAX_NAME = 80 };

/* In a flag, or in a key inside JSON or shorthand, once dashes and case are gone. */
static const char *const secret_names[] = {
    "*password*",
    "*passwd*",
    "*passphrase*",
    "*secret*",
    "*token*",
    "*credential*",
    "*privatekey*",
    "*plaintext*",
    "*apikey*",
    "*authkey*",
    "*authparam*",
    "*sharedkey*",
    "*keymaterial*",
    "*customerkey",
    "ssec*key",
    "*userdata",
    "*connectionstring*",
    "*authenticationcode*",
    "*samlassertion",
    "*authorization",
    "*signingkey",
    "*streamkey",
    "*pinblock",
    "parametervalue",
    NULL,
};

/* These name or describe a secret, and are what an auditor looks for. */
static const char *const harmless_names[] = {
    "*id",
    "*ids",
    "*arn",
    "*arns",
    "*name",
    "*length",
    "*required",
    "startingtoken",
    "nexttoken",
    "clienttoken",
    "clientrequesttoken",
    NULL,
};

/* Flags whose values hold secrets under any key, and the secret flags that are most often cut
 * short, since the CLI accepts any unambiguous start of a flag. */
static const char *const opaque_flags[] = {
    "--cli-input-json",
    "--cli-input-yaml",
    "--environment",
    "--environment-variables",
    "--environment-variables-override",
    "--container-definitions",
    "--parameter-overrides",
    "--parameters",
    "--option-settings",
    "--overrides",
    "--password",
    "--secret-string",
    "--secret-binary",
    "--master-user-password",
    "--old-password",
    "--new-password",
    "--temporary-password",
    "--previous-password",
    "--proposed-password",
    "--plaintext",
    "--private-key",
    "--auth-token",
    "--access-token",
    "--web-identity-token",
    "--token-code",
    "--user-data",
    "--sse-c-key",
    "--sse-customer-key",
    "--client-secret",
    NULL,
};

static bool is_secret_name(const char *name, size_t len)
{
    AUTO_BUF letters = {0};
    for (size_t i = 0; i < len; i++)
        if (isalnum((unsigned char)name[i]))
            buf_add_char(&letters, (char)tolower((unsigned char)name[i]));
    return text_matches_one_of(buf_text(&letters), secret_names) &&
           !text_matches_one_of(buf_text(&letters), harmless_names);
}

static bool is_flag(const char *word)
{
    size_t len = strspn(word, "-abcdefghijklmnopqrstuvwxyz0123456789");
    return text_starts(word, "--") && len > 2 && len < MAX_NAME && strchr("=", word[len]);
}

/* As in --db-pass, cut short within its last word. */
static bool ends_in_part_of_secret(const char *flag, size_t len)
{
    size_t start = len;
    while (flag[start - 1] != '-')
        start--;
    for (const char *const *word = WORDS("password", "passphrase", "secret", "token"); *word;
         word++)
        if (start < len && len - start < strlen(*word) &&
            strncmp(flag + start, *word, len - start) == 0)
            return true;
    return false;
}

static bool is_secret_flag(const char *word, const char *service)
{
    size_t len = strcspn(word, "=");
    AUTO_FREE char *flag = text_slice(word, len);
    /* These are whole flags, though each is also the start of a secret one. */
    if (text_is_one_of(flag, WORDS("--user", "--sse", "--sse-c", "--auth", "--container")))
        return false;
    for (const char *const *opaque = opaque_flags; *opaque; opaque++)
        if (aws_line_word_is_flag(word, *opaque))
            return true;
    if (aws_line_word_is_flag(word, "--value"))
        return text_is_one_of(service, WORDS("ssm", "apigateway"));
    return is_secret_name(word, len) || ends_in_part_of_secret(word, len);
}

/* Looks for Password=..., "password": ..., and a password in a URL. */
static bool holds_secret(const char *value)
{
    const char *authority = text_after(value, "://");
    if (authority && memchr(authority, '@', strcspn(authority, "/ ")))
        return true;
    if (text_starts(value, "arn:") && !strpbrk(value, " ,="))
        return false;
    for (const char *at = value; *at;) {
        size_t len = 0;
        while (isalnum((unsigned char)at[len]) || at[len] == '_' || at[len] == '-')
            len++;
        const char *after = at + len + (len ? strspn(at + len, "\"'\\ ") : 0);
        if (len && len < MAX_NAME && *after && strchr("=:,", *after) && is_secret_name(at, len) &&
            !text_starts(at, "secretsmanager:"))
            return true;
        at += len ? len : 1;
    }
    return strstr(value, "PRIVATE KEY-----") != NULL;
}

/* In `configure set NAME VALUE`, the index of NAME if the value has to be hidden. */
static size_t secret_setting_at(const struct strv *argv, const struct strv *command)
{
    const char *name = strv_at(command, 2);
    if (!aws_line_is(argv, "configure", "set") ||
        text_matches_one_of(name, WORDS("*region", "*output")))
        return argv->count;
    size_t i = 1;
    while (i < argv->count && !text_equal(argv->items[i], *name ? name : "set"))
        i++;
    return i;
}

void redact_argv(const struct strv *argv, struct strv *safe)
{
    AUTO_STRV command = {0};
    aws_line_command(argv, &command);
    size_t setting = secret_setting_at(argv, &command);
    bool hiding = false;
    for (size_t i = 0; i < argv->count; i++) {
        const char *word = argv->items[i], *value = text_after(word, "=");
        /* Whatever follows a secret flag may be its value, even if it looks like a flag. */
        bool may_be_value =
            hiding && is_flag(argv->items[i - 1]) && !strchr(argv->items[i - 1], '=');
        if (!is_flag(word)) {
            strv_add(safe, hiding || i > setting || holds_secret(word) ? HIDDEN : word);
            continue;
        }
        hiding = is_secret_flag(word, strv_at(&command, 0));
        if (may_be_value)
            strv_add(safe, HIDDEN);
        else if (value && (hiding || holds_secret(value)))
            strv_adopt(safe, text_format("%.*s" HIDDEN, (int)(value - word), word));
        else
            strv_add(safe, word);
    }
}

char *redact_line(const struct strv *argv)
{
    AUTO_STRV safe = {0};
    redact_argv(argv, &safe);
    AUTO_FREE char *line = strv_quote(&safe);
    return utf8_abridge(line, MAX_LINE);
}
