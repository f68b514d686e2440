/* On macOS, this lets select(2) take a descriptor from FD_SETSIZE up. */
#define _DARWIN_UNLIMITED_SELECT 1 /* NOLINT(bugprone-reserved-identifier) */

#include "approval/terminal_question.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/select.h>
#include <termios.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/fd.h"
#include "base/mem.h"
#include "base/text.h"

/* The event loop waits in poll(2), which on macOS fails on /dev/tty. So a timer asks select(2). */
enum { CHECK_MS = 50 };
enum { LONG_QUESTION_LINES = 20 };

char *terminal_question_prompt(const char *text, const json_t *choices)
{
    const char *same = json_text_at(choices, "same");
    struct buf prompt = {0};
    buf_printf(&prompt, "\n%s\n\n", text);
    size_t lines = 0;
    for (const char *at = text; (at = text_after(at, "\n"));)
        lines++;
    /* Its first sentence may have left the screen. */
    if (lines > LONG_QUESTION_LINES)
        buf_printf(&prompt, "%.*s (The whole question is above.)\n", (int)strcspn(text, "\n"),
                   text);
    if (same)
        buf_printf(&prompt, "a: %s.\nr: %s.\n", same, json_text_or_empty(choices, "rest"));
    buf_printf(&prompt, "[y/N%s] ", same ? "/a/r" : "");
    return buf_take(&prompt);
}

const char *terminal_question_answer(const char *line)
{
    AUTO_FREE char *word = text_trimmed(line);
    text_lower(word);
    if (text_is_one_of(word, WORDS("y", "yes", "once")))
        return "once";
    if (text_is_one_of(word, WORDS("a", "all", "same")))
        return "same";
    return text_is_one_of(word, WORDS("r", "rest")) ? "rest" : "no";
}

static void close_question(struct terminal_question *question)
{
    fd_close(&question->terminal);
    clock_release(&question->timer);
    terminal_lock_close(&question->lock);
    free(question->prompt);
    question->prompt = NULL;
}

static void close_with(struct terminal_question *question, const char *notice)
{
    if (!question->timer)
        return;
    if (!question->prompt)
        fd_write_all(question->terminal, notice, strlen(notice));
    close_question(question);
}

void terminal_question_withdraw(struct terminal_question *question)
{
    close_with(question, TERMINAL_QUESTION_WITHDRAWN);
}

void terminal_question_leave(struct terminal_question *question)
{
    close_with(question, "\nThis question is still open.\n");
}

static bool is_readable(int fd)
{
    size_t word = (size_t)fd / NFDBITS, bit = (size_t)fd % NFDBITS;
    AUTO_FREE fd_mask *set = mem_alloc((word + 1) * sizeof *set);
    set[word] = (fd_mask)(1UL << bit);
    return select(fd + 1, (fd_set *)set, NULL, NULL, &(struct timeval){0}) > 0;
}

static void take_answer(struct terminal_question *question)
{
    AUTO_BUF line = {0};
    bool has_typed = fd_read_some(question->terminal, &line) > 0;
    const char *answer = has_typed ? terminal_question_answer(line.data) : "dismissed";
    close_question(question);
    question->answered(question->arg, answer);
}

/* What was typed before the question is no answer to it. */
static void show_when_free(struct terminal_question *question)
{
    if (!terminal_lock_take(&question->lock) || tcflush(question->terminal, TCIFLUSH) < 0)
        return;
    fd_write_all(question->terminal, question->prompt, strlen(question->prompt));
    free(question->prompt);
    question->prompt = NULL;
}

static void on_timer(int fd, short what, void *arg)
{
    struct terminal_question *question = arg;
    clock_arm(question->timer, CHECK_MS);
    if (question->prompt)
        show_when_free(question);
    else if (is_readable(question->terminal))
        take_answer(question);
}

bool terminal_question_ask(struct terminal_question *question, const char *text,
                           const json_t *choices)
{
    question->terminal = open("/dev/tty", O_RDWR | O_CLOEXEC | O_NOCTTY);
    if (question->terminal < 0)
        return false;
    question->lock = terminal_lock_open(question->lock_path, question->terminal, false);
    if (terminal_lock_has_other_relays(&question->lock)) {
        dprintf(question->terminal, "A program under `aws-mcp exec` prints on this terminal, so no "
                                    "question is put here. Use another terminal.\n");
        close_question(question);
        return false;
    }
    question->prompt = terminal_question_prompt(text, choices);
    question->timer = clock_timer(question->base, on_timer, question);
    on_timer(-1, 0, question);
    return true;
}
