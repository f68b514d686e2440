/* Each line is one word. The words are read as this program's flags and variables, and as the
 * arguments of an `aws` command. */
#include "fuzz.h"

#include "app/settings.h"
#include "shell/aws_line.h"

static bool is_unset_or_absolute(const char *path)
{
    return !path || path[0] == '/';
}

static void check_accepted(const struct settings *settings)
{
    require(settings->port >= 0 && settings->port <= UINT16_MAX && *settings->host);
    require(settings->timeout > 0 && settings->max_calls > 0 && settings->max_output >= 0);
    require(settings->transport >= TRANSPORT_STDIO && settings->transport <= TRANSPORT_SSE);
    require(is_unset_or_absolute(settings->workspace) &&
            is_unset_or_absolute(settings->token_file));
    STRV_FOREACH (path, &settings->read_paths)
        require(path[0] == '/');
    STRV_FOREACH (path, &settings->write_paths)
        require(path[0] == '/');
    /* The token check divides by the token's length. */
    require(!settings->token || *settings->token);
}

static void check_settings(const struct strv *env, const struct strv *arguments)
{
    struct settings settings = {0};
    struct settings_source source = {
        .env = env, .arguments = strv_items(arguments), .home = "/h", .folder = "/f"};
    AUTO_STRV rest = {0};
    AUTO_FREE char *problem = settings_load(&settings, &source, &rest);
    if (problem)
        require(strstr(problem, "--"));
    else
        check_accepted(&settings);
    require(!settings.token || env->count); /* no flag may carry the secret */
    STRV_FOREACH (word, &rest)
        require(strv_has(arguments, word));
    settings_free(&settings);
}

static void check_aws_line(const struct strv *words)
{
    AUTO_STRV argv = {0};
    AUTO_STRV command = {0};
    strv_add(&argv, "aws");
    strv_add_all(&argv, strv_items(words));
    aws_line_command(&argv, &command);
    require(command.count <= words->count);
    STRV_FOREACH (word, &command)
        require(strv_has(words, word));

    const char *profile = aws_line_option(&argv, "--profile");
    bool is_typed = !profile || !*profile;
    STRV_FOREACH (word, words)
        is_typed = is_typed || text_ends(word, profile);
    require(is_typed);
}

int LLVMFuzzerTestOneInput(const char *data, size_t size)
{
    AUTO_FREE char *text = text_slice(data, size);
    AUTO_STRV words = {0};
    AUTO_STRV env = {0};
    for (char *rest = text, *word; (word = strsep(&rest, "\n"));) {
        strv_add(&words, word);
        if (strchr(word, '='))
            strv_add(&env, word);
    }
    check_settings(&(struct strv){0}, &words);
    check_settings(&env, &(struct strv){0});
    check_aws_line(&words);
    return 0;
}
