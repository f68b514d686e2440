#include "audit/iam_policy.h"

#include <string.h>

#include "audit/iam_actions.h"
#include "audit/iam_patterns.h"
#include "audit/log_outcome.h"
#include "base/mem.h"
#include "base/text.h"
#include "base/utf8.h"

/* Beyond this many objects of one bucket, or other resources of one type, an action is granted on
 * patterns instead of on each ARN. */
enum { MAX_OBJECTS = 20, MAX_OF_TYPE = 100, MAX_DOUBTS = 200 };

/* Takes over `sentence`. */
static void doubt(struct iam_policy *policy, char *sentence)
{
    if (policy->doubts.count < MAX_DOUBTS)
        strv_add_unique(&policy->doubts, sentence);
    free(sentence);
}

static void doubt_pattern(struct iam_policy *policy, const char *action, const char *pattern)
{
    AUTO_BUF shown = {0};
    utf8_add_visibly(&shown, pattern);
    doubt(policy, text_format("%s was used on more resources than are listed, so it gets %s.",
                              action, buf_text(&shown)));
}

static bool is_object(const char *arn)
{
    return text_matches_one_of(arn, WORDS("arn:*:s3:::*/*"));
}

static json_t *set_in(json_t *sets, const char *key)
{
    if (!json_object_get(sets, key))
        json_object_set_new(sets, key, json_object());
    return json_object_get(sets, key);
}

/* A directory bucket has actions of its own for its settings, and one for all else. */
static char *action_on_directory_bucket(const char *action)
{
    bool has_own = text_matches_one_of(
        action, WORDS("s3:CreateBucket", "s3:DeleteBucket", "s3:*BucketPolicy",
                      "s3:*EncryptionConfiguration", "s3:*LifecycleConfiguration",
                      "s3:*InventoryConfiguration", "s3:*MetricsConfiguration", "s3:TagResource"));
    return text_format("s3express:%s", has_own ? action + strlen("s3:") : "CreateSession");
}

/* A request for one version of an object needs an action of its own. */
static char *action_on_version(const char *action)
{
    const char *rest = text_after(action, "Object");
    return text_matches_one_of(action, WORDS("s3:GetObject", "s3:DeleteObject", "s3:*ObjectAcl",
                                             "s3:*ObjectTagging", "s3:GetObjectAttributes"))
               ? text_format("%.*sVersion%s", (int)(rest - action), action, rest)
               : text_copy(action);
}

/* `covers_unlisted` says that a pattern in `arn` is there for resources that the log left out. */
static void allow(struct iam_policy *policy, const char *action, const char *arn,
                  bool covers_unlisted)
{
    bool has_version = text_ends(arn, IAM_VERSION_MARK);
    size_t len = strlen(arn) - (has_version ? strlen(IAM_VERSION_MARK) : 0);
    bool is_directory = text_matches_one_of(action, WORDS("s3:*", "s3express:*")) &&
                        text_matches_one_of(arn, WORDS("arn:*:s3express:*:bucket/*")) &&
                        !is_object(arn);
    const char *key = is_directory ? strchr(strchr(arn, '/') + 1, '/') : NULL;
    AUTO_FREE char *resource = text_slice(arn, key ? (size_t)(key - arn) : len);
    AUTO_FREE char *name = is_directory && text_starts(action, "s3:")
                               ? action_on_directory_bucket(action)
                           : has_version ? action_on_version(action)
                                         : text_copy(action);
    if (covers_unlisted && text_ends(resource, "*"))
        doubt_pattern(policy, name, resource);
    json_object_set_new(set_in(policy->resources, name), resource, json_true());
}

/* An older release kept nothing of the unlisted resources, so they may be any in the listed ones'
 * buckets, or any at all. Allocated. */
static char *widened(const char *arn)
{
    return is_object(arn) ? text_format("%.*s/*%s", (int)strcspn(arn, "/"), arn,
                                        text_ends(arn, IAM_VERSION_MARK) ? IAM_VERSION_MARK : "")
                          : text_copy("*");
}

/* An entry's resources, or its sources. */
struct targets {
    struct json_slice listed, others;
    bool has_lost_some;
};

/* Returns how many there are. */
static size_t allow_on_list(struct iam_policy *policy, const char *action, struct json_slice arns,
                            bool cover_unlisted, bool has_lost_some)
{
    size_t count = 0;
    for (struct json_slice each; json_scan_next(&arns, NULL, &each); count++) {
        AUTO_FREE char *text = json_scan_text(each);
        const char *arn = text && *text ? text : "*";
        AUTO_FREE char *wide = has_lost_some ? widened(arn) : NULL;
        allow(policy, action, wide ? wide : arn, cover_unlisted || wide);
    }
    return count;
}

static void allow_on_each(struct iam_policy *policy, const char *action, struct targets targets)
{
    size_t count = allow_on_list(policy, action, targets.listed, false, targets.has_lost_some);
    if (!(count + allow_on_list(policy, action, targets.others, true, false)))
        allow(policy, action, "*", false);
}

static bool is_action(const char *text)
{
    const char *name = text_after(text, ":");
    return text_is_word(text, ":-") && name && name > text + 1 && text_is_word(name, "");
}

/* Each item is "ACTION", for the entry's own resources, or "ACTION ARN". */
static void allow_further(struct iam_policy *policy, struct json_slice items, struct targets own)
{
    for (struct json_slice each; json_scan_next(&items, NULL, &each);) {
        AUTO_FREE char *item = json_scan_text(each);
        AUTO_FREE char *action = item ? text_slice(item, strcspn(item, " ")) : NULL;
        if (!action || !is_action(action))
            continue;
        const char *arn = text_after(item, " ");
        if (arn && *arn)
            allow(policy, action, arn, false);
        else
            allow_on_each(policy, action, own);
    }
}

/* Its service and operation, if they are fit to be shown. Allocated. */
static char *title_of(const struct logged_operation *entry)
{
    AUTO_FREE char *service = json_scan_text(entry->service);
    AUTO_FREE char *operation = json_scan_text(entry->operation);
    return service && operation && text_is_word(service, "-_.") && text_is_word(operation, "")
               ? text_format("%s %s", service, operation)
               : text_copy("a request");
}

static const json_t *actions_for(struct iam_policy *policy, const char *title)
{
    if (!json_object_get(policy->operations, title)) {
        AUTO_STRV names = strv_split(title, " ");
        AUTO_STRV actions = {0};
        iam_actions_of(strv_at(&names, 0), strv_at(&names, 1), &actions);
        json_object_set_new(policy->operations, title, json_texts(&actions));
    }
    return json_object_get(policy->operations, title);
}

static bool was_denied(const char *error)
{
    return text_matches_one_of(error, WORDS("*AccessDenied*", "*Unauthorized*", "NotAuthorized*",
                                            "403", "Authorization[EF]*", "Forbidden*"));
}

/* The log has a change with EC2's DryRun as a read, whatever came of it. */
static bool was_dry_run(const struct logged_operation *entry, const char *title, const char *error)
{
    return text_starts(error, "DryRunOperation") ||
           (json_scan_is(entry->access, "read") && text_starts(title, "ec2 ") &&
            !text_matches_list(title, "ec2?Describe* ec2?Get* ec2?List* ec2?Search* "
                                      "ec2?ExportClientVpn*"));
}

static bool is_wanted(struct iam_policy *policy, const struct logged_operation *entry,
                      const char *title, const char *error)
{
    /* One with a host went there without the user's identity. */
    if (entry->host.start || logged_operation_was_held_back(entry) ||
        was_dry_run(entry, title, error))
        return false;
    if (was_denied(error))
        return policy->with_denied;
    /* A read that fails, as for a missing object, has still told the work something. */
    bool changed_nothing =
        json_scan_is(entry->access, "write") && log_outcome_of(entry) == LOG_FAILED;
    if (changed_nothing)
        doubt(policy, text_format("Where %s only failed, it is left out.", title));
    return !changed_nothing;
}

static void add_operation(struct iam_policy *policy, const struct logged_operation *entry)
{
    AUTO_FREE char *title = title_of(entry);
    AUTO_FREE char *code = json_scan_text(entry->error);
    const char *error = code ? code : "";
    if (!is_wanted(policy, entry, title, error))
        return;
    bool has_lost_some = entry->unlisted_resources.start && !entry->other_resources.start &&
                         !entry->other_sources.start;
    struct targets own = {entry->resources, entry->other_resources, has_lost_some};
    AUTO_STRV actions = json_strings(actions_for(policy, title), NULL);
    if (!actions.count && !entry->needs.start)
        doubt(policy, text_format("The action for %s is not known, so it is left out.", title));
    STRV_FOREACH (action, &actions)
        allow_on_each(policy, action, own);
    if (text_is_one_of(title, WORDS("s3 CopyObject", "s3 UploadPartCopy")))
        allow_on_each(policy, "s3:GetObject",
                      (struct targets){entry->sources, entry->other_sources, has_lost_some});
    allow_further(policy, entry->needs, own);
    /* Another kind of error may only be quoting the request, or be about another identity. */
    if (was_denied(error))
        allow_further(policy, entry->denied, own);
}

void iam_policy_add(void *arg, const struct logged_run *run)
{
    struct iam_policy *policy = arg;
    if (!policy->resources) {
        policy->resources = json_object();
        policy->operations = json_object();
    }
    AUTO_FREE char *profile = json_scan_text(run->profile);
    if (policy->profile && !text_equal(profile, policy->profile))
        return;
    policy->runs_without_operations += !run->operations.start || run->unlisted_requests.start;
    policy->runs_with_own_keys += run->access_key_id.start != NULL;
    struct logged_operation entry;
    for (struct json_slice rest = run->operations; logged_operation_next(&rest, &entry);)
        add_operation(policy, &entry);
}

static void sorted_keys(json_t *object, struct strv *keys)
{
    const char *key;
    json_t *value;
    json_object_foreach (object, key, value)
        strv_add(keys, key);
    strv_sort(keys);
}

/* Without those that a wider one covers, and with patterns where there are too many of a kind. */
static json_t *needed_resources(struct iam_policy *policy, const char *action, json_t *known)
{
    AUTO_STRV all = iam_patterns_cover(known, SIZE_MAX);
    AUTO_JSON *families = json_object();
    STRV_FOREACH (arn, &all) {
        AUTO_FREE char *family = text_slice(arn, iam_patterns_family(arn));
        json_object_set_new(set_in(families, family), arn, json_true());
    }
    json_t *needed = json_array(), *members;
    const char *family;
    json_object_foreach (families, family, members) {
        AUTO_STRV arns = iam_patterns_cover(members, is_object(family) ? MAX_OBJECTS : MAX_OF_TYPE);
        STRV_FOREACH (arn, &arns) {
            if (!json_object_get(known, arn))
                doubt_pattern(policy, action, arn);
            json_array_append_new(needed, json_string(arn));
        }
    }
    return needed;
}

/* Actions with the same resources share a statement. */
static void add_to_statements(json_t *statements, const char *action, json_t *resources)
{
    size_t i;
    json_t *statement, *found = NULL;
    json_array_foreach (statements, i, statement)
        if (json_equal(json_object_get(statement, "Resource"), resources))
            found = statement;
    if (!found) {
        found = json_pack("{ss s[] sO}", "Effect", "Allow", "Action", "Resource", resources);
        json_array_append_new(statements, found);
    }
    json_array_append_new(json_object_get(found, "Action"), json_string(action));
}

/* The log names the profile of such a run, but not whose keys it had. */
static void doubt_assumed_roles(struct iam_policy *policy, const struct strv *actions)
{
    STRV_FOREACH (action, actions)
        if (policy->runs_with_own_keys && text_starts(action, "sts:AssumeRole"))
            doubt(policy,
                  text_format(
                      "A role was assumed, and %zu of the runs had keys in variables. If those "
                      "were the role's, their actions belong in its policy, and not in this one.",
                      policy->runs_with_own_keys));
}

json_t *iam_policy_finish(struct iam_policy *policy)
{
    AUTO_STRV actions = {0};
    AUTO_STRV on_everything = {0};
    AUTO_JSON *statements = json_array();
    sorted_keys(policy->resources, &actions);
    STRV_FOREACH (action, &actions) {
        json_t *known = json_object_get(policy->resources, action);
        AUTO_JSON *resources = needed_resources(policy, action, known);
        add_to_statements(statements, action, resources);
        if (json_object_get(known, "*"))
            strv_add(&on_everything, action);
    }
    AUTO_FREE char *list = strv_join(&on_everything, ", ");
    if (on_everything.count)
        doubt(policy, text_format("No resource is known for these, so they get *: %s.", list));
    if (policy->runs_without_operations)
        doubt(policy, text_format("The log does not say all that %zu of its runs asked of AWS.",
                                  policy->runs_without_operations));
    doubt_assumed_roles(policy, &actions);
    if (!actions.count)
        return NULL;
    doubt(policy, text_copy("What a service does on the caller's behalf may need more, such as "
                            "kms:Decrypt. Run the work again, and add --denied."));
    return json_pack("{ss sO}", "Version", "2012-10-17", "Statement", statements);
}

void iam_policy_free(struct iam_policy *policy)
{
    json_decref(policy->operations);
    json_decref(policy->resources);
    strv_free(&policy->doubts);
}
