#include <string.h>

#include "base/mem.h"
#include "base/text.h"
#include "gateway/effect/effect.h"

enum { MAX_SCOPE = 20, MAX_NAME = 2 * KIB };

/* Each list has patterns for SERVICE:OPERATION, or words, with spaces between them.
 * tests/e2e/test_kinds.py holds the result to IAM's own access levels. */
static const char permissions[] =
    "iam:* organizations:* sso-admin:* identitystore:* ram:* rolesanywhere:* "
    "verifiedpermissions:* *Policy* *Policies* *Permission* *Acl *Acl[A-Z]* *ACL* *Grant* "
    "*uthoriz* *Revoke* *Access *Access[A-Z]* *Role *Roles *Role[A-Z]* *Share* *Unshare* *Admin "
    "*Administrator* *AdminAccount* *Member* *Principal* *Assignment* *OwnershipControls *ToGroup "
    "*FromGroup *FunctionUrlConfig *InstanceProfile* *PodIdentity* *IdentityProvider* "
    "*DataLakeSettings *SecurityGroupRules *:Modify*SnapshotAttribute *:Reset*SnapshotAttribute "
    "ec2:*ImageAttribute *Password *VaultLock* glue:*Entit* glue:*ConnectionType* "
    "glue:TestConnection license-manager:UpdateServiceSettings xray:PutEncryptionConfig "
    "*:SynchronizeGatewayTargets cloudformation:CreateStack* ec2-instance-connect:*";
/* These have one of those words in another sense. */
static const char no_permissions[] =
    "*ScalingPolicy* autoscaling*:*Policy *LifecyclePolicy* logs:*RetentionPolicy *CachePolicy "
    "*RequestPolicy *HeadersPolicy *BackupPolicy *TrafficPolicy* *TerminationPolicy iam:Tag* "
    "iam:Untag* organizations:Tag*";

static const char deleting_verbs[] =
    "Delete Terminate Remove Purge Destroy Deregister Release Erase Clear Flush Drop Forget "
    "Discard Dispose Expire Retire Close Leave Deprovision Decommission Unregister Unsubscribe "
    "Untag Reset Rebuild Rollback Deletion Backtrack";
/* What these do is not in the request, or comes later. */
static const char may_delete[] =
    "cloudformation:Execute* cloudformation:UpdateStack* cloudformation:CancelUpdateStack "
    "cloudcontrol:* ssm:SendCommand ssm:Start* ssm:*Association "
    "ecs:ExecuteCommand s3control:CreateJob s3:PutBucketLifecycle* ecr:PutLifecyclePolicy "
    "logs:PutRetentionPolicy dynamodb:UpdateTimeToLive ec2:CreateReplaceRootVolumeTask "
    "ec2:CancelSpotFleetRequests kinesis:Decrease*";

/* Their reply is a credential, though no member's name in the model has to say so. */
static const char give_secrets[] =
    "*:Create*AccessKey *:Create*ApiKey *:Create*APIKey *:Create*KeyPair *Token *Tokens "
    "*Credential *Credentials *:Create*Url *:Create*URL *:Generate*Url* *InitiateAuth "
    "*RespondToAuthChallenge iot:CreateKeysAndCertificate *ClientSecret *StreamKey sts:* "
    "eks:RegisterCluster";

/* The members that name what holds other things. */
static const char *const containers[] = {
    "Bucket",       "TableName",    "QueueUrl",        "TopicArn",
    "Stream[NA]*",  "logGroupName", "repositoryName",  "cluster",
    "DatabaseName", "EventBusName", "UserPoolId",      "StackName",
    "KeyId",        "SecretId",     "BackupVaultName", NULL};

static bool is_statement_with(const char *name, const json_t *value, const char *const *words)
{
    if (!json_is_string(value) ||
        !text_matches_one_of(name, WORDS("[Ss]ql", "Sqls", "*Statement", "QueryString", "Code")))
        return false;
    AUTO_FREE char *lower = text_lowered(json_string_value(value));
    return text_has_one_of(lower, words);
}

static bool deletes(const char *name, const json_t *value, const void *arg)
{
    const char *text = json_string_value(value);
    if (json_object_size(value) || json_array_size(value))
        return text_matches_one_of(name,
                                   WORDS("[Dd]elete*", "[Rr]emove*", "*ToDelete", "*ToRemove"));
    if (text_equal(name, "BackupRetentionPeriod"))
        return json_is_integer(value) && !json_integer_value(value);
    if (text && text_matches_one_of(name, WORDS("*[Aa]ction", "op", "[Oo]peration")))
        return text_matches_one_of(text, WORDS("DELETE*", "REMOVE*", "[Dd]elete*", "[Rr]emove*"));
    return is_statement_with(name, value, WORDS("delete", "drop", "truncate"));
}

static bool gives_permission(const char *name, const json_t *value, const void *arg)
{
    const char *text = json_string_value(value);
    if (!text)
        return json_is_true(value) && text_equal(name, "PubliclyAccessible");
    if (text_equal(name, "ACL"))
        return !text_is_one_of(text, WORDS("private", "bucket-owner-full-control"));
    /* A policy may travel under any name, and spell any letter as an escape. */
    AUTO_JSON *document =
        text[strspn(text, " \t\r\n")] == '{' ? decode_document(text, strlen(text)) : NULL;
    return json_object_get(document, "Statement") || text_equal(text, "Policy") ||
           text_matches_one_of(name, WORDS("Grant[FRW]*", "[Pp]olicy", "*PolicyDocument")) ||
           is_statement_with(name, value, WORDS("grant", "revoke"));
}

static bool has_deleting_verb(const char *operation)
{
    AUTO_STRV verbs = strv_split(deleting_verbs, " ");
    STRV_FOREACH (verb, &verbs) {
        const char *after = text_after(operation, verb);
        bool is_protection =
            text_equal(verb, "Deletion") && text_after(operation, "DeletionProtection");
        if (after && (*after < 'a' || *after > 'z') && !is_protection)
            return true;
    }
    return false;
}

static bool gives_secret(const struct effect *effect)
{
    AUTO_FREE char *name = text_format("%s:%s", effect->model.service, effect->operation);
    bool takes_it_away = text_matches_one_of(effect->operation, WORDS("Delete*", "Revoke*"));
    return effect->only_reveals || effect->gives_secret ||
           (text_matches_list(name, give_secrets) && !takes_it_away);
}

const char *effect_kind(const struct effect *effect)
{
    if (effect->only_reveals)
        return EFFECT_SECRET;
    if (!effect->parameters)
        return EFFECT_MAY_DELETE;
    AUTO_FREE char *name = text_format("%s:%s", effect->model.service, effect->operation);
    if (has_deleting_verb(effect->operation) || json_has_any(effect->parameters, "", deletes, NULL))
        return EFFECT_DELETE;
    if (text_matches_list(name, may_delete))
        return EFFECT_MAY_DELETE;
    if (gives_secret(effect))
        return EFFECT_SECRET;
    return (text_matches_list(name, permissions) && !text_matches_list(name, no_permissions)) ||
                   json_has_any(effect->parameters, "", gives_permission, NULL)
               ? EFFECT_PERMISSION
               : EFFECT_CHANGE;
}

bool effect_may_delete(const struct effect *effect)
{
    return text_is_one_of(effect_kind(effect), WORDS(EFFECT_DELETE, EFFECT_MAY_DELETE));
}

static void add_name(struct strv *scope, const char *name)
{
    if (name && scope->count <= MAX_SCOPE)
        strv_add_unique(scope, name);
}

static void add_containers(json_t *value, const char *name, struct strv *scope)
{
    if (text_matches_one_of(name, containers))
        add_name(scope, json_string_value(value));
    size_t index;
    const char *key;
    json_t *inner;
    json_array_foreach (value, index, inner)
        add_containers(inner, name, scope);
    json_object_foreach (value, key, inner) {
        /* DynamoDB's batches have an entry for each table. */
        add_name(scope, text_equal(name, "RequestItems") ? key : NULL);
        add_containers(inner, key, scope);
    }
}

/* In a uri such as /hostedzone/{Id}/rrset, the first label names what holds the rest. */
static void add_first_label(const struct effect *effect, struct strv *scope)
{
    const json_t *operation = model_operation(effect->model, effect->operation);
    const char *label = text_after(json_text_or_empty(operation, "uri"), "{");
    if (!label || !text_matches_one_of(text_after(label, "}"), WORDS("/[!?]*")))
        return;
    AUTO_FREE char *name = text_slice(label, strcspn(label, "+}"));
    const char *member;
    json_t *type, *members = model_members(effect->model, operation, "input");
    json_object_foreach (members, member, type)
        if (text_equal(json_text_at(type, "in"), "uri") &&
            text_equal(type_name(type, member), name))
            add_name(scope, json_text_at(effect->parameters, member));
}

json_t *effect_scope(const struct effect *effect)
{
    if (gives_secret(effect))
        return NULL;
    AUTO_STRV scope = {0};
    add_containers(effect->parameters, "", &scope);
    add_first_label(effect, &scope);
    const char *source = json_text_at(effect->parameters, "CopySource");
    if (source) {
        source += strspn(source, "/");
        AUTO_FREE char *from = text_format("from %.*s", (int)strcspn(source, "/"), source);
        add_name(&scope, from);
    }
    STRV_FOREACH (name, &scope)
        if (scope.count > MAX_SCOPE || strlen(name) > MAX_NAME)
            return NULL;
    return json_texts(&scope);
}
