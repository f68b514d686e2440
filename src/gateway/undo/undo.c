#include "gateway/undo/undo.h"

#include <string.h>

#include "base/os.h"
#include "base/text.h"
#include "gateway/control.h"
#include "gateway/effect/rows.h"
#include "gateway/own_change.h"
#include "gateway/undo/doubts.h"
#include "gateway/undo/kinds.h"
#include "gateway/undo/likeness.h"
#include "gateway/undo/restoring.h"
#include "gateway/undo/senders.h"
#include "gateway/undo/steps.h"
#include "gateway/undo/tally.h"
#include "journal/saved.h"

/* A function that returns `char *` gives NULL, or an allocated reason why the step is left. */

static json_int_t id_of(const json_t *step)
{
    return json_integer_at(step, "id");
}

static char *send_request(struct undo *undo, struct state_reader *reader, json_t *step, json_t *now)
{
    char *problem = NULL;
    AUTO_JSON *thing = json_copy(step);
    json_object_set_new(thing, "contents", saved_contents(undo->journal, id_of(step), &problem));
    AUTO_JSON *request = problem ? NULL : restoring_request_for(reader, kinds_of(step), thing, now);
    if (!request)
        return problem ? problem : text_copy(reader->problem);
    const char *operation = json_text_at(request, "operation");
    struct effect_reply reply =
        own_change(reader->sender, operation, json_object_get(request, "parameters"));
    /* EventBridge tells of a failure with a status of success. */
    const char *code = json_string_value(row_value_at(reply.parameters, "FailedEntries.ErrorCode"));
    AUTO_FREE char *error =
        code ? text_copy(text_is_plain_name(code) ? code : "Failure") : reply.error;
    json_decref(reply.parameters);
    if (!error)
        return NULL;
    undo->is_cut_short = true;
    undo->refusal = reader->sender->was_declined ? text_copy(error) : NULL;
    return text_is_plain_name(error) ? text_format("%s gave %s", operation, error)
                                     : text_slice(error, strlen(error) - text_ends(error, "."));
}

/* The change before this one left the state that is now back, but under another version. */
static void renew_previous(struct undo *undo, struct state_reader *reader, json_t *step)
{
    const struct thing_kind *kind = kinds_of(step);
    json_t *before = json_object_get(step, "before");
    AUTO_FREE char *problem = NULL;
    AUTO_JSON *previous =
        kind->versions && json_is_object(before)
            ? saved_previous(undo->journal, json_text_or_empty(step, "name"), id_of(step), &problem)
            : NULL;
    if (!likeness_is_as_left(kind, json_object_get(previous, "after"), before))
        return;
    state_reader_free(reader);
    sender_renew(reader->sender);
    AUTO_JSON *now = state_reader_read(reader, kind, json_object_get(step, "key"));
    json_decref(things_take_data(kind, now));
    if (now)
        free(saved_replace_after(undo->journal, id_of(previous), now));
}

static void note_back(struct undo *undo, struct state_reader *reader, json_t *step,
                      const char *verdict)
{
    json_object_set_new(step, "verdict", json_string(verdict));
    const json_t *ids = json_object_get(step, "ids");
    for (size_t i = 0; i < json_array_size(ids); i++) {
        AUTO_FREE char *id = text_format("%lld", json_integer_value(json_array_get(ids, i)));
        json_object_set_new(undo->back, id, json_true());
    }
    bool is_put_back = text_equal(verdict, STEP_PUT_BACK);
    if (is_put_back && json_is_object(json_object_get(step, "before")))
        json_object_set_new(undo->back, json_text_or_empty(step, "name"), json_true());
    else if (is_put_back)
        json_object_del(undo->back, json_text_or_empty(step, "name"));
    AUTO_FREE char *name =
        text_format("%s %s", json_text_or_empty(step, "kind"), doubts_container_of(step));
    if (undo->permit->rehearses && is_put_back) {
        json_object_set(undo->rehearsed, name, step);
        if (!kinds_of(step)->by_member)
            json_object_set(undo->expected, json_text_or_empty(step, "name"),
                            json_object_get(step, "before"));
    }
    if (undo->permit->rehearses || (!is_put_back && json_object_get(step, "undone_by")))
        return;
    /* Without these notes, a later undo still goes by the states that it finds. */
    free(saved_note_undone(undo->journal, undo->call, ids, json_text_or_empty(step, "name"),
                           !is_put_back));
    if (is_put_back)
        renew_previous(undo, reader, step);
}

/* Call for a thing that is not as before. It may replace `*now` with the state to expect. */
static char *check_state(struct undo *undo, struct state_reader *reader, json_t *step, json_t **now)
{
    json_t *after = json_object_get(step, "after");
    bool removes = json_is_null(json_object_get(step, "before"));
    if (!after)
        return text_copy("no reply came to its change, so what that left is not known");
    const struct thing_kind *kind = kinds_of(step);
    bool is_as_left = likeness_is_as_left(kind, after, *now);
    if (!is_as_left || (removes && !restoring_finds_it_empty(reader, kind, step, *now))) {
        if (!doubts_depends_on_rehearsed(undo, step, *now))
            return text_copy(is_as_left ? reader->problem : "it has been changed again since");
        json_object_set_new(step, "depends", json_true());
        *now = json_is_null(*now) ? after : *now;
    }
    return json_is_object(*now) ? doubts_check_copy(undo, reader, step) : NULL;
}

static char *take_step(struct undo *undo, json_t *step)
{
    const struct thing_kind *kind = kinds_of(step);
    json_t *before = json_object_get(step, "before"), *after = json_object_get(step, "after");
    const char *problem = json_text_at(step, "why_final");
    if (problem || !kind)
        return text_copy(problem ? problem : "a later release of aws-mcp has saved it");
    AUTO_STATE_READER reader = {
        senders_find(undo->senders, json_object_get(step, "place"), &problem)};
    AUTO_JSON *found =
        json_deep_copy(json_object_get(undo->expected, json_text_or_empty(step, "name")));
    if (!found && reader.sender)
        found = state_reader_read(&reader, kind, json_object_get(step, "key"));
    undo->is_cut_short |= !found || problem;
    if (!found || problem)
        return problem ? text_copy(problem)
                       : text_format("its present state could not be read: %s", reader.problem);
    json_decref(things_take_data(kind, found));
    bool is_as_left = likeness_is_as_left(kind, after, found);
    bool is_undone = json_text_at(step, "undone_by") &&
                     !text_equal(json_text_at(step, "undone_by"), SAVED_BY_NO_UNDO);
    /* An object whose metadata alone was changed has the same ETag in both states. */
    bool looks_back = likeness_is_back(kind, before, found) &&
                      !(kind->versions && likeness_is_back(kind, before, after));
    bool is_back =
        likeness_is_untouched(kind, before, found) || ((is_undone || !is_as_left) && looks_back);
    if (is_back && !is_undone && !is_as_left && after && !doubts_is_surely_back(undo, step)) {
        undo->is_cut_short = true;
        return text_copy("it reads as before, though its change succeeded. Unless someone has put "
                         "it back, AWS does not show the change yet, so try again in a minute");
    }
    if (is_back || is_undone) {
        note_back(undo, &reader, step, is_back ? STEP_WAS_BACK : STEP_WAS_UNDONE);
        return NULL;
    }
    json_t *now = found;
    char *left = check_state(undo, &reader, step, &now);
    left = left ? left : send_request(undo, &reader, step, now);
    if (!left)
        note_back(undo, &reader, step, STEP_PUT_BACK);
    return left;
}

/* A step that the rehearsal has left stays left, as the person was told. */
static void take_steps(struct undo *undo)
{
    json_object_clear(undo->back);
    json_object_clear(undo->rehearsed);
    json_object_clear(undo->expected);
    undo->has_lost_data = false;
    size_t i;
    json_t *step;
    json_array_foreach (undo->steps, i, step) {
        undo->is_cut_short |= fd_poll(undo->permit->link, POLLIN, 0) != 0;
        if (undo->refusal || fd_poll(undo->permit->link, POLLIN, 0))
            return;
        AUTO_FREE char *left = json_object_get(step, "left") ? NULL : take_step(undo, step);
        if (left)
            json_object_update_new(
                step, json_pack("{ss so}", "verdict", STEP_LEFT, "left", json_text(left)));
        const struct thing_kind *kind = kinds_of(step);
        undo->has_lost_data |= json_object_get(step, "left") &&
                               json_object_get(step, "may_move_data") && (!kind || kind->data);
    }
}

/* Tells the server that the rehearsed steps are a plan now, and what else its question says. */
static void offer_plan(const struct undo *undo, const char *target)
{
    int ends[2];
    if (!os_socket_pair(ends))
        return;
    AUTO_FD ours = ends[0];
    AUTO_FD theirs = ends[1];
    json_t *preface = json_pack("{so so}", "aim", json_sprintf("Undo call %.8s with", target),
                                "warnings", tally_warnings(undo->steps, &undo->makers));
    if (permit_ask(undo->permit, json_pack("{so}", "preface", preface), theirs))
        json_decref(control_hear(ours, KIB, undo->permit->link));
}

static char *carry_out(struct undo *undo, const json_t *message)
{
    struct permit *permit = undo->permit;
    const char *target = json_text_or_empty(message, "call");
    bool is_dry_run = json_is_true(json_object_get(message, "is_dry_run"));
    bool shows = is_dry_run || json_is_true(json_object_get(message, "asks"));
    if (shows || permit->user_rules.confirm.count) {
        permit->rehearses = true;
        take_steps(undo);
        permit->rehearses = false;
        permit->follows_plan = shows || permit->state.needs_yes;
    }
    if (permit->follows_plan)
        offer_plan(undo, target);
    if (is_dry_run)
        return NULL;
    char *problem = saved_note_undo(undo->journal, undo->call, target, false);
    if (problem)
        return problem;
    take_steps(undo);
    free(saved_note_undo(undo->journal, undo->call, target, !undo->is_cut_short));
    return undo->refusal ? text_format("the undo was stopped: %s", undo->refusal) : NULL;
}

static json_t *answer_to(struct undo *undo, const json_t *message)
{
    AUTO_FREE char *problem = NULL;
    AUTO_JSON *changes =
        saved_changes(undo->journal, json_text_or_empty(message, "call"), &problem);
    AUTO_STRV makers = json_strings(changes, "made_by");
    STRV_FOREACH (maker, &makers)
        strv_add_unique(&undo->makers, maker);
    undo->steps = steps_of(changes);
    problem = problem ? problem : carry_out(undo, message);
    if (problem)
        return json_pack("{so}", "problem", json_text(problem));
    AUTO_FREE char *text = tally_text(undo->steps, &undo->makers,
                                      json_is_true(json_object_get(message, "is_dry_run")));
    return json_pack("{so sb}", "output", json_text(text), "is_whole",
                     !tally_count(undo->steps, STEP_LEFT));
}

void undo_serve(struct program *program, const json_t *message, int socket)
{
    struct permit *permit = program->permit;
    struct sender like = {permit, program, .give_up = socket};
    struct undo undo = {permit,
                        permit->parts->journal,
                        json_text_or_empty(permit->rules, "call"),
                        senders_new(&like),
                        .back = json_object(),
                        .rehearsed = json_object(),
                        .expected = json_object()};
    if (undo.journal)
        control_say(socket, answer_to(&undo, message), permit->link);
    senders_free(undo.senders);
    json_decref(undo.steps);
    json_decref(undo.back);
    json_decref(undo.rehearsed);
    json_decref(undo.expected);
    strv_free(&undo.makers);
    free(undo.refusal);
}
