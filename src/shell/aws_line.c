#include "shell/aws_line.h"

#include <string.h>

#include "base/path.h"
#include "base/text.h"

enum { MAX_COMMAND_WORDS = 4, SHORTEST_FLAG = 3 };

static const char *const globals_with_values[] = {
    "--endpoint-url",      "--output",           "--query",
    "--profile",           "--region",           "--color",
    "--ca-bundle",         "--cli-read-timeout", "--cli-connect-timeout",
    "--cli-binary-format", "--cli-error-format", NULL,
};

/* To these, "aws" is something to look for. */
static const char *const text_filters[] = {"grep", "egrep", "fgrep", "rg",   "jq",   "sed",
                                           "echo", "cut",   "tr",    "head", "tail", NULL};

bool aws_line_word_is_flag(const char *word, const char *flag)
{
    size_t len = strcspn(word, "=");
    return len >= SHORTEST_FLAG && strncmp(word, flag, len) == 0;
}

static bool takes_next_word(const char *word)
{
    for (const char *const *flag = globals_with_values; *flag; flag++)
        if (aws_line_word_is_flag(word, *flag))
            return !strchr(word, '=');
    return false;
}

bool aws_line_is_global_with_value(const char *word)
{
    for (const char *const *flag = globals_with_values; *flag; flag++)
        if (text_starts(word, *flag) && strchr("=", word[strlen(*flag)]))
            return true;
    return false;
}

void aws_line_command(const struct strv *argv, struct strv *words)
{
    for (size_t i = 1; i < argv->count && words->count < MAX_COMMAND_WORDS; i++) {
        const char *word = argv->items[i];
        if (!text_starts(word, "--"))
            strv_add(words, word);
        else if (takes_next_word(word))
            i++;
        else if (words->count >= 2)
            return;
    }
}

const char *aws_line_option(const struct strv *argv, const char *flag)
{
    const char *value = NULL;
    for (size_t i = 1; i < argv->count; i++) {
        const char *attached = text_after(argv->items[i], "=");
        if (aws_line_word_is_flag(argv->items[i], flag))
            value = attached ? attached : strv_at(argv, i + 1);
    }
    return value;
}

bool aws_line_is_named_in(const struct strv *argv)
{
    if (text_is_one_of(path_name(strv_at(argv, 0)), text_filters))
        return false;
    STRV_FOREACH (word, argv)
        for (const char *at = word; (at = strstr(at, "aws")); at++)
            if ((at == word || strchr(" \t\n;|&(`/\"'", at[-1])) && strchr(" \t\n\"'", at[3]))
                return true;
    return false;
}
