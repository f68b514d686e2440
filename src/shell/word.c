#include "shell/word.h"

#include <ctype.h>
#include <pwd.h>
#include <string.h>

#include "base/text.h"
#include "shell/paste_cleanup.h"

enum { MAX_USER_NAME = 64 };

void word_refuse(struct word_reader *reader, const char *construct)
{
    if (!reader->problem)
        reader->problem = text_format("This tool runs no shell, so it cannot do %s. Use "
                                      "aws_cli_script, or single quotes if it is plain text.",
                                      construct);
}

/* Unlike bash, this forgives spaces and a CR after the backslash: nobody can see them. */
char word_peek(struct word_reader *reader)
{
    while (reader->at[0] == '\\') {
        const char *end = reader->at + 1 + strspn(reader->at + 1, " \t\r");
        if (*end != '\n')
            break;
        reader->at = end + 1;
    }
    return *reader->at;
}

bool word_at_boundary(struct word_reader *reader)
{
    char c = word_peek(reader);
    return !c || strchr(" \t\n|&;<>()", c) || (c == '\r' && strchr("\n", reader->at[1]));
}

/* Call with the reader after a dollar sign, which is plain text if nothing is refused. */
static void check_dollar(struct word_reader *reader, bool in_quotes)
{
    struct word_reader ahead = *reader;
    char next = word_peek(&ahead);
    if (next == '(')
        word_refuse(reader, "command substitution, $(...)");
    else if (next && (isalnum((unsigned char)next) || strchr("_{[@*#?-$!", next)))
        word_refuse(reader, "variable expansion, $NAME");
    else if (!in_quotes && (next == '\'' || next == '"'))
        word_refuse(reader, "$'...' or $\"...\" quoting");
}

static void add_unescaped(struct word_reader *reader, struct word *word, bool in_quotes)
{
    char c = *reader->at++;
    buf_add_char(&word->text, c);
    if (c == '`')
        word_refuse(reader, "command substitution with backticks, `...`");
    if (c == '$')
        check_dollar(reader, in_quotes);
}

static void read_single_quoted(struct word_reader *reader, struct word *word)
{
    const char *start = reader->at + 1, *end = strchr(start, '\'');
    if (!end) {
        reader->problem = text_copy("A single quote (') is not closed.");
        return;
    }
    buf_add(&word->text, start, (size_t)(end - start));
    reader->at = end + 1;
}

static void read_double_quoted(struct word_reader *reader, struct word *word)
{
    for (reader->at++; !reader->problem && *reader->at != '"';) {
        const char *at = reader->at;
        if (!*at) {
            reader->problem = text_copy("A double quote (\") is not closed.");
        } else if (text_starts(at, "\\\n") || text_starts(at, "\\\r\n")) {
            reader->at = strchr(at, '\n') + 1;
        } else if (at[0] == '\\' && at[1] && strchr("$`\"\\", at[1])) {
            buf_add_char(&word->text, at[1]);
            reader->at += 2;
        } else {
            add_unescaped(reader, word, true);
        }
    }
    reader->at += !reader->problem;
}

/* Only ~ alone is expanded. Other prefixes that bash would expand are refused. */
static void read_tilde(struct word_reader *reader, struct word *word)
{
    struct word_reader ahead = {.at = reader->at + 1};
    AUTO_BUF name = {0};
    while (!word_at_boundary(&ahead) && !strchr("/:", *ahead.at) && name.len < MAX_USER_NAME)
        buf_add_char(&name, *ahead.at++);
    /* To bash a colon ends the prefix only in an assignment. */
    if (!name.len && *ahead.at == ':' && !word->is_assignment) {
        word_refuse(reader, "tilde expansion before a colon, ~:");
    } else if (!name.len) {
        buf_add_text(&word->text, reader->home);
    } else if (text_starts(name.data, "=~") || !name.data[strspn(name.data, "+-0123456789")] ||
               getpwnam(name.data)) {
        word_refuse(reader, "tilde expansion other than ~ and ~/");
    } else {
        buf_add_char(&word->text, '~');
    }
    reader->at++;
}

static void read_escaped(struct word_reader *reader, struct word *word)
{
    if (!reader->at[1]) {
        reader->problem = text_copy("The command ends with a backslash: is a line missing?");
        return;
    }
    buf_add_char(&word->text, reader->at[1]);
    reader->at += 2;
}

/* Returns whether the character was a quote or a backslash. */
static bool read_quoting(struct word_reader *reader, struct word *word)
{
    if (*reader->at == '\'')
        read_single_quoted(reader, word);
    else if (*reader->at == '"')
        read_double_quoted(reader, word);
    else if (*reader->at == '\\')
        read_escaped(reader, word);
    else
        return false;
    word->quoted = true;
    return true;
}

/* Whether the word so far is NAME or NAME+, after which = makes it an assignment. */
static bool is_assignable(const struct word *word)
{
    const char *text = buf_text(&word->text), *end = text;
    while (isalnum((unsigned char)*end) || *end == '_')
        end++;
    return !word->quoted && end > text && !isdigit((unsigned char)*text) &&
           (!*end || text_equal(end, "+"));
}

void word_read(struct word_reader *reader, struct word *word)
{
    bool tilde_expands = true, seen_equals = false;
    char previous = 0;
    while (!reader->problem && !word_at_boundary(reader)) {
        char c = *reader->at;
        const char *look_alike = paste_cleanup_look_alike(reader->at, previous);
        bool assigns = c == '=' && !seen_equals && is_assignable(word);
        if (look_alike)
            reader->problem = text_format(
                "The command has %s. If it is meant as text, put it in single quotes.", look_alike);
        else if (c == '~' && tilde_expands)
            read_tilde(reader, word);
        else if (!read_quoting(reader, word))
            add_unescaped(reader, word, false);
        seen_equals |= c == '=';
        word->is_assignment |= assigns;
        tilde_expands = assigns || (c == ':' && word->is_assignment);
        previous = c;
    }
}
