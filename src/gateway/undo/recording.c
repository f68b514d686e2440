#include "gateway/undo/recording.h"

#include "base/text.h"
#include "gateway/effect/rows.h"
#include "gateway/identity.h"
#include "gateway/undo/origin.h"
#include "gateway/undo/touched.h"
#include "journal/changes.h"
#include "journal/saved.h"

enum { DATA_MS = 35000 };

struct recording {
    struct change change;
    struct sender sender;
    struct state_reader reader;
    struct touched touched; /* it has things if the request has a row */
    char *account;
    const char *why_unsaved; /* otherwise, if it changes anything */
};

static struct journal *journal_for(const struct request *request)
{
    bool is_change = request->operation.access == ACCESS_WRITE;
    return is_change ? request->parts->journal : NULL;
}

static const char *why_unsaved(const struct request *request, const struct sender *sender)
{
    if (request->is_presigning)
        return "a URL was given out, with which anyone can make the change until it expires";
    if (text_equal(request->permit->undo, "off"))
        return "AWS_MCP_UNDO is off";
    if (!request->decoded.is_whole)
        return "it cannot be wholly decoded";
    if (!touched_has_row(request_model(request), request->operation.name,
                         request->decoded.parameters, request->is_undo))
        return text_equal(origin_maker(request), "A stack")
                   ? "CloudFormation changes the resources itself, so deploy the earlier template"
                   : "no way back is known for this operation";
    /* The earlier state would lack all that undo cannot take away. */
    if (origin_is_a_backend(request) && text_equal(request->operation.service, "s3"))
        return "Terraform's own state is left as it is";
    if (!sender->place || request->credential.is_express)
        return "the server cannot sign a read like this request";
    return NULL;
}

bool recording_can_save(const struct request *request, const struct sender *sender)
{
    return journal_for(request) && !why_unsaved(request, sender) &&
           !origin_is_a_moved_file(request);
}

/* Where the request goes, and how undo can act as the same identity. */
static json_t *place_of(const struct request *request, const struct recording *recording)
{
    const struct credential *credential = &request->credential;
    json_t *place =
        json_pack("{ss sb ss* ss so* sb}", "profile", credential->profile, "is_named",
                  json_is_true(json_object_get(credential->origin, "is_named")), "account",
                  recording->account, "key_id", credential->key_id, "roles",
                  json_deep_copy(credential->roles), "saves_data", recording->reader.wants_data);
    json_object_update(place, recording->sender.place);
    return place;
}

void recording_prepare(struct request *request)
{
    if (!journal_for(request) || request->recording)
        return;
    request_decode(request);
    struct recording *recording = request->recording = mem_alloc(sizeof *recording);
    struct sender *sender = &recording->sender;
    *sender = sender_like(request);
    sender->may_read_secrets = text_equal(request->permit->undo, "data");
    sender->deadline_ms += sender->may_read_secrets ? DATA_MS : 0;
    recording->reader = (struct state_reader){sender, true, sender->may_read_secrets};
    recording->change.made_by = origin_maker(request);
    recording->account = text_equal(request->permit->undo, "off")
                             ? text_copy(request->credential.account)
                             : identity_account(sender);
    AUTO_JSON *parameters = origin_parameters(request);
    if (!request->is_presigning &&
        (things_is_neutral(request->operation.service, request->operation.name) ||
         origin_is_for_a_lock(request)))
        return;
    recording->why_unsaved = why_unsaved(request, sender);
    if (recording->why_unsaved)
        return;
    recording->touched =
        (struct touched){&recording->reader, request->operation.name, json_incref(parameters),
                         place_of(request, recording), request->is_undo};
    touched_find(&recording->touched);
}

static bool deletes(const struct request *request)
{
    struct effect effect = {request_model(request), request->operation.name,
                            request->decoded.parameters};
    return effect_may_delete(&effect);
}

/* Brings the change up to date. Takes over `report`. */
static struct change *change_with(struct recording *recording, const char *outcome, json_t *report)
{
    struct change *change = &recording->change;
    bool has_failed = text_equal(outcome, CHANGE_FAILED);
    json_decref(change->report);
    change->report = report;
    change->outcome = outcome;
    change->account = recording->account;
    change->things = has_failed ? NULL : recording->touched.things;
    change->why_final =
        recording->why_unsaved ? recording->why_unsaved : recording->touched.why_final;
    change->why_final = has_failed ? NULL : change->why_final;
    return change;
}

char *recording_add(struct request *request, json_t *report)
{
    origin_note(request);
    recording_prepare(request);
    struct recording *recording = request->recording;
    if (!recording)
        return NULL;
    struct change *change = change_with(
        recording, request->is_presigning ? CHANGE_URL : CHANGE_UNKNOWN, json_copy(report));
    json_decref(change->run);
    change->run = json_incref(request->program ? request->program->logged
                                               : json_object_get(request->permit->rules, "logged"));
    change->may_move_data =
        origin_has_read_data(request) && (recording->touched.count || deletes(request));
    AUTO_FREE char *problem = changes_add(journal_for(request), change);
    AUTO_FREE char *why = problem ? text_format("was not sent, because %s.", problem) : NULL;
    return why ? request_refusal(request, why) : NULL;
}

/* The journal then still says that it may have changed something, with what was saved. */
static void update(struct request *request, const char *outcome, json_t *report)
{
    struct change *change = change_with(request->recording, outcome, report);
    AUTO_FREE char *problem = changes_update(journal_for(request), change);
    change->id = 0;
    if (problem)
        permit_report(request->permit,
                      json_pack("{so}", "note",
                                json_sprintf("A change's outcome is not recorded: %s.", problem)));
}

void recording_note_error(struct request *request, json_t *report)
{
    if (request->recording && request->recording->change.id)
        update(request, changes_outcome_of_error(report), json_incref(report));
}

void recording_keep_only(struct request *request, const struct strv *keys)
{
    json_t *things = request->recording ? request->recording->touched.things : NULL, *thing;
    size_t i;
    json_array_foreach (things, i, thing)
        if (!strv_has(keys, json_text_or_empty(json_object_get(thing, "key"), "Key")))
            json_object_set_new(thing, "is_spared", json_true());
}

/* An object that was moved can come back from where it went. */
static void look_for_copy(const struct request *request, json_t *thing)
{
    json_t *etag = row_value_at(thing, "before.ETag");
    AUTO_FREE char *problem = NULL;
    AUTO_JSON *copy =
        etag && json_object_get(thing, "why_final") && !origin_is_a_moved_file(request)
            ? saved_copy_of(journal_for(request), json_text_or_empty(thing, "name"),
                            request->recording->change.id, &problem)
            : NULL;
    json_t *its_etag = row_value_at(copy, "after.ETag");
    /* With some kinds of encryption a copy has an ETag of its own. */
    bool is_recent =
        json_equal(json_object_get(copy, "call"), json_object_get(request->permit->rules, "call"));
    if (!its_etag || json_object_get(copy, "may_be_part") ||
        (!is_recent && !json_equal(etag, its_etag)))
        return;
    json_t *from = json_pack("{sO}", "ETag", its_etag);
    json_object_update(from, json_object_get(copy, "key"));
    json_object_set_new(thing, "copy_from", from);
    json_object_del(thing, "why_final");
}

bool recording_wants_reply(const struct request *request)
{
    return request->recording && request->recording->touched.things;
}

void recording_note_success(struct request *request, json_t *reply)
{
    struct recording *recording = request->recording;
    if (!recording || !recording->change.id)
        return;
    json_t *things = recording->touched.things;
    if (things)
        touched_settle(&recording->touched, reply);
    for (size_t i = json_array_size(things); i-- > 0;) {
        if (json_object_get(json_array_get(things, i), "is_spared"))
            json_array_remove(things, i);
        else
            look_for_copy(request, json_array_get(things, i));
    }
    /* A batch may have lost some of its objects since its report was made. */
    bool is_batch = request_is_for_s3(request, WORDS("DeleteObjects"));
    update(request, CHANGE_DONE,
           is_batch ? request_report_of(request) : json_incref(recording->change.report));
}

void recording_end(struct request *request)
{
    struct recording *recording = request->recording;
    request->recording = NULL;
    if (!recording)
        return;
    json_decref(recording->touched.place);
    json_decref(recording->touched.parameters);
    touched_free(&recording->touched);
    state_reader_free(&recording->reader);
    sender_free(&recording->sender);
    json_decref(recording->change.report);
    json_decref(recording->change.run);
    free(recording->account);
    free(recording);
}
