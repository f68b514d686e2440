#include "audit/iam_policy.h"

#include <string.h>

#include "audit/iam_actions.h"
#include "base/mem.h"
#include "base/text.h"

/* Beyond this many objects of one action, it gets their whole buckets. */
enum { MAX_RESOURCES = 20, MAX_DOUBTS = 200, IAM_MAX_POLICY = 6144 };

/* Takes over `sentence`. */
static void doubt(struct iam_policy *policy, char *sentence)
{
    if (policy->doubts.count < MAX_DOUBTS)
        strv_add_unique(&policy->doubts, sentence);
    free(sentence);
}

static bool is_object(const char *arn)
{
    return text_matches_one_of(arn, WORDS("arn:*:s3:::*/*"));
}

/* What stands in for an ARN when there are too many: an object's whole bucket, or else *. */
static char *widened(const char *arn)
{
    return is_object(arn) ? text_format("%.*s/*", (int)strcspn(arn, "/"), arn) : text_copy("*");
}

/* `is_wide` says that the log has left out some of the resources. */
static void add_resource(struct iam_policy *policy, const char *action, const char *arn,
                         bool is_wide)
{
    json_t *known = json_object_get(policy->resources, action);
    if (!known)
        json_object_set_new(policy->resources, action, known = json_object());
    AUTO_FREE char *wide = widened(arn);
    if (json_object_get(known, arn) && !is_wide)
        return;
    bool is_whole_bucket = text_matches_one_of(arn, WORDS("arn:*:s3:::*")) && text_ends(arn, "*");
    if (is_wide || is_whole_bucket ||
        (is_object(arn) && json_object_size(known) >= MAX_RESOURCES)) {
        doubt(policy, text_format("%s was used on more resources than are listed, so it gets %s.",
                                  action, wide));
        arn = wide;
    }
    json_object_set_new(known, arn, json_true());
}

/* A request for one version of an object needs an action of its own. */
static void allow(struct iam_policy *policy, const char *action, const char *arn, bool is_wide)
{
    static const char mark[] = "?versionId";
    bool has_version = is_object(arn) && text_ends(arn, mark);
    AUTO_FREE char *resource = text_slice(arn, strlen(arn) - (has_version ? strlen(mark) : 0));
    const char *rest = text_after(action, "Object");
    bool is_for_versions =
        has_version &&
        text_matches_one_of(action, WORDS("s3:GetObject", "s3:DeleteObject", "s3:*ObjectAcl",
                                          "s3:*ObjectTagging", "s3:GetObjectAttributes"));
    AUTO_FREE char *name = is_for_versions
                               ? text_format("%.*sVersion%s", (int)(rest - action), action, rest)
                               : text_copy(action);
    add_resource(policy, name, resource, is_wide);
}

static void allow_on_each(struct iam_policy *policy, const char *action, struct json_slice arns,
                          bool is_wide)
{
    bool has_any = false;
    for (struct json_slice each; json_scan_next(&arns, NULL, &each); has_any = true) {
        AUTO_FREE char *arn = json_scan_text(each);
        allow(policy, action, arn ? arn : "*", is_wide);
    }
    if (!has_any)
        add_resource(policy, action, "*", false);
}

static const json_t *actions_for(struct iam_policy *policy, const struct logged_operation *entry)
{
    AUTO_FREE char *service = json_scan_text(entry->service);
    AUTO_FREE char *operation = json_scan_text(entry->operation);
    bool is_named =
        service && operation && text_is_word(service, "-_.") && text_is_word(operation, "");
    AUTO_FREE char *title =
        is_named ? text_format("%s %s", service, operation) : text_copy("a request");
    if (!json_object_get(policy->operations, title)) {
        AUTO_STRV actions = {0};
        if (is_named)
            iam_actions_of(service, operation, &actions);
        if (!actions.count)
            doubt(policy, text_format("The action for %s is not known, so it is left out.", title));
        json_object_set_new(policy->operations, title, json_texts(&actions));
    }
    return json_object_get(policy->operations, title);
}

static bool was_denied(struct json_slice error)
{
    AUTO_FREE char *code = json_scan_text(error);
    return code && text_matches_one_of(code, WORDS("AccessDenied*", "Unauthorized*", "403",
                                                   "AuthorizationError*", "Forbidden*"));
}

static void add_operation(struct iam_policy *policy, const struct logged_operation *entry)
{
    /* One with a host went there without the user's identity. */
    if (entry->host.start || logged_operation_was_held_back(entry) ||
        (was_denied(entry->error) && !policy->with_denied))
        return;
    AUTO_STRV actions = json_strings(actions_for(policy, entry), NULL);
    bool is_wide = entry->unlisted_resources.start != NULL;
    STRV_FOREACH (action, &actions)
        allow_on_each(policy, action, entry->resources, is_wide);
    if (json_scan_is(entry->service, "s3") && (json_scan_is(entry->operation, "CopyObject") ||
                                               json_scan_is(entry->operation, "UploadPartCopy")))
        allow_on_each(policy, "s3:GetObject", entry->sources, is_wide);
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

static int compare_texts(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static void sorted_keys(json_t *object, struct strv *keys)
{
    const char *key;
    json_t *value;
    json_object_foreach (object, key, value)
        strv_add(keys, key);
    if (keys->count)
        qsort(keys->items, keys->count, sizeof *keys->items, compare_texts);
}

/* Without those that a wider one covers. */
static json_t *needed_resources(json_t *known)
{
    AUTO_STRV all = {0};
    sorted_keys(known, &all);
    json_t *needed = json_array();
    STRV_FOREACH (arn, &all) {
        AUTO_FREE char *wide = widened(arn);
        if (json_object_get(known, "*") ? text_equal(arn, "*")
                                        : text_equal(arn, wide) || !json_object_get(known, wide))
            json_array_append_new(needed, json_string(arn));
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
        AUTO_JSON *resources = needed_resources(known);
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
                            "iam:PassRole or kms:Decrypt. Run the work again, and add --denied."));
    json_t *document = json_pack("{ss sO}", "Version", "2012-10-17", "Statement", statements);
    AUTO_BUF text = {0};
    json_write(&text, document);
    if (text.len > IAM_MAX_POLICY)
        doubt(policy, text_copy("It is longer than the 6,144 characters of a managed policy. Split "
                                "it, or join resources with a wildcard."));
    return document;
}

void iam_policy_free(struct iam_policy *policy)
{
    json_decref(policy->operations);
    json_decref(policy->resources);
    strv_free(&policy->doubts);
}
