#include "gateway/report.h"

#include <string.h>

#include "base/text.h"
#include "gateway/effect/rows.h"
#include "gateway/reply.h"
#include "gateway/undo/recording.h"
#include "model/arns.h"

static bool send_report(const struct request *request, json_t *report)
{
    return request->program ? program_report(request->program, report)
                            : permit_report(request->permit, report);
}

static char *enter_run(const struct request *request)
{
    /* A run that has a profile's keys is logged under the profile alone. */
    bool has_own_keys = !request->credential.definition && !request->given;
    const char *key_id = has_own_keys ? request->signature.key_id : NULL;
    return request->program
               ? program_enter_run(request->program, request->credential.profile,
                                   key_id && text_starts(key_id, STAND_IN_PREFIX) ? NULL : key_id)
               : NULL;
}

/* The `report` stays the caller's. */
static char *enter_and_send(const struct request *request, json_t *report)
{
    char *problem = enter_run(request);
    return problem || send_report(request, json_incref(report))
               ? problem
               : text_copy("the command has ended.");
}

char *report_rehearsed(const struct request *request)
{
    AUTO_JSON *report = request_report_of(request);
    return enter_and_send(request, report);
}

void report_refused(struct request *request)
{
    request->is_refused = true;
    AUTO_JSON *report = request_report_of(request);
    free(enter_and_send(request, report));
}

char *report_sending(struct request *request)
{
    char *problem = enter_run(request);
    if (problem)
        return problem;
    AUTO_JSON *report = request_report_of(request);
    if ((problem = recording_add(request, report)))
        report_refused(request);
    else if ((problem = enter_and_send(request, report)))
        report_error(request, REPORT_REFUSED);
    return problem;
}

/* Takes over `more`. */
static void send_error(struct request *request, const char *code, json_t *more)
{
    json_t *report = request_report_of(request);
    json_object_set_new(report, "error",
                        json_string(text_is_plain_name(code) ? code : REQUEST_UNKNOWN));
    json_object_update_new(report, more);
    if (request->operation.access != ACCESS_WRITE)
        json_object_del(report, "may_have_worked");
    recording_note_error(request, report);
    send_report(request, report);
}

void report_error(struct request *request, const char *code)
{
    send_error(request, code,
               json_pack("{so*}", "may_have_worked",
                         text_equal(code, REPORT_NO_ANSWER) ? json_true() : NULL));
}

void report_failure(struct request *request, const struct http_head *response,
                    const struct buf *body)
{
    enum { FIRST_REDIRECT = 300, FIRST_FAULT_OF_SERVER = 500 };
    AUTO_FREE char *code = reply_error_code(response, body);
    bool is_refusal =
        response->status >= FIRST_REDIRECT && response->status < FIRST_FAULT_OF_SERVER;
    send_error(request, code,
               json_pack("{so* so*}", "may_have_worked", is_refusal ? NULL : json_true(), "denied",
                         arns_denied(buf_text(body))));
}

static void remove_one_like(json_t *objects, const json_t *error)
{
    for (size_t i = 0; i < json_array_size(objects); i++) {
        const json_t *object = json_array_get(objects, i);
        if (text_equal(json_text_at(object, "Key"), json_text_at(error, "Key")) &&
            text_equal(json_text_or_empty(object, "VersionId"),
                       json_text_or_empty(error, "VersionId"))) {
            json_array_remove(objects, i);
            return;
        }
    }
}

/* Takes the objects that S3 did not delete out of the parameters. Returns the code of the first one
 * if that is all of them. */
static const char *drop_failed_keys(struct request *request, const json_t *reply)
{
    const json_t *errors = json_object_get(reply, "Errors");
    json_t *objects = row_value_at(request->decoded.parameters, "Delete.Objects");
    if (!request->decoded.is_whole || !json_array_size(errors) || !json_array_size(objects))
        return NULL;
    AUTO_JSON *deleted = json_copy(objects);
    for (size_t i = 0; i < json_array_size(errors); i++)
        remove_one_like(deleted, json_array_get(errors, i));
    if (!json_array_size(deleted))
        return json_text_at(json_array_get(errors, 0), "Code");
    json_array_clear(objects);
    json_array_extend(objects, deleted);
    AUTO_STRV keys = json_strings(deleted, "Key");
    recording_keep_only(request, &keys);
    return NULL;
}

char *report_reply(struct request *request, const struct http_head *response,
                   const struct buf *body)
{
    if (request->operation.access != ACCESS_WRITE)
        return NULL;
    /* S3 sends its status before it has done such work. */
    if (request_is_for_s3(request,
                          WORDS("CopyObject", "UploadPartCopy", "CompleteMultipartUpload")) &&
        strstr(buf_text(body), "<Error>")) {
        report_failure(request, response, body);
        return reply_error_code(response, body);
    }
    bool is_batch = request_is_for_s3(request, WORDS("DeleteObjects"));
    AUTO_JSON *reply = is_batch || recording_wants_reply(request)
                           ? request_decode_reply(request, response, body)
                           : NULL;
    const char *code = is_batch ? drop_failed_keys(request, reply) : NULL;
    if (code)
        report_error(request, code);
    else
        recording_note_success(request, reply);
    return text_copy(code);
}
