#include "cli/upload.h"

#include "base/mem.h"
#include "base/path.h"
#include "base/text.h"
#include "shell/aws_line.h"

/* The two paths may stand anywhere among the flags, but only global ones can come between them. */
static const char *source_in(const struct strv *words)
{
    const char *previous = NULL;
    for (size_t i = 0; i < words->count; i++) {
        const char *word = words->items[i], *next = strv_at(words, i + 1);
        if (text_starts(word, "s3://") && (!*next || text_starts(next, "--")))
            return previous;
        if (!text_starts(word, "--"))
            previous = word;
    }
    return NULL;
}

char *upload_source(const struct strv *argv, const char *folder)
{
    AUTO_STRV command = {0};
    aws_line_command(argv, &command);
    if (!text_equal(strv_at(&command, 0), "s3") ||
        !text_is_one_of(strv_at(&command, 1), WORDS("sync", "cp", "mv")))
        return NULL;
    AUTO_STRV words = {0};
    aws_line_without_globals(argv, &words);
    const char *source = source_in(&words);
    if (!source)
        return NULL;
    AUTO_FREE char *path = path_absolute(source, folder);
    return path_is_folder(path) ? path_resolve(path, NULL) : NULL;
}

char *upload_check_source(const struct strv *argv, const char *folder,
                          const struct sandbox_policy *jail)
{
    AUTO_FREE char *real = upload_source(argv, folder);
    if (!real || sandbox_policy_reader(jail, real))
        return NULL;
    return text_format("not run: %s is not readable in the sandbox, and the CLI would take it for "
                       "empty",
                       real);
}
