#include "commands/exec/asker.h"

#include <stdio.h>

#include "approval/terminal_question.h"
#include "base/clock.h"
#include "base/mem.h"
#include "base/text.h"
#include "commands/one_call.h"

enum { CHECK_MS = 25 };
/* With more output than this, a slow terminal may still be showing what the program wants. */
enum { MAX_UNPROVEN_BYTES = 16 * KIB };

static void close_question(struct exec_asker *asker, const char *last_words)
{
    if (!asker->prompt)
        return;
    if (asker->has_screen) {
        relay_say(asker->relay, last_words);
        relay_give_back(asker->relay);
    }
    relay_hold(asker->relay, false);
    job_control_hold(asker->job, false);
    clock_release(&asker->timer);
    typed_answer_free(&asker->typed);
    free(asker->prompt);
    asker->prompt = NULL;
    asker->has_screen = asker->has_given_notice = false;
}

static void withdraw(void *asker)
{
    close_question(asker, TERMINAL_QUESTION_WITHDRAWN);
}

static void refuse_unproven_yes(struct exec_asker *asker)
{
    AUTO_FREE char *text =
        text_format("\nThis terminal has not reported its cursor, so the program could have had it "
                    "type that. Say yes in another terminal, with: %s\n[N] ",
                    asker->approve_line);
    relay_say(asker->relay, text);
    typed_answer_clear(&asker->typed);
}

static void on_typed(void *arg, const char *bytes, size_t len)
{
    struct exec_asker *asker = arg;
    AUTO_BUF echo = {0};
    enum typed_event event = typed_answer_add(&asker->typed, bytes, len, clock_ms(), &echo);
    relay_say(asker->relay, buf_text(&echo));
    if (event == TYPED_NOTHING_YET)
        return;
    const char *answer =
        event == TYPED_LINE ? terminal_question_answer(buf_text(&asker->typed.line)) : "dismissed";
    if (asker->typed.columns && !text_is_one_of(answer, WORDS("no", "dismissed"))) {
        refuse_unproven_yes(asker);
        return;
    }
    close_question(asker, "\n");
    if (event == TYPED_INTERRUPT && !relay_interrupt(asker->relay)) {
        job_control_signal_callers(asker->job, SIGINT);
        job_control_pass_on(asker->job, SIGINT);
    }
    consent_answer(asker->consent, answer);
}

/* Colours that the program has redefined could hide the question, under one of its own. */
static void take_screen(struct exec_asker *asker)
{
    const struct screen *screen = relay_screen(asker->relay);
    asker->has_screen = relay_take(asker->relay, on_typed, asker);
    if (!asker->has_screen)
        return;
    job_control_hold(asker->job, true);
    AUTO_BUF text = {0};
    for (int rows = screen->is_in_doubt ? relay_resize(asker->relay) : 0; rows > 0; rows--)
        buf_add_text(&text, rows > 1 ? "\n" : "\n\033[H");
    buf_add_text(&text, "aws-mcp holds the program for a question.\n");
    asker->typed = typed_answer_begin(screen->is_in_doubt || screen->bytes > MAX_UNPROVEN_BYTES,
                                      clock_ms(), &text);
    relay_say(asker->relay, buf_text(&text));
}

/* A line would spoil the screen of a program that draws, so that gets the bell. */
static void give_notice(struct exec_asker *asker)
{
    bool is_drawn = relay_in_foreground(asker->relay) && relay_program_draws(asker->relay);
    AUTO_FREE char *line = text_format(ONE_CALL_WAITS "%s\n", asker->approve_line);
    relay_say(asker->relay, is_drawn ? "\a" : line);
    asker->has_given_notice = true;
}

static void on_check(int fd, short what, void *arg)
{
    struct exec_asker *asker = arg;
    relay_hold(asker->relay, asker->uses_terminal);
    if (asker->has_screen && relay_is_behind(asker->relay))
        typed_answer_put_off(&asker->typed, clock_ms());
    if (asker->has_screen && typed_answer_open(&asker->typed, clock_ms())) {
        relay_say(asker->relay, asker->prompt);
        return;
    }
    if (!asker->has_screen && asker->uses_terminal && relay_in_foreground(asker->relay))
        take_screen(asker);
    else if (!asker->has_screen && !asker->has_given_notice)
        give_notice(asker);
    clock_arm(asker->timer, CHECK_MS);
}

static bool ask(void *arg, struct consent *consent, const char *text, json_t *choices)
{
    struct exec_asker *asker = arg;
    if (!asker->relay) {
        fprintf(stderr, ONE_CALL_WAITS "%s\n", asker->approve_line);
        return false;
    }
    asker->consent = consent;
    asker->prompt = terminal_question_prompt(text, choices);
    asker->timer = clock_timer(asker->base, on_check, asker);
    on_check(-1, 0, asker);
    return asker->uses_terminal;
}

struct consent_asker exec_asker_for_consent(struct exec_asker *asker)
{
    return (struct consent_asker){ask, withdraw, asker, .may_wait = true};
}
