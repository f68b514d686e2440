/* The input is what a program prints, and then what it has the terminal type. */
#include "fuzz.h"

#include "terminal/screen.h"
#include "terminal/typed_answer.h"

enum { LONG_AFTER_MS = 100000 };

static void print(const char *data, size_t size)
{
    struct screen screen = {0};
    screen_note(&screen, data, size);
    /* Nothing that asks for a reply, or changes a colour's meaning, passes for plain. */
    for (const char *const *request = WORDS("\005", "\033]", "\033P", "\033Z", "\033[c", "\033[6n",
                                            "\033[21t", "\x9d", "\x9b");
         *request; request++)
        require(screen.is_in_doubt || !memmem(data, size, *request, strlen(*request)));
    AUTO_BUF text = {0};
    screen_take(&screen, &text);
    screen_note(&screen, buf_text(&text), text.len);
    require(!screen.changed_modes && !screen.unfinished.len);
    screen_free(&screen);
}

static void type(const char *data, size_t size)
{
    AUTO_BUF echo = {0};
    struct typed_answer answer = typed_answer_begin(true, 0, &echo);
    require(typed_answer_add(&answer, data, size, 1, &echo) != TYPED_LINE);
    require(typed_answer_open(&answer, LONG_AFTER_MS));
    typed_answer_add(&answer, "\033", 1, LONG_AFTER_MS, &echo);
    require(typed_answer_add(&answer, data, size, LONG_AFTER_MS + 1, &echo) != TYPED_LINE);
    buf_truncate(&echo, 0);
    typed_answer_add(&answer, data, size, 2L * LONG_AFTER_MS, &echo);
    require(answer.columns && !strchr(buf_text(&echo), '\033'));
    typed_answer_free(&answer);
}

int LLVMFuzzerTestOneInput(const char *data, size_t size)
{
    print(data, size);
    type(data, size);
    return 0;
}
