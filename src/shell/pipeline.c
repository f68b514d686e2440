#include "shell/pipeline.h"

#include <string.h>

#include "base/text.h"
#include "shell/paste_cleanup.h"
#include "shell/word.h"

static const struct {
    const char *text, *construct;
} operators[] = {
    {"&&", "a list with &&"},
    {"||", "a list with ||"},
    {";", "a list with ;"},
    {"&>", "redirection with &>"},
    {"&", "a background job, &"},
    {"<<", "a here-document, <<"},
    {"<(", "process substitution, <(...)"},
    {"<", "redirection with <"},
    {">>", "redirection with >>"},
    {">", "redirection with >"},
    {"(", "a subshell or parentheses, (...)"},
    {")", "a subshell or parentheses, (...)"},
};

static const char *const keywords[] = {
    "if",   "then", "else", "elif",   "fi",       "for",    "while", "until", "do", "done",
    "case", "esac", "in",   "select", "function", "coproc", "time",  "!",     "[[", NULL,
};

struct stage *pipeline_add_stage(struct pipeline *pipeline)
{
    pipeline->stages = mem_resize(pipeline->stages, pipeline->count + 1, sizeof(struct stage));
    pipeline->stages[pipeline->count] = (struct stage){0};
    return &pipeline->stages[pipeline->count++];
}

/* Moves past spaces and comments, and past line ends if `lines`. */
static void skip_blanks(struct word_reader *reader, bool lines)
{
    for (char c; (c = word_peek(reader));) {
        if (c == '#')
            reader->at += strcspn(reader->at, "\n");
        else if (c == ' ' || c == '\t' || (c == '\r' && word_at_boundary(reader)) ||
                 (c == '\n' && lines))
            reader->at++;
        else
            return;
    }
}

/* Moves past `text` if it comes next. */
static bool take(struct word_reader *reader, const char *text)
{
    struct word_reader ahead = *reader;
    for (; *text; text++, ahead.at++)
        if (word_peek(&ahead) != *text)
            return false;
    *reader = ahead;
    return true;
}

static bool read_error_redirection(struct word_reader *reader, struct stage *stage)
{
    struct word_reader ahead = *reader;
    if (!take(&ahead, "2>"))
        return false;
    bool merges = take(&ahead, "&");
    ahead.at += strspn(ahead.at, " \t");
    if (!take(&ahead, merges ? "1" : "/dev/null") || !word_at_boundary(&ahead))
        return false;
    stage->errors = merges ? ERRORS_TO_OUTPUT : ERRORS_DISCARDED;
    *reader = ahead;
    return true;
}

static void read_word(struct word_reader *reader, struct stage *stage)
{
    struct word word = {0};
    word_read(reader, &word);
    AUTO_FREE char *text = buf_take(&word.text);
    bool leads = !stage->argv.count;
    if (leads && !word.quoted && text_is_one_of(text, keywords)) {
        AUTO_FREE char *construct = text_format("the shell keyword `%s`", text);
        word_refuse(reader, construct);
    } else if (leads && word.is_assignment && text[strcspn(text, "+=")] == '+') {
        word_refuse(reader, "appending to a variable, NAME+=");
    }
    strv_add(leads && word.is_assignment ? &stage->assignments : &stage->argv, text);
}

static bool refuse_operator(struct word_reader *reader)
{
    for (size_t i = 0; i < COUNT_OF(operators); i++) {
        if (take(reader, operators[i].text)) {
            word_refuse(reader, operators[i].construct);
            return true;
        }
    }
    return false;
}

static void read_stage(struct word_reader *reader, struct stage *stage)
{
    for (skip_blanks(reader, true); !reader->problem; skip_blanks(reader, false)) {
        if (read_error_redirection(reader, stage))
            continue;
        if (!word_at_boundary(reader))
            read_word(reader, stage);
        else if (!refuse_operator(reader))
            break;
    }
    if (!stage->argv.count && stage->assignments.count)
        word_refuse(reader, "an assignment with no command");
}

char *pipeline_parse(struct pipeline *pipeline, const char *command, const char *home)
{
    if (strlen(command) > PIPELINE_MAX_BYTES)
        return text_copy("The command is longer than the limit of 2 MiB.");
    AUTO_FREE char *text = paste_cleanup_unwrap(command);
    struct word_reader reader = {.at = text, .home = home};
    for (bool more = true; more;) {
        if (pipeline->count == PIPELINE_MAX_STAGES)
            return text_format("The pipeline has more than the limit of %d stages.",
                               PIPELINE_MAX_STAGES);
        struct stage *stage = pipeline_add_stage(pipeline);
        read_stage(&reader, stage);
        if (reader.problem)
            return reader.problem;
        more = take(&reader, "|");
        if (!stage->argv.count)
            return text_copy(more || pipeline->count > 1 ? "A | needs a command on each side."
                                                         : "The command is empty.");
        if (more && take(&reader, "&"))
            stage->errors = ERRORS_TO_OUTPUT;
    }
    skip_blanks(&reader, true);
    if (*reader.at)
        word_refuse(&reader, "a second command line (end a line with \\ or | to continue it)");
    return reader.problem;
}

void pipeline_free(struct pipeline *pipeline)
{
    for (size_t i = 0; i < pipeline->count; i++) {
        strv_free(&pipeline->stages[i].assignments);
        strv_free(&pipeline->stages[i].argv);
    }
    free(pipeline->stages);
    *pipeline = (struct pipeline){0};
}
