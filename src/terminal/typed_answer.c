#include "terminal/typed_answer.h"

#include <string.h>

#include "base/mem.h"
#include "base/text.h"

enum {
    QUIET_MS = 300,
    PROOF_MS = 2000,
    REPORTS = 8,
    FIRST_COLUMN = 2,
    MAX_LINE = 16,
    MAX_NUMBER = 10000
};
enum { CTRL_C = 0x03, CTRL_D = 0x04, BACKSPACE = 0x08, DELETE = 0x7F };
#define DIGITS "0123456789abcdef" /* each stands for a column */

struct typed_answer typed_answer_begin(bool needs_proof, int64_t now_ms, struct buf *out)
{
    AUTO_FREE char *random = text_random_id();
    char *columns = needs_proof ? text_slice(random, REPORTS) : NULL;
    for (const char *at = columns; at && *at; at++)
        buf_printf(out, "\033[%dG\033[6n\r", FIRST_COLUMN + (int)strcspn(DIGITS, (char[]){*at, 0}));
    return (struct typed_answer){columns, .began_ms = now_ms, .noise_ms = now_ms};
}

bool typed_answer_open(struct typed_answer *answer, int64_t now_ms)
{
    answer->is_open |= now_ms - answer->noise_ms >= QUIET_MS &&
                       (!answer->columns || now_ms - answer->began_ms >= PROOF_MS);
    return answer->is_open;
}

void typed_answer_put_off(struct typed_answer *answer, int64_t now_ms)
{
    answer->noise_ms = now_ms;
}

/* A report is ESC [ ROW ; COLUMN R. */
static void look_for_reports(struct typed_answer *answer, char byte)
{
    size_t index = (size_t)(answer->number - FIRST_COLUMN);
    bool is_digit = byte >= '0' && byte <= '9' && answer->number < MAX_NUMBER;
    answer->number = is_digit ? answer->number * 10 + (byte - '0') : 0;
    if (byte != 'R')
        return;
    buf_add(&answer->reported, index < strlen(DIGITS) ? &DIGITS[index] : "?", 1);
    buf_consume(&answer->reported, answer->reported.len > REPORTS);
    if (text_equal(answer->reported.data, answer->columns)) {
        free(answer->columns);
        answer->columns = NULL;
    }
}

static void erase(struct typed_answer *answer, size_t count, struct buf *echo)
{
    for (; count && answer->line.len; count--) {
        buf_truncate(&answer->line, answer->line.len - 1);
        buf_add_text(echo, "\b \b");
    }
}

static bool is_a_key(char byte)
{
    return (byte >= ' ' && byte <= '~') || byte == '\r' || byte == '\n' || byte == CTRL_D ||
           byte == BACKSPACE || byte == DELETE;
}

enum typed_event typed_answer_add(struct typed_answer *answer, const char *bytes, size_t len,
                                  int64_t now_ms, struct buf *echo)
{
    for (const char *at = bytes; at < bytes + len; at++) {
        if (answer->columns)
            look_for_reports(answer, *at);
        if (*at == CTRL_C)
            return TYPED_INTERRUPT;
        if (!answer->is_open || !is_a_key(*at) || now_ms - answer->noise_ms < QUIET_MS) {
            answer->noise_ms = now_ms;
            erase(answer, MAX_LINE, echo);
        } else if (*at == '\r' || *at == '\n' || *at == CTRL_D) {
            return *at == CTRL_D ? TYPED_END : TYPED_LINE;
        } else if (*at == BACKSPACE || *at == DELETE) {
            erase(answer, 1, echo);
        } else if (answer->line.len < MAX_LINE) {
            buf_add_char(&answer->line, *at);
            buf_add_char(echo, *at);
        }
    }
    return TYPED_NOTHING_YET;
}

void typed_answer_clear(struct typed_answer *answer)
{
    buf_truncate(&answer->line, 0);
}

void typed_answer_free(struct typed_answer *answer)
{
    free(answer->columns);
    buf_free(&answer->reported);
    buf_free(&answer->line);
    *answer = (struct typed_answer){0};
}
