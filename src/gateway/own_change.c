#include "gateway/own_change.h"

#include <poll.h>

#include "base/fd.h"
#include "base/text.h"
#include "gateway/accounts.h"
#include "gateway/admission.h"
#include "gateway/keys.h"
#include "gateway/rehearsal.h"
#include "gateway/reply.h"
#include "gateway/report.h"
#include "gateway/undo/recording.h"

enum { TRIES = 5, PAUSE_MS = 250 };

static void finish(struct request *request)
{
    recording_end(request);
    request_free(request);
}

#define AUTO_CHANGE __attribute__((cleanup(finish))) struct request

struct effect_reply own_change(struct sender *sender, const char *operation, json_t *parameters)
{
    AUTO_CHANGE change = REQUEST_OF(sender->permit, NULL, sender->give_up);
    change.is_undo = true;
    if (!own_request_write(&change, sender, operation, parameters))
        return (struct effect_reply){
            .error = text_copy("the server cannot write that request for this CLI's models")};
    char *refusal = admission_of_own(&change);
    if (!refusal && rehearsal_has_taken(&change))
        return (struct effect_reply){0};
    /* Each such request sets a state, so sending it twice does no harm. */
    for (int tries = 1; !refusal; tries++, refusal = keys_sign(&change)) {
        struct effect_reply reply = own_request_send(&change, SENDER_MAX_REPLY);
        if (!reply.error || !reply_may_pass(reply.error) || tries == TRIES ||
            fd_poll(sender->permit->link, POLLIN, PAUSE_MS << tries))
            return reply;
        free(reply.error);
    }
    sender->was_declined =
        json_object_get(change.consent, "answer") && !json_object_get(change.consent, "yes");
    report_refused(&change);
    return (struct effect_reply){.error = refusal};
}

struct credential own_assume_role(struct sender *sender, json_t *parameters, char **error)
{
    AUTO_CHANGE request = REQUEST_OF(sender->permit, NULL, sender->give_up);
    *error = own_request_write(&request, sender, "AssumeRole", parameters)
                 ? accounts_check_role(&request)
                 : text_copy("the server cannot write that request");
    *error = *error ? *error : admission_of_own(&request);
    struct effect_reply reply = *error ? (struct effect_reply){.error = *error}
                                       : own_request_send(&request, SENDER_MAX_REPLY);
    AUTO_JSON *issued = reply.parameters;
    const json_t *keys = json_object_get(issued, "Credentials");
    json_t *record = json_pack(
        "{ss ss ss ss* ss* ss so ss}", "key_id", json_text_at(keys, "AccessKeyId"), "secret",
        json_text_at(keys, "SecretAccessKey"), "token", json_text_at(keys, "SessionToken"),
        "profile", request.credential.profile, "account", request.role_account, "rule",
        rule_names[request.role_rule], "roles", accounts_roles_after(&request), "stand_in", "");
    *error = reply.error || record ? reply.error : text_copy("a reply with no keys");
    return credential_of(record);
}
