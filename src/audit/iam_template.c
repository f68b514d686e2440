#include "audit/iam_template.h"

#include <string.h>

#include "base/mem.h"
#include "base/text.h"

/* IAM's default quota of managed policies for a role. */
enum { MAX_POLICIES = 10 };
/* The actions of one statement leave at least this much of a policy for its resources. */
enum { MAX_LENGTH_OF_ACTIONS = 1500 };

static const char skeleton[] =
    "{\"AWSTemplateFormatVersion\": \"2010-09-09\","
    " \"Description\": \"A role that allows what an assistant has used, from aws-mcp policy\","
    " \"Parameters\": {\"TrustedPrincipal\": {\"Type\": \"String\", \"Default\": \"\","
    "   \"Description\": \"The ARN of the user or role that may assume the role. If it is empty,"
    " any identity of this account may whose own policy allows that.\"}},"
    " \"Conditions\": {\"TrustsAccount\": {\"Fn::Equals\": [{\"Ref\": \"TrustedPrincipal\"}, "
    "\"\"]}},"
    " \"Resources\": {\"Role\": {\"Type\": \"AWS::IAM::Role\", \"Properties\": {"
    "   \"AssumeRolePolicyDocument\": {\"Version\": \"2012-10-17\", \"Statement\": [{"
    "     \"Effect\": \"Allow\", \"Action\": \"sts:AssumeRole\", \"Principal\": {\"AWS\": {"
    "       \"Fn::If\": [\"TrustsAccount\","
    "         {\"Fn::Sub\": \"arn:${AWS::Partition}:iam::${AWS::AccountId}:root\"},"
    "         {\"Ref\": \"TrustedPrincipal\"}]}}}]}}}},"
    " \"Outputs\": {\"RoleArn\": {\"Value\": {\"Fn::GetAtt\": [\"Role\", \"Arn\"]}}}}";

size_t iam_template_length_of(const json_t *policy)
{
    return json_dumpb(policy, NULL, 0, JSON_COMPACT | JSON_ENCODE_ANY);
}

/* The policies so far. */
struct parts {
    json_t *policies;
    size_t length;     /* of the last one */
    json_t *resources; /* of its last statement, while that is being filled */
};

static void start_policy(struct parts *parts)
{
    json_t *policy = json_pack("{ss s[]}", "Version", "2012-10-17", "Statement");
    json_array_append_new(parts->policies, policy);
    parts->length = iam_template_length_of(policy);
}

/* CloudFormation would look up {{resolve:...}} in an object's key. So the first brace becomes a ?,
 * which in a policy matches any one character. */
static json_t *without_references(const json_t *resource)
{
    AUTO_FREE char *arn = text_copy(json_string_value(resource));
    for (char *at = arn; (at = strstr(at, "{{resolve:"));)
        *at = '?';
    return json_string(arn);
}

static void add_resource(struct parts *parts, json_t *actions, json_t *resource)
{
    size_t length = iam_template_length_of(resource) + strlen(",");
    if (!parts->resources || parts->length + length > IAM_MAX_POLICY_LENGTH) {
        json_t *statement =
            json_pack("{ss sO s[]}", "Effect", "Allow", "Action", actions, "Resource");
        length += iam_template_length_of(statement);
        if (!parts->length || parts->length + length > IAM_MAX_POLICY_LENGTH)
            start_policy(parts);
        json_t *policy = json_array_get(parts->policies, json_array_size(parts->policies) - 1);
        json_array_append_new(json_object_get(policy, "Statement"), statement);
        parts->resources = json_object_get(statement, "Resource");
    }
    json_array_append_new(parts->resources, without_references(resource));
    parts->length += length;
}

static void add_statement(struct parts *parts, const json_t *statement)
{
    const json_t *all = json_object_get(statement, "Action");
    for (size_t next = 0; next < json_array_size(all);) {
        AUTO_JSON *actions = json_array();
        while (next < json_array_size(all) &&
               iam_template_length_of(actions) < MAX_LENGTH_OF_ACTIONS)
            json_array_append(actions, json_array_get(all, next++));
        size_t i;
        json_t *resource;
        parts->resources = NULL;
        json_array_foreach (json_object_get(statement, "Resource"), i, resource)
            add_resource(parts, actions, resource);
    }
}

static char *problem_with(const json_t *policies)
{
    if (json_array_size(policies) > MAX_POLICIES)
        return text_format("the policy needs %zu managed policies, and a role may have %d. Choose "
                           "less with --since or --profile, or leave out --cloudformation and join "
                           "resources with wildcards.",
                           json_array_size(policies), MAX_POLICIES);
    for (size_t i = 0; i < json_array_size(policies); i++)
        if (iam_template_length_of(json_array_get(policies, i)) > IAM_MAX_POLICY_LENGTH)
            return text_copy(
                "one ARN is too long for a managed policy. Leave out --cloudformation, "
                "and shorten it with a wildcard.");
    return NULL;
}

json_t *iam_template_of(const json_t *policy, char **problem)
{
    AUTO_JSON *policies = json_array();
    struct parts parts = {policies};
    size_t i;
    json_t *each;
    json_array_foreach (json_object_get(policy, "Statement"), i, each)
        add_statement(&parts, each);
    if ((*problem = problem_with(policies)))
        return NULL;
    json_t *template = mem_check(json_loads(skeleton, 0, NULL));
    json_array_foreach (policies, i, each) {
        AUTO_FREE char *name = text_format("Policy%zu", i + 1);
        json_object_set_new(json_object_get(template, "Resources"), name,
                            json_pack("{ss s{s[{ss}] sO}}", "Type", "AWS::IAM::ManagedPolicy",
                                      "Properties", "Roles", "Ref", "Role", "PolicyDocument",
                                      each));
    }
    return template;
}
