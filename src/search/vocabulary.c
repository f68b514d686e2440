#include "search/vocabulary.h"

#include <string.h>

#include "base/mem.h"
#include "base/text.h"

/* Each entry is "what people say, or this=what AWS says,or this". */
static const char *const actions[] = {
#include "search/vocabulary_actions.inc"
};
static const char *const things[] = {
#include "search/vocabulary_things.inc"
};

static const char fillers[] =
    " a an the of for to in on at by with from into onto out up and or is are was were be been do "
    "does did i we my our me us you your it its this that these those there they them their all "
    "any some something anything everything every each which whether if can could may should "
    "would will want need please aws amazon cli have has had as so inside within about via using "
    "use another other existing specific given certain one how many much when where why not no "
    "without automatically currently s t back over than more new old once last next just only own "
    "im ve d ll m re am being get got really also then now right still ever like help way able "
    "someone somebody but too very after before while till until under down off through across "
    "against between per what who ";

static const char *look_up(const char *const *entries, size_t count, const char *phrase, size_t len)
{
    for (size_t i = 0; i < count; i++) {
        for (const char *key = entries[i];; key++) {
            const char *end = key;
            while (*end != ',' && *end != '=')
                end++;
            if ((size_t)(end - key) == len && *key == *phrase && strncmp(key, phrase, len) == 0)
                return strchr(end, '=') + 1;
            if (*end == '=')
                break;
            key = end;
        }
    }
    return NULL;
}

static const char *look_up_any_form(const char *const *entries, size_t count, const char *phrase,
                                    const char *const *endings)
{
    const char *found = NULL;
    for (; *endings && !found; endings++)
        if (text_ends(phrase, *endings) && strlen(phrase) > strlen(*endings) + 1)
            found = look_up(entries, count, phrase, strlen(phrase) - strlen(*endings));
    return found;
}

const char *vocabulary_action(const char *phrase)
{
    return look_up_any_form(actions, COUNT_OF(actions), phrase, WORDS(""));
}

const char *vocabulary_thing(const char *phrase)
{
    return look_up_any_form(things, COUNT_OF(things), phrase,
                            WORDS("", "s", "es", "d", "ed", "ing"));
}

bool vocabulary_is_filler(const char *word)
{
    return text_has_words(fillers, word);
}

bool vocabulary_is_plural(const char *phrase)
{
    return text_ends(phrase, "s") && !text_ends(phrase, "ss") && !text_ends(phrase, "us") &&
           !text_ends(phrase, "alias");
}

bool vocabulary_verb_reads(const char *verb)
{
    return text_has_words(" describe get list ls search lookup head tail wait receive scan select "
                          "filter show validate ",
                          verb);
}
