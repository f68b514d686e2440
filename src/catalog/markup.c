#include "catalog/markup.h"

#include <ctype.h>
#include <string.h>

#include "base/buf.h"
#include "base/mem.h"
#include "base/text.h"
#include "base/utf8.h"

enum { MAX_TAG = 600, LOOK_AHEAD = 8 };

struct renderer {
    struct buf out;
    bool skip_asides;
    int aside_depth;
    const char *pending; /* white space that is due before the next character */
};

static void put(struct renderer *renderer, char c)
{
    if (renderer->skip_asides && renderer->aside_depth > 0)
        return;
    if (renderer->pending)
        buf_add_text(&renderer->out,
                     renderer->pending +
                         (renderer->out.len ? 0 : strspn(renderer->pending, " \n")));
    renderer->pending = NULL;
    buf_add_char(&renderer->out, c);
}

static void want_space(struct renderer *renderer, const char *space)
{
    if (!renderer->pending || strlen(space) > strlen(renderer->pending) ||
        text_equal(renderer->pending, " "))
        renderer->pending = space;
}

/* Returns its length, or 0 for what only looks like a tag, such as <S3Uri>. */
static size_t take_tag(struct renderer *renderer, const char *at)
{
    bool closes = at[1] == '/';
    const char *start = at + 1 + closes, *end = memchr(at, '>', strnlen(at, MAX_TAG));
    if (!end)
        return 0;
    AUTO_FREE char *name = text_slice(start, strcspn(start, "> \n/"));
    if (text_equal(name, "li")) {
        want_space(renderer, closes ? "\n" : "\n- ");
    } else if (text_is_one_of(name, WORDS("note", "important", "fullname"))) {
        renderer->aside_depth += closes ? -1 : 1;
    } else if (text_is_one_of(name, WORDS("p", "ul", "ol", "dl", "dt", "dd", "br", "pre", "div"))) {
        want_space(renderer, "\n");
    } else if (!text_is_one_of(name, WORDS("a", "b", "i", "u", "em", "strong", "code", "tt", "span",
                                           "sup", "sub", "replaceable", "link", "filename", "para",
                                           "zonbook", "xhtml", "h2"))) {
        return 0;
    }
    return (size_t)(end - at) + 1;
}

static size_t take_entity(struct renderer *renderer, const char *at)
{
    static const char *const entities[] = {"<&lt;",   ">&gt;",  "&&amp;",  "\"&quot;",
                                           "'&apos;", "'&#39;", " &nbsp;", NULL};
    for (const char *const *entity = entities; *entity; entity++) {
        if (text_starts(at, *entity + 1)) {
            put(renderer, **entity);
            return strlen(*entity + 1);
        }
    }
    return 0;
}

static size_t take_markup(struct renderer *renderer, const char *at)
{
    if (*at == '<')
        return take_tag(renderer, at);
    if (*at == '&')
        return take_entity(renderer, at);
    if (text_starts(at, "``"))
        return 2;
    if (!isspace((unsigned char)*at))
        return 0;
    want_space(renderer, text_starts(at, "\n\n") ? "\n" : " ");
    return 1;
}

/* Stops soon after `enough` bytes. */
static char *render(const char *markup, bool skip_asides, size_t enough)
{
    struct renderer renderer = {.skip_asides = skip_asides};
    while (*markup && renderer.out.len <= enough) {
        size_t len = take_markup(&renderer, markup);
        if (!len)
            put(&renderer, *markup);
        markup += len ? len : 1;
    }
    return buf_take(&renderer.out);
}

char *markup_text(const char *markup)
{
    return render(markup, false, SIZE_MAX);
}

static bool ends_sentence(const char *text, size_t i)
{
    if (!text[i + 1] || text[i + 1] == '\n')
        return true;
    return text[i] == '.' && text[i + 1] == ' ' && isupper((unsigned char)text[i + 2]);
}

static char *shorten(const char *markup, size_t max, bool one_sentence)
{
    AUTO_FREE char *main_text = render(markup, true, max + LOOK_AHEAD);
    AUTO_FREE char *text =
        *main_text ? text_copy(main_text) : render(markup, false, max + LOOK_AHEAD);
    size_t len = 0, last_space = 0;
    for (size_t i = 0; i < max && text[i] && !(one_sentence && len); i++) {
        if (ends_sentence(text, i))
            len = i + 1;
        if (isspace((unsigned char)text[i])) {
            text[i] = ' ';
            last_space = i;
        }
    }
    if (len || !*text)
        return text_slice(text, len);
    return utf8_abridge(text, last_space ? last_space : max);
}

char *markup_brief(const char *markup, size_t max)
{
    return shorten(markup, max, false);
}

char *markup_sentence(const char *markup, size_t max)
{
    return shorten(markup, max, true);
}
