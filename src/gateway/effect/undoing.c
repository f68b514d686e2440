/* Where nothing is known, it says so, and never that all is well. */
#include "base/mem.h"
#include "base/text.h"
#include "gateway/effect/draft.h"
#include "gateway/undo/touched.h"

#define CANNOT "This cannot be undone. "
#define SEEN "What the assistant has seen, it may repeat or send on."

static json_t *undoing(const char *start, const char *text, const char *consequence)
{
    return json_pack("{so ss* sb}", "undo", json_sprintf("%s%s", start, text), "consequence",
                     consequence, "is_final", *start != '\0');
}

static json_t *without_a_row(const struct draft *draft, const char *kind)
{
    const char *operation = draft->effect->operation;
    if (text_matches_one_of(operation, WORDS("Attach*", "Detach*", "AuthorizeSecurityGroup*",
                                             "Add*ToGroup", "Remove*FromGroup")))
        return undoing("", "The opposite request undoes this.", NULL);
    if (text_equal(kind, EFFECT_DELETE))
        return undoing("It may not be possible to undo this. ",
                       "AWS keeps no copy of most things that are deleted.",
                       "What it deletes may be gone for good.");
    if (text_equal(kind, EFFECT_MAY_DELETE))
        return undoing("", "It may delete something, and then cannot be undone.",
                       "It may delete something.");
    if (json_object_get(draft->now, "is_absent"))
        return undoing("", "Nothing of that name is there now, so nothing is overwritten.", NULL);
    return undoing("",
                   text_equal(operation, "CreateTags") || !text_starts(operation, "Create")
                       ? "It is not known whether this can be undone."
                       : "What it creates can most often be deleted again.",
                   NULL);
}

/* NULL unless the journal will have what undo needs. */
static json_t *with_undo(const struct draft *draft, const struct row_outcome *outcome)
{
    const struct effect *effect = draft->effect;
    const char *caveat = effect->saves && !(outcome && outcome->outlasts_undo) &&
                                 !json_object_get(draft->now, "is_unread")
                             ? touched_promise(effect->model, effect->operation, effect->parameters,
                                               draft->now, text_equal(effect->saves, "data"))
                             : NULL;
    if (!caveat)
        return NULL;
    AUTO_FREE char *text =
        text_format("Undo can put this back for 7 days%s%s.", *caveat ? ", but " : "", caveat);
    json_t *said = undoing("", text, *caveat ? text : NULL);
    json_object_set_new(said, "is_saved", json_true());
    return said;
}

json_t *undoing_of(const struct draft *draft, const char *kind)
{
    const struct effect *effect = draft->effect;
    if (effect->only_reveals)
        return undoing(CANNOT, SEEN, SEEN);
    if (text_equal(kind, EFFECT_SECRET) || effect->gives_secret)
        warnings_add(draft, "Its reply can hold a secret, which the assistant will see.");
    const struct row_outcome *outcome = row_outcome_of(draft->row, effect->parameters, draft->now);
    json_t *saved = with_undo(draft, outcome);
    if (saved)
        return saved;
    if (draft->loss)
        return undoing(CANNOT, draft->loss, draft->loss);
    return outcome ? undoing(outcome->is_recoverable ? "" : CANNOT, outcome->text, outcome->text)
                   : without_a_row(draft, kind);
}
