#include "net/url.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "base/mem.h"
#include "base/text.h"
#include "base/utf8.h"

enum { MAX_HOST = 253 };

static bool is_host(const char *host)
{
    size_t len = strlen(host);
    if (host[0] == '[')
        return len > 3 && host[len - 1] == ']' && strspn(host + 1, "0123456789abcdef:.") == len - 2;
    return len <= MAX_HOST && text_is_word(host, ".-_") && host[0] != '.' && !strstr(host, "..");
}

bool url_parse(const char *text, struct url *url)
{
    url->is_secure = strncasecmp(text, "https://", strlen("https://")) == 0;
    if (!url->is_secure && strncasecmp(text, "http://", strlen("http://")) != 0)
        return false;
    const char *start = text_after(text, "://");
    AUTO_FREE char *authority = text_slice(start, strcspn(start, "/?#"));
    url->rest = text_copy(start + strlen(authority));
    char *host = authority, *at_sign = strrchr(authority, '@');
    if (at_sign) {
        url->user_info = text_slice(authority, (size_t)(at_sign - authority));
        host = at_sign + 1;
    }
    long port = url->is_secure ? URL_HTTPS_PORT : URL_HTTP_PORT;
    char *colon = strrchr(host, ':');
    if (colon && !strchr(colon, ']')) {
        *colon = '\0';
        if (!text_to_number(colon + 1, 1, URL_MAX_PORT, &port))
            return false;
    }
    url->port = (int)port;
    url->host = text_lowered(host);
    return is_host(url->host);
}

char *url_authority(const struct url *url)
{
    return url->port == (url->is_secure ? URL_HTTPS_PORT : URL_HTTP_PORT)
               ? text_copy(url->host)
               : text_format("%s:%d", url->host, url->port);
}

char *url_target(const struct url *url)
{
    return text_format("%s%s", url->rest[0] == '/' ? "" : "/", url->rest);
}

char *url_with_target(const struct url *url, const char *target)
{
    AUTO_FREE char *authority = url_authority(url);
    return text_format("http%s://%s%s", url->is_secure ? "s" : "", authority, target);
}

bool url_is_loopback(const char *host)
{
    return text_is_one_of(host, WORDS("localhost", "[::1]")) ||
           (text_starts(host, "127.") && !host[strspn(host, "0123456789.")]);
}

void url_free(struct url *url)
{
    free(url->user_info);
    free(url->host);
    free(url->rest);
    *url = (struct url){0};
}

void url_encode(struct buf *out, const char *text, const char *kept)
{
    for (const unsigned char *at = (const unsigned char *)text; *at; at++) {
        if ((isascii(*at) && isalnum(*at)) || strchr("-._~", *at) || strchr(kept, *at))
            buf_add_char(out, (char)*at);
        else
            buf_printf(out, "%%%02X", *at);
    }
}

char *url_decode(const char *text, size_t len)
{
    struct buf out = {0};
    for (size_t i = 0; i < len; i++) {
        char byte = text[i];
        if (byte == '%' && len - i > 2 && isxdigit((unsigned char)text[i + 1]) &&
            isxdigit((unsigned char)text[i + 2])) {
            byte = (char)strtol((char[]){text[i + 1], text[i + 2], '\0'}, NULL, 16);
            i += 2;
        }
        if (byte)
            buf_add_char(&out, byte);
        else
            buf_add_text(&out, UTF8_REPLACEMENT);
    }
    return buf_take(&out);
}
