#include "approval/terminal_question.h"

#include <fcntl.h>
#include <termios.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/fd.h"
#include "base/mem.h"
#include "base/text.h"

void terminal_question_close(void *arg)
{
    struct terminal_question *question = arg;
    AUTO_FD terminal = question->answer ? event_get_fd(question->answer) : -1;
    clock_release(&question->answer);
}

static void on_line(int fd, short what, void *arg)
{
    struct terminal_question *question = arg;
    AUTO_BUF line = {0};
    bool has_typed = fd_read_some(fd, &line) > 0;
    AUTO_FREE char *word = text_trimmed(buf_text(&line));
    text_lower(word);
    const char *answer = has_typed ? "no" : "dismissed";
    if (text_is_one_of(word, WORDS("y", "yes", "once")))
        answer = "once";
    else if (text_is_one_of(word, WORDS("a", "all", "same")))
        answer = "same"; /* where that is not offered, it is a no */
    terminal_question_close(question);
    consent_answer(question->consent, answer);
}

static bool ask(void *arg, struct consent *consent, const char *text, json_t *choices)
{
    const char *same = json_text_at(choices, "same");
    struct terminal_question *question = arg;
    int terminal = open("/dev/tty", O_RDWR | O_CLOEXEC | O_NOCTTY);
    AUTO_BUF prompt = {0};
    buf_printf(&prompt, "\n%s\n\n", text);
    if (same)
        buf_printf(&prompt, "a: %s.\n", same);
    buf_printf(&prompt, "[y/N%s] ", same ? "/a" : "");
    /* What was typed before the question is no answer to it. */
    if (tcflush(terminal, TCIFLUSH) < 0 || !fd_write_all(terminal, prompt.data, prompt.len)) {
        fd_close(&terminal);
        return false;
    }
    question->consent = consent;
    question->answer = clock_watch(question->base, terminal, on_line, question);
    return true;
}

struct consent_asker terminal_question_asker(struct terminal_question *question)
{
    return (struct consent_asker){ask, terminal_question_close, question};
}
