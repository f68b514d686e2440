#include "model/arns.h"

#include <string.h>

#include "base/mem.h"
#include "base/text.h"
#include "net/url.h"

enum { MAX_ARNS = 50, MAX_NAME = 4 * KIB };
#define VERSION_MARK "?versionId"

/* A rule is here only where its ARNs are all that the operation's IAM action needs, since a policy
 * with too few resources would deny the work. tests/e2e/test_policy.py holds them to IAM's data. */
static const struct rule {
    const char *service, *parameter;
    const char *operations; /* patterns */
    /* What follows the partition, with R for the region, A for the account and N for the name. */
    const char *forms;
} rules[] = {
    {"cloudformation", "StackName", "*Stack DescribeStackEvents ListStackResources GetTemplate",
     "cloudformation:R:A:stack/N/*"},
    {"dynamodb", "TableName", "*Item *Table Query Scan *TimeToLive", "dynamodb:R:A:table/N"},
    {"ec2", "InstanceIds", "StartInstances StopInstances RebootInstances TerminateInstances",
     "ec2:R:A:instance/N"},
    {"ecr", "repositoryName", "*Image *Images *Repository *RepositoryPolicy *LifecyclePolicy",
     "ecr:R:A:repository/N"},
    {"iam", "RoleName", "GetRole* DeleteRole* *RolePolicy *RolePolicies *agRole",
     "iam::A:role/N iam::A:role/*/N"},
    {"iam", "UserName", "*User *UserPolicy *UserPolicies *AccessKey ListAccessKeys",
     "iam::A:user/N iam::A:user/*/N"},
    {"kinesis", "StreamName", "*Stream PutRecord* ListShards DescribeStreamSummary",
     "kinesis:R:A:stream/N"},
    {"lambda", "FunctionName",
     "Invoke *Function *FunctionCode *FunctionConfiguration *Alias ListAliases *Permission "
     "GetPolicy",
     "lambda:R:A:function:N lambda:R:A:function:N:*"},
    {"logs", "logGroupName",
     "*LogGroup *LogStream *LogEvents DescribeLogStreams *RetentionPolicy StartQuery",
     "logs:R:A:log-group:N logs:R:A:log-group:N:*"},
    {"secretsmanager", "SecretId", "*", "secretsmanager:R:A:secret:N-??????"},
    {"secretsmanager", "Name", "CreateSecret", "secretsmanager:R:A:secret:N-??????"},
    {"sns", "TopicArn", "Publish* DeleteTopic *TopicAttributes Subscribe ListSubscriptionsByTopic",
     ""},
    {"sns", "Name", "CreateTopic", "sns:R:A:N"},
    {"sqs", "QueueUrl", "*", "sqs:R:A:N"},
    {"sqs", "QueueName", "*", "sqs:R:A:N"},
    {"ssm", "Name", "*Parameter GetParameterHistory", "ssm:R:A:parameter/N"},
    {"ssm", "Names", "*Parameters", "ssm:R:A:parameter/N"},
    {"stepfunctions", "stateMachineArn", "StartExecution *StateMachine ListExecutions", ""},
    {"sts", "RoleArn", "AssumeRole", ""},
};

struct place {
    const char *partition, *region, *account;
};

const char *arns_partition(const char *region)
{
    if (text_starts(region, "cn-"))
        return "aws-cn";
    if (text_starts(region, "us-gov-"))
        return "aws-us-gov";
    return text_starts(region, "eusc-") ? "aws-eusc" : "aws";
}

/* A policy would read these characters as wildcards or a variable. Allocated. */
static char *literal(const char *name)
{
    struct buf text = {0};
    for (; *name; name++)
        if (strchr("*?$", *name))
            buf_printf(&text, "${%c}", *name);
        else
            buf_add_char(&text, *name);
    return buf_take(&text);
}

static char *object_arn(struct place place, const char *bucket, const char *key, bool is_version)
{
    AUTO_FREE char *name = literal(key);
    return text_format("arn:%s:s3:::%s/%s%s", place.partition, bucket, name,
                       is_version ? VERSION_MARK : "");
}

static void add_source(struct place place, const char *source, json_t *report)
{
    const char *mark = strstr(source, VERSION_MARK);
    AUTO_FREE char *path = url_decode(source, mark ? (size_t)(mark - source) : strlen(source));
    const char *start = path + strspn(path, "/"), *key = text_after(start, "/");
    AUTO_FREE char *bucket = text_slice(start, strcspn(start, "/"));
    AUTO_FREE char *arn = key ? object_arn(place, bucket, key, mark) : NULL;
    if (arn && !strchr(bucket, ':'))
        json_object_set_new(report, "sources", json_pack("[o]", json_text(arn)));
}

static void add_s3(struct place place, const json_t *parameters, struct strv *arns, json_t *report)
{
    const char *bucket = json_text_or_empty(parameters, "Bucket");
    /* Access points, their aliases and directory buckets have ARNs of other forms. */
    if (!*bucket || text_matches_one_of(bucket, WORDS("*:*", "*--x-s3", "*-s3alias")))
        return;
    const json_t *objects = json_object_get(json_object_get(parameters, "Delete"), "Objects");
    bool has_versions = false;
    for (size_t i = 0; i < (objects ? json_array_size(objects) : 1); i++) {
        const json_t *object = objects ? json_array_get(objects, i) : parameters;
        bool is_version = *json_text_or_empty(object, "VersionId");
        has_versions |= is_version;
        if (json_text_at(object, "Key"))
            strv_adopt(arns, object_arn(place, bucket, json_text_at(object, "Key"), is_version));
    }
    if (arns->count > MAX_ARNS) {
        strv_free(arns);
        for (int i = 0; i <= has_versions; i++)
            strv_adopt(arns, text_format("arn:%s:s3:::%s/*%s", place.partition, bucket,
                                         i ? VERSION_MARK : ""));
    }
    if (!arns->count)
        strv_adopt(arns, text_format("arn:%s:s3:::%s", place.partition, bucket));
    if (json_text_at(parameters, "CopySource"))
        add_source(place, json_text_at(parameters, "CopySource"), report);
}

static char *arn_in_form(struct place place, const char *form, const char *name)
{
    struct buf arn = {0};
    buf_printf(&arn, "arn:%s:", place.partition);
    for (; *form; form++)
        if (strchr("RAN", *form))
            buf_add_text(&arn, *form == 'N' ? name : *form == 'R' ? place.region : place.account);
        else
            buf_add_char(&arn, *form);
    return buf_take(&arn);
}

/* Returns whether the value gives any. */
static bool add_value(const struct rule *rule, struct place place, const char *value,
                      struct strv *arns)
{
    if (text_starts(value, "arn:")) {
        AUTO_FREE char *arn = literal(value);
        strv_add(arns, arn);
        /* A secret's ARN may be given without the six characters that end it. */
        if (strchr(rule->forms, '?'))
            strv_adopt(arns, text_format("%s-??????", arn));
        return true;
    }
    AUTO_STRV steps = strv_split(text_equal(rule->parameter, "QueueUrl") ? value : NULL, "/");
    if (steps.count) {
        const char *account = steps.count > 1 ? steps.items[steps.count - 2] : "*";
        place.account = account[strspn(account, "0123456789")] ? "*" : account;
        value = steps.items[steps.count - 1];
    }
    /* After a colon comes a version or a label, and before it may come an account. */
    AUTO_STRV forms = strv_split(strchr(value, ':') ? NULL : rule->forms, " ");
    AUTO_FREE char *name =
        literal(value + (strstr(rule->forms, "parameter/") ? strspn(value, "/") : 0));
    STRV_FOREACH (form, &forms)
        strv_adopt(arns, arn_in_form(place, form, name));
    return forms.count;
}

static void add_by_rule(const struct rule *rule, struct place place, const json_t *parameters,
                        struct strv *arns)
{
    const json_t *given = json_object_get(parameters, rule->parameter);
    AUTO_STRV values =
        json_is_array(given) ? json_strings(given, NULL) : strv_of(WORDS(json_string_value(given)));
    bool is_each_known = true;
    STRV_FOREACH (value, &values)
        is_each_known &= *value && strlen(value) < MAX_NAME && add_value(rule, place, value, arns);
    const char *index =
        text_equal(rule->service, "dynamodb") ? json_text_at(parameters, "IndexName") : NULL;
    for (size_t i = 0; index && i < arns->count; i++) {
        AUTO_FREE char *table = arns->items[i];
        AUTO_FREE char *name = literal(index);
        arns->items[i] = text_format("%s/index/%s", table, name);
    }
    if (!is_each_known || arns->count > MAX_ARNS)
        strv_free(arns);
}

static bool applies(const struct rule *rule, const char *service, const char *operation)
{
    return text_equal(rule->service, service) && text_matches_list(operation, rule->operations);
}

bool arns_are_known(const char *service, const char *operation)
{
    /* These have a bucket and perhaps a key, but IAM asks about something else. */
    if (text_equal(service, "s3"))
        return !text_is_one_of(operation,
                               WORDS("CreateSession", "RenameObject", "WriteGetObjectResponse"));
    for (size_t i = 0; i < COUNT_OF(rules); i++)
        if (applies(&rules[i], service, operation))
            return true;
    return false;
}

void arns_add(json_t *report, const json_t *parameters)
{
    const json_t *facts = json_object_get(report, "request");
    const char *service = json_text_or_empty(facts, "service");
    const char *operation = json_text_or_empty(facts, "operation");
    const char *region = json_text_or_empty(facts, "region");
    const char *account = json_text_at(facts, "account");
    struct place place = {arns_partition(region), region, account ? account : "*"};
    AUTO_STRV arns = {0};
    if (text_equal(service, "s3") && arns_are_known(service, operation))
        add_s3(place, parameters, &arns, report);
    for (size_t i = 0; i < COUNT_OF(rules) && !arns.count; i++)
        if (applies(&rules[i], service, operation))
            add_by_rule(&rules[i], place, parameters, &arns);
    if (arns.count)
        json_object_set_new(report, "resources", json_texts(&arns));
}
