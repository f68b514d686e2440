#include <string.h>
#include <strings.h>

#include "base/mem.h"
#include "base/secret_name.h"
#include "base/text.h"
#include "gateway/effect/masking.h"

#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define DIGITS "0123456789"
#define IN_NAMES LETTERS DIGITS "_-"
/* No shell, and no SQL, gives these a meaning inside a word. */
#define HARMLESS IN_NAMES "+/=.@%!^~"
/* A token is long. A shorter value under such a name is more often a word of the statement. */
enum { MAX_NAME = 80, MIN_TOKEN = 16, MIN_KEY_LINE = 40, MAX_FLAGS = 200 };

/* A part of the text. With no length, there is none. */
struct span {
    const char *start;
    size_t len;
};

static struct span value_at(const char *at)
{
    const char *ends = *at == '"' ? "$'\"`;|&()<>\\ \t\r\n" : "'\"`;|&()<>\\ \t\r\n";
    size_t quoted = *at == '\'' || *at == '"' ? strcspn(at + 1, ends) : 0;
    if (quoted && at[1 + quoted] == *at)
        return (struct span){at + 1, quoted};
    at += *at == '\'' || *at == '"';
    return (struct span){at, strspn(at, HARMLESS)};
}

/* Finds the value that follows the name which ends at `end`. The forms are NAME=x, "NAME": x, NAME
 * 'x' and --NAME x. */
static struct span value_after(const char *name, const char *end)
{
    end += *end == '"' || *end == '\'';
    const char *sign = end + strspn(end, " "), *value = sign + (*sign == '=' || *sign == ':');
    /* After NAME= and a space, a shell takes the next word for a command. */
    if (*sign == ':' ? sign[1] == ' ' : sign > end)
        value += strspn(value, " ");
    bool is_quoted = *value == '\'' || *value == '"';
    bool is_given = *sign == '=' || (*sign == ':' && (is_quoted || sign[1] == ' ')) ||
                    (sign > end && (is_quoted || text_starts(name, "--")));
    return is_given && *value != '-' ? value_at(value) : (struct span){0};
}

static struct span secret_after(const char *name, size_t len)
{
    const char *end = name + len;
    if (text_starts(end, "://")) {
        const char *colon = end + strlen("://") + strspn(end + strlen("://"), IN_NAMES ".%");
        size_t password = *colon == ':' ? strcspn(colon + 1, "@/'\"`;|&()<>$ \t\r\n") : 0;
        return (struct span){colon + 1, password && colon[1 + password] == '@' ? password : 0};
    }
    if (len == strlen("identified") && strncasecmp(name, "identified by '", len + 5) == 0)
        return value_at(end + strlen(" by "));
    if (text_starts(name, "Bearer ") && strspn(end + 1, HARMLESS) >= MIN_TOKEN)
        return value_at(end + 1);
    if (text_starts(name, "mysql ") || text_starts(name, "mysqldump ")) {
        const char *flag = memmem(end, strnlen(end, MAX_FLAGS), " -p", strlen(" -p"));
        bool is_own = flag && end + strspn(end, HARMLESS " ") > flag;
        return is_own ? value_at(flag + strlen(" -p")) : (struct span){0};
    }
    struct span value = len < MAX_NAME ? value_after(name, end) : (struct span){0};
    if (!value.len || !secret_name_is(name, len) || text_starts(value.start, "arn:"))
        return (struct span){0};
    AUTO_FREE char *lower = text_slice(name, len);
    text_lower(lower);
    bool is_password = text_matches_one_of(
        lower, WORDS("*password", "*passwd", "*passphrase", "*[-_]pass", "*_pwd"));
    bool is_token = value.len >= MIN_TOKEN && strcspn(value.start, DIGITS) < value.len;
    return is_password || is_token ? value : (struct span){0};
}

char *masking_text(const char *text)
{
    AUTO_BUF shown = {0};
    const char *done = text, *key = strstr(text, "PRIVATE KEY-----");
    for (const char *at = text; *at;) {
        size_t len = strspn(at, IN_NAMES);
        size_t line = key && at > key && at[-1] == '\n' ? strspn(at, LETTERS DIGITS "+/=") : 0;
        struct span secret = line >= MIN_KEY_LINE ? (struct span){at, line}
                             : len                ? secret_after(at, len)
                                                  : (struct span){0};
        if (secret.len) {
            buf_add(&shown, done, (size_t)(secret.start - done));
            buf_add_text(&shown, MASKING_HIDDEN);
            at = done = secret.start + secret.len;
        } else {
            at += len ? len : 1;
        }
    }
    return shown.len ? text_format("%s%s", shown.data, done) : NULL;
}
