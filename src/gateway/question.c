#include "gateway/question.h"

#include <string.h>

#include "base/text.h"
#include "gateway/identity.h"
#include "gateway/own_request.h"
#include "gateway/signing.h"
#include "gateway/undo/recording.h"

static struct effect effect_of(const struct request *request)
{
    const struct operation *operation = &request->operation;
    return (struct effect){request_model(request), operation->name, request->decoded.parameters,
                           .gives_secret = json_object_get(operation->facts, "gives_secret"),
                           .only_reveals =
                               request->is_presigning || operation->access != ACCESS_WRITE};
}

/* To the person, an upload or a copy in parts is the same as any other. */
static const char *shown_operation(const struct request *request)
{
    if (request_is_for_s3(request, WORDS("CreateMultipartUpload")))
        return "PutObject";
    return request_is_for_s3(request, WORDS("UploadPartCopy")) ? "CopyObject"
                                                               : request->operation.name;
}

/* The same for a request in a rehearsal and in the real run, and for no request that the person
 * would see as another. */
static json_t *plan_key_of(const struct request *request, const json_t *facts, bool is_part)
{
    struct effect effect = effect_of(request);
    json_t *parameters = effect_for_plan(&effect);
    for (const char *const *name = WORDS("UploadId", "PartNumber", "CopySourceRange"); *name;
         name++)
        json_object_del(is_part ? parameters : NULL, *name);
    AUTO_JSON *whole =
        json_pack("[o s b]", parameters, request->operation.name, request->is_presigning);
    for (const char *const *key = WORDS("service", "region", "account", "profile", "host"); *key;
         key++)
        json_array_append_new(whole, json_text(json_text_at(facts, *key)));
    AUTO_FREE char *text = mem_check(json_dumps(whole, JSON_COMPACT | JSON_SORT_KEYS));
    AUTO_FREE char *hash = signing_hash(text, strlen(text));
    return json_string(hash);
}

json_t *question_facts(const struct request *request, bool needs_yes, const char *part_of)
{
    const struct permit *permit = request->permit;
    json_t *facts = request_facts(request);
    json_object_update_new(facts,
                           json_pack("{sb so so sb ss*}", "is_rehearsed", permit->rehearses,
                                     "profile", json_text(request->credential.profile), "host",
                                     json_sprintf("%s:%d", request->url.host, request->url.port),
                                     "needs_yes", needs_yes, "part_of", part_of));
    if (request->operation.name)
        json_object_set_new(facts, "operation", json_string(shown_operation(request)));
    if (request->program)
        json_object_set(facts, "argv", json_object_get(request->program->facts, "argv"));
    struct effect effect = effect_of(request);
    if (permit->rehearses && effect.parameters) {
        AUTO_STRV empty = effect_empty_parameters(&effect);
        json_object_set_new(facts, "empty", json_texts(&empty));
    }
    if (request->operation.access == ACCESS_READ && !request->would_be_secret)
        return facts;
    json_object_set_new(facts, "kind", json_string(effect_kind(&effect)));
    if (request->decoded.is_whole)
        json_object_set_new(facts, "scope", effect_scope(&effect));
    if (request->decoded.is_whole && (permit->rehearses || permit->follows_plan))
        json_object_set_new(facts, "plan_key", plan_key_of(request, facts, part_of));
    return facts;
}

/* Its body and its query may hold a secret under any name, so they are not shown. */
static json_t *view_of_undecoded(const struct request *request, const char *kind)
{
    const char *target = request->head.target;
    AUTO_FREE char *path = url_decode(target, strcspn(target, "?"));
    return json_pack(
        "{ss ss ss sb s[o] s[{ss s[{ss so} {ss so} {ss so}]}]}", "title",
        "Send a request that cannot be decoded", "kind", kind, "undo",
        "Nothing is known of what it does, so it may not be possible to undo it.", "is_final", true,
        "warnings",
        json_sprintf("Its parameters cannot be shown, because %s.", request->decoded.problem),
        "sections", "title", "The request", "rows", "name", "Method", "value",
        json_text(request->head.method), "name", "Host", "value", json_text(request->url.host),
        "name", "Path", "value", json_text(path));
}

static void warn(json_t *view, const char *warning)
{
    json_array_append_new(json_object_get(view, "warnings"), json_string(warning));
}

/* The sentence so far says what the request does. */
static void word_as_secret(const struct request *request, json_t *view)
{
    json_object_set_new(view, "title",
                        json_sprintf(request->is_presigning
                                         ? "Give the assistant a signed URL or token for this: %s"
                                         : "Let the assistant see a secret: %s",
                                     json_text_or_empty(view, "title")));
}

json_t *question_view(struct request *request, bool may_read)
{
    AUTO_SENDER sender = sender_like(request);
    struct effect effect = effect_of(request);
    effect.read = may_read && sender.place ? own_read : NULL;
    effect.arg = &sender;
    effect.saves = recording_can_save(request, &sender) ? request->permit->undo : NULL;
    const char *kind = effect_kind(&effect);
    json_t *view =
        effect.parameters ? effect_view(&effect, kind) : view_of_undecoded(request, kind);
    if (effect.only_reveals)
        word_as_secret(request, view);
    else if (effect.parameters && may_read && !effect.read)
        warn(view, "What is there now was not read, since the server cannot sign a read like this "
                   "request.");
    if (effect.parameters && !request->decoded.is_whole)
        warn(view, "The fields whose names start with " DECODE_UNKNOWN " are not in the installed "
                   "CLI's models, so their effect is not known.");
    if (request_has_unsure_bucket(request))
        warn(view, "This host may take the bucket from its own name. The bucket shown is then the "
                   "start of the key.");
    AUTO_FREE char *account = identity_account(&sender);
    AUTO_FREE char *alias = identity_alias(&sender);
    json_object_update_new(view, json_pack("{ss* ss*}", "account", account, "alias", alias));
    json_object_set_new(view, "endpoint",
                        request->operation.match.is_at_aws
                            ? NULL
                            : json_sprintf("%s:%d", request->url.host, request->url.port));
    return view;
}
