#include "gateway/undo/kinds.h"

#include "base/text.h"
#include "gateway/undo/quirks.h"

static const struct thing_kind kinds[] = {
#include "gateway/undo/things.inc"
    {0},
};

const struct thing_kind *kinds_all(void)
{
    return kinds;
}

const struct thing_kind *kinds_of(const json_t *thing)
{
    for (const struct thing_kind *kind = kinds; kind->service; kind++)
        if (text_equal(kind->name, json_text_at(thing, "kind")) &&
            text_equal(kind->service, json_text_at(json_object_get(thing, "place"), "service")))
            return kind;
    return NULL;
}
