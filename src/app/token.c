#include "app/token.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/log.h"
#include "base/mem.h"
#include "base/path.h"
#include "base/text.h"
#include "base/utf8.h"
#include "transport/guard.h"

char *token_read(struct settings *settings)
{
    if (settings->transport == TRANSPORT_STDIO || !settings->token_file)
        return NULL;
    if (settings->token)
        return text_copy("set only one of AWS_MCP_TOKEN and AWS_MCP_TOKEN_FILE.");
    AUTO_BUF content = {0};
    if (!file_read(settings->token_file, 4 * KIB, &content))
        return text_errno("cannot read AWS_MCP_TOKEN_FILE, %s", settings->token_file);
    const char *text = buf_text(&content);
    settings->token = text_trimmed(text + (text_starts(text, UTF8_BOM) ? strlen(UTF8_BOM) : 0));
    bool usable = *settings->token && strlen(text) == content.len;
    for (const char *at = settings->token; *at; at++)
        usable = usable && *at >= ' ' && *at <= '~';
    return usable ? NULL
                  : text_format("AWS_MCP_TOKEN_FILE, %s, must hold one line of ASCII text.",
                                settings->token_file);
}

/* Servers that start together must end up with one token, so the first link wins. */
static void create(const char *path)
{
    AUTO_FREE char *folder = path_parent(path);
    AUTO_FREE char *token = text_random_id();
    AUTO_FREE char *draft = text_format("%s.%d", path, (int)getpid());
    if (file_make_folders(folder) && file_replace(draft, token, strlen(token)) &&
        link(draft, path) == 0)
        log_write(LOG_DEBUG, "made a new token");
    unlink(draft);
}

char *token_provide(struct settings *settings, const char *path)
{
    bool is_loopback = guard_is_loopback(settings->host);
    if (settings->transport == TRANSPORT_STDIO || settings->token ||
        (is_loopback && settings->anonymous))
        return NULL;
    if (!is_loopback)
        return text_format(
            "AWS_MCP_HOST is %s, which others can reach, so a token is needed. Set AWS_MCP_TOKEN "
            "or AWS_MCP_TOKEN_FILE, say to the output of `openssl rand -hex 32`.",
            settings->host);
    if (!path_exists(path))
        create(path);
    struct stat status;
    if (stat(path, &status) < 0 || status.st_uid != geteuid() ||
        status.st_mode & (S_IRWXG | S_IRWXO))
        return text_format(
            "the token for HTTP cannot be kept in %s, which has to be yours alone, with mode 0600. "
            "Remove that file, or set AWS_MCP_TOKEN or AWS_MCP_TOKEN_FILE.",
            path);
    log_write(LOG_INFO, "clients have to send \"Authorization: Bearer\" with the token in %s",
              path);
    settings->token_file = text_copy(path);
    return token_read(settings);
}
