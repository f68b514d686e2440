#include "catalog/spelling.h"

#include <string.h>

#include "base/mem.h"
#include "base/nearest.h"
#include "base/text.h"
#include "shell/aws_line.h"

enum { MAX_FLAGS_NAMED = 3, MAX_NAME = 100 };

struct spelling {
    const struct strv *argv;
    struct catalog_question *question;
    void (*done)(void *arg, const char *advice);
    void *arg;
};

static char *describe(const json_t *answer, const char *name, const struct strv *choices)
{
    AUTO_STRV path = json_strings(json_object_get(answer, "path"), NULL);
    AUTO_FREE char *words = strv_join(&path, " ");
    AUTO_FREE char *place = text_format("aws%s%s", path.count ? " " : "", words);
    AUTO_FREE char *nearest = nearest_names(name, choices);
    bool is_flag = name[0] == '-';
    const char *kind = is_flag ? "flag" : path.count ? "command" : "service";
    struct buf line = {0};
    buf_printf(&line, "`%s` has no %s `%.*s`.", place, kind, MAX_NAME, name);
    if (nearest)
        buf_printf(&line, " Nearest: %s.", nearest);
    if (!is_flag && text_equal(place, "aws s3"))
        buf_add_text(&line, " S3's API operations are under `aws s3api`.");
    buf_add_text(&line, is_flag ? " aws_cli_help lists the flags."
                                : " aws_cli_search finds a command by what it does.");
    return buf_take(&line);
}

char *spelling_describe_unknown(const json_t *answer)
{
    const char *name = json_text_at(answer, "unknown");
    AUTO_STRV choices = json_strings(json_object_get(answer, "choices"), NULL);
    return name ? describe(answer, name, &choices) : NULL;
}

static bool is_known_flag(const char *word, const struct strv *flags)
{
    STRV_FOREACH (flag, flags)
        if (aws_line_word_is_flag(word, flag))
            return true;
    return false;
}

static char *describe_unknown_flags(const json_t *answer, const struct strv *argv)
{
    AUTO_STRV flags = json_strings(json_object_get(answer, "flags"), NULL);
    struct buf lines = {0};
    size_t named = 0;
    STRV_FOREACH (word, argv) {
        AUTO_FREE char *flag = text_slice(word, strcspn(word, "="));
        if (!text_starts(flag, "--") || !text_is_word(flag, "-_") || is_known_flag(flag, &flags) ||
            named++ >= MAX_FLAGS_NAMED)
            continue;
        AUTO_FREE char *line = describe(answer, flag, &flags);
        buf_separate(&lines, "\n");
        buf_add_text(&lines, line);
    }
    return lines.data;
}

static void on_answer(void *arg, json_t *answer, const char *problem)
{
    struct spelling spelling = *(struct spelling *)arg;
    free(arg);
    AUTO_FREE char *advice = spelling_describe_unknown(answer);
    if (answer && !advice)
        advice = describe_unknown_flags(answer, spelling.argv);
    spelling.done(spelling.arg, advice);
}

struct spelling *spelling_start(struct catalog *catalog, const struct strv *argv,
                                const struct strv *path,
                                void (*done)(void *arg, const char *advice), void *arg)
{
    AUTO_STRV command = {0};
    AUTO_STRV question = {0};
    if (path->count)
        strv_add_all(&command, strv_items(path));
    else
        aws_line_command(argv, &command);
    strv_add(&question, "usage");
    STRV_FOREACH (word, &command) {
        if (word[0] == '-' || strlen(word) > MAX_NAME || !text_is_word(word, "-_"))
            break;
        strv_add(&question, word);
    }
    if (question.count == 1)
        return NULL;
    struct spelling *spelling = mem_alloc(sizeof *spelling);
    *spelling = (struct spelling){.argv = argv, .done = done, .arg = arg};
    spelling->question = catalog_ask(catalog, strv_items(&question), on_answer, spelling);
    return spelling;
}

void spelling_cancel(struct spelling **spelling)
{
    if (*spelling)
        catalog_cancel(&(*spelling)->question);
    free(*spelling);
    *spelling = NULL;
}

char *spelling_drop_usage(const char *errors)
{
    static const char *const usage[] = {
        "",
        "usage: aws *",
        "To see help text*",
        "  aws help",
        "  aws <command>*",
        "  [*] *",
        "*aybe you meant:",
        "*Note: AWS CLI version 2,*",
        NULL,
    };
    if (!strstr(errors, "usage: aws "))
        return text_copy(errors);
    struct buf kept = {0};
    bool among_choices = false;
    while (*errors) {
        size_t len = strcspn(errors, "\n");
        AUTO_FREE char *line = text_slice(errors, len);
        bool is_choices =
            among_choices && (!*line || text_is_word(line, "-| ") || text_starts(line, "... ("));
        if (!is_choices && !text_matches_one_of(line, usage)) {
            buf_separate(&kept, "\n");
            buf_add_text(&kept, line);
        }
        among_choices = is_choices || text_ends(line, "valid choices are:");
        errors += len + (errors[len] != '\0');
    }
    return buf_take(&kept);
}
