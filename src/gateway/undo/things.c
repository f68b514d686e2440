#include "gateway/undo/things.h"

#include <string.h>

#include "base/mem.h"
#include "base/text.h"
#include "gateway/effect/rows.h"
#include "gateway/signing.h"

bool things_change_is(const struct thing_change *change, const char *operation)
{
    return change->operations && operation && text_has_words(change->operations, operation);
}

bool things_only_runs_a_model(const char *service, const char *operation)
{
    return text_equal(service, "bedrock-runtime") &&
           text_is_one_of(operation, WORDS("InvokeModel", "InvokeModelWithResponseStream",
                                           "Converse", "ConverseStream", "CountTokens"));
}

bool things_is_neutral(const char *service, const char *operation)
{
    return things_only_runs_a_model(service, operation) ||
           (text_equal(service, "s3") &&
            text_is_one_of(operation, WORDS("CreateMultipartUpload", "UploadPart", "UploadPartCopy",
                                            "AbortMultipartUpload")));
}

const char *things_what_lasts(const char *service, const char *operation, json_t *parameters,
                              json_t *now)
{
    static const char queue[] = "a queue's encryption is not put back";
    static const char peer[] = "a rule whose peer is given by its name is not saved";
    static const struct {
        const char *service, *operations, *when, *text;
    } rows[] = {
        {"sqs", "SetQueueAttributes", "Attributes.KmsMasterKeyId", queue},
        {"sqs", "SetQueueAttributes", "Attributes.SqsManagedSseEnabled", queue},
        {"ssm", "PutParameter", "Overwrite Tier=Advanced !now.Tier=Advanced !now.is_absent",
         "a parameter's tier cannot be lowered again"},
        {"ec2", "RevokeSecurityGroup*", "SourceSecurityGroupName", peer},
        {"ec2", "RevokeSecurityGroup*", "IpPermissions.UserIdGroupPairs.GroupName", peer},
        {"secretsmanager", "PutSecretValue", "!now.VersionIdsToStages !now.Current",
         "a secret cannot be left with no value again"},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        if (text_equal(rows[i].service, service) &&
            text_matches_list(operation, rows[i].operations) &&
            row_tests_hold(rows[i].when, parameters, now))
            return rows[i].text;
    return NULL;
}

json_t *things_key_in(const struct thing_kind *kind, const json_t *scope)
{
    json_t *key = json_object();
    AUTO_STRV members = strv_split(kind->key, " ?");
    STRV_FOREACH (member, &members)
        json_object_set(key, member, json_object_get(scope, member));
    return key;
}

bool things_is_whole_key(const struct thing_kind *kind, const json_t *key)
{
    AUTO_STRV members = strv_split(kind->key, " ");
    STRV_FOREACH (member, &members)
        if (!text_ends(member, "?") && !json_object_get(key, member))
            return false;
    return true;
}

json_t *things_take_data(const struct thing_kind *kind, json_t *state)
{
    json_t *data = json_object(), *value;
    const char *name;
    void *next;
    json_object_foreach_safe (state, next, name, value) {
        if (kind->data && text_matches_list(name, kind->data)) {
            json_object_set(data, name, value);
            json_object_del(state, name);
        }
    }
    return data;
}

char *things_operation_of(const char *request)
{
    return request ? text_slice(request, strcspn(request, " ")) : NULL;
}

/* A bucket's name is the same in all accounts and regions. */
json_t *things_name(const json_t *like, const json_t *key)
{
    const json_t *place = json_object_get(like, "place");
    const char *account = json_text_at(place, "account");
    bool is_s3 = text_equal(json_text_at(place, "service"), "s3");
    bool is_at_aws = json_is_true(json_object_get(place, "is_at_aws"));
    AUTO_JSON *parts =
        json_pack("[s? s? s? s? s? O]", json_text_at(place, "service"), json_text_at(like, "kind"),
                  is_s3     ? NULL
                  : account ? account
                            : json_text_at(place, "key_id"),
                  is_s3 ? NULL : json_text_at(place, "region"),
                  is_at_aws ? NULL : json_text_at(place, "origin"), key);
    AUTO_FREE char *text = mem_check(json_dumps(parts, JSON_COMPACT | JSON_SORT_KEYS));
    AUTO_FREE char *hash = signing_hash(text, strlen(text));
    return json_string(hash);
}
